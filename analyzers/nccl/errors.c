/* How a rank's use of NCCL ended: with an error, or with a watchdog that tired of waiting. */
#include "analyzers/nccl/cite.h"
#include "analyzers/verbs/transfers.h"
#include "tracepoints/schema.h"

#include <signal.h>

static bool is_own_mistake(const struct vs_nccl_error *error)
{
	return error->function != VS_NCCL_GET_ASYNC_ERROR &&
	       (error->result == VS_NCCL_INVALID_ARGUMENT ||
		error->result == VS_NCCL_INVALID_USAGE);
}

static void add_error(struct vs_graph *graph, const struct vs_rank *rank,
		      const struct vs_nccl_error *error)
{
	struct vs_node *node = vs_add_fault(graph, VS_NO_CAUSE, error->at.time);
	const char *function = vs_nccl_function_name(error->function);
	const char *result = vs_nccl_result_name(error->result);

	vs_cite(node, &error->at, function, result);
	node->predicate = vs_text(node->pool, "got %s from %s", result, function);
	node->summary = vs_join(node->pool, rank->process->name, " ", node->predicate);
	node->advice = "read NCCL's own message, with NCCL_DEBUG=WARN";
	node->listed_as = "nccl-error";
	node->is_failure = true;
	vs_link(node, vs_stop_node(rank->process), VS_FACT, "the rank did not get over that error");
	if (is_own_mistake(error)) {
		node->kind = error->function <= VS_NCCL_GROUP_END ? VS_POST_REJECTED
								  : VS_SETUP_ATTRIBUTES;
		vs_blame(node, rank->process);
		/* The end of a group also reports what went wrong between the members. */
		vs_doubt(node, error->result == VS_NCCL_INVALID_USAGE);
		node->reacts =
			error->result == VS_NCCL_INVALID_USAGE ? VS_TO_GROUP : VS_NO_REACTION;
		return;
	}
	node->confidence = VS_UNEXPLAINED;
	node->reacts = VS_TO_JOB;
	if (vs_is_before(&rank->process->first_error, error->at.time))
		vs_link(vs_error_node(graph, rank->process), node, VS_FACT, "NCCL passed it on");
}

/* Any thread may be the watchdog, and an uncaught exception aborts without a word. */
static bool may_have_timed_out(const struct vs_rank *rank)
{
	if (rank->status != VS_DIED || !rank->stuck ||
	    (!rank->process->ending.said.process && vs_fatal_signal(rank->process) != SIGABRT))
		return false;
	VS_EACH(wait, rank->waits.all)
		if (wait->layer == &vs_nccl_layer)
			return true;
	return false;
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	const struct vs_nccl_error *error = &vs_nccl(rank->process)->error;

	if (error->at.process && graph->state->is_troubled &&
	    !vs_has_survived(rank->process, error->at.time) &&
	    !(is_own_mistake(error) && rank->process->progress > error->at.time))
		add_error(graph, rank, error);
	if (may_have_timed_out(rank)) {
		vs_link(rank->node, rank->end, VS_GUESS, "it had been waiting in vain");
		vs_doubt(rank->end, true);
	}
}

const struct vs_analyzer vs_nccl_errors_analyzer = { .each_rank = each_rank };
