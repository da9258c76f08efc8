// Ranks 3 and 4 survive a truncated message. Later, and for another reason, ranks 0 to 2 deadlock.
// ranks: 5
// expect: deadlock/cycle 0,1,2
// also: message-truncated 3,4
#include "job.h"

int main(void)
{
	int data[8] = { 0 };

	start();
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);

	if (rank == 3)
		MPI_Send(data, 8, MPI_INT, 4, 0, WORLD);
	if (rank == 4)
		MPI_Recv(data, 4, MPI_INT, 3, 0, WORLD, IGNORE);
	MPI_Barrier(WORLD);

	if (rank < 3) {
		MPI_Recv(data, 1, MPI_INT, (rank + 2) % 3, 1, WORLD, IGNORE); /* CAUSE */
		MPI_Send(data, 1, MPI_INT, (rank + 1) % 3, 1, WORLD);
	}
	MPI_Barrier(WORLD);

	return MPI_Finalize();
}
