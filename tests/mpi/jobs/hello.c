/* Says which library it runs on. It is also valid C++. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	char version[MPI_MAX_LIBRARY_VERSION_STRING];
	int length, rank, one = 1, ranks;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	MPI_Get_library_version(version, &length);
	if (!rank)
		printf("%d ranks on %.13s\n", ranks, version);
	return MPI_Finalize();
}
