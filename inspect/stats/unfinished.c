/* Adds to a tally the calls and the waits that were still going on at the end. */
#include "inspect/stats/figures.h"

#include <sys/param.h>

/* The first thing that it lacks and that certain ranks have yet to supply; or NULL. */
static const struct vs_need *need_of(const struct vs_rank *rank)
{
	VS_EACH(need, rank->needs)
		if (need->wait->at.in_call && need->from->ranks.all.len &&
		    (!need->loose || !need->object) &&
		    (!need->any || (need->from->ranks.all.len <= 2 && vs_count_others(need) == 1)))
			return need;
	return NULL;
}

/* A wildcard's senders include its own rank. */
static bool is_awaited(const struct vs_need *need, const struct vs_process *process)
{
	return !need->any || process != need->wait->at.process;
}

static bool is_free(const struct vs_state *state, const struct vs_process *process)
{
	return !need_of(vs_rank_of(process));
}

static size_t count_free(const struct vs_state *state, const struct vs_need *need)
{
	size_t count = 0;

	VS_EACH(process, need->from->ranks.all)
		count += is_free(state, *process);
	return count;
}

/* Follows the waits to ranks that wait for nobody. NULL if they go round in a circle. */
static const struct vs_need *last_need(const struct vs_state *state, const struct vs_need *need)
{
	const struct vs_need *landmark = need;

	for (size_t steps = 1; !count_free(state, need); steps++) {
		const struct vs_process *const *from = need->from->ranks.all.at;

		need = need_of(vs_rank_of(from[!is_awaited(need, from[0])]));
		if (need == landmark)
			return NULL;
		if (!(steps & (steps - 1)))
			landmark = need;
	}
	return need;
}

static void charge(struct vs_tally *tally, const struct vs_state *state, const struct vs_rank *rank,
		   const struct vs_need *need)
{
	struct vs_process_tally *own = vs_tally_of(tally, rank->process);
	const struct vs_need *last = last_need(state, need);
	int64_t ns = rank->until - MAX(need->wait->at.time, own->delays[0].to);
	size_t sharers = last ? count_free(state, last) : need->any ? 1 : need->from->ranks.all.len;

	vs_add(&own->waited_ns, ns);
	VS_EACH(process, (last ?: need)->from->ranks.all)
		if (last ? is_free(state, *process) : is_awaited(need, *process))
			vs_add(&vs_tally_of(tally, *process)->kept_waiting_ns,
			       ns / (int64_t)MAX(sharers, 1));
}

void vs_count_unfinished(struct vs_tally *tally, const struct vs_state *state)
{
	VS_EACH(rank, state->ranks) {
		if (rank->unseen)
			continue;
		VS_EACH_VALUE(struct vs_thread, thread, rank->process->threads)
			if (vs_mpi_thread(thread)->call.at.process)
				vs_tally_call(tally, &vs_mpi_thread(thread)->call.at, rank->until,
					      false);
		if (need_of(rank))
			charge(tally, state, rank, need_of(rank));
	}
}
