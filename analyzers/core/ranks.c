#include "analyzers/core/ranks.h"

enum part { STATE, END, FINALIZE };

struct vs_node *vs_rank_node(struct vs_graph *graph, const struct vs_process *process)
{
	return vs_rank_of(process) ? vs_node_for(graph, process, STATE, NULL) : NULL;
}

struct vs_node *vs_end_node(struct vs_graph *graph, const struct vs_process *process)
{
	const struct vs_rank *rank = vs_rank_of(process);

	if (!rank || (rank->gone == VS_NEVER && rank->status != VS_KILLED))
		return NULL;
	return vs_node_for(graph, process, END, NULL);
}

struct vs_node *vs_finalize_node(struct vs_graph *graph, const struct vs_process *process)
{
	struct vs_node *node;
	bool is_new;

	if (!process || !process->runtime.finalize.process)
		return NULL;
	node = vs_node_for(graph, process, FINALIZE, &is_new);
	if (!is_new)
		return node;
	node->time = process->runtime.finalize.time;
	VS_SAY(node, "%s called %s", process->name, process->runtime.layer->finalize_call);
	vs_blame(node, process);
	return node;
}

struct vs_node *vs_need_node(struct vs_graph *graph, const struct vs_need *need)
{
	struct vs_node *node;
	bool is_new;

	if (!need || !need->object)
		return NULL;
	node = vs_node_for(graph, need, 0, &is_new);
	if (!is_new)
		return node;
	node->type = VS_WAIT;
	node->time = need->at.time;
	VS_SAY(node, "%s of %s is open: %s", vs_call_name(&graph->pool, &need->at),
	       need->at.process->name, need->wait->layer->need_text(&graph->pool, need));
	vs_blame(node, need->at.process);
	vs_link(node, vs_rank_node(graph, need->at.process), VS_FACT,
		"the rank waits for that operation");
	return node;
}

void vs_excuse(struct vs_node *omission, const struct vs_process *process)
{
	const struct vs_rank *rank = vs_rank_of(process);

	if (rank && rank->gone <= omission->time)
		vs_link(vs_end_node(omission->graph, process), omission, VS_FACT,
			"the rank was gone by then");
	else if (rank && (rank->status != VS_DIED || rank->gave_up) &&
		 vs_rank_node(omission->graph, process)->time <= omission->time)
		vs_link(vs_rank_node(omission->graph, process), omission, VS_GUESS,
			"the rank did not get that far");
}

/* The runtime says more about a wait than a helper thread's does. */
static const struct vs_wait *main_wait(const struct vs_rank *rank)
{
	VS_EACH(wait, rank->waits.all)
		if (wait->at.in_call)
			return wait;
	return rank->waits.all.at;
}

static void describe_wait(struct vs_node *node, const struct vs_rank *rank, const char *who)
{
	const struct vs_wait *wait = main_wait(rank);
	struct vs_pool *pool = node->pool;
	struct vs_mark at = vs_wait_mark(wait);
	const char *call = vs_placed(pool, vs_text(pool, "in %s", vs_wait_name(pool, wait)), &at);

	node->type = VS_WAIT;
	node->time = rank->idle_since;
	VS_SAY(node, "%s waits %s", who,
	       wait->polls ? call : vs_placed(pool, vs_wait_text(pool, wait), &at));
	node->predicate = vs_text(pool, "wait %s", call);
	node->is_symptom = rank->stuck;
	node->listed_as = rank->stuck ? "waiting" : NULL;
	vs_cite_wait(node, wait, rank->until);
}

static void add_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	struct vs_node *node = vs_rank_node(graph, rank->process);
	const char *who = rank->process->name;
	const struct vs_thread *thread = vs_main_thread(rank->process);

	vs_blame(node, rank->process);
	if (rank->waits.all.len) {
		describe_wait(node, rank, who);
		return;
	}
	node->time = thread && thread->latest.process ? thread->latest.time : 0;
	VS_SAY(node, "%s %s", who,
	       rank->unseen		     ? "is not seen to the end"
	       : rank->status == VS_FINISHED ? "has finished"
					     : "makes no further call");
	if (rank->status == VS_FINISHED)
		return;
	VS_EACH(peer, rank->peers.all)
		vs_link(vs_rank_node(graph, *peer), node, VS_GUESS,
			"it may wait for that peer by means that are not traced");
}

/* Those who wait for the same ranks, as in one collective call, point to one node. */
static struct vs_node *suppliers_node(struct vs_graph *graph, const struct vs_need *need)
{
	bool is_new;
	struct vs_node *node = vs_node_for(graph, need->from, 0, &is_new);

	if (!is_new)
		return node;
	node->type = VS_WAIT;
	node->time = need->wait->at.time;
	VS_EACH(process, need->from->ranks.all) {
		vs_blame(node, *process);
		vs_link(vs_rank_node(graph, *process), node, VS_FACT, "it is one of those ranks");
	}
	VS_SAY(node, "awaited from %s: %s", vs_ranks_name(&graph->pool, &node->ranks),
	       need->from->what);
	return node;
}

static void link_need(struct vs_graph *graph, const struct vs_need *need)
{
	const struct vs_processes *from = &need->from->ranks;
	struct vs_node *waiter = vs_rank_node(graph, need->wait->at.process);
	bool is_sure = vs_is_hopeless(need) || from->all.len == 1 || !need->any;
	const char *reason = is_sure ? "the wait needs it" : "it could have ended the wait";

	if (need->from->what && from->all.len) {
		vs_link(suppliers_node(graph, need), waiter, is_sure ? VS_FACT : VS_GUESS, reason);
		return;
	}
	VS_EACH(process, from->all)
		vs_link(vs_rank_node(graph, *process), waiter, is_sure ? VS_FACT : VS_GUESS,
			reason);
}

void vs_add_ranks(struct vs_graph *graph)
{
	VS_EACH(rank, graph->state->ranks)
		add_rank(graph, rank);
	VS_EACH(need, graph->state->needs.all)
		link_need(graph, need);
}
