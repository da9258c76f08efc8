// The master collects one result too few. The job finishes with a message left over.
// ranks: 3
// expect: unmatched-message/absent 0,2
#include "job.h"

int main(void)
{
	int result = 0;

	start();
	if (rank > 0)
		MPI_Send(&result, 1, MPI_INT, 0, 0, WORLD); /* CAUSE */
	for (int worker = 1; rank == 0 && worker < size - 1; worker++)
		MPI_Recv(&result, 1, MPI_INT, worker, 0, WORLD, IGNORE);
	return MPI_Finalize();
}
