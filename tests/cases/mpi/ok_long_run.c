// Thousands of messages, and more communicators made and freed than MPICH could hold at once.
// ranks: 2
// expect: healthy
#include "job.h"

int main(void)
{
	MPI_Comm own;

	start();
	healthy_phase();
	for (int i = 0; i < 3000; i++) {
		MPI_Comm_dup(MPI_COMM_SELF, &own);
		MPI_Comm_free(&own);
	}
	return MPI_Finalize();
}
