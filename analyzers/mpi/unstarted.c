/* request-misuse/never-started: a rank waited for an inactive request, whose peer hangs. */
#include "analyzers/mpi/calls.h"
#include "replay/layers/mpi/inactive.h"

static bool is_stuck_in(const struct vs_mark *call)
{
	VS_EACH(wait, vs_rank_of(call->process)->waits.all)
		if (wait->at.seq == call->seq)
			return true;
	return false;
}

/* A loop may wait before its first start, and may wait again for what has ended. */
static bool is_to_blame(const struct vs_op *unstarted, const struct vs_need *need)
{
	const struct vs_inactivity *inactivity = unstarted->inactivity;
	const struct vs_rank *rank = vs_rank_of(unstarted->at.process);

	if (rank->finalize)
		return true;
	if (!rank->cycle || rank->cycle != vs_rank_of(need->at.process)->cycle)
		return false;
	return !inactivity->starts || inactivity->is_usual || is_stuck_in(&inactivity->wait);
}

static void cite(struct vs_node *node, const struct vs_op *unstarted)
{
	const struct vs_inactivity *inactivity = unstarted->inactivity;
	const struct vs_process *process = unstarted->at.process;
	const char *starts = inactivity->starts
				     ? vs_text(node->pool, "started %s, and not again",
					       VS_COUNTED(node, inactivity->starts, "time"))
				     : "never started";

	vs_blame(node, process);
	if (unstarted->kind == VS_COLLECTIVE)
		vs_cite_call(node, &unstarted->at, starts);
	else
		vs_cite_op(node, unstarted, starts);
	vs_cite_call(node, &inactivity->wait, "passes over that request, which is inactive");
	vs_link(node, vs_finalize_node(process), VS_ACCOUNT, "it took its part to be done");
	vs_doubt(node, inactivity->starts && !inactivity->is_usual);
	vs_doubt(node, !vs_finalize_node(process) && !is_stuck_in(&inactivity->wait));
}

/* The suppliers that have passed over any request. `known` has those of earlier needs. */
static const struct vs_processes *suspects_for(struct vs_map *known, const struct vs_need *need)
{
	struct vs_processes *suspects = vs_map_get(known, VS_KEY(need->from->number));

	if (suspects)
		return suspects;
	suspects = vs_map_ensure(known, VS_KEY(need->from->number), sizeof(*suspects));
	VS_EACH(process, need->from->ranks.all)
		if (vs_map_count(&vs_mpi(*process)->inactive))
			vs_processes_add(suspects, *process);
	return suspects;
}

/* NULL if none of the suspects has such a request. */
static struct vs_node *report(struct vs_graph *graph, const struct vs_need *need,
			      const struct vs_processes *suspects)
{
	const struct vs_op *op = vs_op_needed(need), *first = NULL;
	struct vs_node *node = NULL;

	VS_EACH(process, suspects->all) {
		const struct vs_op *unstarted = vs_find_unstarted(*process, op);

		if (!unstarted || !is_to_blame(unstarted, need))
			continue;
		first = first ?: unstarted;
		node = node ?: vs_add_fault(graph, VS_NEVER_STARTED, unstarted->at.time);
		cite(node, unstarted);
	}
	if (!node)
		return NULL;
	vs_cite_need(node, need);
	vs_doubt(node, need->is_unsure || need->from->is_unsure || vs_may_be_matched(op));
	VS_SAY(node, "%s called %s on the request from %s without starting it%s",
	       vs_ranks_name(node->pool, &node->ranks), vs_function_name(&first->inactivity->wait),
	       vs_placed(node->pool, vs_function_name(&first->at), &first->at),
	       first->inactivity->starts ? " again" : "");
	node->advice = "call MPI_Start before each wait, which returns at once for an inactive "
		       "request; check the count of MPI_Startall";
	return node;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_LOCAL_MAP(examined);
	VS_LOCAL_MAP(faults);
	struct vs_map suspects = { 0 };

	VS_EACH(need, state->needs.all) {
		const struct vs_op *op = vs_op_needed(need);
		struct vs_key key;

		if (!op || !vs_is_hopeless(need) || !vs_is_held(need->at.process))
			continue;
		/* All who wait in one collective share its fault. */
		key = VS_KEY(op->collective ? (uintptr_t)op->collective : (uintptr_t)op);
		if (!vs_map_put(&examined, key, graph))
			vs_map_put(&faults, key,
				   report(graph, need, suspects_for(&suspects, need)));
		vs_link(vs_map_get(&faults, key), vs_need_node(graph, need), VS_FACT,
			"that request would have met it");
	}
	VS_EACH_VALUE(struct vs_processes, set, suspects)
		vs_processes_clear(set);
	vs_map_clear(&suspects, free);
}

const struct vs_analyzer vs_unstarted_analyzer = { .conclude = conclude };
