// The master polls any source for a tag that its worker does not use.
// ranks: 3
// expect: unmatched-message/tag 0,2
#include "job.h"

int main(void)
{
	int result = 0, found = 0;

	start();
	if (rank == 2)
		MPI_Send(&result, 1, MPI_INT, 0, 8, WORLD); /* CAUSE */
	while (rank == 0 && !found) {
		MPI_Iprobe(MPI_ANY_SOURCE, 9, WORLD, &found, IGNORE); /* CAUSE */
		usleep(1000);
	}
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
