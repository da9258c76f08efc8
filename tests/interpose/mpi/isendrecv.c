/*
 * A correct ring of MPI_Isendrecv with each kind of wildcard, among named receives. With the
 * argument `extra`, rank 0 also sends a message that no receive can take.
 */
#include <mpi.h>
#include <string.h>

/* Long queues of named receives must not hide which messages are spare for the wildcards. */
enum { LAPS = 70, NAMED_TAG = 5, WILD_TAG = 7, EXTRA_TAG = 9 };

static int rank, left, right;

static void pass_on(int source, int tag, int replaces)
{
	MPI_Request request;
	int got = rank;

	/* MPICH reuses the request of this receive, and what its status held. */
	MPI_Sendrecv(&rank, 1, MPI_INT, left, NAMED_TAG, &got, 1, MPI_INT, right, NAMED_TAG,
		     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Barrier(MPI_COMM_WORLD);
	if (replaces)
		MPI_Isendrecv_replace(&got, 1, MPI_INT, right, WILD_TAG, source, tag,
				      MPI_COMM_WORLD, &request);
	else
		MPI_Isendrecv(&rank, 1, MPI_INT, right, WILD_TAG, &got, 1, MPI_INT, source, tag,
			      MPI_COMM_WORLD, &request);
	/* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it knows no MPI_Isendrecv */
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
	int ranks, got;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	left = (rank + ranks - 1) % ranks;
	right = (rank + 1) % ranks;
	pass_on(left, WILD_TAG, 0);
	for (int replaces = 0; replaces < 2; replaces++) {
		pass_on(MPI_ANY_SOURCE, MPI_ANY_TAG, replaces);
		pass_on(MPI_ANY_SOURCE, WILD_TAG, replaces);
		pass_on(left, MPI_ANY_TAG, replaces);
	}
	for (int lap = 0; lap < LAPS; lap++) {
		MPI_Sendrecv(&rank, 1, MPI_INT, left, NAMED_TAG, &got, 1, MPI_INT, right, NAMED_TAG,
			     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		MPI_Sendrecv(&rank, 1, MPI_INT, right, WILD_TAG, &got, 1, MPI_INT, left, WILD_TAG,
			     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	if (!rank && argv[1] && !strcmp(argv[1], "extra"))
		MPI_Send(&rank, 1, MPI_INT, right, EXTRA_TAG, MPI_COMM_WORLD);
	return MPI_Finalize();
}
