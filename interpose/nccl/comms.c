#include "interpose/nccl/comms.h"

#include "base/clock.h"
#include "interpose/hash.h"
#include "interpose/nccl/interface.h"
#include "interpose/nccl/nccl.h"

#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

/* So many of a communicator's latest operations are restated. */
#define RECENT 32

struct comm {
	struct vs_ev_nccl_comm facts;
	char name[64];
	const void *handle; /* NULL unless the hooks know it */
	void *const *place; /* of the handle, until `maker` has read it */
	void *kept;	    /* a copy of it, for `place` to point to */
	uint32_t maker;
	bool awaits_profiler, has_failed;
	bool has_twin; /* the hooks know it too, as one of several that were made at once */
	struct vs_ev_nccl_comm_end end;

	uint32_t collectives, splits;
	uint32_t (*messages)[2]; /* by peer: receives and sends; made for the first */
	uint64_t next_of_kind[VS_NCCL_SEND];
	uint32_t held_batch;
	uint64_t posts;
	struct vs_ev_nccl_recent_op recent[RECENT];
	struct comm *prev, *next;
};

static struct comm *comms;
static uint32_t last_comm;

static void unlock(const bool *unused)
{
	pthread_mutex_unlock(&vs_objects_lock);
}

/* Until the end of the block. */
#define LOCKED \
	__attribute__((cleanup(unlock))) const bool locked = !pthread_mutex_lock(&vs_objects_lock)

uint32_t vs_nccl_new_number(void)
{
	static atomic_uint last;

	return ++last ?: ++last;
}

static struct comm *numbered(uint32_t number)
{
	struct comm *comm;

	DL_SEARCH_SCALAR(comms, comm, facts.comm, number);
	return comm;
}

static struct comm *with_handle(const void *handle)
{
	struct comm *comm = NULL;

	if (handle)
		DL_SEARCH_SCALAR(comms, comm, handle, handle);
	return comm;
}

static void emit_comm(const struct comm *comm)
{
	struct vs_ev_nccl_comm event = comm->facts;

	event.name = comm->name;
	vs_emit(VS_EV_nccl_comm, &event.head);
}

static struct comm *add(struct vs_ev_nccl_comm facts)
{
	struct comm *comm = calloc(1, sizeof(*comm));

	if (!comm)
		return NULL;
	comm->facts = facts;
	comm->facts.comm = comm->end.comm = ++last_comm;
	DL_PREPEND(comms, comm);
	return comm;
}

static void end(struct comm *comm)
{
	vs_emit(VS_EV_nccl_comm_end, &comm->end.head);
	DL_DELETE(comms, comm);
	free(comm->messages);
	free(comm);
}

uint32_t vs_nccl_add_comm(struct vs_ev_nccl_comm facts)
{
	LOCKED;
	struct comm *comm = add(facts);

	if (!comm)
		return 0;
	comm->awaits_profiler = facts.key;
	comm->end.function = facts.function;
	emit_comm(comm);
	return comm->facts.comm;
}

/* A rank without a color takes part, and gets no communicator. That one's key is 0. */
uint32_t vs_nccl_add_split(uint32_t parent, int color, uint32_t site)
{
	LOCKED;
	struct comm *from = numbered(parent);
	struct vs_ev_nccl_comm facts = {
		.function = VS_NCCL_SPLIT, .rank = -1, .size = -1, .parent = parent, .site = site
	};

	if (!from)
		return 0;
	facts.split = ++from->splits;
	if (color != VS_NCCL_NO_COLOR)
		facts.key = vs_mix(vs_mix(from->facts.key, facts.split), (uint32_t)color);
	return vs_nccl_add_comm(facts);
}

void vs_nccl_expect_handle(uint32_t number, void *const *place)
{
	LOCKED;
	struct comm *comm = numbered(number);

	if (comm) {
		comm->place = place;
		comm->maker = vs_self.tid;
	}
}

