// As ucp_not_progressed.c, but rank 1 drives its worker while it waits for MPI.
// ranks: 2
// expect: healthy
// libs: -lucp -lucs
#include "ucp.h"

#include <unistd.h>

int main(int argc, char **argv)
{
	static char block[4 << 20];
	MPI_Request barrier;
	void *request = NULL;
	int has_passed = 0;

	start(&argc, &argv);
	if (rank == 0) {
		send_to(1, 7, block, sizeof block);
	} else {
		request = expect(7, block, sizeof block);
		usleep(1500000);
	}
	MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
	while (!has_passed) {
		ucp_worker_progress(worker);
		MPI_Test(&barrier, &has_passed, MPI_STATUS_IGNORE);
	}
	finish(request);
	MPI_Finalize();
}
