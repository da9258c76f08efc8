// Two ranks take the same two exclusive locks in opposite orders.
// ranks: 3
// expect: deadlock/cycle 0,1
// on: mpich openmpi bundled
#include "job.h"

static MPI_Win accounts[2];

static void take(int account)
{
	MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, accounts[account]); /* CAUSE */
	MPI_Put(&rank, 1, MPI_INT, 2, 0, 1, MPI_INT, accounts[account]);
	MPI_Win_flush(2, accounts[account]);
}

int main(void)
{
	int *balance;

	start();
	for (int i = 0; i < 2; i++)
		MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &balance,
				 &accounts[i]);
	if (rank < 2)
		take(rank);
	MPI_Barrier(WORLD);
	if (rank < 2) {
		take(!rank);
		MPI_Win_unlock(2, accounts[0]);
		MPI_Win_unlock(2, accounts[1]);
	}
	MPI_Win_free(&accounts[0]);
	MPI_Win_free(&accounts[1]);
	return MPI_Finalize();
}
