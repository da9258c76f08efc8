#include "record/job/hang.h"

#include "base/clock.h"

#include <sys/param.h>
#include <utlist.h>

/* A rank that polls in vain at least this often is waiting. */
#define POLL_GAP_NS (2 * VS_SECOND)

/* A polling rank has waited only up to its latest poll: it may be computing since. */
static void follow_wait(struct vs_rank *rank, uint64_t now)
{
	uint64_t latest = 0;

	for (uint32_t i = 0; i < vs_count_writers(rank->page); i++) {
		const struct vs_thread_status *thread = &rank->page->threads[i];

		latest = MAX(latest, thread->waiting > 0 ? now : MIN(thread->polled_ns, now));
	}
	if (!latest || latest <= rank->waiting_until)
		return;
	if (!rank->waiting_since || latest - rank->waiting_until > POLL_GAP_NS)
		rank->waiting_since = latest;
	rank->waiting_until = latest;
}

/* True while a rank of this host has waited for the limit and none is known to have got on. */
static bool is_stuck(struct vs_watchdog *watchdog, struct vs_ranks *ranks, uint64_t now)
{
	struct vs_rank *rank, *next;
	bool hangs = false;

	HASH_ITER(hh, ranks->current, rank, next) {
		uint32_t progress = 0;

		for (uint32_t i = 0; i < vs_count_writers(rank->page); i++)
			progress += rank->page->threads[i].progress;
		if (progress != rank->progress) {
			rank->progress = progress;
			rank->waiting_since = 0;
			watchdog->progress_ns = now;
			watchdog->barked = false;
		}
		follow_wait(rank, now);
	}
	HASH_ITER(hh, ranks->current, rank, next) {
		uint64_t since = MAX(rank->waiting_since,
				     MAX(watchdog->progress_ns, watchdog->elsewhere_ns));

		hangs |= !rank->ended_ns && rank->waiting_since && rank->waiting_until > since &&
			 rank->waiting_until - since >= watchdog->limit_ns;
	}
	return hangs;
}

static bool is_alive(const struct vs_ranks *ranks, int number)
{
	for (const struct vs_rank *rank = ranks->current; rank; rank = rank->hh.next)
		if (rank->rank == number && !rank->ended_ns)
			return true;
	return false;
}

/* Whether the command ran another job before this one: a live rank's number was in use then. */
static bool follows_another_job(const struct vs_ranks *ranks, uint64_t since)
{
	const struct vs_rank *rank;

	DL_FOREACH(ranks->all, rank)
		if (rank->ended_ns && rank->ended_ns < since && is_alive(ranks, rank->rank))
			return true;
	return false;
}

void vs_report_progress(const struct vs_watchdog *watchdog, const struct vs_ranks *ranks,
			struct vs_heartbeat *own)
{
	const struct vs_rank *rank;
	uint64_t since = UINT64_MAX;

	own->quiet_ns = (json_int_t)(vs_now() - watchdog->progress_ns);
	own->blind = ranks->current && !vs_is_tracing();
	own->size = -1;
	DL_FOREACH(ranks->all, rank) {
		if (rank->ended_ns)
			continue;
		own->blind |= rank->untraced;
		own->size = MAX(own->size, rank->ranks);
		since = MIN(since, rank->seen_ns);
	}
	/* In the only job, even a rank that was gone before the others came is one of them. */
	if (!follows_another_job(ranks, since))
		since = 0;
	json_decref(own->ranks);
	own->ranks = json_array();
	DL_FOREACH(ranks->all, rank)
		if (rank->rank >= 0 &&
		    (!rank->ended_ns ||
		     (rank->ended_ns >= since && (own->size < 0 || rank->ranks <= own->size))))
			json_array_append_new(own->ranks, json_integer(rank->rank));
}

static void tick_off(bool *seen, json_int_t size, const struct vs_heartbeat *heartbeat)
{
	const json_t *rank;
	size_t i;

	json_array_foreach(heartbeat->ranks, i, rank)
		if (json_integer_value(rank) >= 0 && json_integer_value(rank) < size)
			seen[json_integer_value(rank)] = true;
}

static bool sees_all_ranks(const struct vs_peers *peers, const struct vs_heartbeat *own)
{
	json_int_t size = MAX(own->size, own->identity.launched ? own->identity.ranks : 0);
	bool all = !own->blind, *seen;

	for (const struct vs_peer *peer = peers->all; peer; peer = peer->hh.next) {
		all &= peer->heartbeat.ended || (!peer->heartbeat.blind && !vs_is_silent(peer));
		size = MAX(size, peer->heartbeat.size);
	}
	seen = all && size >= 0 && size <= VS_MAX_RANKS ? calloc((size_t)size + 1, sizeof(*seen))
							: NULL;
	if (!seen)
		return false;
	tick_off(seen, size, own);
	for (const struct vs_peer *peer = peers->all; peer; peer = peer->hh.next)
		tick_off(seen, size, &peer->heartbeat);
	all = !memchr(seen, false, (size_t)size);
	free(seen);
	return all;
}

/* Whether each other host is silent, or has said since the suspicion arose that it is quiet. */
static bool others_agree(struct vs_watchdog *watchdog, uint64_t now)
{
	bool agree = true;

	if (watchdog->peers.all && now - watchdog->heard_ns < VS_BEAT_MS * VS_MS)
		return false;
	watchdog->heard_ns = now;
	vs_hear_peers(&watchdog->peers);
	for (const struct vs_peer *peer = watchdog->peers.all; peer; peer = peer->hh.next) {
		uint64_t quiet = (uint64_t)peer->heartbeat.quiet_ns;

		if (peer->heartbeat.ended || vs_is_silent(peer))
			continue;
		agree &= peer->beat_ns && quiet >= watchdog->limit_ns;
		if (peer->beat_ns && quiet < watchdog->limit_ns) {
			watchdog->elsewhere_ns = MAX(watchdog->elsewhere_ns, now - MIN(quiet, now));
			watchdog->barked = false;
		}
	}
	return agree;
}

enum vs_suspicion vs_check_for_hang(struct vs_watchdog *watchdog, struct vs_ranks *ranks,
				    struct vs_heartbeat *own)
{
	uint64_t now = vs_now();

	if (!is_stuck(watchdog, ranks, now) || !watchdog->limit_ns) {
		vs_forget_peers(&watchdog->peers);
		return VS_NO_HANG;
	}
	if (!others_agree(watchdog, now))
		return VS_NO_HANG;
	vs_report_progress(watchdog, ranks, own);
	if (!sees_all_ranks(&watchdog->peers, own))
		return watchdog->barked ? VS_NO_HANG : VS_HANG_HERE;
	if (!watchdog->barked)
		return VS_HANG;
	/* The missing ranks were only slow to start, and get the whole time. */
	watchdog->progress_ns = now;
	watchdog->barked = false;
	return VS_NO_HANG;
}
