/*
 * real-profiler LIBRARY COUNT: has a real libnccl load its profiler plug-in, and tell it of one
 * ncclAllReduce of COUNT floats and one ncclSend, as rank $RANK of $WORLD_SIZE. With no GPU NCCL
 * makes no communicator, so this fills in NCCL's own structures and calls the functions that report
 * on them. Variables named after those members and functions give their offsets.
 */
#include "tests/nccl/jobs/rounds.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>

enum { FLOAT32 = 7, CHANNEL = 3 };

static void *library;
static uintptr_t base;

static size_t value_of(const char *name)
{
	const char *text = getenv(name);

	if (!text) {
		fprintf(stderr, "real-profiler: %s is not set\n", name);
		exit(2);
	}
	return strtoull(text, NULL, 0);
}

static char *make(const char *type)
{
	return calloc(1, value_of(type) ?: 1);
}

#define AT(type, object, member) (*(type *)((object) + value_of(#member)))
#define CALL(function, parameters, ...) \
	((int(*) parameters)(base + value_of(#function)))(__VA_ARGS__)

/* Returns the handle of the call's event. */
static void *call(char *comm, bool is_send, size_t count, int peer)
{
	char *info = make("ncclInfo"), *state;
	void *library_tls = NULL, *handle;

	AT(int, info, ncclInfo_coll) =
		(int)value_of(is_send ? "ncclFuncSend" : "ncclFuncAllReduce");
	AT(size_t, info, ncclInfo_count) = count;
	AT(int, info, ncclInfo_datatype) = FLOAT32;
	AT(int, info, ncclInfo_root) = peer;
	AT(char *, info, ncclInfo_comm) = comm;
	CALL(ncclProfilerStartGroupApiEvent, (void *, bool), info, false);
	if (is_send)
		CALL(ncclProfilerStartP2pApiEvent, (void *, bool), info, false);
	else
		CALL(ncclProfilerStartCollApiEvent, (void *, bool), info, false);
	free(info);
	if (dlinfo(library, RTLD_DI_TLS_DATA, &library_tls) || !library_tls)
		exit(2);
	state = (char *)library_tls + value_of("ncclProfilerApiState");
	handle = is_send ? AT(void *, state, ncclProfilerApiState_t_p2pApiEventHandle)
			 : AT(void *, state, ncclProfilerApiState_t_collApiEventHandle);
	CALL(ncclProfilerStopGroupApiEvent, (void));
	return handle;
}

static void run_proxy(char *comm, void *task_handle, int mask, int peer)
{
	char *args = make("ncclProxyArgs"), *sub = args + value_of("ncclProxyArgs_subs");

	AT(int, args, ncclProxyArgs_sliceSteps) = 1;
	AT(int, sub, ncclProxySubArgs_eActivationMask) = mask;
	AT(void *, sub, ncclProxySubArgs_taskEventHandle) = task_handle;
	AT(void *, sub, ncclProxySubArgs_profilerContext) =
		AT(void *, comm, ncclComm_profilerContext);
	AT(int, sub, ncclProxySubArgs_pid) = getpid();
	AT(int, sub, ncclProxySubArgs_channelId) = CHANNEL;
	AT(int, sub, ncclProxySubArgs_peer) = peer;
	CALL(ncclProfilerStartProxyOpEvent, (int, void *), 0, args);
	CALL(ncclProfilerStopProxyOpEvent, (int, void *), 0, args);
	free(args);
}

static void communicate(char *comm, size_t count, int peer)
{
	char *plan = make("ncclKernelPlan"), *sum = make("ncclTaskColl"),
	     *send = make("ncclTaskP2p");
	int mask = *(int *)(base + value_of("ncclProfilerEventMask"));

	AT(void *, sum, ncclTaskColl_collApiEventHandle) = call(comm, false, count, 0);
	AT(int, sum, ncclTaskColl_eActivationMask) = mask;
	AT(int, sum, ncclTaskColl_func) = (int)value_of("ncclFuncAllReduce");
	AT(size_t, sum, ncclTaskColl_count) = count;
	AT(int, sum, ncclTaskColl_datatype) = FLOAT32;
	AT(void *, send, ncclTaskP2p_p2pApiEventHandle) = call(comm, true, 5, peer);
	AT(int, send, ncclTaskP2p_eActivationMask) = mask;
	AT(int, send, ncclTaskP2p_func) = (int)value_of("ncclFuncSend");
	AT(size_t, send, ncclTaskP2p_count) = 5;
	AT(int, send, ncclTaskP2p_datatype) = FLOAT32;
	AT(int, send, ncclTaskP2p_root) = peer;
	AT(char *, plan, ncclKernelPlan_comm) = comm;
	AT(char *, plan, ncclKernelPlan_collTaskQueue) = sum;
	AT(char *, plan, ncclKernelPlan_p2pTaskQueue) = send;
	CALL(ncclProfilerStartGroupEvent, (void *), plan);
	CALL(ncclProfilerStartTaskEvents, (void *), plan);
	run_proxy(comm, AT(void *, sum, ncclTaskColl_eventHandle), mask, peer);
	CALL(ncclProfilerStopTaskEvents, (void *), plan);
	CALL(ncclProfilerStopGroupEvent, (void *), plan);
	free(send);
	free(sum);
	free(plan);
}

int main(int argc, char **argv)
{
	struct link_map *map;

	library = argc > 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
	if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map))
		return 2;
	base = map->l_addr;
	/* NCCL unloads the plug-in with its last communicator, and loads it again for the next. */
	for (uint64_t hash = 1; hash <= 2; hash++) {
		char *comm = make("ncclComm");

		AT(uint64_t, comm, ncclComm_commHash) = hash;
		AT(int, comm, ncclComm_rank) = own_rank();
		AT(int, comm, ncclComm_nRanks) = rank_count();
		CALL(ncclProfilerPluginInit, (void *), comm);
		communicate(comm, strtoull(argv[2], NULL, 10), (own_rank() + 1) % rank_count());
		CALL(ncclProfilerPluginFinalize, (void *), comm);
		free(comm);
	}
	return 0;
}
