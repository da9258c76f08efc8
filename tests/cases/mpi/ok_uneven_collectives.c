// The v-collectives with uneven and empty shares, in place too, and a reduction of the user's own.
// ranks: 3
// expect: healthy
#include "job.h"

static void keep_first(void *in, void *inout, int *count, MPI_Datatype *type)
{
}

int main(void)
{
	int counts[3] = { 0, 1, 2 }, at[3] = { 0, 4, 8 }, out[12] = { 0 }, in[12] = { 0 };
	MPI_Op own;

	start();
	int takes[3] = { rank, rank, rank };

	MPI_Scatterv(out, counts, at, MPI_INT, in, rank, MPI_INT, 1, WORLD);
	MPI_Gatherv(out, rank, MPI_INT, in, counts, at, MPI_INT, 2, WORLD);
	MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, at, MPI_INT, WORLD);
	MPI_Alltoallv(out, counts, at, MPI_INT, in, takes, at, MPI_INT, WORLD);
	MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
	MPI_Op_create(keep_first, 0, &own);
	MPI_Exscan(out, in, 1, MPI_INT, own, WORLD);
	MPI_Op_free(&own);
	return MPI_Finalize();
}
