// Persistent requests are started many times and finished by MPI_Waitsome and MPI_Testall.
// ranks: 3
// expect: healthy
#include "job.h"

int main(void)
{
	int in, count, done, which[2];
	MPI_Request requests[2];
	MPI_Status statuses[2];

	start();
	MPI_Recv_init(&in, 1, MPI_INT, left, 0, WORLD, &requests[0]);
	MPI_Ssend_init(&rank, 1, MPI_INT, right, 0, WORLD, &requests[1]);
	for (int step = 0; step < 10; step++) {
		MPI_Startall(2, requests);
		MPI_Waitsome(2, requests, &count, which, statuses);
		for (done = 0; !done;)
			MPI_Testall(2, requests, &done, statuses);
	}
	MPI_Request_free(&requests[0]);
	MPI_Request_free(&requests[1]);
	return MPI_Finalize();
}
