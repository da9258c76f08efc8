// Rank 1 polls the CQ of its sends for a while, with a receive complete on the other.
// ranks: 2
// expect: healthy
// libs: -lfabric
#include "fi.h"

int main(int argc, char **argv)
{
	struct fi_cq_tagged_entry entry;
	int value = 0;

	start(&argc, &argv);
	expect(7, &value, sizeof value);
	if (rank == 0) {
		send_to(1, 7, &value, sizeof value);
		complete(recv_cq);
	} else {
		for (double end = MPI_Wtime() + 1.2; MPI_Wtime() < end;)
			fi_cq_read(send_cq, &entry, 1);
		complete(recv_cq);
		send_to(0, 7, &value, sizeof value);
	}
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Finalize();
}
