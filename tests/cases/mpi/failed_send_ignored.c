// With MPI_ERRORS_RETURN a send with no datatype fails quietly, and its receiver waits for ever.
// ranks: 2
// expect: mpi-error/argument 0
#include "job.h"

int main(void)
{
	MPI_Datatype particle = MPI_DATATYPE_NULL;
	double data[4] = { 0 };

	start();
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	if (rank == 0)
		MPI_Send(data, 1, particle, 1, 0, WORLD); /* CAUSE */
	else
		MPI_Recv(data, 4, MPI_DOUBLE, 0, 0, WORLD, IGNORE);
	MPI_Barrier(WORLD);
	return MPI_Finalize();
}
