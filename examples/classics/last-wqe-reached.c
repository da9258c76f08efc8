/*
 * A sound program: the ranks trade their loads, and then split into two groups. The demo has the
 * software device take one rank's port down between the two.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	int rank, ranks, *loads;
	MPI_Comm half;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	loads = calloc(ranks, sizeof(*loads));

	MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT, loads, 1, MPI_INT, MPI_COMM_WORLD);
	MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
	if (rank == 0)
		printf("%d ranks have split in two\n", ranks);
	MPI_Comm_free(&half);
	free(loads);
	return MPI_Finalize();
}
