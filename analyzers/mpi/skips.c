/*
 * A rank left out a call that it made in every earlier round, and another waits for just that call:
 * collective-mismatch/skipped, or unmatched-message/absent. A rank that finalized is for others.
 */
#include "analyzers/mpi/calls.h"
#include "replay/layers/mpi/inactive.h"

#include <sys/param.h>

/* Three rounds must fit. */
#define KEPT 256
/* How many operations it may have started since. */
#define MAX_SINCE 32

/* Tags may count up from round to round, so they are no part of it. */
struct step {
	int64_t time;
	uint32_t seq, site, comm;
	int32_t peer;
	uint16_t function;
	uint8_t kind;
};

/* A rank's latest operations, since its latest gap. */
struct steps {
	size_t count;
	uint64_t missing;
	struct step at[KEPT];
};

struct notes {
	struct vs_map by_process;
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
	steps = vs_map_ensure(&notes->by_process, VS_KEY(process->number), sizeof(*steps));
	if (steps->missing != process->lost + process->wrapped)
		steps->count = 0;
	steps->missing = process->lost + process->wrapped;
	steps->at[steps->count++ % KEPT] =
		(struct step){ op->at.time, op->at.seq,	     op->at.site, (uint32_t)op->comm->id,
			       op->peer,    op->at.function, op->kind };
}

/* Whether `count` steps from `a` are the same as those from `b`. */
static bool repeats(const struct steps *steps, size_t a, size_t b, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct step *p = &steps->at[(a + i) % KEPT], *q = &steps->at[(b + i) % KEPT];

		if (p->site != q->site || p->peer != q->peer || p->kind != q->kind ||
		    p->function != q->function || p->comm != q->comm)
			return false;
	}
	return true;
}

/* Two whole rounds, and then the rest of a round that goes on from a later point. */
static struct skip find_skip(const struct steps *steps)
{
	size_t oldest = steps->count - MIN(steps->count, KEPT);

	for (size_t at = steps->count - MIN(steps->count, MAX_SINCE); at < steps->count; at++) {
		size_t since = steps->count - at;

		for (size_t period = (at - oldest) / 2; period > 1; period--) {
			if (!repeats(steps, at - 2 * period, at - period, period) ||
			    repeats(steps, at - period, at, 1))
				continue;
			for (size_t count = 1; count < period && since <= 2 * period - count;
			     count++)
				if (repeats(steps, at - 2 * period + count, at, since))
					return (struct skip){ at, period, count };
		}
	}
	return (struct skip){ 0 };
}

/* Whether that step of `member` is what the operation lacks. */
static bool would_meet(const struct step *step, int member, const struct vs_op *op)
{
	if (step->comm != (uint32_t)op->comm->id)
		return false;
	if (op->kind == VS_COLLECTIVE)
		return step->function == op->at.function && !vs_has_entered(op->collective, member);
	if (op->kind == VS_SEND)
		return step->kind == VS_RECEIVE && (step->peer == op->self || step->peer == VS_ANY);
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

static void examine(struct vs_graph *graph, const struct vs_rank *rank, const struct steps *steps)
{
	struct skip skip = find_skip(steps);
	struct vs_node *node = NULL;

	for (size_t i = 0; i < skip.count && !node; i++) {
		size_t usual = skip.at - skip.period + i;
		const struct step *cited[] = { &steps->at[(usual - skip.period) % KEPT],
					       &steps->at[usual % KEPT],
					       &steps->at[skip.at % KEPT] };

		VS_EACH(need, graph->state->needs.all) {
			const struct vs_op *op = vs_op_needed(need);

			if (!op || need->at.process == rank->process || !vs_is_hopeless(need) ||
			    !vs_processes_has(&need->from->ranks, rank->process) ||
			    op->partitions || vs_find_unstarted(rank->process, op) ||
			    !would_meet(cited[1], vs_member_of(op->comm, rank->process), op))
				continue;
			node = node ?: report(graph, rank, cited, op);
			vs_link(node, vs_need_node(graph, need), VS_FACT,
				"that call would have met it");
		}
	}
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	const struct notes *notes = data;

	VS_EACH(rank, state->ranks) {
		const struct vs_process *process = rank->process;
		const struct steps *steps = vs_map_get(&notes->by_process, VS_KEY(process->number));

		if (rank->cycle && steps && steps->missing == process->lost + process->wrapped)
			examine(graph, rank, steps);
	}
}

static void release(void *notes)
{
	vs_map_clear(&((struct notes *)notes)->by_process, free);
}

VS_MPI_ANALYZER(skips, .op_started = op_started);
