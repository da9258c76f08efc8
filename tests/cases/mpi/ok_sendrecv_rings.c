// Safe ways round a ring: MPI_Sendrecv, to oneself too, and blocking sends with one rank reversed.
// ranks: 3
// expect: healthy
#include "job.h"

int main(void)
{
	static double out[1 << 16], in[1 << 16];

	start();
	MPI_Sendrecv(out, 1 << 16, MPI_DOUBLE, right, 0, in, 1 << 16, MPI_DOUBLE, left, 0, WORLD,
		     IGNORE);
	MPI_Sendrecv_replace(out, 4, MPI_DOUBLE, left, 1, right, 1, WORLD, IGNORE);
	MPI_Sendrecv(out, 1, MPI_DOUBLE, rank, 2, in, 4, MPI_DOUBLE, rank, 2, WORLD, IGNORE);
	if (rank > 0)
		MPI_Send(out, 1, MPI_DOUBLE, right, 3, WORLD);
	MPI_Recv(in, 1, MPI_DOUBLE, left, 3, WORLD, IGNORE);
	if (rank == 0)
		MPI_Send(out, 1, MPI_DOUBLE, right, 3, WORLD);
	return MPI_Finalize();
}