void vs_nccl_keep_handles(void)
{
	LOCKED;
	struct comm *comm;

	DL_FOREACH(comms, comm)
		if (comm->maker == vs_self.tid && comm->place &&
		    comm->facts.function != VS_NCCL_SPLIT) {
			comm->kept = *comm->place;
			comm->place = &comm->kept;
		}
}

/* A split that does not block has no handle yet. The profiler interface alone will report on it. */
static void take_handle(struct comm *comm, enum vs_nccl_result result)
{
	bool is_ready = result == VS_NCCL_SUCCESS;

	if (!comm->place || !comm->facts.key || (!is_ready && result != VS_NCCL_IN_PROGRESS)) {
		end(comm);
		return;
	}
	if (is_ready || comm->facts.function != VS_NCCL_SPLIT) {
		struct comm *stale = with_handle(*comm->place);

		/* It was destroyed past the hooks. */
		if (stale)
			stale->handle = NULL;
		comm->handle = *comm->place;
	}
	comm->awaits_profiler &= !is_ready;
	comm->end.function = VS_NCCL_UNHOOKED;
	comm->maker = 0;
}

void vs_nccl_take_handles(enum vs_nccl_result result)
{
	LOCKED;
	struct comm *comm, *next;

	DL_FOREACH_SAFE(comms, comm, next)
		if (comm->maker == vs_self.tid)
			take_handle(comm, result);
}

static bool could_be(const struct comm *comm, int rank, int size)
{
	return comm->awaits_profiler &&
	       (comm->facts.size < 0 || (comm->facts.rank == rank && comm->facts.size == size));
}

/* NCCL tells of it from any thread, and without its handle. If several fit, none is guessed. */
static struct comm *profiled(uint64_t hash, int rank, int size)
{
	struct comm *comm, *found = NULL;
	unsigned count = 0;

	DL_FOREACH(comms, comm) {
		if (!could_be(comm, rank, size))
			continue;
		comm->awaits_profiler = false;
		found = comm;
		count++;
	}
	if (count != 1 && (found = add((struct vs_ev_nccl_comm){ .key = hash })))
		found->has_twin = count > 1;
	return found;
}

uint32_t vs_nccl_profile_comm(uint64_t hash, const char *name, int rank, int size, int version)
{
	LOCKED;
	struct comm *comm = profiled(hash, rank, size);

	if (!comm)
		return 0;
	comm->facts.rank = rank;
	comm->facts.size = size;
	comm->facts.profiler = (uint8_t)version;
	snprintf(comm->name, sizeof(comm->name), "%s", name ?: "");
	emit_comm(comm);
	return comm->facts.comm;
}

bool vs_nccl_is_hooked(uint32_t number)
{
	LOCKED;
	const struct comm *comm = numbered(number);

	return comm && (comm->handle || comm->has_twin);
}

void vs_nccl_note_graph(uint32_t number)
{
	LOCKED;
	struct comm *comm = numbered(number);

	if (comm && !comm->facts.in_graph) {
		comm->facts.in_graph = true;
		emit_comm(comm);
	}
}

uint32_t vs_nccl_find_comm(const void *handle, bool *needs_rank)
{
	LOCKED;
	const struct comm *comm = with_handle(handle);

	if (needs_rank)
		*needs_rank = comm && comm->facts.size < 0;
	return comm ? comm->facts.comm : 0;
}

void vs_nccl_set_rank(uint32_t number, int rank, int size)
{
	LOCKED;
	struct comm *comm = numbered(number);

	if (comm && comm->facts.size < 0) {
		comm->facts.rank = rank;
		comm->facts.size = size;
		emit_comm(comm);
	}
}

bool vs_nccl_is_first_error(uint32_t number)
{
	static bool stranger_has_failed;
	LOCKED;
	struct comm *comm = numbered(number);
	bool *has_failed = comm ? &comm->has_failed : &stranger_has_failed, is_first = !*has_failed;

	*has_failed = true;
	return is_first;
}

