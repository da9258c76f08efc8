/*
 * NCCL's own functions. They give what its profiler interface does not: reductions, errors, and the
 * calls in which a thread blocks. NCCL also calls its own exports; such inner calls pass through.
 */
#include "interpose/exports/names.h"
#include "interpose/nccl/comms.h"
#include "interpose/nccl/interface.h"
#include "interpose/nccl/nccl.h"
#include "interpose/resolve.h"
#include "interpose/sites.h"
#include "interpose/status.h"
#include "interpose/writers.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define NONE (-1)
#define UNPACK(...) __VA_ARGS__

/* What the real function returns, in a hook of the same name. */
#define REAL(name, ...) \
	({ \
		static struct vs_symbol symbol = { #name, NULL, NULL }; \
		__typeof__(&(name)) real = vs_resolve(&symbol); \
\
		real ? real(__VA_ARGS__) : VS_NCCL_SYSTEM_ERROR; \
	})

/* Never linked, only looked up. */
int ncclCommCount(void *handle, int *size);
int ncclCommUserRank(void *handle, int *rank);

struct call {
	enum vs_nccl_function function;
	uint32_t comm, site;
	bool is_recorded;
	bool is_held; /* it only adds to the thread's group */
	struct vs_ev_nccl_post post;
};

static VS_THREAD_LOCAL const struct call *present;
static VS_THREAD_LOCAL unsigned group_depth;
static VS_THREAD_LOCAL uint32_t batch;

const struct vs_ev_nccl_post *vs_nccl_present_post(void)
{
	return present && present->post.op ? &present->post : NULL;
}

static uint8_t known(int value, int other)
{
	return (uint8_t)(value >= 0 && value < other ? value : other);
}

/* As vs_enter(), for the program's own call of a library that we know. */
static bool enter_known(void)
{
	if (present || !vs_enter())
		return false;
	if (vs_nccl_library() == VS_NCCL_KNOWN)
		return true;
	vs_leave();
	return false;
}

/* If this is true, begin() must follow. */
static bool enter(struct call *call, enum vs_nccl_function function, const void *caller)
{
	*call = (struct call){ function, .is_recorded = enter_known() };
	if (call->is_recorded) {
		call->site = vs_short_stack(caller);
		call->is_held = group_depth && function != VS_NCCL_ABORT;
	}
	return call->is_recorded;
}

static void begin(struct call *call)
{
	if (!call->is_held && !call->post.op)
		VS_EMIT(nccl_enter, .function = call->function, .comm = call->comm,
			.site = call->site);
	vs_note_waiting(1);
	present = call;
	vs_leave();
}

static bool makes_comms(enum vs_nccl_function function)
{
	return (function >= VS_NCCL_GROUP_END && function <= VS_NCCL_SPLIT) ||
	       function == VS_NCCL_GROUP_SIMULATE_END;
}

static int finish(struct call *call, int returned)
{
	enum vs_nccl_result result = known(returned, VS_NCCL_OTHER_RESULT);
	bool has_failed = result && result != VS_NCCL_IN_PROGRESS;

	if (!call->is_recorded)
		return returned;
	present = NULL;
	if (!vs_enter())
		return returned;
	if (has_failed && !call->is_held)
		vs_nccl_withdraw(&call->post);
	if (has_failed || !call->is_held)
		VS_EMIT(nccl_return, .function = call->function, .result = result);
	if (has_failed)
		VS_EMIT(nccl_error, .function = call->function, .comm = call->comm,
			.result = result, .site = call->site);
	else
		vs_note_progress();
	if (makes_comms(call->function) && !call->is_held)
		vs_nccl_take_handles(result);
	else if (makes_comms(call->function) && vs_nccl_gives_handles_at_once)
		vs_nccl_keep_handles();
	if (call->function == VS_NCCL_DESTROY || call->function == VS_NCCL_ABORT)
		vs_nccl_end_comm(call->comm);
	vs_note_waiting(-1);
	vs_leave();
	return returned;
}

/* A split's rank is asked for at its first use, since NCCL complains until it is ready. */
static uint32_t comm_in_use(void *handle)
{
	bool needs_rank;
	uint32_t comm = vs_nccl_find_comm(handle, &needs_rank);
	int rank = NONE, size = NONE;

	if (needs_rank && !REAL(ncclCommCount, handle, &size) &&
	    !REAL(ncclCommUserRank, handle, &rank))
		vs_nccl_set_rank(comm, rank, size);
	return comm;
}

/* ---- Operations ---- */

static void post(struct call *call, void *handle, size_t count, int datatype, int reduction,
		 int peer)
{
	call->comm = comm_in_use(handle);
	call->post = (struct vs_ev_nccl_post){
		.comm = call->comm,
		.function = call->function,
		.count = count,
		.datatype = known(datatype, VS_NCCL_OTHER_DATATYPE),
		.reduction = known(reduction, VS_NCCL_OTHER_REDUCTION),
		.peer = peer,
		.batch = call->is_held ? batch : 0,
		.held = call->is_held,
		.site = call->site,
		.hooked = true,
	};
	vs_nccl_post(&call->post);
	begin(call);
}

#define HOOK(name, function, reduction, peer, parameters, arguments) \
	VS_EXPORT int name(UNPACK parameters) \
	{ \
		struct call call; \
\
		if (enter(&call, VS_NCCL_##function, VS_CALLER)) \
			post(&call, comm, count, type, reduction, peer); \
		return finish(&call, REAL(name, UNPACK arguments)); \
	}

/* Since NCCL 2.31, each also has a form with a configuration. */
#define COLLECTIVE(name, function, reduction, peer, parameters, arguments) \
	HOOK(name, function, reduction, peer, \
	     (const void *from, void *to, size_t count, UNPACK parameters, void *comm, \
	      void *stream), \
	     (from, to, count, UNPACK arguments, comm, stream)) \
	HOOK(name##Config, function, reduction, peer, \
	     (const void *from, void *to, size_t count, UNPACK parameters, void *comm, \
	      void *stream, const void *config), \
	     (from, to, count, UNPACK arguments, comm, stream, config))

#define ONE_BUFFER(name, function) \
	HOOK(name, function, NONE, peer, \
	     (void *buffer, size_t count, int type, int peer, void *comm, void *stream), \
	     (buffer, count, type, peer, comm, stream))

COLLECTIVE(ncclAllReduce, ALL_REDUCE, op, NONE, (int type, int op), (type, op))
COLLECTIVE(ncclReduceScatter, REDUCE_SCATTER, op, NONE, (int type, int op), (type, op))
COLLECTIVE(ncclReduce, REDUCE, op, root, (int type, int op, int root), (type, op, root))
COLLECTIVE(ncclAllGather, ALL_GATHER, NONE, NONE, (int type), (type))
COLLECTIVE(ncclAlltoAll, ALL_TO_ALL, NONE, NONE, (int type), (type))
COLLECTIVE(ncclBroadcast, BROADCAST, NONE, root, (int type, int root), (type, root))
COLLECTIVE(ncclGather, GATHER, NONE, root, (int type, int root), (type, root))
COLLECTIVE(ncclScatter, SCATTER, NONE, root, (int type, int root), (type, root))
ONE_BUFFER(ncclBcast, BROADCAST)
ONE_BUFFER(ncclSend, SEND)
ONE_BUFFER(ncclRecv, RECV)

/* ---- Groups ---- */

VS_EXPORT int ncclGroupStart(void)
{
	int result = REAL(ncclGroupStart);

	if (!present && !result && !group_depth++)
		batch = vs_nccl_new_number();
	return result;
}

VS_EXPORT int ncclGroupEnd(void)
{
	struct call call = { 0 };

	if (!present && group_depth)
		group_depth--;
	if (!group_depth && enter(&call, VS_NCCL_GROUP_END, VS_CALLER)) {
		vs_nccl_release(batch);
		begin(&call);
	}
	return finish(&call, REAL(ncclGroupEnd));
}

/* It ends a group too. Its operations are only estimated, so their numbers no longer tell. */
VS_EXPORT int ncclGroupSimulateEnd(void *estimate)
{
	struct call call = { 0 };

	if (!present && group_depth)
		group_depth--;
	if (!group_depth && enter(&call, VS_NCCL_GROUP_SIMULATE_END, VS_CALLER))
		begin(&call);
	return finish(&call, REAL(ncclGroupSimulateEnd, estimate));
}

/* ---- Communicators ---- */

/* The id holds an address and a secret, so only a hash of it is recorded. */
static uint64_t key_of(const struct vs_nccl_unique_id *id)
{
	uint64_t key = 0, word;

	for (size_t at = 0; id && at < sizeof(id->bytes); at += sizeof(word)) {
		memcpy(&word, id->bytes + at, sizeof(word));
		key = vs_mix(key + 1, word);
	}
	return key;
}

static void add_comm(struct call *call, void *const *place, uint64_t key, int rank, int size)
{
	call->comm = vs_nccl_add_comm((struct vs_ev_nccl_comm){ .function = call->function,
								.key = key,
								.rank = rank,
								.size = size,
								.site = call->site });
	vs_nccl_expect_handle(call->comm, place);
}

#define INIT(name, function, id, parameters, ...) \
	VS_EXPORT int name(void **comm, int size, UNPACK parameters) \
	{ \
		struct call call; \
\
		if (enter(&call, VS_NCCL_##function, VS_CALLER)) { \
			add_comm(&call, comm, key_of(id), rank, size); \
			begin(&call); \
		} \
		return finish(&call, REAL(name, comm, size, __VA_ARGS__)); \
	}

INIT(ncclCommInitRank, INIT_RANK, &id, (struct vs_nccl_unique_id id, int rank), id, rank)
INIT(ncclCommInitRankConfig, INIT_RANK_CONFIG, &id,
     (struct vs_nccl_unique_id id, int rank, void *config), id, rank, config)
INIT(ncclCommInitRankScalable, INIT_RANK_SCALABLE, count > 0 ? ids : NULL,
     (int rank, int count, struct vs_nccl_unique_id *ids, void *config), rank, count, ids, config)

VS_EXPORT int ncclCommInitAll(void **comms, int size, const int *devices)
{
	/* No host has more GPUs, so NCCL will refuse the call. */
	enum { MOST_DEVICES = 1024 };
	struct call call;

	if (enter(&call, VS_NCCL_INIT_ALL, VS_CALLER)) {
		uint64_t key = vs_mix(vs_mix(vs_image(), (uint32_t)getpid()), vs_nccl_new_number());

		for (int rank = 0; comms && size <= MOST_DEVICES && rank < size; rank++)
			add_comm(&call, &comms[rank], key, rank, size);
		begin(&call);
	}
	return finish(&call, REAL(ncclCommInitAll, comms, size, devices));
}

VS_EXPORT int ncclCommSplit(void *parent, int color, int key, void **comm, void *config)
{
	struct call call;

	if (enter(&call, VS_NCCL_SPLIT, VS_CALLER)) {
		call.comm = comm_in_use(parent);
		vs_nccl_expect_handle(vs_nccl_add_split(call.comm, color, call.site), comm);
		begin(&call);
	}
	return finish(&call, REAL(ncclCommSplit, parent, color, key, comm, config));
}

VS_EXPORT int ncclCommFinalize(void *comm)
{
	struct call call;

	if (enter(&call, VS_NCCL_FINALIZE, VS_CALLER)) {
		call.comm = vs_nccl_find_comm(comm, NULL);
		begin(&call);
	}
	return finish(&call, REAL(ncclCommFinalize, comm));
}

#define END(name, function) \
	VS_EXPORT int name(void *comm) \
	{ \
		struct call call; \
\
		if (enter(&call, VS_NCCL_##function, VS_CALLER)) { \
			call.comm = vs_nccl_let_go(comm, VS_NCCL_##function, call.site); \
			begin(&call); \
		} \
		return finish(&call, REAL(name, comm)); \
	}

END(ncclCommDestroy, DESTROY)
END(ncclCommAbort, ABORT)

/* Frameworks call it all the time, from a thread of their own. */
VS_EXPORT int ncclCommGetAsyncError(void *handle, int *error)
{
	int result = REAL(ncclCommGetAsyncError, handle, error);
	uint32_t comm;

	if (result || !error || !*error || *error == VS_NCCL_IN_PROGRESS || !enter_known())
		return result;
	comm = vs_nccl_find_comm(handle, NULL);
	if (vs_nccl_is_first_error(comm))
		VS_EMIT(nccl_error, .function = VS_NCCL_GET_ASYNC_ERROR, .comm = comm,
			.result = known(*error, VS_NCCL_OTHER_RESULT),
			.site = vs_short_stack(VS_CALLER));
	vs_leave();
	return result;
}

/* A rank that never gets as far as its first call must be known to the recorder too. */
__attribute__((constructor)) static void show_rank(void)
{
	int saved_errno = errno;
	struct vs_launch launch;

	if (vs_expects_recorder() && vs_name_next("ncclCommInitRank")) {
		vs_read_launch(&launch);
		if (launch.rank >= 0 && vs_find_recorder())
			vs_page_claim(&launch);
	}
	errno = saved_errno;
}
