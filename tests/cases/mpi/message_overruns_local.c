// Rank 1 receives 32 numbers into a local array of 16, from a helper that cannot know its size.
// ranks: 2
// expect: buffer-mismatch/size 1
#include "job.h"

static __attribute__((noinline)) void fetch(int *into, int count)
{
	MPI_Recv(into, count, MPI_INT, 0, 0, WORLD, IGNORE); /* CAUSE */
}

int main(void)
{
	static int all[32];
	int half[16];

	start();
	if (rank == 0)
		MPI_Send(all, 32, MPI_INT, 1, 0, WORLD);
	else
		fetch(half, 32);
	MPI_Finalize();
	exit(0);
}
