/* A correct program, whose rank 0 still polls MPI while rank 1 finalizes. */
#include <mpi.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int rank, has_message;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank == 1)
		mknod("finalizing", S_IFREG | S_IRUSR, 0);
	for (int i = 0; rank == 0 && i < 1000; i += !access("finalizing", F_OK)) {
		MPI_Iprobe(1, 0, MPI_COMM_WORLD, &has_message, MPI_STATUS_IGNORE);
		usleep(1000);
	}
	MPI_Finalize();
	return 0;
}
