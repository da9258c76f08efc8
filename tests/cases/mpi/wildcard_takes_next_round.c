// Two calls of one exchange share a tag. So rank 0's wildcard takes a quick rank's second request
// in the first round, and the slow rank is never answered.
// ranks: 4
// expect: wildcard-race 0
#include "job.h"

enum { ASK = 3, ANSWER = 4 };

// Rank 0 takes `askers` requests, then answers each of their senders.
static void lookup(int askers, int asks)
{
	int key = rank, from[4];
	MPI_Status got;

	if (rank == 0) {
		for (int i = 0; i < askers; i++) {
			MPI_Recv(&key, 1, MPI_INT, MPI_ANY_SOURCE, ASK, WORLD, &got); /* CAUSE */
			from[i] = got.MPI_SOURCE;
		}
		for (int i = 0; i < askers; i++)
			MPI_Send(&key, 1, MPI_INT, from[i], ANSWER, WORLD);
	} else if (asks) {
		MPI_Sendrecv_replace(&key, 1, MPI_INT, 0, ASK, 0, ANSWER, WORLD, IGNORE);
	}
}

int main(void)
{
	int sum = 1;
	MPI_Comm owners;

	start();
	MPI_Comm_split(WORLD, rank < 2, rank, &owners);
	for (int step = 0; step < 4; step++) {
		int late = step == 3 ? 1 : 2;

		if (rank == late)
			usleep(300000);
		lookup(1, rank == 1);
		if (rank < 2)
			MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_MAX, owners);
		lookup(1, rank == 2);
		MPI_Barrier(WORLD);
	}
	return MPI_Finalize();
}
