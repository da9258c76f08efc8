/*
 * A rank left out a call that it made in every earlier round, and another waits for just that call:
 * collective-mismatch/skipped, or unmatched-message/absent. A rank that finalized is for others.
 */
#include "analyzers/mpi/calls.h"
#include "replay/layers/mpi/inactive.h"
#include "replay/model/per_process.h"

#include <string.h>
#include <sys/param.h>

/* Three rounds must fit. */
#define KEPT 256
/* How many operations it may have started since. */
#define MAX_SINCE 32
/* Of the ranks that left out one collective, so many lead to all its waits, and the rest to one. */
#define MAX_SHARING 16

/* Tags may count up from round to round, so they are no part of it. */
struct step {
	int64_t time;
	uint32_t seq, site;
	unsigned comm : 29, kind : 3;
	int peer : 21;
	unsigned function : 11;
};

_Static_assert(VS_MAX_RANKS - 1 < 1 << 20 && VS_MPI_FUNCTIONS - 1 < 1 << 11,
	       "a step must hold these");

enum { ANY_PEER = -1, NO_PEER = -2 };

static int short_peer(int peer)
{
	return peer >= 0 ? peer : peer == VS_ANY ? ANY_PEER : NO_PEER;
}

static unsigned short_id(const struct vs_comm *comm)
{
	return comm->id % (1U << 29);
}

/* A rank's latest operations, since its latest gap. */
struct steps {
	size_t count;
	uint64_t missing;
	struct step at[KEPT];
};

struct notes {
	struct vs_per_process by_process;
};

/* It left out the `count` steps that it had begun a `period` before step `at`. */
struct skip {
	size_t at, period, count;
};

static void op_started(void *data, struct vs_op *op)
{
	const struct vs_process *process = op->at.process;
	struct notes *notes = data;
	struct steps *steps;

	if (!op->comm || op->kind == VS_PROBE || op->is_restated)
		return;
	steps = vs_ensure_value(&notes->by_process, process, sizeof(*steps));
	if (steps->missing != process->lost + process->wrapped)
		steps->count = 0;
	steps->missing = process->lost + process->wrapped;
	steps->at[steps->count++ % KEPT] =
		(struct step){ op->at.time,	   op->at.seq, op->at.site,
			       short_id(op->comm), op->kind,   short_peer(op->peer),
			       op->at.function };
}

/* A rank's steps, oldest first. Equal ones have equal letters. */
struct spelling {
	uint8_t letters[KEPT];
	size_t length;
};

static bool is_same(const struct step *p, const struct step *q)
{
	return p->site == q->site && p->peer == q->peer && p->kind == q->kind &&
	       p->function == q->function && p->comm == q->comm;
}

static struct spelling spell(const struct steps *steps)
{
	struct spelling spelling = { .length = MIN(steps->count, KEPT) };
	const struct step *alphabet[KEPT];
	size_t known = 0;

	for (size_t i = 0; i < spelling.length; i++) {
		const struct step *step = &steps->at[(steps->count - spelling.length + i) % KEPT];
		size_t letter = 0;

		while (letter < known && !is_same(alphabet[letter], step))
			letter++;
		if (letter == known)
			alphabet[known++] = step;
		spelling.letters[i] = (uint8_t)letter;
	}
	return spelling;
}

/* Two whole rounds, and then the rest of a round that goes on from a later point. */
static struct skip find_skip(const struct steps *steps)
{
	const struct spelling all = spell(steps);

	for (size_t at = all.length - MIN(all.length, MAX_SINCE); at < all.length; at++) {
		const uint8_t *here = &all.letters[at];
		size_t since = all.length - at;

		for (size_t period = at / 2; period > 1; period--) {
			const uint8_t *second = here - period, *first = second - period;

			if (*second == *here || memcmp(first, second, period) != 0)
				continue;
			for (size_t count = 1; count < period && since <= 2 * period - count;
			     count++)
				if (!memcmp(first + count, here, since))
					return (struct skip){ steps->count - since, period, count };
		}
	}
	return (struct skip){ 0 };
}

/* Whether that step of `member` is what the operation lacks. */
static bool would_meet(const struct step *step, int member, const struct vs_op *op)
{
	if (step->comm != short_id(op->comm))
		return false;
	if (op->kind == VS_COLLECTIVE)
		return step->function == op->at.function && !vs_has_entered(op->collective, member);
	if (op->kind == VS_SEND)
		return step->kind == VS_RECEIVE &&
		       (step->peer == op->self || step->peer == ANY_PEER);
	return step->kind == VS_SEND && step->peer == op->self;
}

static struct vs_mark mark_of(const struct vs_rank *rank, const struct step *step)
{
	return (struct vs_mark){ .process = rank->process,
				 .time = step->time,
				 .seq = step->seq,
				 .site = step->site,
				 .in_call = true,
				 .function = step->function };
}

