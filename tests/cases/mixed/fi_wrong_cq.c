// Rank 1 waits for its receive on the CQ of its sends.
// ranks: 2
// expect: missed-completion/wrong-cq 1
// libs: -lfabric
#include "fi.h"

int main(int argc, char **argv)
{
	int value = 0;

	start(&argc, &argv);
	expect(7, &value, sizeof value);
	if (rank == 0) {
		send_to(1, 7, &value, sizeof value);
		complete(recv_cq);
	} else {
		complete(send_cq); // CAUSE
		send_to(0, 7, &value, sizeof value);
	}
	MPI_Finalize();
}
