/* What only `attach` finds: ranks that are gone, and ranks that stay in different collectives. */
#include "analyzers/core/analyzer.h"
#include "replay/model/samples.h"

#include <string.h>

#define MAX_CITED 4

/* The ranks that stay in one function. */
struct camp {
	const struct vs_sampled_call *call;
	struct vs_processes ranks;
};

static void report_gone(struct vs_graph *graph, const struct vs_rank *rank)
{
	struct vs_node *node;

	if (!rank->process->samples || !rank->process->samples->is_gone)
		return;
	node = vs_add_fault(graph, VS_FOUND_GONE, 0);
	node->confidence = VS_LIKELY;
	node->is_unfelt = true;
	node->identity = "gone";
	node->predicate = "are gone, and the others are still there";
	vs_blame(node, rank->process);
	vs_cite(node, &rank->last, "process end", "no process has this rank's number");
	VS_SAY(node, "%s is gone, and the others are still there", rank->process->name);
	node->advice =
		"read what it printed last, and look for a core dump and at the kernel's log";
	vs_link(node, rank->node, VS_FACT, "it is gone");
}

static void cite_camp(struct vs_node *node, const struct camp *camp)
{
	for (size_t i = 0; i < camp->ranks.all.len; i++) {
		const struct vs_rank *rank = vs_rank_of(camp->ranks.all.at[i]);

		if (i < MAX_CITED)
			vs_cite_wait(node, rank->waits.all.at, rank->until);
		vs_link(node, rank->node, VS_FACT, "the others are in another collective");
	}
}

static const char *camp_text(struct vs_pool *pool, struct camp *camp)
{
	return vs_placed(pool,
			 vs_text(pool, "%s in %s", vs_ranks_do(pool, &camp->ranks, "is", "are"),
				 camp->call->as.name),
			 &camp->call->at);
}

/* All but the largest camp are blamed, or all if none is the largest. */
static void report_camps(struct vs_graph *graph, struct camp *camps, size_t count)
{
	bool is_tie = camps[count - 1].ranks.all.len == camps[count - 2].ranks.all.len;
	struct vs_node *node = vs_add_fault(graph, VS_OTHER_OPERATION, camps->call->at.time);
	bool in_world = true;

	node->confidence = VS_LIKELY;
	for (struct camp *camp = camps; camp < camps + count; camp++) {
		bool is_last = camp == camps + count - 1;

		for (size_t i = 0; (is_tie || !is_last) && i < camp->ranks.all.len; i++)
			vs_blame(node, camp->ranks.all.at[i]);
		cite_camp(node, camp);
		node->summary = vs_join(node->pool, node->summary, is_last ? ", but " : " and ",
					camp_text(node->pool, camp));
		node->kind =
			camp->call->as.kind == VS_SAMPLED_FINALIZE ? VS_NOT_CALLED : node->kind;
		in_world &= *camp->call->as.world || camp->call->as.kind == VS_SAMPLED_FINALIZE;
	}
	if (!in_world)
		VS_SAY_MORE(node,
			    "; the samples do not show whether those are on one communicator");
	node->advice =
		"every rank of a communicator must call its collectives in one order; look for "
		"a branch that depends on the rank";
}

static int by_size(const void *a, const void *b)
{
	const struct camp *p = a, *q = b;

	return VS_COMPARE(p->ranks.all.len, q->ranks.all.len)
		       ?: strcmp(p->call->as.name, q->call->as.name);
}

/* While any rank is elsewhere, that one may be what all wait for. */
static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_LOCAL_ARRAY(struct camp, camps);
	size_t members = 0;

	VS_EACH(rank, state->ranks) {
		const struct vs_sampled_call *call =
			rank->stuck ? vs_sampled_call_of(rank->waits.all.at) : NULL;
		size_t i = 0;

		if (!call || (call->as.kind != VS_SAMPLED_COLLECTIVE &&
			      call->as.kind != VS_SAMPLED_FINALIZE))
			break;
		while (i < camps.len && strcmp(camps.at[i].call->as.name, call->as.name) != 0)
			i++;
		if (i == camps.len)
			VS_PUSH(camps, (struct camp){ .call = call });
		vs_processes_add(&camps.at[i].ranks, rank->process);
		members++;
	}
	VS_SORT(camps, by_size);
	if (camps.len > 1 && members == state->ranks.len && !vs_attach_missed_ranks(state->job))
		report_camps(graph, camps.at, camps.len);
	VS_EACH(camp, camps)
		vs_processes_clear(&camp->ranks);
}

const struct vs_analyzer vs_sampled_analyzer = { .each_rank = report_gone, .conclude = conclude };
