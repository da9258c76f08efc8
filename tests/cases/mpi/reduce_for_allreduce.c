// One rank calls MPI_Reduce where the others call MPI_Allreduce.
// ranks: 4
// expect: collective-mismatch/operation 2
#include "job.h"

int main(void)
{
	double local = rank, total;

	start();
	let_others_go_first(2);
	if (rank == 2)
		MPI_Reduce(&local, &total, 1, MPI_DOUBLE, MPI_SUM, 0, WORLD); /* CAUSE */
	else
		MPI_Allreduce(&local, &total, 1, MPI_DOUBLE, MPI_SUM, WORLD);
	return MPI_Finalize();
}
