// In the last round of a program's own UCP, rank 1 expects a tag that rank 0 does not send.
// ranks: 2
// expect: unmatched-message/tag 0,1
// libs: -lucp -lucs
#include "ucp.h"

int main(int argc, char **argv)
{
	int value = 0;

	start(&argc, &argv);
	for (int round = 0; round < 20; round++) {
		if (rank == 0) {
			send_to(1, 0x100 + round, &value, sizeof value);
			finish(expect(0x200, &value, sizeof value));
		} else {
			ucp_tag_t tag = round == 19 ? 0x100 : 0x100 + round;

			finish(expect(tag, &value, sizeof value)); // CAUSE
			send_to(0, 0x200, &value, sizeof value);
		}
	}
	MPI_Finalize();
}
