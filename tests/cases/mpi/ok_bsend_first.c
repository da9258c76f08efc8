// Both ranks send first, which is safe with a buffer of their own.
// ranks: 2
// expect: healthy
#include "job.h"

int main(void)
{
	static char space[1024 + MPI_BSEND_OVERHEAD];
	void *detached;
	int in, length;

	start();
	MPI_Buffer_attach(space, sizeof(space));
	MPI_Bsend(&rank, 1, MPI_INT, right, 0, WORLD);
	MPI_Recv(&in, 1, MPI_INT, left, 0, WORLD, IGNORE);
	MPI_Buffer_detach(&detached, &length);
	return MPI_Finalize();
}
