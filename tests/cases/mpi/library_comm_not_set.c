// One rank never told a library its communicator, so the library falls back on the world.
// ranks: 3
// expect: collective-mismatch/communicator 1
#include "job.h"

static MPI_Comm library_comm;

static double dot(double local)
{
	double total;

	MPI_Allreduce(&local, &total, 1, MPI_DOUBLE, MPI_SUM, library_comm); /* CAUSE */
	return total;
}

int main(void)
{
	MPI_Comm solver;

	start();
	MPI_Comm_dup(WORLD, &solver);
	library_comm = rank == 1 ? WORLD : solver;
	printf("%g\n", dot(rank));
	return MPI_Finalize();
}
