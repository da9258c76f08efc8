#include "record/job/hang.h"

#include "base/clock.h"
#include "record/job/survey.h"
#include "record/job/unrecorded.h"

#include <sys/param.h>
#include <utlist.h>

/* A rank that polls in vain at least this often is waiting. */
#define POLL_GAP_NS (2 * VS_SECOND)
/* A rank shows the time of its polls only now and then. */
#define MIN_POLL_GAP_NS (250 * VS_MS)
/* One survey reads the threads in turn, so only several that agree show them at one moment. */
#define BLOCKED_SURVEYS 3
#define MIN_SURVEY_GAP_NS (50 * VS_MS)
#define MAX_SURVEY_GAP_NS (2 * VS_SECOND)
#define SURVEYS_IN_LIMIT 10

/* 0 is no limit. */
static uint64_t shorter(uint64_t one, uint64_t other)
{
	return MIN(one ?: other, other ?: one);
}

uint64_t vs_first_limit(const struct vs_watchdog *watchdog)
{
	return shorter(watchdog->hang_ns, watchdog->stall_ns);
}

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

static void follow_progress(struct vs_watchdog *watchdog, struct vs_ranks *ranks, uint64_t now)
{
	for (struct vs_rank *rank = ranks->current; rank; rank = rank->hh.next) {
		uint32_t progress = 0;

		for (uint32_t i = 0; i < vs_count_writers(rank->page); i++)
			progress += rank->page->threads[i].progress;
		if (progress != rank->progress) {
			rank->progress = progress;
			rank->waiting_since = 0;
			watchdog->progress_ns = now;
			watchdog->reported = VS_NO_NEWS;
			watchdog->has_told_hang = false;
		}
		follow_wait(rank, now);
		/* What a rank has only just begun to wait for may well be under way. */
		if (!rank->ended_ns)
			watchdog->free_ns =
				MAX(watchdog->free_ns, MAX(rank->seen_ns, rank->waiting_since));
	}
}

static uint64_t latest_progress(const struct vs_watchdog *watchdog)
{
	return MAX(watchdog->progress_ns, watchdog->elsewhere_ns);
}

/*
 * For how long a rank of this host has waited while none is known to have got on. Waits that were
 * last seen before `seen_since` do not count.
 */
static uint64_t longest_wait(const struct vs_watchdog *watchdog, const struct vs_ranks *ranks,
			     uint64_t seen_since)
{
	uint64_t longest = 0;

	for (const struct vs_rank *rank = ranks->current; rank; rank = rank->hh.next) {
		uint64_t since = MAX(rank->waiting_since, latest_progress(watchdog));

		if (!rank->ended_ns && rank->waiting_since &&
		    rank->waiting_until > MAX(since, seen_since))
			longest = MAX(longest, rank->waiting_until - since);
	}
	return longest;
}

/* From half the limit on, and whether or not a rank waits here: one may on another host. */
static void survey_if_due(struct vs_watchdog *watchdog, struct vs_ranks *ranks, uint64_t now)
{
	uint64_t quiet = now - watchdog->progress_ns;
	bool may_end = watchdog->hang_ns && quiet >= watchdog->hang_ns / 2;
	uint64_t limit = may_end ? watchdog->hang_ns : watchdog->patience_ns;
	uint64_t poll_gap = MAX(MIN_POLL_GAP_NS, MIN(limit / 2, POLL_GAP_NS));
	uint64_t gap = MAX(MIN_SURVEY_GAP_NS,
			   MIN(limit / SURVEYS_IN_LIMIT, may_end ? MAX_SURVEY_GAP_NS : limit));
	bool wanted = limit && quiet >= limit / 2;

	if (wanted ? now < watchdog->next_survey_ns : !watchdog->survey)
		return;
	json_decref(watchdog->survey);
	watchdog->survey =
		wanted ? vs_take_survey(ranks, watchdog->command, now - MIN(poll_gap, now), may_end)
		       : NULL;
	watchdog->surveyed_ns = now;
	/* With many threads, it keeps to a third of a core. */
	watchdog->next_survey_ns = vs_now() + MAX(gap, 2 * (vs_now() - now));
	if (watchdog->survey && !vs_any_can_release(watchdog->survey)) {
		watchdog->blocked_surveys++;
		return;
	}
	watchdog->blocked_surveys = 0;
	if (wanted)
		watchdog->free_ns = now;
	vs_forget_survey(ranks);
}

