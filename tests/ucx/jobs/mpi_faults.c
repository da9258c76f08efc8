/* mpi_faults FAULT: rank 0 sends a large message to rank 1, which is killed, stopped or deaf. */
#include <mpi.h>
#include <signal.h>
#include <string.h>

int main(int argc, char **argv)
{
	static char block[4 << 20];
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Bcast(block, sizeof(block), MPI_BYTE, 0, MPI_COMM_WORLD);
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank == 0)
		MPI_Send(block, sizeof(block), MPI_BYTE, 1, 7, MPI_COMM_WORLD);
	else if (!strcmp(argv[1], "unanswered"))
		MPI_Recv(block, sizeof(block), MPI_BYTE, 0, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	else
		raise(strcmp(argv[1], "killed") ? SIGSTOP : SIGKILL);
	MPI_Finalize();
	return 0;
}
