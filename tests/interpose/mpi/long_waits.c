/*
 * long_waits CALL COUNT [WAY [END]]: rank 0 has COUNT receives from itself open, and finishes one
 * with each CALL. By WAY, a finished slot is `left` null, `reposted` once, or `closed` by shifting.
 * With an END of `hangs` or `dies`, a hundred receives are from rank 1, which waits for rank 0.
 */
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEVER_SENT 100

static const char *call;
static MPI_Request *requests;
static int count, *indices;

static bool is(const char *name)
{
	return !strcmp(call, name);
}

/* Returns the index of a request that has finished, or -1. */
static int look(void)
{
	int index = -1, done = 0;

	if (is("Waitany"))
		MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE);
	if (is("Testany"))
		MPI_Testany(count, requests, &index, &done, MPI_STATUS_IGNORE);
	if (is("Waitsome"))
		MPI_Waitsome(count, requests, &done, indices, MPI_STATUSES_IGNORE);
	if (is("Testsome"))
		MPI_Testsome(count, requests, &done, indices, MPI_STATUSES_IGNORE);
	if (is("Testall"))
		MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE);
	if (done > 0 && (is("Waitsome") || is("Testsome")))
		return indices[0];
	return index < 0 ? -1 : index;
}

static void post(int slot, int source, int tag)
{
	MPI_Irecv(NULL, 0, MPI_INT, source, tag, MPI_COMM_WORLD, &requests[slot]);
}

static void finish_one_by_one(int total, const char *way)
{
	bool reposts = !strcmp(way, "reposted");

	for (int tag = 0; tag < (reposts ? 2 : 1) * total; tag++) {
		int slot = -1;

		if (call[0] == 'T')
			look();
		MPI_Send(NULL, 0, MPI_INT, 0, tag, MPI_COMM_WORLD);
		if (is("Testall"))
			MPI_Wait(&requests[slot = tag % total], MPI_STATUS_IGNORE);
		while (slot < 0)
			slot = look();
		if (reposts && tag < total)
			post(slot, 0, total + tag);
		if (!strcmp(way, "closed"))
			memmove(requests + slot, requests + slot + 1,
				(size_t)(--count - slot) * sizeof(*requests));
	}
}

static void die(int signal)
{
	raise(SIGKILL);
}

static void receive(int total, const char *way, const char *end)
{
	count = total + (end ? NEVER_SENT : 0);
	requests = calloc((size_t)count, sizeof(*requests));
	indices = calloc((size_t)count, sizeof(*indices));
	for (int slot = 0; slot < count; slot++)
		post(slot, slot >= total, slot);
	finish_one_by_one(total, way);
	if (end && !strcmp(end, "dies")) {
		signal(SIGALRM, die);
		alarm(1);
	}
	while (end)
		look();
}

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	call = argv[1];
	if (rank == 0)
		receive((int)strtol(argv[2], NULL, 10), argc > 3 ? argv[3] : "left",
			argc > 4 ? argv[4] : NULL);
	else
		MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	return MPI_Finalize();
}
