#include "analyzers/core/ranks.h"

struct vs_node *vs_need_node(struct vs_graph *graph, const struct vs_need *need)
{
	struct vs_node *node = need && need->object ? vs_node_for(graph, need) : NULL;

	if (!node || node->summary)
		return node;
	node->type = VS_WAIT;
	node->time = need->at.time;
	VS_SAY(node, "%s of %s is open: %s", vs_need_call(need), need->at.process->name,
	       need->wait->layer->need_text(node->pool, need));
	vs_blame(node, need->at.process);
	vs_link(node, vs_rank_node(need->at.process), VS_FACT, "the rank waits for that operation");
	return node;
}

void vs_excuse(struct vs_node *omission, const struct vs_process *process)
{
	const struct vs_rank *rank = vs_rank_of(process);

	if (rank && rank->gone <= omission->time)
		vs_link(rank->end, omission, VS_FACT, "the rank was gone by then");
	else if (rank && (rank->status != VS_DIED || rank->gave_up) &&
		 rank->node->time <= omission->time)
		vs_link(rank->node, omission, VS_GUESS, "the rank did not get that far");
}

static void describe_wait(struct vs_node *node, const struct vs_rank *rank)
{
	const struct vs_wait *wait = vs_runtime_wait(rank) ?: rank->waits.all.at;
	struct vs_pool *pool = node->pool;
	struct vs_mark at = vs_wait_mark(wait);
	const char *call = vs_placed(pool, vs_text(pool, "in %s", vs_wait_name(pool, wait)), &at);

	node->type = VS_WAIT;
	node->time = rank->idle_since;
	VS_SAY(node, "%s waits %s", rank->process->name,
	       wait->polls ? call : vs_placed(pool, vs_wait_text(pool, wait), &at));
	node->predicate = vs_text(pool, "wait %s", call);
	node->is_symptom = rank->stuck;
	node->listed_as = rank->stuck ? "waiting" : NULL;
	vs_cite_wait(node, wait, rank->until);
}

static struct vs_node *add_node(struct vs_graph *graph, const struct vs_rank *rank, int64_t time,
				const char *deed)
{
	struct vs_node *node = vs_add_fault(graph, VS_NO_KIND, time);

	node->type = VS_EFFECT;
	VS_SAY(node, "%s %s", rank->process->name, deed);
	vs_blame(node, rank->process);
	return node;
}

static void add_rank(struct vs_graph *graph, struct vs_rank *rank)
{
	const struct vs_runtime *runtime = &rank->process->runtime;
	const struct vs_thread *thread = vs_main_thread(rank->process);

	rank->node = add_node(graph, rank, thread ? thread->latest.time : 0,
			      rank->unseen		    ? "is not seen to the end"
			      : rank->status == VS_FINISHED ? "has finished"
							    : "makes no further call");
	if (rank->waits.all.len)
		describe_wait(rank->node, rank);
	if (rank->gone != VS_NEVER || rank->status == VS_KILLED)
		rank->end = add_node(graph, rank, rank->gone, "is heard no more");
	if (runtime->finalize.process)
		rank->finalize =
			add_node(graph, rank, runtime->finalize.time,
				 vs_text(&graph->pool, "called %s", runtime->layer->finalize_call));
}

/* Those who wait for the same ranks, as in one collective call, point to one node. */
static struct vs_node *suppliers_node(struct vs_graph *graph, const struct vs_need *need)
{
	struct vs_node *node = vs_node_for(graph, need->from);

	if (node->summary)
		return node;
	node->type = VS_WAIT;
	node->time = need->wait->at.time;
	VS_EACH(process, need->from->ranks.all) {
		vs_blame(node, *process);
		vs_link(vs_rank_node(*process), node, VS_FACT, "it is one of those ranks");
	}
	VS_SAY(node, "awaited from %s: %s", vs_ranks_name(node->pool, &node->ranks),
	       need->from->what);
	return node;
}

static void link_need(struct vs_graph *graph, const struct vs_need *need)
{
	const struct vs_processes *from = &need->from->ranks;
	struct vs_node *waiter = vs_rank_node(need->wait->at.process);
	enum vs_edge_type type =
		vs_is_hopeless(need) || from->all.len == 1 || !need->any ? VS_FACT : VS_GUESS;
	const char *reason = type == VS_FACT ? "the wait needs it" : "it could have ended the wait";

	if (need->from->what && from->all.len)
		vs_link(suppliers_node(graph, need), waiter, type, reason);
	for (size_t i = 0; !need->from->what && i < from->all.len; i++)
		vs_link(vs_rank_node(from->all.at[i]), waiter, type, reason);
}

void vs_add_ranks(struct vs_graph *graph)
{
	VS_EACH(rank, graph->state->ranks)
		add_rank(graph, rank);
	VS_EACH(rank, graph->state->ranks) {
		VS_EACH(peer, rank->peers.all)
			if (!rank->waits.all.len && rank->status != VS_FINISHED)
				vs_link(vs_rank_node(*peer), rank->node, VS_GUESS,
					"it may wait for that peer by means that are not traced");
	}
	VS_EACH(need, graph->state->needs.all)
		link_need(graph, need);
}
