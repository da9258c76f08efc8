/*
 * A sound program: the ranks trade their loads, and then form rows and columns. The demo has the
 * software device take one rank's port down in between.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	int rank, ranks, *loads;
	MPI_Comm row, column;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	loads = calloc(ranks, sizeof(*loads));

	MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT, loads, 1, MPI_INT, MPI_COMM_WORLD);
	MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &row);
	MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &column);
	if (rank == 0)
		printf("%d ranks have formed a grid\n", ranks);
	MPI_Comm_free(&row);
	MPI_Comm_free(&column);
	free(loads);
	return MPI_Finalize();
}
