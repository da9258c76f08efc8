/* rank-died/exception. A rank that raises one usually does not die of it, but hangs as it exits. */
#include "analyzers/core/analyzer.h"

/* A prompt, or a program that embeds Python, prints an exception and goes on. */
static bool has_ended_it(const struct vs_rank *rank)
{
	const struct vs_process *process = rank->process;
	const struct vs_mark *raised = &process->ending.raised;

	if (!raised->process || raised->time > rank->until || rank->status == VS_FINISHED)
		return false;
	if (process->runtime.finalize.process)
		return process->runtime.finalize.time - raised->time <
		       process->job->state->patience;
	return rank->status == VS_DIED ? !vs_has_survived(process, raised->time)
				       : process->progress < raised->time;
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	const struct vs_end *end = &rank->process->ending;
	struct vs_node *node;

	if (!has_ended_it(rank))
		return;
	node = vs_add_fault(graph, VS_DIED_BY_EXCEPTION, end->raised.time);
	node->is_failure = true;
	node->reacts = VS_TO_JOB;
	node->listed_as = "rank-died";
	vs_blame(node, rank->process);
	vs_cite(node, &end->raised, end->exception, "raised here, and not caught");
	node->identity = node->predicate =
		vs_placed(node->pool, vs_text(node->pool, "raised an uncaught %s", end->exception),
			  &end->raised);
	VS_SAY(node, "%s %s", rank->process->name, node->predicate);
	node->advice = "read its traceback in the job's output; with 'python -m mpi4py', an "
		       "exception ends the whole job";
	vs_link(node, rank->finalize, VS_FACT, "the interpreter finalizes as it exits");
	vs_link(node, rank->end, VS_FACT, "the interpreter exits after it");
	vs_link(node, rank->node, VS_FACT, "its program has stopped");
	vs_doubt(node, rank->status != VS_DIED && !rank->done);
	vs_doubt(node, rank->waits.all.len && rank->waits.all.at[0].at.time < end->raised.time);
}

const struct vs_analyzer vs_exceptions_analyzer = { .each_rank = each_rank };
