// Rank 0 posts to ranks 1 and 2, but only rank 1 starts an epoch.
// ranks: 3
// expect: deadlock/cycle 0,2
// on: mpich openmpi bundled
#include <mpi.h>

int main(int argc, char **argv)
{
	int rank, *base;
	MPI_Win win;
	MPI_Group world, group;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_group(MPI_COMM_WORLD, &world);
	MPI_Win_allocate(16, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
	if (rank == 0) {
		MPI_Group_incl(world, 2, (int[]){ 1, 2 }, &group);
		MPI_Win_post(group, 0, win);
		MPI_Win_wait(win);
	} else if (rank == 1) {
		MPI_Group_incl(world, 1, (int[]){ 0 }, &group);
		MPI_Win_start(group, 0, win);
		MPI_Put(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
		MPI_Win_complete(win);
	}
	MPI_Win_free(&win);
	MPI_Finalize();
	return 0;
}
