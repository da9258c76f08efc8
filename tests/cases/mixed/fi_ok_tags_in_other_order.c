// Rank 1 first expects the tag that rank 0 sends last.
// ranks: 2
// expect: healthy
// libs: -lfabric
#include "fi.h"

int main(int argc, char **argv)
{
	int value = 0;

	start(&argc, &argv);
	for (int round = 0; round < 20; round++) {
		if (rank == 0) {
			send_to(1, 0x100 + round, &value, sizeof value);
		} else {
			expect(0x100 + 19 - round, &value, sizeof value);
			complete(recv_cq);
		}
	}
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Finalize();
}
