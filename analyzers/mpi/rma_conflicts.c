/*
 * rma-access/conflict: two accesses to one byte that nothing orders, of which one writes and not
 * both are atomic. Accesses are compared in batches, each with its nearest in the target's memory.
 */
#include "analyzers/mpi/calls.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* So many of the latest are kept for the next batch, and so many more for each rank. */
#define KEPT 4096
#define KEPT_PER_RANK 64
#define NEIGHBOURS 16
#define MAX_CONFLICTS 256

struct placed {
	struct vs_rma *access;
	struct vs_data place;
	struct vs_bounds bounds;
};

struct conflict {
	struct vs_rma *first, *second;
	int64_t at;
};

struct notes {
	VS_ARRAY(struct vs_rma *) ended;
	struct vs_map by_lines; /* of struct conflict */
};

static bool is_passive(const struct vs_rma *access)
{
	return access->mode == VS_SHARED || access->mode == VS_EXCLUSIVE;
}

/* Only accesses of one class can meet. All that are under locks make one. */
static int by_class(const struct vs_rma *p, const struct vs_rma *q)
{
	return VS_COMPARE(p->comm->id, q->comm->id) ?: VS_COMPARE(p->target, q->target) ?: VS_COMPARE(MIN(p->mode, VS_SHARED), MIN(q->mode, VS_SHARED)) ?: VS_COMPARE(p->epoch, q->epoch);
}

static int by_place(const void *a, const void *b)
{
	const struct placed *p = a, *q = b;

	return by_class(p->access, q->access) ?: VS_COMPARE(p->bounds.from, q->bounds.from) ?: VS_COMPARE(p->access->at.time, q->access->at.time);
}

/* Under locks, the second must have begun while the first was open. */
static bool are_concurrent(const struct vs_rma *first, const struct vs_rma *second)
{
	const struct vs_process *one = first->at.process, *other = second->at.process;

	if (!is_passive(first))
		return first->epoch;
	if (!first->ended.process)
		return false;
	if (one == other)
		return (int32_t)(second->at.seq - first->ended.seq) < 0;
	/* An exclusive lock orders them once it is granted. Two hosts' clocks are not exact enough.
	 */
	return first->mode == VS_SHARED && second->mode == VS_SHARED && one->part == other->part &&
	       second->at.time < first->ended.time;
}

/* The same data to the same place leaves no doubt about the result. */
static bool is_repeat(const struct placed *a, const struct placed *b)
{
	const struct vs_rma *p = a->access, *q = b->access;

	return p->origin == q->origin && p->effect == q->effect &&
	       p->sent.address == q->sent.address && a->place.address == b->place.address;
}

static bool can_conflict(enum vs_rma_effect a, enum vs_rma_effect b)
{
	return a == VS_RMA_WRITES || b == VS_RMA_WRITES ||
	       (MIN(a, b) == VS_RMA_READS && MAX(a, b) == VS_RMA_UPDATES);
}

static void compare(struct notes *notes, const struct placed *a, const struct placed *b)
{
	bool in_order = a->access->at.time <= b->access->at.time;
	struct conflict found = { in_order ? a->access : b->access,
				  in_order ? b->access : a->access, 0 };
	struct vs_key key = VS_KEY(found.first->at.process->number, found.first->at.site,
				   found.second->at.process->number, found.second->at.site);

	if (!can_conflict(found.first->effect, found.second->effect) || is_repeat(a, b) ||
	    !are_concurrent(found.first, found.second) ||
	    vs_has_called_back_since(&found.first->at) ||
	    vs_map_count(&notes->by_lines) >= MAX_CONFLICTS || vs_map_get(&notes->by_lines, key) ||
	    !vs_data_overlap(&a->place, &b->place, &found.at))
		return;
	vs_rma_get(found.first);
	vs_rma_get(found.second);
	vs_map_put(&notes->by_lines, key, vs_copy(&found, 1, sizeof(found)));
}

/* The target may have room for more than the origin gives. */
static void keep_what_is_written(struct placed *placed)
{
	int64_t given = vs_data_bytes(&placed->access->sent);

	if (given >= 0 && given < vs_data_bytes(&placed->place))
		placed->place.count = given / vs_type_size(placed->place.type);
}

