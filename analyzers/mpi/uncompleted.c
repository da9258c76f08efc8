/*
 * request-misuse/never-completed: a rank finalized with an operation that it had neither completed
 * nor freed. One that lacks its other end is a matter of matching.
 */
#include "analyzers/mpi/calls.h"
#include "replay/layers/mpi/partitions.h"

#define MAX_LINES 64

/* Of one process. */
struct ends {
	bool has_failure;      /* of a wait, after which a program may give its requests up */
	struct vs_map guessed; /* by site, the latest operation whose handle others shared */
};

struct notes {
	struct vs_map by_process;
};

/* What one line of one rank has left open. */
struct leak {
	const struct vs_op *first;
	size_t count;
};

static void op_done(void *data, struct vs_op *op, const struct vs_mark *in)
{
	struct notes *notes = data;
	struct ends *ends;

	if (!op->is_guessed && !op->error)
		return;
	ends = vs_map_ensure(&notes->by_process, VS_KEY(op->at.process->number), sizeof(*ends));
	ends->has_failure |= op->error;
	if (op->is_guessed && vs_map_count(&ends->guessed) < MAX_LINES)
		vs_op_put(vs_map_put(&ends->guessed, VS_KEY(op->at.site), vs_op_get(op)));
}

static bool has_other_end(const struct vs_op *op)
{
	if (op->kind == VS_SEND || op->kind == VS_RECEIVE)
		return op->partner.process || op->cancelling ||
		       (op->comm && op->at.process->job->wrapped && !op->queue);
	return !op->collective ||
	       op->collective->arrived + op->collective->unseen >= op->collective->comm->size;
}

static bool is_left_open(const struct vs_op *op)
{
	return !op->done && !op->invalid && op->peer != VS_PROC_NULL &&
	       vs_mpi_takes(vs_mpi_info(op->at.function), 'q') && has_other_end(op) &&
	       (op->is_restated || op->at.time >= op->at.process->intact_since) &&
	       !vs_unready_send(op);
}

/* Libraries give one handle to all requests that finish at once, and the program had several. */
static void cite_lookalikes(struct vs_node *node, const struct ends *ends, const struct vs_op *op)
{
	VS_EACH_VALUE(struct vs_op, other, ends->guessed) {
		if (other->at.site == op->at.site)
			continue;
		vs_cite_op(node, other, "or else this one, which may have had the same handle");
		vs_doubt(node, true);
	}
}

static struct vs_node *report(struct vs_graph *graph, const struct ends *ends,
			      const struct leak *leak)
{
	const struct vs_op *op = leak->first;
	const struct vs_process *process = op->at.process;
	struct vs_node *node =
		vs_add_fault(graph, VS_NEVER_COMPLETED, process->runtime.finalize.time);

	vs_blame(node, process);
	vs_cite_op(node, op, op->cancelling ? "cancelled, but never completed" : "never completed");
	if (ends)
		cite_lookalikes(node, ends, op);
	vs_cite_call(node, &process->runtime.finalize, "with that request open");
	VS_SAY(node, "%s called MPI_Finalize without completing %s from %s", process->name,
	       leak->count == 1 ? "the request" : VS_COUNTED(node, leak->count, "request"),
	       vs_placed(node->pool, vs_function_name(&op->at), &op->at));
	node->advice = "wait for every request, also after MPI_Cancel; look for a request variable "
		       "that is overwritten, or a count that is too small";
	return node;
}

static struct vs_key key_of(const struct vs_mark *at)
{
	return VS_KEY(at->process->number, at->seq);
}

/* The needs of stuck ranks that only lack the other end's progress, by that end. */
static void find_victims(const struct vs_state *state, struct vs_map *victims)
{
	VS_EACH(need, state->needs.all) {
		const struct vs_op *op = vs_op_needed(need);

		if (!op || !need->undriven || !vs_is_held(need->at.process))
			continue;
		if (op->collective)
			vs_map_put(victims, VS_KEY((uintptr_t)op->collective, 0, 1), need);
		else if (op->partner.process)
			vs_map_put(victims, key_of(&op->partner), need);
	}
}

