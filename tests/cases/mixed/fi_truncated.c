// Rank 1 gives the number of elements for the length of its buffer, and exits on the error.
// ranks: 2
// expect: message-truncated 0,1
// libs: -lfabric
#include "fi.h"

int main(int argc, char **argv)
{
	double halo[64] = { 0 };

	start(&argc, &argv);
	if (rank == 0) {
		send_to(1, 7, halo, sizeof halo);
	} else {
		expect(7, halo, 64); // CAUSE
		complete(recv_cq);
	}
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Finalize();
}
