/* Chooses which of the moments that the tracks have kept go into the page. */
#include "inspect/report/track.h"

#include <sys/param.h>

/* Shares of the events in a page. */
#define FOR_ENDS (VS_EVENTS_KEPT * 3 / 5)
#define FOR_EVIDENCE (VS_EVENTS_KEPT / 4)
#define FOR_FAILURES (VS_EVENTS_KEPT - FOR_ENDS - FOR_EVIDENCE)

struct vs_track *vs_track_of_lane(const struct vs_tracks *tracks, const struct vs_lane *lane)
{
	return lane->process->number < tracks->all.len ? tracks->all.at[lane->process->number]
						       : NULL;
}

static void list_moments(struct vs_moments *moments, const struct vs_track *track)
{
	VS_EACH(moment, track->pinned)
		VS_PUSH(moments->all, *moment);
	for (struct vs_moment *moment = track->oldest; moment; moment = moment->next)
		VS_PUSH(moments->all, moment);
}

static uint64_t weight_of(const struct vs_moment *moment)
{
	return MAX(moment->events, 1);
}

/* Marks about so many events, from `at` on in steps of 1 or -1. */
static void choose_run(const struct vs_moments *moments, bool *chosen, size_t at, int step,
		       uint64_t events)
{
	for (uint64_t taken = 0; at < moments->all.len && taken < events; at += (size_t)step) {
		chosen[at] = true;
		taken += weight_of(moments->all.at[at]);
	}
}

static void thin_out(struct vs_moments *moments, const struct vs_plan *plan, int lane)
{
	VS_FREED bool *chosen = vs_alloc(moments->all.len, sizeof(*chosen));
	uint64_t reach = FOR_EVIDENCE / (2 * MAX(plan->main_pieces, 1)), pinned = 0;
	size_t kept = 0;

	choose_run(moments, chosen, moments->all.len - 1, -1, FOR_ENDS / plan->lanes.len);
	for (size_t i = 0; i < moments->all.len; i++) {
		const struct vs_moment *moment = moments->all.at[i];
		enum vs_citation citation = MAX(vs_citation_at(plan, lane, moment->joined.at.time),
						vs_citation_at(plan, lane, moment->until));

		pinned += moment->is_pinned ? weight_of(moment) : 0;
		chosen[i] |= citation != VS_NOT_CITED ||
			     (moment->is_pinned && pinned <= FOR_FAILURES / plan->lanes.len);
		if (citation != VS_MAIN_EVIDENCE)
			continue;
		choose_run(moments, chosen, i, -1, reach);
		choose_run(moments, chosen, i, 1, reach);
	}
	for (size_t i = 0; i < moments->all.len; i++)
		if (chosen[i])
			moments->all.at[kept++] = moments->all.at[i];
	moments->all.len = kept;
}

struct vs_moments *vs_choose_moments(const struct vs_tracks *tracks, const struct vs_plan *plan)
{
	struct vs_moments *moments = vs_alloc(plan->lanes.len, sizeof(*moments));
	uint64_t events = 0;

	for (size_t i = 0; i < plan->lanes.len; i++) {
		const struct vs_track *track = vs_track_of_lane(tracks, &plan->lanes.at[i]);

		if (track)
			list_moments(&moments[i], track);
		VS_EACH(moment, moments[i].all)
			events += (*moment)->events;
	}
	for (size_t i = 0; events > VS_EVENTS_KEPT && i < plan->lanes.len; i++)
		thin_out(&moments[i], plan, (int)i);
	return moments;
}