static void check_batch(struct notes *notes)
{
	VS_LOCAL_ARRAY(struct placed, batch);

	VS_EACH(access, notes->ended) {
		struct placed placed = { .access = *access };

		if (!vs_rma_place(*access, &placed.place))
			continue;
		keep_what_is_written(&placed);
		if (vs_data_bounds(&placed.place, &placed.bounds))
			VS_PUSH(batch, placed);
	}
	VS_SORT(batch, by_place);
	VS_EACH(own, batch) {
		const struct placed *end = own + MIN(NEIGHBOURS + 1, batch.at + batch.len - own);

		for (const struct placed *other = own + 1;
		     other < end && !by_class(own->access, other->access) &&
		     other->bounds.from < own->bounds.to;
		     other++)
			compare(notes, own, other);
	}
}

static void drop_oldest(struct notes *notes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vs_rma_put(notes->ended.at[i]);
	notes->ended.len -= count;
	if (notes->ended.len)
		memmove(notes->ended.at, notes->ended.at + count,
			notes->ended.len * sizeof(struct vs_rma *));
}

static void access_ended(void *data, struct vs_rma *access)
{
	size_t kept = KEPT + KEPT_PER_RANK * access->at.process->job->processes.len;
	struct notes *notes = data;

	if (access->is_refused || access->mode == VS_EPOCH_UNKNOWN)
		return;
	VS_PUSH(notes->ended, vs_rma_get(access));
	if (notes->ended.len < 2 * kept)
		return;
	check_batch(notes);
	drop_oldest(notes, kept);
}

static const char *when_text(const struct vs_rma *access)
{
	if (access->mode == VS_FENCED)
		return "between the same two fences";
	return access->mode == VS_STARTED ? "within one exposure epoch"
					  : "with no flush or unlock between them";
}

static void report(struct vs_graph *graph, const struct conflict *conflict)
{
	const struct vs_rma *first = conflict->first, *second = conflict->second;
	struct vs_node *fault = vs_add_fault(graph, VS_RMA_CONFLICT, second->at.time);
	const struct vs_process *one = first->at.process, *other = second->at.process;
	struct vs_pool *pool = fault->pool;

	vs_blame(fault, one);
	vs_blame(fault, other);
	vs_cite_call(fault, &second->at, vs_rma_details(pool, second));
	vs_cite_call(fault, &first->at, vs_rma_details(pool, first));
	VS_SAY(fault, "%s of %s and %s of %s both reach %s of the window of %s, %s",
	       vs_function_name(&first->at), one->name, vs_function_name(&second->at),
	       one == other ? "the same rank" : other->name,
	       vs_text(pool,
		       first->comm->window->members[first->target].unit ? "byte %" PRId64
									: "address 0x%" PRIx64,
		       conflict->at),
	       vs_member_name(pool, first->comm, first->target), when_text(first));
	fault->advice = "the result is undefined; give each its own place or epoch, or make both "
			"atomic with MPI_Accumulate and its kin";
	/* A program may order them by means that are not recorded, and check what it has read. */
	vs_doubt(fault, is_passive(first) && one != other);
	VS_EACH(process, fault->ranks.all)
		vs_link(fault, vs_death_node(*process), VS_GUESS, "it may have got wrong data");
	vs_link(fault, vs_death_node(vs_member(first->comm, first->target)), VS_GUESS,
		"it may have got wrong data");
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	struct notes *notes = data;

	check_batch(notes);
	VS_EACH_VALUE(struct conflict, conflict, notes->by_lines)
		report(graph, conflict);
}

static void release(void *data)
{
	struct notes *notes = data;

	drop_oldest(notes, notes->ended.len);
	free(notes->ended.at);
	VS_EACH_VALUE(struct conflict, conflict, notes->by_lines) {
		vs_rma_put(conflict->first);
		vs_rma_put(conflict->second);
	}
	vs_map_clear(&notes->by_lines, free);
}

VS_MPI_ANALYZER(rma_conflicts, .access_ended = access_ended);
