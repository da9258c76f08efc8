/* unexplained: a hang, with what was seen and what was ruled out. */
#include "analyzers/core/roots.h"

#include <sys/param.h>

#define MAX_WAITS_CITED 8
/* A job that still runs has not been called hung by anyone. */
#define LIVE_PATIENCE (10 * (int64_t)VS_SECOND)

/* Ranks that are held up by one that computes are for the analyzer of stalls. */
static bool is_hung(const struct vs_state *state)
{
	const struct vs_job *job = state->job;
	int64_t bar = MAX(job->live ? LIVE_PATIENCE : 2 * state->patience, 2 * job->longest_call);
	bool hung = false, is_busy = false;

	/* Samples cover little more than a second, in which nothing may have moved. */
	if (job->attached.hosts)
		bar = state->patience;
	VS_EACH(rank, state->ranks) {
		hung |= rank->stuck && rank->until - MAX(rank->idle_since, job->progress) >= bar;
		is_busy |= rank->waiter && rank->status != VS_FINISHED && !rank->unseen &&
			   vs_is_free(rank);
	}
	return vs_was_ended_for_waiting(job) || (hung && !is_busy);
}

/* Cycles and mismatches are looked for only among operations that the model has, and follows. */
static const char *what_was_checked(const struct vs_state *state)
{
	bool in_runtime = false, is_followed = true;

	VS_EACH(rank, state->ranks) {
		if (rank->unseen)
			return NULL;
		is_followed &= !vs_has_gaps(rank->process);
		VS_EACH(wait, rank->waits.all) {
			in_runtime |= wait->at.in_call;
			is_followed &= wait->at.in_call && !wait->hidden;
		}
		VS_EACH(need, rank->needs)
			is_followed &= !need->from->has_strangers;
	}
	if (in_runtime && is_followed)
		return "a rank that died; collectives that disagree; a cycle of waits";
	return "a rank that died";
}

struct vs_root vs_add_unexplained_hang(struct vs_graph *graph)
{
	VS_LOCAL_SET(stuck);
	VS_LOCAL_SET(outside);
	struct vs_pool *pool = &graph->pool;
	struct vs_root root = { 0 };
	struct vs_node *node;
	bool hidden = false;

	if (!is_hung(graph->state))
		return root;
	VS_EACH(each, graph->nodes)
		if ((*each)->listed_as && (*each)->type != VS_FAULT && !(*each)->kind)
			VS_PUSH(root.effects.all, *each);
	root.node = node = vs_add_fault(graph, VS_NO_CAUSE, graph->state->job->now);
	node->confidence = VS_UNEXPLAINED;
	node->stops_job = true;
	VS_EACH(rank, graph->state->ranks) {
		if (!rank->waits.all.len && !rank->unseen && rank->status != VS_FINISHED)
			vs_processes_add(&outside, rank->process);
		if (!rank->stuck)
			continue;
		vs_processes_add(&stuck, rank->process);
		vs_link(node, rank->node, VS_GUESS, "nothing else leads to it");
		hidden |= rank->waits.all.at[0].hidden;
		if (node->evidence.len < MAX_WAITS_CITED)
			vs_cite_wait(node, rank->waits.all.at, rank->until);
	}
	VS_SAY(node, "%s, and the trace does not show why",
	       stuck.all.len ? vs_ranks_do(pool, &stuck, "waits", "wait")
			     : "the job made no progress");
	if (outside.all.len)
		VS_SAY_MORE(node, "; %s not communicating",
			    vs_ranks_do(pool, &outside, "is", "are"));
	node->ruled_out = what_was_checked(graph->state);
	node->advice =
		graph->state->job->attached.hosts
			? "compare those lines; 'verbscope record' shows what the ranks have sent"
		: hidden ? "a rank waits in a call that is not modelled; compare the ranks' "
			   "calls with 'verbscope replay'"
			 : "see what is in flight with 'verbscope replay --at end'";
	return root;
}
