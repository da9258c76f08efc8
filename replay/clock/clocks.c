/*
 * A cause at time x whose effect is `lag` later demands lag + correction(to) - correction(from) >=
 * 0. Corrections are lines, so only the lower convex hull of the points (x, lag) matters. Drifts
 * come from a tree of the tightest pairs. With them fixed, offsets are shortest paths.
 */
#include "replay/clock/clocks.h"

#include "base/units.h"

#include <math.h>
#include <sys/param.h>

/* Twice what NTP ever slews a clock by. */
#define MAX_DRIFT 1e-3
#define SEARCH_STEPS 100
#define BATCH 1024
#define FIRST_TOLERANCE_NS 1000.0

struct point {
	int64_t x, lag;
};

struct link {
	struct vs_clock *from, *to;
	VS_ARRAY(struct point) points;
	size_t hull;	     /* its length after the last pruning */
	double drift, slack; /* of `to` against `from`, and the round trip that is left with it */
	double bound;	     /* on offset(from) - offset(to) */
};

struct vs_clock *vs_add_clock(struct vs_clocks *clocks, int64_t shift)
{
	struct vs_clock *clock = VS_NEW(struct vs_clock);

	*clock = (struct vs_clock){ .number = clocks->all.len, .shift = shift };
	VS_PUSH(clocks->all, clock);
	return clock;
}

static void free_link(void *link)
{
	free(((struct link *)link)->points.at);
	free(link);
}

void vs_clocks_clear(struct vs_clocks *clocks)
{
	VS_EACH(clock, clocks->all)
		free(*clock);
	free(clocks->all.at);
	vs_map_clear(&clocks->links, free_link);
}

int64_t vs_clock_time(const struct vs_clock *clock, int64_t reading)
{
	int64_t time = reading + clock->shift;

	return time + clock->offset + (int64_t)(clock->drift * (double)time);
}

int64_t vs_leeway(const struct vs_clock *a, const struct vs_clock *b)
{
	if (!a || !b || a == b)
		return 0;
	return a->uncertainty > VS_UNBOUNDED - b->uncertainty ? VS_UNBOUNDED
							      : a->uncertainty + b->uncertainty;
}

static int by_x(const void *a, const void *b)
{
	const struct point *p = a, *q = b;

	return VS_COMPARE(p->x, q->x) ?: VS_COMPARE(p->lag, q->lag);
}

static bool bends_up(const struct point *a, const struct point *b, const struct point *c)
{
	return ((long double)b->x - a->x) * ((long double)c->lag - a->lag) >
	       ((long double)b->lag - a->lag) * ((long double)c->x - a->x);
}

static void prune(struct link *link)
{
	struct point *points = link->points.at;
	size_t kept = 0;

	VS_SORT(link->points, by_x);
	VS_EACH(point, link->points) {
		while (kept >= 2 && !bends_up(&points[kept - 2], &points[kept - 1], point))
			kept--;
		points[kept++] = *point;
	}
	link->hull = link->points.len = kept;
}

void vs_note_cause(struct vs_clocks *clocks, struct vs_clock *from, int64_t cause,
		   struct vs_clock *to, int64_t effect)
{
	struct link *link;

	if (from == to)
		return;
	link = vs_map_ensure(&clocks->links, VS_KEY(from->number, to->number), sizeof(*link));
	link->from = from;
	link->to = to;
	from->evidence++;
	to->evidence++;
	VS_PUSH(link->points, (struct point){ cause, effect - cause });
	if (link->points.len >= 2 * link->hull + BATCH / clocks->all.len + 4)
		prune(link);
}

static void extend(struct vs_time_range *period, int64_t time)
{
	*period = period->has_any ? (struct vs_time_range){ MIN(period->from, time),
							    MAX(period->to, time), true }
				  : (struct vs_time_range){ time, time, true };
}

void vs_note_message(struct vs_clocks *clocks, struct vs_clock *from, int64_t sent,
		     struct vs_clock *to, int64_t received)
{
	if (from == to)
		return;
	vs_note_cause(clocks, from, sent, to, received);
	extend(&from->sent, sent);
	extend(&to->received, received);
}

bool vs_is_pinned(const struct vs_clock *clock, int64_t span)
{
	return clock->sent.to - clock->sent.from > span &&
	       clock->received.to - clock->received.from > span;
}

/* With these drifts of its two clocks. */
static double least_lag(const struct link *link, double from, double to)
{
	double least = INFINITY;

	VS_EACH(point, link->points)
		least = fmin(least, (double)point->lag * (1 + to) + (to - from) * (double)point->x);
	return least;
}

static double slack_at(const struct link *there, const struct link *back, double drift)
{
	return least_lag(there, 0, drift) + least_lag(back, drift, 0);
}

/* A few messages close together fit any drift, so none is assumed unless it does much better. */
static void fit_drift(struct link *there, const struct link *back)
{
	double low = -MAX_DRIFT, high = MAX_DRIFT, still = slack_at(there, back, 0);

	for (int step = 0; step < SEARCH_STEPS; step++) {
		double third = (high - low) / 3;

		if (slack_at(there, back, low + third) < slack_at(there, back, high - third))
			low += third;
		else
			high -= third;
	}
	there->slack = slack_at(there, back, low);
	there->drift = still >= 0 && 4 * still >= there->slack ? 0 : low;
}