uint32_t vs_nccl_let_go(const void *handle, enum vs_nccl_function function, uint32_t site)
{
	LOCKED;
	struct comm *comm = with_handle(handle);

	if (!comm)
		return 0;
	comm->handle = NULL;
	comm->end.function = function;
	comm->end.site = site;
	return comm->facts.comm;
}

void vs_nccl_end_comm(uint32_t number)
{
	LOCKED;
	struct comm *comm = numbered(number);

	if (comm)
		end(comm);
}

/* NULL for what NCCL discards or refuses. */
static uint32_t *counter_of(struct comm *comm, const struct vs_ev_nccl_post *post)
{
	if (post->function != VS_NCCL_SEND && post->function != VS_NCCL_RECV)
		return post->count ? &comm->collectives : NULL;
	if (post->peer < 0 || post->peer >= comm->facts.size || comm->facts.size > VS_MAX_RANKS)
		return NULL;
	if (!comm->messages)
		comm->messages = calloc((size_t)comm->facts.size, sizeof(*comm->messages));
	return comm->messages ? &comm->messages[post->peer][post->function == VS_NCCL_SEND] : NULL;
}

static void remember(struct comm *comm, const struct vs_ev_nccl_post *post)
{
	comm->recent[comm->posts++ % RECENT] = (struct vs_ev_nccl_recent_op){
		.op = post->op,
		.comm = post->comm,
		.function = post->function,
		.number = post->number,
		.count = post->count,
		.datatype = post->datatype,
		.reduction = post->reduction,
		.peer = post->peer,
		.batch = post->batch,
		.site = post->site,
		.thread = vs_self.tid,
		.first_ns = vs_now(),
	};
	comm->held_batch = post->held ? post->batch : 0;
}

bool vs_nccl_post(struct vs_ev_nccl_post *post)
{
	LOCKED;
	struct comm *comm = numbered(post->comm);
	uint32_t *counter = comm ? counter_of(comm, post) : NULL;

	if (!comm)
		return false;
	comm->awaits_profiler = false;
	post->op = vs_nccl_new_number();
	post->batch = post->batch ?: post->op;
	post->number = counter ? ++*counter : 0;
	vs_emit(VS_EV_nccl_post, &post->head);
	if (counter)
		remember(comm, post);
	vs_nccl_count_event();
	return true;
}

void vs_nccl_withdraw(const struct vs_ev_nccl_post *post)
{
	LOCKED;
	struct comm *comm = post->number ? numbered(post->comm) : NULL;
	uint32_t *counter = comm ? counter_of(comm, post) : NULL;

	if (counter && *counter == post->number) {
		--*counter;
		comm->recent[--comm->posts % RECENT].op = 0;
	}
}

void vs_nccl_release(uint32_t batch)
{
	LOCKED;
	struct comm *comm;

	DL_FOREACH(comms, comm)
		if (comm->held_batch == batch)
			comm->held_batch = 0;
}

bool vs_nccl_is_replayed(uint32_t number, enum vs_nccl_function function, uint64_t of_kind)
{
	LOCKED;
	struct comm *comm = function < VS_NCCL_SEND ? numbered(number) : NULL;
	bool is_replayed = comm && of_kind < comm->next_of_kind[function];

	if (comm)
		comm->next_of_kind[function] = of_kind + 1;
	return is_replayed;
}

void vs_nccl_restate_operations(void)
{
	LOCKED;
	const struct comm *comm;

	DL_FOREACH(comms, comm) {
		for (uint64_t i = comm->posts; i < comm->posts + RECENT; i++) {
			struct vs_ev_nccl_recent_op event = comm->recent[i % RECENT];

			event.held = event.batch == comm->held_batch;
			if (event.op)
				vs_emit_as(vs_self.tid, 0, VS_EV_nccl_recent_op, &event.head);
		}
	}
}
