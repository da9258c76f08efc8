/*
 * Both ranks call MPI_Bcast. Rank 0 returns from it and rank 1 never does, because they name
 * different communicators. Run it on 2 ranks.
 */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	MPI_Comm solver, comm = MPI_COMM_WORLD;
	int rank, ranks, intervals = 0;
	double part = 0, pi;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	MPI_Comm_dup(MPI_COMM_WORLD, &solver);

	if (rank == 0)
		intervals = 1000;
	else
		comm = solver; /* The bug: this was meant for every rank. */
	MPI_Bcast(&intervals, 1, MPI_INT, 0, comm);

	for (int i = rank; i < intervals; i += ranks) {
		double x = (i + 0.5) / intervals;

		part += 4 / (1 + x * x) / intervals;
	}
	MPI_Reduce(&part, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, comm);
	if (rank == 0)
		printf("pi is about %.6f\n", pi);
	return MPI_Finalize();
}
