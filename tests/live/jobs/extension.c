/* Python calls step(), which reaches one call of MPI from two lines. */
#include <mpi.h>

void step(void);

static void meet(void)
{
	MPI_Barrier(MPI_COMM_WORLD);
}

void step(void)
{
	meet(); /* FIRST */
	meet(); /* SECOND */
}
