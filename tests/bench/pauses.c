/*
 * Rank 0 prints a line, and spins until there is a file "stop", while the others wait for it. Then
 * it prints for how many milliseconds at most it was kept off its core, other than by the
 * scheduler: it counts only gaps in which it gave the core up, as a stop makes it do.
 */
#include <mpi.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* Only declared with _GNU_SOURCE. */
#define OF_THREAD 1

int main(int argc, char **argv)
{
	double longest = 0, last, before;
	struct rusage usage;
	long sleeps = -1;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Barrier(MPI_COMM_WORLD);
	if (!rank) {
		puts("ready");
		fflush(stdout);
	}
	for (before = last = MPI_Wtime(); !rank && access("stop", F_OK);) {
		double now;

		getrusage(OF_THREAD, &usage);
		now = MPI_Wtime();
		if (sleeps >= 0 && usage.ru_nvcsw != sleeps && now - before > longest)
			longest = now - before;
		sleeps = usage.ru_nvcsw;
		before = last;
		last = now;
	}
	if (!rank)
		printf("%f\n", longest * 1e3);
	MPI_Barrier(MPI_COMM_WORLD);
	return MPI_Finalize();
}
