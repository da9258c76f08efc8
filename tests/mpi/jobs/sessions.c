/* Sessions alone, on two ranks: one after another, and the last closed as the process ends. */
#include "tests/mpi/jobs/job.h"

#include <unistd.h>

static MPI_Session session;
static int numbers[1 << 18], rank;

static void close_session(void)
{
	MPI_Session_finalize(&session);
}

/* Rank 0 leaves its send to the session's end. */
static void open_session_and_send(int value)
{
	MPI_Request request;
	MPI_Group group;
	MPI_Comm comm;

	MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
	MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
	MPI_Comm_create_from_group(group, "pair", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
	rank = rank_in(comm);
	if (rank) {
		usleep(50000);
		MPI_Recv(numbers, COUNT(numbers), MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
		printf("got %d\n", numbers[COUNT(numbers) - 1]);
	} else {
		numbers[COUNT(numbers) - 1] = value;
		MPI_Isend(numbers, COUNT(numbers), MPI_INT, 1, 0, comm, &request);
		MPI_Request_free(&request);
	}
	MPI_Comm_free(&comm);
	MPI_Group_free(&group);
}

static void end_late(void)
{
	close_session();
	if (rank && !usleep(200000))
		puts("ended late");
}

int main(void)
{
	atexit(end_late);
	open_session_and_send(1);
	close_session();
	numbers[COUNT(numbers) - 1] = -1;
	open_session_and_send(2);
	return rank ? 0 : 3;
}
