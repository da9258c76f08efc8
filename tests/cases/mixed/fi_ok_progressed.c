// Rank 1 posts a large receive and waits for a barrier, but drives its endpoint meanwhile.
// ranks: 2
// expect: healthy
// libs: -lfabric
#include "fi.h"

int main(int argc, char **argv)
{
	static char block[4 << 20];
	MPI_Request barrier;

	start(&argc, &argv);
	connect_pair();
	if (rank == 0)
		send_to(1, 7, block, sizeof block);
	else
		expect(7, block, sizeof block);
	MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
	for (int done = 0; !done; MPI_Test(&barrier, &done, MPI_STATUS_IGNORE))
		fi_cq_read(recv_cq, NULL, 0);
	if (rank == 1)
		complete(recv_cq);
	MPI_Finalize();
}
