// A wall-time watchdog calls exit from its signal handler, in the middle of MPI traffic.
// ranks: 1
// runs: 12
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void time_is_up(int signal)
{
	exit(3);
}

int main(int argc, char **argv)
{
	int out = 0, in;

	MPI_Init(&argc, &argv);
	signal(SIGALRM, time_is_up);
	ualarm(200000, 0);
	for (;;)
		MPI_Sendrecv(&out, 1, MPI_INT, 0, 0, &in, 1, MPI_INT, 0, 0, MPI_COMM_SELF,
			     MPI_STATUS_IGNORE);
}
