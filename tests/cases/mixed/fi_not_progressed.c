// Rank 1 posts a large receive, then blocks in MPI. Its endpoint never moves, so rank 0's send
// never ends.
// ranks: 2
// expect: no-progress 1
// libs: -lfabric
#include "fi.h"

int main(int argc, char **argv)
{
	static char block[4 << 20];

	start(&argc, &argv);
	connect_pair();
	if (rank == 0)
		send_to(1, 7, block, sizeof block);
	else
		expect(7, block, sizeof block);
	MPI_Barrier(MPI_COMM_WORLD); // CAUSE
	if (rank == 1)
		complete(recv_cq);
	MPI_Finalize();
}
