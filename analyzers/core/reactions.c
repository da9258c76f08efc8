/* The last steps in building the graph: its order, and the edges that need all of it. */
#include "analyzers/core/roots.h"
#include "base/log.h"
#include "replay/model/hosts.h"

#include <string.h>
#include <sys/param.h>

#define MAX_CLOSE 16

/* The first failure, and the next few that are not inside a call of the runtime. */
struct failures {
	size_t count;
	struct vs_node *at[MAX_CLOSE];
};

static int by_precedence(const void *a, const void *b)
{
	const struct vs_node *p = *(struct vs_node *const *)a, *q = *(struct vs_node *const *)b;
	int doubt = VS_COMPARE(MAX(p->confidence, VS_LIKELY), MAX(q->confidence, VS_LIKELY));
	int order = VS_COMPARE(p->time, q->time) ?: doubt ?: VS_COMPARE(p->kind, q->kind);

	if (!order && p->ranks.all.len && q->ranks.all.len)
		order = VS_COMPARE(p->ranks.all.at[0]->rank, q->ranks.all.at[0]->rank);
	return order ?: strcmp(p->summary, q->summary) ?: VS_COMPARE(p->number, q->number);
}

static int by_target(const void *a, const void *b)
{
	const struct vs_edge *p = a, *q = b;

	return VS_COMPARE(p->to->number, q->to->number) ?: VS_COMPARE(p->type, q->type)
		       ?: strcmp(p->reason, q->reason);
}

static void settle_edges(struct vs_node *node)
{
	size_t kept = 0;

	VS_SORT(node->edges, by_target);
	VS_EACH(edge, node->edges)
		if (!kept || node->edges.at[kept - 1].to != edge->to)
			node->edges.at[kept++] = *edge;
	node->edges.len = kept;
}

static const struct vs_process *process_of(const struct vs_node *node)
{
	return node->evidence.len    ? node->evidence.at[0].at.process
	       : node->ranks.all.len ? node->ranks.all.at[0]
				     : NULL;
}

/* By how much the two may have happened in the other order than their times say. */
static int64_t uncertainty(const struct vs_node *a, const struct vs_node *b)
{
	const struct vs_process *p = process_of(a), *q = process_of(b);

	return p && q && p->part && q->part ? vs_leeway(p->part->clock, q->part->clock) : 0;
}

static void note_failure(struct failures *failures, struct vs_node *node)
{
	if (!failures->count || (failures->count < MAX_CLOSE && !node->evidence.at[0].at.in_call))
		failures->at[failures->count++] = node;
}

/*
 * Returns whether it follows the first. That one itself may have been told of one close behind it,
 * which was slower to show.
 */
static bool link_reaction(const struct failures *failures, struct vs_node *node)
{
	bool is_linked = false;

	for (size_t i = 0; i < failures->count && (!i || failures->at[0] == node); i++) {
		struct vs_node *cause = failures->at[i];

		if (cause == node ||
		    cause->time - node->time - (node->is_failure ? VS_JITTER : 0) >=
			    uncertainty(cause, node))
			continue;
		vs_link(cause, node, VS_GUESS,
			"ranks give up and clean up when one of them has failed");
		is_linked |= !i;
	}
	return is_linked;
}

static void add_reactions(struct vs_graph *graph)
{
	const struct vs_state *state = graph->state;
	VS_FREED struct failures *of_group = vs_alloc(state->job->processes.len, sizeof(*of_group));
	VS_FREED bool *has_cause = vs_alloc(graph->nodes.len, sizeof(*has_cause));
	struct failures of_job = { 0 };

	VS_EACH(node, graph->nodes) {
		VS_EACH(edge, (*node)->edges)
			has_cause[edge->to->number] |=
				edge->type == VS_FACT && edge->to->is_failure;
		if (!(*node)->is_failure)
			continue;
		VS_ASSERT((*node)->evidence.len);
		note_failure(&of_job, *node);
		note_failure(&of_group[state->group_of[process_of(*node)->number]], *node);
	}
	VS_EACH(each, graph->nodes) {
		struct vs_node *node = *each;

		if (node->reacts && !has_cause[node->number] &&
		    !link_reaction(&of_group[state->group_of[process_of(node)->number]], node) &&
		    node->reacts == VS_TO_JOB)
			link_reaction(&of_job, node);
		for (size_t i = 0; node->voids_job && i < graph->nodes.len; i++)
			if (graph->nodes.at[i]->kind || graph->nodes.at[i]->is_symptom)
				vs_link(node, graph->nodes.at[i], VS_FACT,
					"the job never ran as it was meant to");
	}
}

void vs_complete_graph(struct vs_graph *graph)
{
	VS_EACH(node, graph->nodes) {
		VS_ASSERT((*node)->summary);
		vs_processes_settle(&(*node)->ranks);
	}
	VS_SORT(graph->nodes, by_precedence);
	for (size_t i = 0; i < graph->nodes.len; i++)
		graph->nodes.at[i]->number = i;
	add_reactions(graph);
	VS_EACH(node, graph->nodes)
		settle_edges(*node);
}
