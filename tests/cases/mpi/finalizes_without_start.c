// A rank with nothing to put goes to MPI_Finalize, while the target has posted for it.
// ranks: 2
// expect: unmatched-epoch 0,1
// on: mpich openmpi bundled
#include "job.h"

int main(void)
{
	int *slot;
	MPI_Win window;
	MPI_Group world, other;

	start();
	MPI_Comm_group(WORLD, &world);
	MPI_Group_incl(world, 1, &right, &other);
	MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &slot, &window);
	if (rank == 0) {
		MPI_Win_post(other, 0, window); /* CAUSE */
		MPI_Win_wait(window);
	}
	return MPI_Finalize();
}
