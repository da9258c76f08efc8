/*
 * no-progress, inside an MPI library: as it finalizes, one rank flushes or closes its endpoint to
 * another, which has stopped polling and sleeps in the launcher's barrier. MPICH 4.0 does so.
 */
#include "analyzers/core/analyzer.h"
#include "replay/layers/messaging/messaging.h"

static const struct vs_wait *finalizing_wait(const struct vs_process *process)
{
	const struct vs_rank *rank = vs_rank_of(process);

	return rank && rank->done && rank->stuck ? vs_runtime_wait(rank) : NULL;
}

/* A thread that polls is always running. */
static bool is_undriven(const struct vs_endpoint *endpoint)
{
	const struct vs_wait *wait = finalizing_wait(vs_owner_of(endpoint));

	return wait && wait->thread && wait->thread->captured.process &&
	       wait->thread->state == 'S' && !endpoint->is_automatic && !endpoint->closed.process;
}

static void report(struct vs_graph *graph, const struct vs_rank *waiter,
		   const struct vs_operation *operation, const struct vs_endpoint *far_end)
{
	const struct vs_rank *rank = vs_rank_of(vs_owner_of(far_end));
	const struct vs_wait *wait = vs_runtime_wait(rank);
	struct vs_node *fault = vs_add_fault(graph, VS_NO_PROGRESS, operation->post.at.time);

	fault->confidence = VS_LIKELY;
	fault->identity = wait->name;
	vs_blame(fault, rank->process);
	VS_CITE(fault, &operation->post.at, operation->post.call, "%s; never finished",
		vs_post_text(fault->pool, &operation->post));
	vs_cite_wait(fault, wait, rank->until);
	VS_SAY(fault, "%s sleeps in %s and no longer drives its %s, while %s waits in %s for it",
	       rank->process->name, wait->name, far_end->library->endpoint_noun,
	       waiter->process->name, operation->post.call);
	fault->advice = "this is a fault of the MPI library, and the program's work is done; try "
			"another release or transport";
	vs_link(fault, waiter->node, VS_ACCOUNT, "nothing else answers it");
	vs_link(fault, rank->node, VS_ACCOUNT, "the ranks leave together");
}

static void examine(struct vs_graph *graph, const struct vs_rank *rank,
		    const struct vs_endpoint *endpoint)
{
	for (const struct vs_operation *each = endpoint->open; each; each = each->next) {
		const struct vs_endpoint *far_end = vs_far_endpoint(each->post.remote);

		if ((each->post.kind == VS_FLUSH || each->post.kind == VS_CLOSE_PEER) && far_end &&
		    vs_owner_of(far_end) != rank->process && vs_has_lasted(&each->post.at) &&
		    is_undriven(far_end)) {
			report(graph, rank, each, far_end);
			return;
		}
	}
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	if (!finalizing_wait(rank->process))
		return;
	VS_EACH_LIBRARY(library) {
		VS_EACH_VALUE(struct vs_endpoint, endpoint,
			      vs_messaging(library, rank->process)->endpoints)
			if (endpoint->is_library)
				examine(graph, rank, endpoint);
	}
}

const struct vs_analyzer vs_finalizing_analyzer = { .each_rank = each_rank };
