/*
 * On two ranks. In each phase rank 1 is late, and rank 0 awaits it in another way. A barrier lies
 * before and after each. In the last two, rank 0 sleeps or computes between its tests.
 */
#include <mpi.h>
#include <unistd.h>

enum { TEST, TESTALL, TESTANY, TESTSOME, EACH, IPROBE, IMPROBE, SSEND, WAIT, SLEEP, WORK, PHASES };
enum { REQUESTS = 16 };

static void compute(double seconds)
{
	for (double start = MPI_Wtime(); MPI_Wtime() - start < seconds;)
		;
}

static int has_come(int phase, MPI_Request *requests, MPI_Message *message)
{
	MPI_Status statuses[REQUESTS];
	int done = 0, indices[REQUESTS];

	if (phase == TESTALL)
		MPI_Testall(REQUESTS, requests, &done, statuses);
	else if (phase == TESTANY)
		MPI_Testany(REQUESTS, requests, indices, &done, statuses);
	else if (phase == TESTSOME)
		MPI_Testsome(REQUESTS, requests, &done, indices, statuses);
	else if (phase == IPROBE)
		MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &done, statuses);
	else if (phase == IMPROBE)
		MPI_Improbe(1, 0, MPI_COMM_WORLD, &done, message, statuses);
	else
		for (int i = phase == EACH ? REQUESTS - 1 : 0; i >= 0; i--)
			MPI_Test(&requests[i], &done, statuses);
	return done;
}

static void await(int phase)
{
	MPI_Request requests[REQUESTS];
	MPI_Message message;
	int word = 0;

	for (int i = 0; i < REQUESTS; i++)
		requests[i] = MPI_REQUEST_NULL;
	if (phase == WAIT || phase == TESTALL)
		MPI_Iallreduce(MPI_IN_PLACE, &word, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, requests);
	else if (phase == SSEND)
		MPI_Issend(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, requests);
	else if (phase != IPROBE && phase != IMPROBE)
		MPI_Irecv(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, requests);
	while (phase != WAIT && !has_come(phase, requests, &message)) {
		if (phase == SLEEP)
			usleep(50000);
		if (phase == WORK)
			compute(0.05);
	}
	if (phase == IPROBE)
		MPI_Recv(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	if (phase == IMPROBE)
		MPI_Mrecv(&word, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
	MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void be_late(int phase)
{
	MPI_Request request;
	int word = 0;

	usleep(300000);
	if (phase == WAIT || phase == TESTALL)
		MPI_Iallreduce(MPI_IN_PLACE, &word, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
	else if (phase == SSEND)
		MPI_Irecv(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
	else
		MPI_Isend(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Barrier(MPI_COMM_WORLD);
	for (int phase = 0; phase < PHASES; phase++) {
		(rank ? be_late : await)(phase);
		MPI_Barrier(MPI_COMM_WORLD);
	}
	MPI_Finalize();
	return 0;
}
