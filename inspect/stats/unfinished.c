/* Adds to a tally the calls and the waits that were still going on at the end. */
#include "inspect/stats/figures.h"

#include <sys/param.h>

/* In the run of polls that it is in. */
static int64_t time_away(struct vs_tally *tally, const struct vs_wait *wait)
{
	return wait->polls && wait->thread
		       ? vs_thread_tally(tally, wait->at.process, wait->thread->tid)->away_ns
		       : 0;
}

/* A thread that mostly computes between its polls is not waiting. */
static bool is_waiting(struct vs_tally *tally, const struct vs_rank *rank,
		       const struct vs_wait *wait)
{
	return wait->at.in_call && time_away(tally, wait) <= (rank->until - wait->at.time) / 2;
}

/* The first thing that it lacks and that certain ranks have yet to supply; or NULL. */
static const struct vs_need *need_of(struct vs_tally *tally, const struct vs_rank *rank)
{
	VS_EACH(need, rank->needs)
		if (is_waiting(tally, rank, need->wait) && need->from->ranks.all.len &&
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

static bool is_free(struct vs_tally *tally, const struct vs_process *process)
{
	return !need_of(tally, vs_rank_of(process));
}

static size_t count_free(struct vs_tally *tally, const struct vs_need *need)
{
	size_t count = 0;

	VS_EACH(process, need->from->ranks.all)
		count += is_free(tally, *process);
	return count;
}

/* Follows the waits to ranks that wait for nobody. NULL if they go round in a circle. */
static const struct vs_need *last_need(struct vs_tally *tally, const struct vs_need *need)
{
	const struct vs_need *landmark = need;

	for (size_t steps = 1; !count_free(tally, need); steps++) {
		const struct vs_process *const *from = need->from->ranks.all.at;

		need = need_of(tally, vs_rank_of(from[!is_awaited(need, from[0])]));
		if (need == landmark)
			return NULL;
		if (!(steps & (steps - 1)))
			landmark = need;
	}
	return need;
}

static void charge(struct vs_tally *tally, const struct vs_rank *rank, const struct vs_need *need)
{
	struct vs_process_tally *own = vs_tally_of(tally, rank->process);
	const struct vs_need *last = last_need(tally, need);
	int64_t ns = vs_counted_ns(
		tally, MAX(need->wait->at.time + time_away(tally, need->wait), own->delays[0].to),
		rank->until);
	size_t sharers = last ? count_free(tally, last) : need->any ? 1 : need->from->ranks.all.len;

	vs_add(&own->waited_ns, ns);
	VS_EACH(process, (last ?: need)->from->ranks.all)
		if (last ? is_free(tally, *process) : is_awaited(need, *process))
			vs_add(&vs_tally_of(tally, *process)->kept_waiting_ns,
			       ns / (int64_t)MAX(sharers, 1));
}

static bool still_polls(const struct vs_rank *rank, const struct vs_thread *thread)
{
	VS_EACH(wait, rank->waits.all)
		if (wait->polls && wait->at.in_call && wait->thread == thread)
			return true;
	return false;
}

/* The time since each thread's last call, if it still polls; or else since the rank's last. */
static void count_absence(struct vs_tally *tally, const struct vs_rank *rank)
{
	struct vs_thread_tally *latest = NULL;

	VS_EACH_VALUE(struct vs_thread, thread, rank->process->threads) {
		struct vs_thread_tally *own = vs_thread_tally(tally, rank->process, thread->tid);
		int64_t until = own->returned;

		if (own->polls_since && still_polls(rank, thread))
			vs_tally_between(tally, own, NULL, until = rank->until);
		if (own->polls_since)
			vs_tally_spin(tally, own,
				      vs_counted_ns(tally, own->polls_since + own->away_ns, until));
		own->polls_since = 0;
		if (own->last_call.process && (!latest || own->returned > latest->returned))
			latest = own;
	}
	if (latest && !rank->done && !rank->waits.all.len)
		vs_tally_between(tally, latest, NULL, rank->until);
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
		count_absence(tally, rank);
		if (need_of(tally, rank))
			charge(tally, rank, need_of(tally, rank));
	}
}
