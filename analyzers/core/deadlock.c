/* deadlock/cycle: ranks that wait for each other. A fault in one of their calls overrules it. */
#include "analyzers/core/analyzer.h"

#include <sys/param.h>

#define MAX_LINKS_NAMED 4

/* Whether the trace leaves room for a stuck rank to move after all. */
static bool might_move(const struct vs_need *need)
{
	if (need->at.process->job->wrapped && need->from->intact_since > need->at.time)
		return true;
	return need->is_unsure || need->from->is_unsure || need->wait->polls ||
	       need->at.process->runtime.threaded;
}

static const char *awaited(const struct vs_rank *rank, const struct vs_need *need)
{
	VS_EACH(process, need->from->ranks.all)
		if (!need->any && vs_rank_of(*process)->cycle == rank->cycle)
			return (*process)->name;
	return "any rank";
}

/* Returns the first thing that the rank lacks from within the cycle. */
static const struct vs_need *add_member(struct vs_node *node, const struct vs_rank *rank)
{
	const struct vs_need *first = NULL;

	VS_EACH(need, rank->needs) {
		if (!vs_is_in_cycle(need))
			continue;
		first = first ?: need;
		vs_link(vs_need_node(node->graph, need), node, VS_FACT,
			"that operation is part of the cycle");
		vs_doubt(node, might_move(need));
	}
	vs_blame(node, rank->process);
	vs_link(node, rank->node, VS_FACT, "the rank is in the cycle");
	node->time = MAX(node->time, rank->idle_since);
	return first;
}

static void report(struct vs_graph *graph, const struct vs_processes *cycle)
{
	struct vs_node *node = vs_add_fault(graph, VS_CYCLE, 0);
	struct vs_pool *pool = &graph->pool;
	const char *links = NULL;
	size_t givers = 0, takers = 0;

	node->is_symptom = true;
	VS_EACH(process, cycle->all) {
		const struct vs_rank *rank = vs_rank_of(*process);
		const struct vs_need *need = add_member(node, rank);

		givers += need->gives;
		takers += !need->gives && !need->from->what;
		vs_cite_need(node, need);
		vs_cite_wait(node, need->wait, rank->until);
		if (node->ranks.all.len <= MAX_LINKS_NAMED)
			links = vs_join(pool, links, ", ",
					vs_text(pool, "%s in %s for %s", (*process)->name,
						need->wait->name, awaited(rank, need)));
	}
	VS_SAY(node, "%s: %s%s",
	       vs_ranks_do(pool, &node->ranks, "waits for itself", "wait for each other"), links,
	       cycle->all.len > MAX_LINKS_NAMED ? ", and so on" : "");
	/* One offers what the other does not ask for, so either may have left out a step. */
	vs_doubt(node, cycle->all.len == 2 && givers == 1 && takers == 1);
	if (node->confidence == VS_PROVEN)
		node->ruled_out = "a rank that died or is still at work; a message that was sent "
				  "but not delivered";
	node->advice = givers == cycle->all.len
			       ? "a blocking send may wait for its receive, and a large one "
				 "will; send and receive in one call, or post the receives first"
			       : "change the order of these calls on one of the ranks, or start "
				 "all operations before waiting for any";
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH(cycle, state->cycles)
		report(graph, *cycle);
}

const struct vs_analyzer vs_deadlock_analyzer = { .conclude = conclude };
