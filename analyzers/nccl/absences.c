/*
 * A rank waits for a call of NCCL that another will never make: that one has finished, or waits for
 * the first in turn. One that is only late is for the analyzer of stalls.
 */
#include "analyzers/nccl/cite.h"
#include "base/digraph.h"
#include "base/log.h"
#include "tracepoints/schema.h"

#include <sys/param.h>

#define MAX_CITED 4

struct absence {
	const struct vs_rank *rank; /* that waits */
	const struct vs_need *need;
	struct vs_nccl_lack lack;
};

struct absences {
	VS_ARRAY(struct absence) all;
};

/* A wait has one need for each lack, in their order. */
static void find_absences(struct absences *absences, const struct vs_rank *rank)
{
	VS_FREED struct vs_nccl_lacks lacks = { 0 };
	size_t next = 0;

	VS_EACH(need, rank->needs) {
		if (need->wait->layer != &vs_nccl_layer)
			continue;
		if (next == lacks.all.len)
			vs_nccl_lacks_of(&lacks, need->wait);
		VS_ASSERT(next < lacks.all.len);
		if (!lacks.all.at[next].step)
			VS_PUSH(absences->all, (struct absence){ rank, need, lacks.all.at[next] });
		next++;
	}
}

static const char *lack_name(struct vs_node *node, const struct absence *absence)
{
	return vs_nccl_lack_name(node->pool, &absence->lack);
}

static bool is_message(const struct absence *absence)
{
	return absence->lack.op && vs_nccl_is_message(absence->lack.op);
}

/* ---- Ranks that have left ---- */

static const struct vs_nccl_member *closed_member(const struct vs_process *process,
						  const struct vs_nccl_lack *lack)
{
	const struct vs_nccl_member *own = lack->op ? lack->member : lack->member->parent;

	VS_EACH_MEMBER(member, vs_nccl(process))
		if (own && member->comm == own->comm && member != own && member->closing.process)
			return member;
	return NULL;
}

static bool has_left(const struct vs_process *process, const struct vs_nccl_lack *lack)
{
	return vs_rank_of(process)->status == VS_FINISHED || closed_member(process, lack);
}

static void cite_leaving(struct vs_node *node, const struct vs_process *process,
			 const struct vs_nccl_lack *lack)
{
	const struct vs_nccl_member *member = closed_member(process, lack);

	if (member)
		VS_CITE(node, &member->closing, vs_nccl_function_name(member->closed_by),
			"%s, after %s", vs_nccl_comm_name(node->pool, member),
			VS_COUNTED(node, member->collectives.called, "collective"));
	else
		vs_cite(node, &vs_rank_of(process)->last, "exit", "without that call");
}

/* NULL if none of those that it is up to has left. */
static struct vs_node *report_leavers(struct vs_graph *graph, const struct absence *absence)
{
	const struct vs_nccl_lack *lack = &absence->lack;
	struct vs_node *node = NULL;

	VS_EACH(process, absence->need->from->ranks.all) {
		if (!has_left(*process, lack))
			continue;
		node = node
			       ?: vs_add_fault(graph,
					       is_message(absence) ? VS_UNMATCHED_ABSENT
								   : VS_NOT_CALLED,
					       graph->state->job->now);
		vs_blame(node, *process);
		vs_excuse(node, *process);
		if (node->evidence.len < MAX_CITED)
			cite_leaving(node, *process, lack);
	}
	if (!node)
		return NULL;
	vs_cite_nccl_lack(node, lack, "it cannot finish");
	VS_SAY(node, "%s without %s %s, which %s has called",
	       vs_ranks_do(node->pool, &node->ranks, "has left", "have left"),
	       is_message(absence) ? "answering" : "calling", lack_name(node, absence),
	       absence->rank->process->name);
	if (is_message(absence))
		vs_blame(node, absence->rank->process);
	node->advice = "every member must make each call; look for an early return, or a loop that "
		       "is shorter on some ranks, as with unequal numbers of batches";
	/* Who was to join a new communicator is inferred. */
	vs_doubt(node, vs_nccl_may_miscount(lack->member) || (!lack->op && !lack->member->parent));
	return node;
}

/* Those who lack one collective share a finding. */
static void check_leavers(struct vs_graph *graph, const struct absences *absences)
{
	VS_LOCAL_MAP(findings);
	VS_LOCAL_MAP(seen);

	VS_EACH(absence, absences->all) {
		struct vs_key key = VS_KEY(absence->need->from->number, is_message(absence),
					   (uintptr_t)absence->lack.member->comm);

		if (!vs_map_put(&seen, key, absence))
			vs_map_put(&findings, key, report_leavers(graph, absence));
		vs_link(vs_map_get(&findings, key), absence->rank->node, VS_FACT,
			"the rank waits for that call");
	}
}

/* ---- Ranks that wait for each other ---- */

static size_t vertex_of_rank(const struct vs_process *process)
{
	return (size_t)(vs_rank_of(process) - process->job->state->ranks.at);
}

static size_t vertex_of_need(const struct vs_need *need)
{
	return need->wait->at.process->job->state->ranks.len + need->from->number;
}

static bool is_firm_in_runtime(const struct vs_need *need)
{
	return need->wait->at.in_call && !need->loose && !need->wait->any &&
	       (!need->any || need->from->ranks.all.len == 1);
}

