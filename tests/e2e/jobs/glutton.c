/* Rank 1 takes memory until the kernel kills it. Run it only under a memory limit. */
#include <mpi.h>
#include <sys/mman.h>

enum { BITE = 16 << 20, MOST_BITES = 128 };

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Barrier(MPI_COMM_WORLD);
	for (int i = 0; rank == 1 && i < MOST_BITES; i++)
		if (mmap(0, BITE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) ==
		    MAP_FAILED)
			break;
	MPI_Barrier(MPI_COMM_WORLD);
	return MPI_Finalize();
}
