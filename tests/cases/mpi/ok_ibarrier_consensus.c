// A sparse exchange: ranks poll for messages until a non-blocking barrier says that all are in.
// ranks: 4
// expect: healthy
#include "job.h"

int main(void)
{
	MPI_Request send = MPI_REQUEST_NULL, barrier;
	MPI_Status status;
	int sent = 0, done = 0, found, in;

	start();
	if (rank % 2)
		MPI_Issend(&rank, 1, MPI_INT, 0, 0, WORLD, &send);
	while (!done) {
		MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, &status);
		if (found)
			MPI_Recv(&in, 1, MPI_INT, status.MPI_SOURCE, 0, WORLD, IGNORE);
		if (sent) {
			MPI_Test(&barrier, &done, IGNORE);
			continue;
		}
		MPI_Test(&send, &sent, IGNORE);
		if (sent)
			MPI_Ibarrier(WORLD, &barrier);
	}
	return MPI_Finalize();
}