static const struct vs_need *victim_of(const struct vs_map *victims, const struct vs_op *op)
{
	return vs_map_get(victims, op->collective ? VS_KEY((uintptr_t)op->collective, 0, 1)
						  : key_of(&op->at));
}

/* Killed by a signal or by the library, and not by the launcher or by its own choice. */
static bool died_finalizing(const struct vs_rank *rank)
{
	const struct vs_process *process = rank->process;

	return vs_has_died(process) && !process->runtime.finalized && !rank->gave_up &&
	       rank->gone <= process->job->state->first_death;
}

static bool has_ended_well(const struct vs_state *state)
{
	VS_EACH(rank, state->ranks)
		if (rank->status != VS_FINISHED)
			return false;
	return true;
}

static void explain(struct vs_node *node, const struct vs_rank *rank, const struct vs_need *victim)
{
	node->is_tentative = true;
	node->confidence = VS_LIKELY;
	if (victim) {
		vs_link(node, vs_need_node(node->graph, victim), VS_ACCOUNT,
			"nothing drives its other end any more");
		vs_link(node, rank->node, VS_ACCOUNT, "it did not wait for its part");
	}
	if (died_finalizing(rank))
		vs_link(node, rank->end, VS_ACCOUNT, "the library met that request as it ended");
}

static void examine(struct vs_graph *graph, const struct vs_rank *rank, const struct ends *ends,
		    const struct vs_map *victims, bool ended_well)
{
	struct vs_map leaks = { 0 };

	VS_EACH_VALUE(struct vs_op, op, vs_mpi(rank->process)->ops) {
		struct leak *leak;

		if (!is_left_open(op) ||
		    !(ended_well || died_finalizing(rank) || victim_of(victims, op)))
			continue;
		leak = vs_map_ensure(&leaks, VS_KEY(op->at.site), sizeof(*leak));
		/* MPI_Isendrecv has one request for two operations. */
		leak->count += op->kind != VS_RECEIVE ||
			       !vs_mpi_takes(vs_mpi_info(op->at.function), 'd') || !leak->first;
		leak->first = leak->first ?: op;
		if (vs_map_count(&leaks) == MAX_LINES)
			break;
	}
	VS_EACH_VALUE(struct leak, leak, leaks) {
		struct vs_node *node = report(graph, ends, leak);

		node->is_warning = ended_well;
		if (!ended_well)
			explain(node, rank, victim_of(victims, leak->first));
	}
	vs_map_clear(&leaks, free);
}

static bool is_known(const struct vs_process *process, const struct ends *ends)
{
	if (process->lost || process->intact_since == VS_NEVER || vs_mpi(process)->callback.process)
		return false;
	return !ends || !(ends->has_failure || process->runtime.threaded);
}

static void conclude(void *data, const struct vs_state *state, struct vs_graph *graph)
{
	const struct notes *notes = data;
	bool ended_well = has_ended_well(state);
	VS_LOCAL_MAP(victims);

	find_victims(state, &victims);
	VS_EACH(rank, state->ranks) {
		const struct ends *ends =
			vs_map_get(&notes->by_process, VS_KEY(rank->process->number));

		if (rank->finalize && is_known(rank->process, ends))
			examine(graph, rank, ends, &victims, ended_well);
	}
}

static void release(void *data)
{
	struct notes *notes = data;

	VS_EACH_VALUE(struct ends, ends, notes->by_process) {
		VS_EACH_VALUE(struct vs_op, op, ends->guessed)
			vs_op_put(op);
		vs_map_clear(&ends->guessed, NULL);
	}
	vs_map_clear(&notes->by_process, free);
}

VS_MPI_ANALYZER(uncompleted, .op_done = op_done);
