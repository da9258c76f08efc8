// The persistent send is started only after the wait for the persistent receive.
// ranks: 2
// expect: deadlock/cycle 0,1
#include "job.h"

int main(void)
{
	int in;
	MPI_Request receive, send;

	start();
	MPI_Recv_init(&in, 1, MPI_INT, left, 0, WORLD, &receive);
	MPI_Send_init(&rank, 1, MPI_INT, right, 0, WORLD, &send);
	MPI_Start(&receive);	    /* CAUSE */
	MPI_Wait(&receive, IGNORE); /* CAUSE */
	MPI_Start(&send);
	MPI_Wait(&send, IGNORE);
	return MPI_Finalize();
}
