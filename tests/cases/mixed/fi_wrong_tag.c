// In the last round, rank 1 expects a tag that rank 0 does not send.
// ranks: 2
// expect: unmatched-message/tag 0,1
// libs: -lfabric
#include "fi.h"

int main(int argc, char **argv)
{
	int value = 0;

	start(&argc, &argv);
	for (int round = 0; round < 20; round++) {
		if (rank == 0) {
			send_to(1, 0x100 + round, &value, sizeof value);
			expect(0x200, &value, sizeof value);
			complete(recv_cq);
		} else {
			expect(0x100 + round % 19, &value, sizeof value); // CAUSE
			complete(recv_cq);
			send_to(0, 0x200, &value, sizeof value);
		}
	}
	MPI_Finalize();
}
