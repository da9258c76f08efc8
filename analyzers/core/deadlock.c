/* deadlock/cycle: ranks that wait for each other. A fault in one of their operations overrules it.
 */
#include "analyzers/core/analyzer.h"

#include <sys/param.h>

#define MAX_LINKS_NAMED 4

/* Whether the trace leaves room for a stuck rank to move after all. */
static bool might_move(const struct vs_state *state, const struct vs_need *need)
{
	for (size_t i = 0; state->job->wrapped && i < need->from->ranks.all.len; i++)
		if (need->from->ranks.all.at[i]->intact_since > need->at.time)
			return true;
	return need->is_unsure || need->from->is_unsure || need->wait->polls ||
	       need->at.process->runtime.threaded;
}

static const char *link_text(struct vs_graph *graph, const struct vs_need *need)
{
	const struct vs_rank *rank = vs_rank_of(need->at.process);
	const char *next = "any rank";

	for (size_t i = need->from->ranks.all.len; !need->any && i-- > 0;)
		if (vs_rank_of(need->from->ranks.all.at[i])->cycle == rank->cycle)
			next = need->from->ranks.all.at[i]->name;
	return vs_text(&graph->pool, "%s in %s for %s", rank->process->name, need->wait->name,
		       next);
}

/* Returns the first thing that the rank lacks from within the cycle. */
static const struct vs_need *add_member(struct vs_node *node, const struct vs_rank *rank)
{
	struct vs_graph *graph = node->graph;
	const struct vs_need *first = NULL;

	VS_EACH(need, rank->needs) {
		if (!vs_is_in_cycle(need))
			continue;
		first = first ?: need;
		vs_link(vs_need_node(graph, need), node, VS_FACT,
			"that operation is part of the cycle");
		vs_doubt(node, might_move(graph->state, need));
	}
	vs_blame(node, rank->process);
	vs_link(node, vs_rank_node(graph, rank->process), VS_FACT, "the rank is in the cycle");
	node->time = MAX(node->time, rank->idle_since);
	return first;
}

static void report(struct vs_graph *graph, const struct vs_processes *cycle)
{
	struct vs_node *node = vs_add_fault(graph, VS_CYCLE, 0);
	struct vs_pool *pool = &graph->pool;
	const char *links = NULL;
	bool only_gives = true;

	node->is_symptom = true;
	VS_EACH(process, cycle->all) {
		const struct vs_rank *rank = vs_rank_of(*process);
		const struct vs_need *need = add_member(node, rank);

		only_gives &= need->gives;
		vs_cite_call(node, &need->at,
			     vs_join(pool, need->wait->layer->need_text(pool, need), "; ",
				     need->at.seq == need->wait->at.seq ? "never returned"
									: "never finished"));
		vs_cite_wait(node, need->wait, rank->until);
		if (node->ranks.all.len <= MAX_LINKS_NAMED)
			links = vs_join(pool, links, ", ", link_text(graph, need));
	}
	VS_SAY(node, "%s %s: %s%s", vs_ranks_name(pool, &node->ranks),
	       vs_agree(&node->ranks, "waits for itself", "wait for each other"), links,
	       cycle->all.len > MAX_LINKS_NAMED ? ", and so on" : "");
	node->ruled_out = node->confidence == VS_PROVEN
				  ? "a rank that died or is still at work; a message that was sent "
				    "but not delivered"
				  : NULL;
	node->advice = only_gives
			       ? "a blocking send may wait for its receive, and a large one will; "
				 "send and receive in one call, or post the receives first"
			       : "change the order of these calls on one of the ranks, or start "
				 "all operations before waiting for any";
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH(cycle, state->cycles)
		report(graph, *cycle);
}

const struct vs_analyzer vs_deadlock_analyzer = { .conclude = conclude };
