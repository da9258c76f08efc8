// Rank 1 wants only the start of a message, and takes the error for what it is.
// ranks: 2
// expect: healthy
// libs: -lfabric
#include "fi.h"

int main(int argc, char **argv)
{
	struct fi_cq_err_entry entry = { 0 };
	double halo[64] = { 0 };

	start(&argc, &argv);
	if (rank == 0) {
		send_to(1, 7, halo, sizeof halo);
	} else {
		expect(7, halo, 64);
		while (fi_cq_read(recv_cq, &entry, 1) == -FI_EAGAIN)
			;
		if (fi_cq_readerr(recv_cq, &entry, 0) != 1 || entry.err != FI_ETRUNC)
			return 1;
	}
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Finalize();
}
