// Both ranks send 4 MiB before they receive.
// ranks: 2
// expect: deadlock/cycle 0,1
#include "job.h"

int main(void)
{
	start();

	int bytes = 4 << 20;
	char *out = calloc(bytes, 1), *in = malloc(bytes);

	MPI_Send(out, bytes, MPI_BYTE, 1 - rank, 0, WORLD); /* CAUSE */
	MPI_Recv(in, bytes, MPI_BYTE, 1 - rank, 0, WORLD, IGNORE);

	free(out);
	free(in);
	return MPI_Finalize();
}
