/*
 * no-progress: a rank waits in one library, while its peer needs it to drive another. Both have
 * posted their parts of an operation, but such a library moves only while it is called.
 */
#include "analyzers/core/analyzer.h"

static bool drives(const struct vs_rank *rank, const struct vs_need *need)
{
	VS_EACH(wait, rank->waits.all)
		if (wait->layer == need->wait->layer &&
		    (!need->driver || wait->object == need->driver))
			return true;
	return false;
}

/* If it takes all of its needs, one that is not even matched is reason enough for the wait. */
static bool lacks_only_progress(const struct vs_rank *rank, const struct vs_wait *wait)
{
	VS_EACH(need, rank->needs)
		if (need->wait == wait && !need->undriven && !wait->any)
			return false;
	return wait->any || !wait->hidden;
}

static bool waits_for(const struct vs_rank *rank, const struct vs_process *other)
{
	VS_EACH(need, rank->needs)
		if (!need->loose && vs_processes_has(&need->from->ranks, other) &&
		    (need->any ? need->from->ranks.all.len == 1 : !need->wait->any))
			return true;
	return false;
}

static void report(struct vs_graph *graph, const struct vs_rank *waiter, const struct vs_need *need,
		   const struct vs_rank *rank)
{
	const struct vs_wait *wait = vs_runtime_wait(rank) ?: rank->waits.all.at;
	struct vs_node *fault = vs_add_fault(graph, VS_NO_PROGRESS, rank->idle_since);
	const struct vs_mark at = vs_wait_mark(wait);
	struct vs_pool *pool = &graph->pool;

	vs_blame(fault, rank->process);
	vs_cite_wait(fault, wait, rank->until);
	if (need->counterpart_call)
		vs_cite(fault, &need->counterpart, need->counterpart_call, "its part, still open");
	else
		vs_cite_call(fault, &need->counterpart, "its part, still open");
	vs_cite_need(fault, need);
	VS_SAY(fault, "%s waits %s and does not drive %s; until it does, %s is held in %s",
	       rank->process->name,
	       vs_placed(pool, vs_text(pool, "in %s", vs_wait_name(pool, wait)), &at),
	       need->undriven, waiter->process->name, vs_wait_name(pool, need->wait));
	VS_ADVISE(fault,
		  "finish that operation before waiting elsewhere, poll both in one loop, or drive "
		  "%s from another thread",
		  need->undriven);
	/* Otherwise its own wait may yet end, and the other's with it. */
	vs_doubt(fault, !waits_for(rank, waiter->process) || wait->polls || need->is_unsure ||
				!need->counterpart.process || waiter->needs.len > 1 ||
				rank->process->runtime.threaded || vs_has_gaps(rank->process));
	vs_link(rank->node, fault, VS_FACT, "the rank is held there");
	vs_link(fault, vs_need_node(graph, need) ?: waiter->node, VS_ACCOUNT,
		"nothing else moves that operation");
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_LOCAL_MAP(seen);

	VS_EACH(need, state->needs.all) {
		const struct vs_rank *waiter = vs_rank_of(need->wait->at.process);

		/* Those who wait in one collective call share its suppliers. */
		if (!need->undriven || !waiter->stuck ||
		    vs_map_get(&seen, VS_KEY((uintptr_t)need->from, (uintptr_t)need->driver)) ||
		    !lacks_only_progress(waiter, need->wait))
			continue;
		vs_map_put(&seen, VS_KEY((uintptr_t)need->from, (uintptr_t)need->driver), graph);
		VS_EACH(process, need->from->ranks.all) {
			const struct vs_rank *rank = vs_rank_of(*process);

			if (rank != waiter && rank->stuck && rank->waits.all.at &&
			    !rank->free_thread && !drives(rank, need))
				report(graph, waiter, need, rank);
		}
	}
}

const struct vs_analyzer vs_undriven_analyzer = { .conclude = conclude };
