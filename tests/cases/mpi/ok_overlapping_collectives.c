// Non-blocking collectives on two communicators are started and finished in different orders.
// ranks: 3
// expect: healthy
#include "job.h"

int main(void)
{
	MPI_Comm comms[2];
	MPI_Request requests[2];
	int sums[2];

	start();
	MPI_Comm_dup(WORLD, &comms[0]);
	MPI_Comm_idup(WORLD, &comms[1], &requests[0]);
	MPI_Wait(&requests[0], IGNORE);
	for (int i = 0; i < 2; i++) {
		int which = (rank + i) % 2;

		MPI_Iallreduce(&rank, &sums[which], 1, MPI_INT, which ? MPI_SUM : MPI_MAX,
			       comms[which], &requests[i]);
	}
	MPI_Wait(&requests[1], IGNORE);
	MPI_Wait(&requests[0], IGNORE);
	return MPI_Finalize();
}
