// Both ranks send first. That passes until the mesh is refined: one mistake, so one finding.
// ranks: 2
// expect: deadlock/cycle 0,1
#include "job.h"

int main(void)
{
	static double out[1 << 20], in[1 << 20];

	start();
	for (int cells = 1; cells <= 1 << 20; cells *= 4) {
		MPI_Send(out, cells, MPI_DOUBLE, right, 0, WORLD); /* CAUSE */
		MPI_Recv(in, cells, MPI_DOUBLE, left, 0, WORLD, IGNORE);
	}
	return MPI_Finalize();
}
