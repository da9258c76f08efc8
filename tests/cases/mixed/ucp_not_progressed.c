// Rank 1 posts a large UCP receive, then blocks in MPI. Its worker never moves, so rank 0's send
// never ends.
// ranks: 2
// expect: no-progress 1
// libs: -lucp -lucs
#include "ucp.h"

int main(int argc, char **argv)
{
	static char block[4 << 20];
	void *request = NULL;

	start(&argc, &argv);
	if (rank == 0)
		send_to(1, 7, block, sizeof block);
	else
		request = expect(7, block, sizeof block);
	MPI_Barrier(MPI_COMM_WORLD); // CAUSE
	finish(request);
	MPI_Finalize();
}
