// The root of a gather counts its displacements in bytes, and on the large grid the last one wraps
// below zero.
// ranks: 4
// expect: mpi-error/argument 0
#include <mpi.h>
#include <stddef.h>
#include <sys/mman.h>

enum { ROW = 1024 };

// Collects the first row of each rank's patch into the global field.
static void collect(int rank, size_t cells_per_patch)
{
	static float row[ROW];
	int counts[4], offsets[4];
	size_t bytes = 4 * cells_per_patch * sizeof(float), guard = (size_t)2 << 30;
	MPI_Comm w = MPI_COMM_WORLD;
	char *field = NULL;

	if (rank == 0) {
		field = mmap(NULL, guard + bytes, PROT_NONE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		field += guard;
		mprotect(field, bytes, PROT_READ | PROT_WRITE);
	}
	for (int r = 0; r < 4; r++) {
		counts[r] = sizeof row;
		offsets[r] = r * cells_per_patch * sizeof(float);
	}
	MPI_Gatherv(row, sizeof row, MPI_BYTE, field, counts, offsets, MPI_BYTE, 0, w); /* CAUSE */
}

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (size_t cells = 200000; cells <= 200000000; cells *= 10) {
		collect(rank, cells);
		MPI_Barrier(MPI_COMM_WORLD);
	}
	MPI_Finalize();
	return 0;
}
