/*
 * training SCENARIO [ROUNDS]: calls NCCL as rank $RANK (or $MEMBER) of $WORLD_SIZE, or as a rank of
 * MPI if it is built WITH_MPI. In a scenario with a fault, rank 1 makes it, in the last round.
 */
#include "tests/nccl/mock/nccl.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define FLOATS(count) NULL, &sum, count, ncclFloat32

static const char *scenario;
static int rank, size, rounds = 4;
static ncclComm_t world;
static unsigned long sum;
static atomic_int waited_ms;

static bool is(const char *name)
{
	return !strcmp(scenario, name);
}

static void must(int result)
{
	if (result) {
		fprintf(stderr, "rank %d: NCCL error %d\n", rank, result);
		exit(1);
	}
}

static void synchronize(void)
{
	int error;

	for (waited_ms = 0; !mock_stream_is_idle(); waited_ms++) {
		must(ncclCommGetAsyncError(world, &error));
		must(error);
		usleep(rounds > 100 ? 10 : 1000);
	}
}

static void barrier(void)
{
#ifdef WITH_MPI
	MPI_Barrier(MPI_COMM_WORLD);
#endif
}

static ncclComm_t join(const char *name, int members)
{
	ncclUniqueId id = { "" };
	ncclComm_t comm;

	snprintf(id.internal, sizeof(id.internal), "%s", name);
	must(ncclCommInitRank(&comm, members, id, rank)); /* JOIN */
	return comm;
}

/* As PyTorch has one. */
static void *watch(void *unused)
{
	while (waited_ms < 2000)
		usleep(10000);
	ncclCommAbort(world);
	abort();
}

static void pass_round_ring(ncclComm_t comm, size_t count, bool sends)
{
	int own, members;

	must(ncclCommUserRank(comm, &own) || ncclCommCount(comm, &members) || ncclGroupStart());
	if (sends)
		must(ncclSend(&sum, count, ncclInt32, (own + 1) % members, comm, NULL));
	must(ncclRecv(&sum, 8, ncclInt32, (own + members - 1) % members, comm, NULL));
	must(ncclGroupEnd());
}

/* All of it is allowed, and looks like some fault. */
static void use_everything(void)
{
	ncclComm_t other = join("other", size), half, most;
	bool is_odd = rank % 2;

	must(ncclCommSplit(world, is_odd, -rank, &half, NULL));
	must(ncclCommSplit(world, rank ? 0 : -1, -rank, &most, NULL));
	must(ncclAllReduce(FLOATS(16 + is_odd), ncclSum, half, NULL));
	if (most)
		must(ncclBcast(&sum, 5, ncclInt32, 1, most, NULL) || ncclCommDestroy(most));
	must(ncclAllGather(NULL, &sum, is_odd ? 8 : 2, is_odd ? ncclInt8 : ncclInt32, world, NULL));
	if (is_odd)
		must(ncclAllReduce(FLOATS(0), ncclSum, world, NULL));
	if (is_odd && ncclReduce(FLOATS(4), ncclSum, size, world, NULL) != ncclInvalidArgument)
		abort();
	must(ncclReduce(FLOATS(4), ncclMax, size - 1, world, NULL));

	must(ncclGroupStart());
	must(ncclGroupStart());
	must(ncclAllReduce(FLOATS(is_odd ? 1 : 2), ncclSum, world, NULL) || ncclGroupEnd());
	must(ncclAllReduce(FLOATS(3), ncclSum, other, NULL));
	must(ncclAllReduce(FLOATS(is_odd ? 2 : 1), ncclSum, world, NULL) || ncclGroupEnd());

	pass_round_ring(world, 8, true);
	pass_round_ring(half, 8, true);
	must(ncclCommDestroy(half) || ncclCommDestroy(other));
}

static void use_all_devices(void)
{
	ncclComm_t comms[3];

	must(ncclCommInitAll(comms, 3, NULL) || ncclGroupStart());
	for (int i = 0; i < 3; i++)
		must(ncclAllReduce(FLOATS(6), ncclSum, comms[i], NULL));
	must(ncclGroupEnd());
	for (int i = 0; i < 3; i++)
		must(ncclCommDestroy(comms[i]));
}

