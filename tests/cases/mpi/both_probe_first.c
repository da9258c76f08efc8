// Both ranks probe for the size of a message that the other has yet to send.
// ranks: 2
// expect: deadlock/cycle 0,1
#include "job.h"

int main(void)
{
	MPI_Status status;
	int in;

	start();
	MPI_Probe(right, 0, WORLD, &status); /* CAUSE */
	MPI_Sendrecv(&rank, 1, MPI_INT, right, 0, &in, 1, MPI_INT, left, 0, WORLD, IGNORE);
	return MPI_Finalize();
}
