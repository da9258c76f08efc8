// The other way round: rank 1 posts a large MPI receive and then polls only its own worker, for a
// message that rank 0 sends once its MPI_Send has returned.
// ranks: 2
// expect: no-progress 1
// libs: -lucp -lucs
#include "ucp.h"

int main(int argc, char **argv)
{
	static char block[4 << 20];
	MPI_Request request;
	int value = 0;

	start(&argc, &argv);
	if (rank == 0) {
		MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		MPI_Send(block, sizeof block, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
		send_to(1, 7, &value, sizeof value);
	} else {
		MPI_Irecv(block, sizeof block, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
		MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
		finish(expect(7, &value, sizeof value)); // CAUSE
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	}
	MPI_Finalize();
}
