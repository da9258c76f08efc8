// With MPI_ERRORS_RETURN nobody looks at the error, and the job finishes.
// ranks: 2
// expect: message-truncated 0,1
#include "job.h"

int main(void)
{
	char name[32] = "a rather long name";

	start();
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	if (rank == 0)
		MPI_Send(name, 32, MPI_CHAR, 1, 0, WORLD);
	else
		MPI_Recv(name, 8, MPI_CHAR, 0, 0, WORLD, IGNORE); /* CAUSE */
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