static int by_slack(const void *a, const void *b)
{
	return VS_COMPARE(fabs((*(struct link *const *)a)->slack),
			  fabs((*(struct link *const *)b)->slack));
}

static void set_drifts(struct vs_clocks *clocks, const struct vs_clock *reference)
{
	bool *is_set = vs_alloc(clocks->all.len, sizeof(*is_set));
	VS_ARRAY(struct link *) pairs = { 0 };

	VS_EACH_VALUE(struct link, link, clocks->links) {
		const struct link *back =
			vs_map_get(&clocks->links, VS_KEY(link->to->number, link->from->number));

		if (back) {
			fit_drift(link, back);
			VS_PUSH(pairs, link);
		}
	}
	VS_SORT(pairs, by_slack);
	is_set[reference->number] = true;
	for (size_t i = 0; i < pairs.len; i++) {
		struct link *link = pairs.at[i];

		if (!is_set[link->from->number] || is_set[link->to->number])
			continue;
		link->to->drift =
			fmax(-MAX_DRIFT,
			     fmin((1 + link->from->drift) * (1 + link->drift) - 1, MAX_DRIFT));
		is_set[link->to->number] = true;
		i = SIZE_MAX; /* from the start again */
	}
	free(pairs.at);
	free(is_set);
}

/*
 * Lowers `offsets` until all bounds hold, each loosened by `tolerance`; or raises them, if `sign`
 * is negative. False if the bounds contradict each other.
 */
static bool relax(const struct vs_clocks *clocks, double *offsets, double sign, double tolerance)
{
	for (size_t round = 0; round <= clocks->all.len; round++) {
		bool moved = false;

		VS_EACH_VALUE(struct link, link, clocks->links) {
			size_t moving = (sign > 0 ? link->from : link->to)->number;
			size_t fixed = (sign > 0 ? link->to : link->from)->number;
			double limit = offsets[fixed] + sign * (link->bound + tolerance);

			if (sign * limit < sign * offsets[moving]) {
				offsets[moving] = limit;
				moved = true;
			}
		}
		if (!moved)
			return true;
	}
	return false;
}

/* A clock that NTP has steered follows no line. Returns by how much the lines must miss. */
static double find_tolerance(const struct vs_clocks *clocks, double *offsets)
{
	double tolerance = 0;

	while (!relax(clocks, offsets, 1, tolerance) && tolerance < (double)VS_TIME_MASK)
		tolerance = fmax(2 * tolerance, FIRST_TOLERANCE_NS);
	return tolerance;
}

/* The time of day stands where the bounds allow it. */
static double choose(double low, double high)
{
	return (low > 0 || high < 0) && isfinite(high - low) ? (low + high) / 2
							     : fmin(fmax(low, 0), high);
}

static int64_t nanoseconds(double span)
{
	return (int64_t)fmax(-(double)VS_TIME_MASK, fmin(span, (double)VS_TIME_MASK));
}

static void set_offsets(struct vs_clocks *clocks, const struct vs_clock *reference)
{
	size_t count = clocks->all.len;
	double *offsets = vs_alloc(3 * count, sizeof(double)), *low = offsets + count,
	       *high = low + count;
	double tolerance = find_tolerance(clocks, offsets);

	for (size_t i = 0; i < count; i++) {
		high[i] = i == reference->number ? 0 : INFINITY;
		low[i] = -high[i];
	}
	relax(clocks, high, 1, tolerance);
	relax(clocks, low, -1, tolerance);
	for (size_t i = 0; i < count; i++)
		offsets[i] = choose(low[i], high[i]);
	relax(clocks, offsets, 1, tolerance);
	for (size_t i = 0; i < count; i++) {
		double doubt = fmax(high[i] - offsets[i], offsets[i] - low[i]);

		clocks->all.at[i]->is_set_by_others = i != reference->number;
		clocks->all.at[i]->offset = nanoseconds(offsets[i]);
		clocks->all.at[i]->uncertainty = i == reference->number ? 0
						 : isfinite(doubt)
							 ? nanoseconds(doubt + tolerance) + 1
							 : VS_UNBOUNDED;
	}
	free(offsets);
}

void vs_set_clocks(struct vs_clocks *clocks)
{
	const struct vs_clock *reference = NULL;

	VS_EACH(clock, clocks->all)
		if (!reference || (*clock)->evidence > reference->evidence)
			reference = *clock;
	if (!reference)
		return;
	VS_EACH_VALUE(struct link, link, clocks->links)
		prune(link);
	set_drifts(clocks, reference);
	/* Whole numbers add up exactly, and the margin covers what vs_clock_time() rounds off. */
	VS_EACH_VALUE(struct link, link, clocks->links)
		link->bound = floor(least_lag(link, link->from->drift, link->to->drift)) - 4;
	set_offsets(clocks, reference);
	vs_map_clear(&clocks->links, free_link);
}
