/*
 * mpi_faults FAULT: rank 0 sends a large message to rank 1, which is killed, stopped, or asks for
 * another. With `cut`, rank 0 first makes the file `ready` and waits for the file `cut`.
 */
#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void ask_for_cut(void)
{
	mknod("ready", S_IFREG | S_IRUSR, 0);
	while (access("cut", F_OK))
		usleep(1000);
}

int main(int argc, char **argv)
{
	static char block[4 << 20];
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Bcast(block, sizeof(block), MPI_BYTE, 0, MPI_COMM_WORLD);
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank == 0 && !strcmp(argv[1], "cut"))
		ask_for_cut();
	if (rank == 0)
		MPI_Send(block, sizeof(block), MPI_BYTE, 1, 7, MPI_COMM_WORLD);
	else if (!strcmp(argv[1], "cut"))
		MPI_Recv(block, sizeof(block), MPI_BYTE, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	else if (!strcmp(argv[1], "unanswered"))
		MPI_Recv(block, sizeof(block), MPI_BYTE, 0, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	else
		raise(strcmp(argv[1], "killed") ? SIGSTOP : SIGKILL);
	MPI_Finalize();
	return 0;
}