/* The vertices are the ranks and then the sets of suppliers. Arcs lead to those who wait. */
static size_t *find_components(const struct vs_state *state, const struct absences *absences)
{
	struct vs_digraph graph =
		vs_digraph_new(state->ranks.len + vs_map_count(&state->needs.suppliers));
	size_t *components;

	VS_EACH_VALUE(struct vs_suppliers, suppliers, state->needs.suppliers) {
		VS_EACH(process, suppliers->ranks.all)
			vs_add_arc(&graph, vertex_of_rank(*process),
				   state->ranks.len + suppliers->number);
	}
	VS_EACH(need, state->needs.all)
		if (is_firm_in_runtime(need) && vs_rank_of(need->wait->at.process)->stuck)
			vs_add_arc(&graph, vertex_of_need(need),
				   vertex_of_rank(need->wait->at.process));
	VS_EACH(absence, absences->all)
		vs_add_arc(&graph, vertex_of_need(absence->need),
			   vertex_of_rank(absence->rank->process));
	components = vs_components(&graph);
	vs_digraph_clear(&graph);
	return components;
}

/* What one cycle's ranks wait for in NCCL. */
struct cycle {
	struct absences absences;
	size_t component;
};

/* Those that wait in their runtime have gone past the call. False if there are none. */
static bool blame_those_elsewhere(struct vs_node *node, const struct cycle *cycle,
				  const size_t *components)
{
	const struct absence *first = NULL;

	VS_EACH(absence, cycle->absences.all) {
		VS_EACH(process, absence->need->from->ranks.all) {
			const struct vs_rank *rank = vs_rank_of(*process);

			if (components[vertex_of_rank(*process)] != cycle->component ||
			    !vs_runtime_wait(rank))
				continue;
			first = absence;
			vs_blame(node, *process);
			if (node->evidence.len < MAX_CITED)
				vs_cite_wait(node, vs_runtime_wait(rank), rank->until);
		}
		if (first)
			break;
	}
	if (!first)
		return false;
	node->kind = VS_NOT_CALLED;
	vs_cite_nccl_lack(node, &first->lack, "it cannot finish");
	VS_SAY(node, "%s in %s, without the call that %s needs for %s",
	       vs_ranks_do(node->pool, &node->ranks, "waits", "wait"),
	       vs_runtime_wait(vs_rank_of(node->ranks.all.at[0]))->name, first->rank->process->name,
	       lack_name(node, first));
	node->advice = "look for a branch that leaves the call out, or make the calls of both "
		       "libraries in one order on all ranks";
	return true;
}

static void blame_all(struct vs_node *node, const struct cycle *cycle)
{
	const char *links = NULL;
	bool all_join = true;

	VS_EACH(absence, cycle->absences.all) {
		vs_blame(node, absence->rank->process);
		all_join &= !absence->lack.op && !absence->lack.member->parent;
		if (node->evidence.len >= MAX_CITED)
			continue;
		vs_cite_nccl_lack(node, &absence->lack, "it cannot finish");
		links = vs_join(node->pool, links, ", ",
				vs_text(node->pool, "%s in %s", absence->rank->process->name,
					lack_name(node, absence)));
	}
	VS_SAY(node, "%s: %s%s",
	       vs_ranks_do(node->pool, &node->ranks, "waits for itself", "wait for each other"),
	       links ?: "", cycle->absences.all.len > MAX_CITED ? ", and so on" : "");
	node->advice = "use the communicators in one order on all ranks, and put calls that depend "
		       "on each other between ncclGroupStart and ncclGroupEnd";
	if (all_join) {
		node->kind = VS_OTHER_COMMUNICATOR;
		node->advice = "all members must pass the same unique id and size, and each its "
			       "own rank";
	}
}

/* No hook sees a thread wait for its stream, so it may yet make the call: this is never proven. */
static void report_cycle(struct vs_graph *graph, const struct cycle *cycle,
			 const size_t *components)
{
	struct vs_node *node = vs_add_fault(graph, VS_CYCLE, 0);

	node->confidence = VS_LIKELY;
	if (!blame_those_elsewhere(node, cycle, components))
		blame_all(node, cycle);
	VS_EACH(absence, cycle->absences.all) {
		node->time = MAX(node->time, absence->rank->idle_since);
		vs_link(node, absence->rank->node, VS_ACCOUNT, "the rank is in the cycle");
	}
}

static void check_cycles(struct vs_graph *graph, const struct absences *absences)
{
	VS_FREED size_t *components = find_components(graph->state, absences);
	struct vs_map cycles = { 0 };

	VS_EACH(absence, absences->all) {
		size_t component = components[vertex_of_need(absence->need)];
		struct cycle *cycle;

		if (component != components[vertex_of_rank(absence->rank->process)])
			continue;
		cycle = vs_map_ensure(&cycles, VS_KEY(component), sizeof(*cycle));
		cycle->component = component;
		VS_PUSH(cycle->absences.all, *absence);
	}
	VS_EACH_VALUE(struct cycle, cycle, cycles) {
		report_cycle(graph, cycle, components);
		free(cycle->absences.all.at);
	}
	vs_map_clear(&cycles, free);
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_FREED struct absences absences = { 0 };

	VS_EACH(rank, state->ranks)
		if (rank->stuck)
			find_absences(&absences, rank);
	if (!absences.all.len)
		return;
	check_leavers(graph, &absences);
	check_cycles(graph, &absences);
}

const struct vs_analyzer vs_nccl_absences_analyzer = { .conclude = conclude };
