// A large message goes to a rank that finalizes without receiving it.
// ranks: 3
// expect: unmatched-message/absent 1,2
#include "job.h"

int main(void)
{
	static double field[1 << 20];

	start();
	if (rank == 1)
		MPI_Send(field, 1 << 20, MPI_DOUBLE, 2, 0, WORLD); /* CAUSE */
	return MPI_Finalize();
}
