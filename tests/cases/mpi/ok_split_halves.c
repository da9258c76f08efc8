// Two halves run different collectives on communicators that are freed and made again.
// ranks: 4
// expect: healthy
#include "job.h"

int main(void)
{
	start();

	for (int round = 0; round < 4; round++) {
		int color = round % 2 ? rank % 2 : rank / 2, value = rank, sum;
		MPI_Comm half;

		MPI_Comm_split(WORLD, color, -rank, &half);
		if (color)
			MPI_Bcast(&value, 1, MPI_INT, 1, half);
		else
			MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, half);
		MPI_Comm_free(&half);
	}

	return MPI_Finalize();
}
