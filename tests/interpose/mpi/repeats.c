/* For two ranks. Rank 0 makes a test again and again, and then one that differs in one thing. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static MPI_Request request;
static int done;

/* Where `times` is negative, until it is done. */
static void test(int times, MPI_Status *status)
{
	for (done = 0; times && !done; times -= times > 0)
		MPI_Test(&request, &done, status);
}

static void receive(void)
{
	MPI_Request requests[2];
	MPI_Status status = { 0 };
	int values[2];

	for (int i = 0; i < 2; i++)
		MPI_Irecv(&values[i], 1, MPI_INT, 1, 7 + i, MPI_COMM_WORLD, &requests[i]);
	for (int i = 0; i < 3; i++) {
		request = requests[i % 2];
		test(1000, MPI_STATUS_IGNORE);
	}
	/* An MPI call would end the run. */
	close(creat("go", 0600));
	test(-1, &status);
	request = requests[1];
	test(-1, MPI_STATUS_IGNORE);
	printf("%d %d %d\n", status.MPI_TAG, values[0], values[1]);
}

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (rank == 0)
		receive();
	while (access("go", F_OK))
		usleep(1000);
	for (int tag = 7; rank == 1 && tag <= 8; tag++) {
		usleep(20000);
		MPI_Send(&tag, 1, MPI_INT, 0, tag, MPI_COMM_WORLD);
	}
	return MPI_Finalize();
}
