/*
 * Finds the ranks that can never go on, and among them those that hold up the rest. Every stuck
 * rank is first taken to be blocked; then whoever could be released by a rank that is not, is not.
 * Dead ranks count as free, so that what is left owes nothing to a death.
 */
#include "analyzers/core/state.h"

bool vs_is_hopeless(const struct vs_state *state, const struct vs_need *need)
{
	size_t lost_causes = 0;

	if (need->loose)
		return false;
	VS_EACH(process, need->from.all)
		lost_causes += vs_cannot_go_on(vs_rank_of(state, *process));
	return need->any ? lost_causes == need->from.all.len : lost_causes > 0;
}

static bool can_end(const struct vs_state *state, const struct vs_rank *rank,
		    const struct vs_wait *wait)
{
	size_t needs = 0, hopeless = 0;

	VS_EACH(need, rank->needs) {
		needs += need->wait == wait;
		hopeless += need->wait == wait && vs_is_hopeless(state, need);
	}
	return !hopeless || (wait->any && (hopeless < needs || wait->call->hidden));
}

static void find_blocked(struct vs_state *state)
{
	VS_EACH(rank, state->ranks)
		rank->blocked = rank->stuck && !rank->free_thread && !rank->done;
	for (bool changed = true; changed;) {
		changed = false;
		VS_EACH(rank, state->ranks) {
			VS_EACH(wait, rank->waits.all) {
				if (rank->blocked && can_end(state, rank, wait)) {
					rank->blocked = false;
					changed = true;
				}
			}
		}
	}
}

/* Tarjan's strongly connected components, over the blocked ranks. */
struct node {
	size_t order, lowest; /* from 1 */
	bool on_stack, waits_on_others;
};

struct search {
	struct vs_state *state;
	struct node *nodes;
	VS_ARRAY(size_t) stack;
	size_t visited;
};

static void close_component(struct search *search, size_t root)
{
	struct vs_processes cycle = { 0 };
	bool is_bystander = false;
	size_t member;

	do {
		member = search->stack.at[--search->stack.len];
		search->nodes[member].on_stack = false;
		is_bystander |= search->nodes[member].waits_on_others;
		vs_processes_add(&cycle, search->state->ranks.at[member].process);
	} while (member != root);
	vs_processes_settle(&cycle);
	if (is_bystander)
		vs_processes_clear(&cycle);
	else
		VS_PUSH(search->state->cycles, cycle);
}

static void visit(struct search *search, size_t index)
{
	const struct vs_state *state = search->state;
	struct node *node = &search->nodes[index];

	node->order = node->lowest = ++search->visited;
	node->on_stack = true;
	VS_PUSH(search->stack, index);
	VS_EACH(need, state->ranks.at[index].needs) {
		if (!vs_is_hopeless(state, need))
			continue;
		VS_EACH(process, need->from.all) {
			const struct vs_rank *other = vs_rank_of(state, *process);
			struct node *next = &search->nodes[other - state->ranks.at];

			if (!other->blocked)
				continue;
			if (!next->order)
				visit(search, (size_t)(other - state->ranks.at));
			if (!next->on_stack)
				node->waits_on_others = true;
			else if (next->lowest < node->lowest)
				node->lowest = next->lowest;
		}
	}
	if (node->lowest == node->order)
		close_component(search, index);
}

void vs_find_cycles(struct vs_state *state)
{
	struct search search = { .state = state,
				 .nodes = vs_alloc(state->ranks.len, sizeof(struct node)) };

	find_blocked(state);
	for (size_t i = 0; i < state->ranks.len; i++)
		if (state->ranks.at[i].blocked && !search.nodes[i].order)
			visit(&search, i);
	free(search.stack.at);
	free(search.nodes);
}
