// After a long healthy phase a request has the wrong tag. The wait cycle is only its effect.
// ranks: 2
// expect: unmatched-message/tag 0,1
#include "job.h"

int main(void)
{
	enum { REQUEST = 100, REPLY };
	int value = 0;

	start();
	healthy_phase();
	if (rank == 0) {
		MPI_Send(&value, 1, MPI_INT, 1, REPLY, WORLD); /* CAUSE */
		MPI_Recv(&value, 1, MPI_INT, 1, REPLY, WORLD, IGNORE);
	} else {
		MPI_Recv(&value, 1, MPI_INT, 0, REQUEST, WORLD, IGNORE); /* CAUSE */
		MPI_Send(&value, 1, MPI_INT, 0, REPLY, WORLD);
	}
	return MPI_Finalize();
}