static uint64_t time_blocked(const struct vs_watchdog *watchdog)
{
	uint64_t since = MAX(watchdog->free_ns, watchdog->progress_ns);

	if (watchdog->blocked_surveys < BLOCKED_SURVEYS || watchdog->surveyed_ns < since)
		return 0;
	return watchdog->surveyed_ns - since;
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
	uint64_t since = UINT64_MAX, now = vs_now();

	own->quiet_ns = (json_int_t)(now - watchdog->progress_ns);
	own->job_quiet_ns = (json_int_t)(now - latest_progress(watchdog));
	own->waited_ns = (json_int_t)longest_wait(watchdog, ranks, now - MIN(MIN_POLL_GAP_NS, now));
	own->blocked_ns = (json_int_t)time_blocked(watchdog);
	json_decref(own->survey);
	own->survey = json_incref(watchdog->survey);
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

static bool is_heard(const struct vs_peer *peer)
{
	return !peer->heartbeat.ended && !vs_is_silent(peer);
}

static void note_quiet(struct vs_watchdog *watchdog, uint64_t quiet, uint64_t limit, uint64_t now)
{
	if (quiet >= limit)
		return;
	watchdog->elsewhere_ns = MAX(watchdog->elsewhere_ns, now - MIN(quiet, now));
	watchdog->reported = VS_NO_NEWS;
	watchdog->has_told_hang = false;
}

/* Heartbeats are read in turn. Of a span that each tells of, this much is common to them all. */
static uint64_t in_common(const struct vs_watchdog *watchdog, json_int_t span)
{
	return (uint64_t)MAX(span, (json_int_t)watchdog->hearing_ns) - watchdog->hearing_ns;
}

/*
 * For how long the job has stalled, by what the other hosts said since the suspicion arose. A rank
 * here has `waited`.
 */
static uint64_t hear_others(struct vs_watchdog *watchdog, uint64_t waited, uint64_t limit,
			    uint64_t now)
{
	bool has_spoken = watchdog->reported || watchdog->has_told_hang || watchdog->has_told_stall;
	uint64_t quiet = now - latest_progress(watchdog);
	/* A stall can last for hours. */
	uint64_t gap = MAX(VS_BEAT_MS * VS_MS, has_spoken ? limit / SURVEYS_IN_LIMIT : 0);

	if (watchdog->peers.all && now - watchdog->heard_ns < gap)
		return 0;
	vs_hear_peers(&watchdog->peers);
	watchdog->heard_ns = vs_now();
	watchdog->hearing_ns = watchdog->heard_ns - now;
	for (const struct vs_peer *peer = watchdog->peers.all; peer; peer = peer->hh.next) {
		if (!is_heard(peer))
			continue;
		waited = MAX(waited, (uint64_t)MAX(peer->heartbeat.waited_ns, 0));
		quiet = MIN(quiet,
			    peer->beat_ns ? in_common(watchdog, peer->heartbeat.quiet_ns) : 0);
		if (peer->beat_ns)
			note_quiet(watchdog, (uint64_t)peer->heartbeat.quiet_ns, limit, now);
	}
	if (waited < limit && quiet >= limit)
		vs_leave_lead(&watchdog->lead);
	return MIN(waited, quiet);
}

static json_t *survey_job(const struct vs_watchdog *watchdog)
{
	json_t *job = json_object();

	vs_add_survey(job, watchdog->survey);
	for (const struct vs_peer *peer = watchdog->peers.all; peer; peer = peer->hh.next)
		if (is_heard(peer))
			vs_add_survey(job, peer->heartbeat.survey);
	vs_match_side_channels(job);
	return job;
}

char *vs_describe_stall(struct vs_watchdog *watchdog)
{
	json_t *job;
	char *text;

	vs_hear_peers(&watchdog->peers);
	job = survey_job(watchdog);
	text = vs_describe_survey(job);
	json_decref(job);
	return text;
}

static enum vs_suspicion tell_stall(const struct vs_watchdog *watchdog, uint64_t stalled)
{
	return watchdog->patience_ns && stalled >= watchdog->patience_ns && !watchdog->reported &&
			       !watchdog->has_told_stall
		       ? VS_KEPT_WAITING
		       : VS_NO_NEWS;
}

static enum vs_suspicion judge_stall(const struct vs_watchdog *watchdog, uint64_t stalled)
{
	bool is_past_limit = watchdog->hang_ns && stalled >= watchdog->hang_ns;
	uint64_t blocked = time_blocked(watchdog);
	json_t *job = survey_job(watchdog);
	bool may_go_on = vs_any_can_release(job) || vs_has_outsiders(job);

	json_decref(job);
	if (may_go_on)
		return is_past_limit && !watchdog->reported ? VS_MAY_GO_ON
							    : tell_stall(watchdog, stalled);
	for (const struct vs_peer *peer = watchdog->peers.all; peer; peer = peer->hh.next)
		if (is_heard(peer))
			blocked = MIN(blocked, in_common(watchdog, peer->heartbeat.blocked_ns));
	if (is_past_limit && blocked >= watchdog->hang_ns)
		return VS_HANGS;
	/* A job that is about to be ended gets its verdict then. */
	return watchdog->patience_ns && MIN(blocked, stalled) >= watchdog->patience_ns &&
			       !is_past_limit && !watchdog->has_told_hang
		       ? VS_CANNOT_GO_ON
		       : VS_NO_NEWS;
}

/* Not at every turn, as it reads about each process of the host. */
static bool search_if_due(struct vs_watchdog *watchdog, struct vs_ranks *ranks, uint64_t limit,
			  bool only_python)
{
	if (vs_now() - watchdog->searched_ns < MAX(limit / 2, VS_SECOND))
		return false;
	watchdog->searched_ns = vs_now();
	return vs_find_unrecorded(ranks, only_python);
}

/* Without a recorded rank, nothing else would show that one waits. */
static void look_for_unrecorded(struct vs_watchdog *watchdog, struct vs_ranks *ranks,
				uint64_t limit)
{
	if (!vs_first_limit(watchdog))
		return;
	if (!vs_has_recorded_rank(ranks) && vs_now() - watchdog->progress_ns >= limit / 4)
		search_if_due(watchdog, ranks, limit, true);
	vs_follow_unrecorded(ranks);
}

/* Ranks that have yet to make their first call. Returns whether there are new ones. */
static bool finds_more_ranks(struct vs_watchdog *watchdog, struct vs_ranks *ranks, uint64_t limit)
{
	if (!search_if_due(watchdog, ranks, limit, false))
		return false;
	watchdog->blocked_surveys = 0;
	watchdog->next_survey_ns = 0;
	return true;
}

/*
 * Whether it is for this recorder to hear the others now. One that leads goes on while other hosts
 * get on, so that the rest learn of that from it.
 */
static bool is_to_judge(struct vs_watchdog *watchdog, struct vs_ranks *ranks,
			const struct vs_heartbeat *own, uint64_t waited, uint64_t limit,
			uint64_t now)
{
	struct vs_lead *lead = &watchdog->lead;

	if (!limit || (lead->role == VS_LEADS ? now - watchdog->progress_ns : waited) < limit) {
		vs_leave_lead(lead);
		return false;
	}
	if (vs_seek_lead(lead, VS_BEAT_MS * VS_MS) == VS_LEADS)
		return now - latest_progress(watchdog) >= limit;
	/* Not by a beat from before the latest order, whose effect that would undo. */
	if (lead->role == VS_FOLLOWS && lead->leader.beat_ns &&
	    lead->leader.heartbeat.orders >= own->orders)
		note_quiet(watchdog, (uint64_t)lead->leader.heartbeat.job_quiet_ns, limit, now);
	/* The leader may be missing some. */
	finds_more_ranks(watchdog, ranks, limit);
	return false;
}

enum vs_suspicion vs_check_for_hang(struct vs_watchdog *watchdog, struct vs_ranks *ranks,
				    struct vs_heartbeat *own)
{
	uint64_t first = vs_first_limit(watchdog), limit = shorter(first, watchdog->patience_ns);
	uint64_t now, waited, stalled;

	look_for_unrecorded(watchdog, ranks, limit);
	follow_progress(watchdog, ranks, now = vs_now());
	survey_if_due(watchdog, ranks, now);
	/* A survey takes a while, in which a rank may have got on. */
	if (watchdog->surveyed_ns == now)
		follow_progress(watchdog, ranks, now = vs_now());
	waited = longest_wait(watchdog, ranks, 0);
	if (!is_to_judge(watchdog, ranks, own, waited, limit, now)) {
		vs_forget_peers(&watchdog->peers);
		return VS_NO_NEWS;
	}
	stalled = hear_others(watchdog, waited, limit, now);
	if (stalled < limit)
		return VS_NO_NEWS;
	vs_report_progress(watchdog, ranks, own);
	if (!sees_all_ranks(&watchdog->peers, own)) {
		if (finds_more_ranks(watchdog, ranks, limit))
			return VS_NO_NEWS;
		return first && stalled >= first && watchdog->reported != VS_STALLS_HERE
			       ? VS_STALLS_HERE
			       : tell_stall(watchdog, stalled);
	}
	/* The missing ranks were only slow to start, and get the whole time. */
	if (watchdog->reported == VS_STALLS_HERE) {
		watchdog->progress_ns = now;
		watchdog->reported = VS_NO_NEWS;
		return VS_NO_NEWS;
	}
	if (watchdog->stall_ns && stalled >= watchdog->stall_ns)
		return VS_STALLS;
	return judge_stall(watchdog, stalled);
}

void vs_close_watchdog(struct vs_watchdog *watchdog)
{
	vs_leave_lead(&watchdog->lead);
	vs_forget_peers(&watchdog->peers);
	json_decref(watchdog->survey);
	watchdog->survey = NULL;
}