/* NCCL gives each handle at once, so its place need not last until the end of the group. */
static void join_in_a_group(void)
{
	ncclUniqueId id = { "" };
	ncclComm_t comms[3], latest;

	snprintf(id.internal, sizeof(id.internal), "own.%d", rank);
	must(ncclGroupStart());
	for (int i = 0; i < 3; i++) {
		must(ncclCommInitRank(&latest, 3, id, i));
		comms[i] = latest;
	}
	must(ncclGroupEnd());
	for (int count = 1; count <= 2; count++) {
		must(ncclGroupStart());
		for (int i = 0; i < 3; i++)
			must(ncclAllReduce(FLOATS(count), ncclSum, comms[i], NULL));
		must(ncclGroupEnd());
	}
	for (int i = 0; i < 3; i++)
		must(ncclCommDestroy(comms[i]));
}

static void cross_communicators(bool is_culprit)
{
	ncclComm_t other = join("other", size);

	must(ncclAllReduce(FLOATS(8), ncclSum, is_culprit ? other : world, NULL));
	synchronize();
	must(ncclAllReduce(FLOATS(8), ncclSum, is_culprit ? world : other, NULL));
}

static void step(bool errs)
{
	if (is("messages"))
		pass_round_ring(world, 8, true);
	if (errs && (is("late") || is("watchdog")))
		sleep(1000); /* LATE */
	if (errs && is("slow"))
		sleep(2);
	if (errs && is("stopped"))
		raise(SIGSTOP);
	if (errs && is("killed"))
		raise(SIGKILL);
	if (errs && is("skipped"))
		return;
	if (is("message-size") || is("message-absent"))
		pass_round_ring(world, errs ? 4 : 8, !errs || is("message-size"));
	else if (is("root") || is("bad-root"))
		must(ncclBroadcast(FLOATS(8), !errs ? 0 : is("root") ? 1 : size, world, NULL));
	else if (errs && is("operation"))
		must(ncclAllGather(FLOATS(1024), world, NULL)); /* GATHER */
	else
		must(ncclAllReduce(FLOATS(errs && is("size") ? 512 : 1024), /* REDUCE */
				   errs && is("reduction") ? ncclMax : ncclSum, world, NULL));
	synchronize(); /* WAIT */
}

/* A graph that is captured and never run leaves the ranks with different numbers of calls. */
static void capture(void)
{
	mock_capture(true);
	must(ncclAllGather(FLOATS(7), world, NULL));
	mock_capture(false);
}

static void find_rank(void)
{
#ifdef WITH_MPI
	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
#else
	const char *own = getenv("RANK") ?: getenv("MEMBER"), *all = getenv("WORLD_SIZE");

	rank = own ? (int)strtol(own, NULL, 10) : 0;
	size = all ? (int)strtol(all, NULL, 10) : 1;
#endif
}

int main(int argc, char **argv)
{
	pthread_t watchdog;

	scenario = argc > 1 ? argv[1] : "plain";
	rounds = argc > 2 ? (int)strtol(argv[2], NULL, 10) : rounds;
	find_rank();
	if (rank == 1 && is("late-to-join"))
		sleep(1000); /* NEVER JOINS */
	world = join(rank == 1 && is("own-id") ? "own" : "world", size);
	if (is("watchdog"))
		must(pthread_create(&watchdog, NULL, watch, NULL));
	if (is("everything"))
		use_everything();
	if (is("devices"))
		use_all_devices();
	if (is("grouped"))
		join_in_a_group();
	if (rank == 1 && is("graph"))
		capture();
	if (is("crossed") || is("uncrossed"))
		cross_communicators(rank == 1 && is("crossed"));
	for (int round = 1; round <= rounds; round++)
		step(rank == 1 && round == rounds);
	barrier();
	must(ncclCommDestroy(world));
	if (!rank)
		printf("sum %lu\n", sum);
#ifdef WITH_MPI
	MPI_Finalize();
#endif
	return 0;
}