static struct vs_node *report(struct vs_graph *graph, const struct vs_rank *rank,
			      const struct step *const steps[3], const struct vs_op *op)
{
	struct vs_mark before = mark_of(rank, steps[0]), usual = mark_of(rank, steps[1]),
		       instead = mark_of(rank, steps[2]);
	struct vs_node *node =
		vs_add_fault(graph, op->kind == VS_COLLECTIVE ? VS_NOT_CALLED : VS_UNMATCHED_ABSENT,
			     instead.time);

	node->confidence = VS_LIKELY;
	vs_blame(node, rank->process);
	if (op->kind != VS_COLLECTIVE)
		vs_blame(node, op->at.process);
	vs_cite_call(node, &usual, "as in each earlier round");
	vs_cite_call(node, &before, "as in each earlier round");
	vs_cite_call(node, &instead, "goes on without that call");
	vs_cite_op(node, op, "waits for it");
	VS_SAY(node, "%s left out %s, which it had called in every earlier round",
	       rank->process->name, vs_placed(&graph->pool, vs_function_name(&usual), &usual));
	node->advice = "look for a 'continue', an early return or a branch that depends on the "
		       "rank's own data";
	return node;
}

/* The needs that no rank can meet any more, arranged so that a rank finds those that are up to it.
 */
struct index {
	struct vs_map needs;	    /* lists, by key_for() */
	VS_ARRAY(size_t) * sets_of; /* by process, the numbers of the suppliers that it is among */
};

struct needs {
	VS_ARRAY(const struct vs_need *) all;
	size_t faults; /* that lead to all of them */
};

/* `which` is a collective's function, or the member that is to get a message. */
static struct vs_key key_for(size_t suppliers, unsigned kind, int which)
{
	if (kind == VS_COLLECTIVE)
		return VS_KEY(suppliers, kind, which);
	return kind == VS_SEND ? VS_KEY(suppliers, kind) : VS_KEY(suppliers, VS_RECEIVE, which);
}

static struct index index_needs(const struct vs_state *state)
{
	struct index index = { .sets_of = vs_alloc(state->job->processes.len,
						   sizeof(*index.sets_of)) };
	VS_LOCAL_MAP(seen);

	VS_EACH(need, state->needs.all) {
		const struct vs_op *op = vs_op_needed(need);
		struct needs *alike;

		if (!op || op->partitions || !vs_is_hopeless(need))
			continue;
		alike = vs_map_ensure(
			&index.needs,
			key_for(need->from->number, op->kind,
				op->kind == VS_COLLECTIVE ? op->at.function : op->self),
			sizeof(*alike));
		VS_PUSH(alike->all, need);
		if (vs_map_put(&seen, VS_KEY(need->from->number), alike))
			continue;
		VS_EACH(process, need->from->ranks.all)
			VS_PUSH(index.sets_of[(*process)->number], need->from->number);
	}
	return index;
}

static struct needs *needs_for(const struct index *index, size_t suppliers, const struct step *step)
{
	if (step->kind == VS_COLLECTIVE)
		return vs_map_get(&index->needs, key_for(suppliers, VS_COLLECTIVE, step->function));
	return vs_map_get(
		&index->needs,
		key_for(suppliers, step->kind == VS_SEND ? VS_RECEIVE : VS_SEND, step->peer));
}

/* `node` is NULL until the first need is found. */
static struct vs_node *explain(struct vs_node *node, const struct vs_rank *rank,
			       const struct step *const cited[3], struct needs *needs)
{
	struct vs_graph *graph = rank->node->graph;
	bool is_linked = false;

	VS_EACH(each, needs->all) {
		const struct vs_op *op = vs_op_needed(*each);

		if (op->kind == VS_COLLECTIVE && (cited[1]->comm != short_id(op->comm) ||
						  (is_linked && needs->faults >= MAX_SHARING)))
			break;
		if ((*each)->at.process == rank->process || vs_find_unstarted(rank->process, op) ||
		    !would_meet(cited[1], vs_member_of(op->comm, rank->process), op))
			continue;
		node = node ?: report(graph, rank, cited, op);
		vs_link(node, vs_need_node(graph, *each), VS_FACT, "that call would have met it");
		is_linked = true;
	}
	needs->faults += is_linked;
	return node;
}

static void examine(const struct index *index, const struct vs_rank *rank,
		    const struct steps *steps)
{
	struct skip skip = find_skip(steps);
	struct vs_node *node = NULL;

	for (size_t i = 0; i < skip.count && !node; i++) {
		size_t usual = skip.at - skip.period + i;
		const struct step *cited[] = { &steps->at[(usual - skip.period) % KEPT],
					       &steps->at[usual % KEPT],
					       &steps->at[skip.at % KEPT] };

		VS_EACH(suppliers, index->sets_of[rank->process->number]) {
			struct needs *needs = needs_for(index, *suppliers, cited[1]);

			if (needs)
				node = explain(node, rank, cited, needs);
		}
	}
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	const struct notes *notes = data;
	struct index index = index_needs(state);

	VS_EACH(rank, state->ranks) {
		const struct vs_process *process = rank->process;
		const struct steps *steps = vs_value_of(&notes->by_process, process);

		if (rank->cycle && steps && steps->missing == process->lost + process->wrapped)
			examine(&index, rank, steps);
	}
	for (size_t i = 0; i < state->job->processes.len; i++)
		free(index.sets_of[i].at);
	free(index.sets_of);
	vs_map_clear(&index.needs, vs_free_with_array);
}

static void release(void *notes)
{
	vs_per_process_clear(&((struct notes *)notes)->by_process, free);
}

VS_MPI_ANALYZER(skips, .op_started = op_started);
