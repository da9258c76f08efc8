/* Adds to a tally the calls and the waits that were still going on at the end. */
#include "inspect/stats/figures.h"

#include <sys/param.h>

struct waiter {
	const struct vs_need *need; /* NULL if it waits for nobody */
	/* The need of ranks that wait for nobody, to which that leads; NULL if it goes round. */
	const struct vs_need *last;
	bool is_followed;
};

/* A set of suppliers, which very many ranks may wait for. */
struct debt {
	const struct vs_suppliers *from;
	size_t free;		 /* how many of them wait for nobody */
	int64_t free_ns, all_ns; /* charged to each of those, and to each of all */
};

struct blame {
	struct vs_tally *tally;
	struct waiter *waiters; /* by process */
	struct vs_map debts;
};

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

static struct debt *debt_of(struct blame *blame, const struct vs_need *need)
{
	struct debt *debt =
		vs_map_ensure(&blame->debts, VS_KEY((uintptr_t)need->from), sizeof(*debt));

	if (debt->from)
		return debt;
	debt->from = need->from;
	VS_EACH(process, need->from->ranks.all)
		debt->free += !blame->waiters[(*process)->number].need;
	return debt;
}

/* Gives it and all on its way their `last`, so that no chain is followed twice. */
static void follow(struct blame *blame, struct waiter *waiter)
{
	VS_LOCAL_ARRAY(struct waiter *, way);

	while (!waiter->is_followed) {
		const struct vs_process *const *from = waiter->need->from->ranks.all.at;

		waiter->is_followed = true;
		VS_PUSH(way, waiter);
		if (debt_of(blame, waiter->need)->free)
			waiter->last = waiter->need;
		else
			waiter = &blame->waiters[from[!is_awaited(waiter->need, from[0])]->number];
	}
	VS_EACH(each, way)
		(*each)->last = waiter->last;
}

static void charge(struct blame *blame, const struct vs_rank *rank)
{
	struct vs_tally *tally = blame->tally;
	struct vs_process_tally *own = vs_tally_of(tally, rank->process);
	struct waiter *waiter = &blame->waiters[rank->process->number];
	const struct vs_need *need = waiter->need;
	int64_t ns = vs_counted_ns(
		tally, MAX(need->wait->at.time + time_away(tally, need->wait), own->delays[0].to),
		rank->until);
	struct debt *debt;

	vs_add(&own->waited_ns, ns);
	follow(blame, waiter);
	debt = debt_of(blame, waiter->last ?: need);
	if (waiter->last) {
		vs_add(&debt->free_ns, ns / (int64_t)MAX(debt->free, 1));
	} else if (!need->any) {
		vs_add(&debt->all_ns, ns / (int64_t)need->from->ranks.all.len);
	} else {
		VS_EACH(process, need->from->ranks.all)
			if (is_awaited(need, *process))
				vs_add(&vs_tally_of(tally, *process)->kept_waiting_ns, ns);
	}
}

static void charge_all(struct vs_tally *tally, const struct vs_state *state)
{
	struct blame blame = { tally, .waiters = vs_alloc(tally->job->processes.len,
							  sizeof(struct waiter)) };

	VS_EACH(rank, state->ranks)
		blame.waiters[rank->process->number].need = need_of(tally, rank);
	VS_EACH(rank, state->ranks)
		if (!rank->unseen && blame.waiters[rank->process->number].need)
			charge(&blame, rank);
	VS_EACH_VALUE(struct debt, debt, blame.debts) {
		VS_EACH(process, debt->from->ranks.all) {
			int64_t *sum = &vs_tally_of(tally, *process)->kept_waiting_ns;

			vs_add(sum, debt->all_ns);
			vs_add(sum, blame.waiters[(*process)->number].need ? 0 : debt->free_ns);
		}
	}
	vs_map_clear(&blame.debts, free);
	free(blame.waiters);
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
	}
	charge_all(tally, state);
}
