/*
 * One worker crashes, and the launcher kills the others, so that every rank ends badly. Run it on 4
 * ranks.
 */
#include <assert.h>
#include <mpi.h>

enum { ROWS = 3 };

int main(int argc, char **argv)
{
	int rank, rows;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);

	int mine = rank < ROWS;

	assert(mine > 0); /* The bug: there may be more ranks than rows. */
	MPI_Allreduce(&mine, &rows, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	return MPI_Finalize();
}
