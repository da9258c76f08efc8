#include "record/hang.h"

#include "tracepoints/events.h"

#include <sys/param.h>
#include <utlist.h>

/* A rank that polls in vain at least this often is waiting. */
#define POLL_GAP_NS (2 * VS_SECOND)

/* A polling rank has waited only up to its latest poll: it may be computing since. */
static void follow_wait(struct vs_rank *rank, uint64_t now)
{
	uint64_t polled = rank->page->polled_ns;
	uint64_t latest = rank->page->waiting > 0 ? now : MIN(polled, now);

	if (!latest || latest <= rank->waiting_until)
		return;
	if (!rank->waiting_since || latest - rank->waiting_until > POLL_GAP_NS)
		rank->waiting_since = latest;
	rank->waiting_until = latest;
}

bool vs_job_hangs(struct vs_watchdog *watchdog, struct vs_ranks *ranks, uint64_t now)
{
	struct vs_rank *rank, *next;
	bool hangs = false;

	HASH_ITER(hh, ranks->current, rank, next) {
		uint32_t progress = rank->page->progress;

		if (progress != rank->progress) {
			rank->progress = progress;
			rank->waiting_since = 0;
			watchdog->progress_ns = now;
			watchdog->barked = false;
		}
		follow_wait(rank, now);
	}
	HASH_ITER(hh, ranks->current, rank, next) {
		uint64_t since = MAX(rank->waiting_since, watchdog->progress_ns);

		hangs |= !rank->ended_ns && rank->waiting_since && rank->waiting_until > since &&
			 rank->waiting_until - since >= watchdog->limit_ns;
	}
	return hangs;
}

static bool has_rank(const struct vs_ranks *ranks, int number, int size, uint64_t since)
{
	const struct vs_rank *rank;

	DL_FOREACH(ranks->all, rank)
		if (rank->rank == number &&
		    (!rank->ended_ns || (rank->ended_ns >= since && rank->ranks <= size)))
			return true;
	return false;
}

/* Whether the command ran another job before this one: a live rank's number was in use then. */
static bool follows_another_job(const struct vs_ranks *ranks, uint64_t since)
{
	const struct vs_rank *rank;

	DL_FOREACH(ranks->all, rank)
		if (rank->ended_ns && rank->ended_ns < since &&
		    has_rank(ranks, rank->rank, 0, UINT64_MAX))
			return true;
	return false;
}

bool vs_sees_all_ranks(const struct vs_ranks *ranks, int launched)
{
	const struct vs_rank *rank;
	uint64_t since = UINT64_MAX;
	int size = -1;

	DL_FOREACH(ranks->all, rank) {
		if (rank->ended_ns)
			continue;
		if (rank->untraced)
			return false;
		size = MAX(size, rank->ranks);
		since = MIN(since, rank->seen_ns);
	}
	if (launched > 1 || (launched < 0 && size < 0))
		return false;
	/* In the only job, even a rank that was gone before the others came is one of them. */
	if (!follows_another_job(ranks, since))
		since = 0;
	for (int number = 0; number < size; number++)
		if (!has_rank(ranks, number, size, since))
			return false;
	return true;
}
