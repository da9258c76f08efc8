/*
 * Finds the ranks that can never go on, and the cycles among them. Every stuck rank is first taken
 * to be blocked; then whoever could be released by a rank that is not, is not. Dead ranks count as
 * free, so that what is left owes nothing to a death.
 *
 * The vertices are the ranks and then the sets of suppliers. Arcs lead from who supplies to who
 * waits.
 */
#include "analyzers/core/state.h"
#include "base/digraph.h"

bool vs_is_hopeless(const struct vs_need *need)
{
	size_t held = need->wait->at.process->job->state->held_suppliers[need->from->number];

	return !need->loose && (need->any ? held == need->from->ranks.all.len : held > 0);
}

static size_t vertex_of(const struct vs_state *state, const struct vs_suppliers *suppliers)
{
	return state->ranks.len + suppliers->number;
}

bool vs_is_in_cycle(const struct vs_need *need)
{
	const struct vs_rank *rank = vs_rank_of(need->wait->at.process);
	const struct vs_state *state = rank->process->job->state;

	return rank->cycle && vs_is_hopeless(need) &&
	       state->component_of[rank - state->ranks.at] ==
		       state->component_of[vertex_of(state, need->from)];
}

static bool can_end(const struct vs_rank *rank, const struct vs_wait *wait)
{
	size_t needs = 0, hopeless = 0;

	VS_EACH(need, rank->needs) {
		needs += need->wait == wait;
		hopeless += need->wait == wait && vs_is_hopeless(need);
	}
	return !hopeless || (wait->any && (hopeless < needs || wait->hidden));
}

/* A wait that is not followed is another thread's, unless one loop may poll for both. */
static bool is_blocked(const struct vs_rank *rank)
{
	bool followed = false, polls = false, waits_outside = false;

	VS_EACH(wait, rank->waits.all) {
		if (vs_is_followed(wait) && can_end(rank, wait))
			return false;
		followed |= vs_is_followed(wait);
		polls |= vs_is_followed(wait) && wait->polls;
		waits_outside |= !vs_is_followed(wait) && !wait->is_inner;
	}
	return followed && !(polls && waits_outside);
}

static struct vs_digraph supply_graph(const struct vs_state *state, bool only_hopeless)
{
	struct vs_digraph graph =
		vs_digraph_new(state->ranks.len + vs_map_count(&state->needs.suppliers));

	VS_EACH_VALUE(struct vs_suppliers, suppliers, state->needs.suppliers) {
		VS_EACH(process, suppliers->ranks.all)
			if (vs_rank_of(*process)->blocked)
				vs_add_arc(&graph, vs_rank_of(*process) - state->ranks.at,
					   vertex_of(state, suppliers));
	}
	VS_EACH(rank, state->ranks) {
		VS_EACH(need, rank->needs)
			if (rank->blocked && (!only_hopeless || vs_is_hopeless(need)))
				vs_add_arc(&graph, vertex_of(state, need->from),
					   rank - state->ranks.at);
	}
	return graph;
}

static void find_blocked(struct vs_state *state)
{
	VS_FREED size_t *sizes = vs_alloc(vs_map_count(&state->needs.suppliers), sizeof(*sizes));
	VS_LOCAL_ARRAY(size_t, to_check);
	struct vs_digraph graph;

	VS_EACH(rank, state->ranks) {
		rank->blocked = rank->stuck && !rank->free_thread && !rank->done;
		VS_PUSH(to_check, rank - state->ranks.at);
	}
	VS_EACH_VALUE(struct vs_suppliers, suppliers, state->needs.suppliers) {
		sizes[suppliers->number] = suppliers->ranks.all.len;
		VS_EACH(process, suppliers->ranks.all)
			state->held_suppliers[suppliers->number] += vs_cannot_go_on(*process);
	}
	graph = supply_graph(state, false);
	while (to_check.len) {
		struct vs_rank *rank = &state->ranks.at[to_check.at[--to_check.len]];

		if (!rank->blocked || is_blocked(rank))
			continue;
		rank->blocked = false;
		VS_EACH(set, graph.of[rank - state->ranks.at].all) {
			size_t number = *set - state->ranks.len,
			       held = --state->held_suppliers[number];

			for (size_t i = 0;
			     (!held || held + 1 == sizes[number]) && i < graph.of[*set].all.len;
			     i++)
				VS_PUSH(to_check, graph.of[*set].all.at[i]);
		}
	}
	vs_digraph_clear(&graph);
}

/* Which components hold a wait that a blocked rank from outside could have ended. */
static bool *find_open(const struct vs_state *state, const struct vs_digraph *graph,
		       const size_t *components)
{
	VS_FREED bool *is_fed = vs_alloc(graph->count, sizeof(bool));
	bool *is_open = vs_alloc(graph->count, sizeof(bool));

	for (size_t from = 0; from < state->ranks.len; from++) {
		VS_EACH(to, graph->of[from].all)
			is_fed[*to] |= components[*to] != components[from];
	}
	VS_EACH(rank, state->ranks) {
		VS_EACH(need, rank->needs)
			is_open[components[rank - state->ranks.at]] |=
				(need->any || need->wait->any) &&
				is_fed[vertex_of(state, need->from)];
	}
	return is_open;
}

void vs_find_cycles(struct vs_state *state)
{
	VS_FREED size_t *sizes = NULL;
	VS_FREED bool *is_open = NULL;
	VS_LOCAL_MAP(by_component);
	struct vs_digraph graph;
	size_t *components;

	state->held_suppliers = vs_alloc(vs_map_count(&state->needs.suppliers), sizeof(size_t));
	find_blocked(state);
	graph = supply_graph(state, true);
	state->component_of = components = vs_components(&graph);
	is_open = find_open(state, &graph, components);
	sizes = vs_alloc(graph.count, sizeof(*sizes));
	for (size_t i = 0; i < graph.count; i++)
		sizes[components[i]]++;
	VS_EACH(rank, state->ranks) {
		size_t component = components[rank - state->ranks.at];
		struct vs_processes *cycle;

		if (sizes[component] == 1 || is_open[component])
			continue;
		rank->cycle = cycle =
			vs_map_ensure(&by_component, VS_KEY(component), sizeof(*cycle));
		if (!cycle->all.len)
			VS_PUSH(state->cycles, cycle);
		vs_processes_add(cycle, rank->process);
	}
	vs_digraph_clear(&graph);
}
