// The receiver's loop runs once more than the sender's, which has finalized.
// ranks: 2
// expect: unmatched-message/absent 0,1
#include "job.h"

int main(void)
{
	int block = 0;

	start();
	for (int i = 0; rank == 0 && i < 10; i++)
		MPI_Send(&block, 1, MPI_INT, 1, 0, WORLD);
	for (int i = 0; rank == 1 && i <= 10; i++)
		MPI_Recv(&block, 1, MPI_INT, 0, 0, WORLD, IGNORE); /* CAUSE */
	return MPI_Finalize();
}
