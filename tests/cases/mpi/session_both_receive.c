// With no MPI_Init, two of the ranks receive from each other first.
// ranks: 3
// on: mpich bundled
// expect: deadlock/cycle 1,2
#include "session.h"

int main(void)
{
#if MPI_VERSION >= 4
	struct session session = open_session();
	int value = 0;

	if (rank > 0) {
		MPI_Recv(&value, 1, MPI_INT, 3 - rank, 0, session.comm, IGNORE); /* CAUSE */
		MPI_Send(&value, 1, MPI_INT, 3 - rank, 0, session.comm);
	}
	close_session(&session);
#endif
	return 0;
}
