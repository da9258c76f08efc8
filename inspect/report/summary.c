/* What the page has of the stretches whose single events it leaves out. */
#include "inspect/report/track.h"

#include <sys/param.h>

#define SLICES_IN_ALL 300000
#define MOST_SLICES 8192
#define DEPTH_SLICES 1024
#define MOST_DEPTHS 8192

void vs_summary_init(struct vs_summary *summary, const struct vs_plan *plan)
{
	summary->count = MAX(MIN(SLICES_IN_ALL / plan->lanes.len, MOST_SLICES), 1);
	summary->width = plan->end / (int64_t)summary->count + 1;
	summary->slices = vs_alloc(summary->count, sizeof(*summary->slices));
}

static size_t slice_at(const struct vs_summary *summary, int64_t time)
{
	return MIN((size_t)(MAX(time, 0) / summary->width), summary->count - 1);
}

/* A weighted majority vote: it finds the function that took more than half, if one did. */
void vs_sum_call(struct vs_summary *summary, uint16_t function, struct vs_period call)
{
	for (size_t i = slice_at(summary, call.from); i <= slice_at(summary, call.to); i++) {
		struct vs_slice *slice = &summary->slices[i];
		int64_t start = (int64_t)i * summary->width;
		int64_t ns = MAX(MIN(call.to, start + summary->width) - MAX(call.from, start), 0);

		slice->in_call = MIN(slice->in_call + ns, summary->width);
		slice->lead =
			MIN(slice->lead + (slice->function == function ? ns : -ns), summary->width);
		if (slice->lead < 0) {
			slice->function = function;
			slice->lead = -slice->lead;
		}
	}
}

void vs_sum_verb(struct vs_summary *summary, int64_t time)
{
	summary->slices[slice_at(summary, time)].verbs++;
}

json_t *vs_summary_json(const struct vs_summary *summary)
{
	json_t *numbers = json_array();

	for (size_t i = 0; i < summary->count; i++) {
		const struct vs_slice *slice = &summary->slices[i];
		int tenths = (int)(10.0 * (double)slice->in_call / (double)summary->width + 0.5);

		json_array_append_new(numbers, json_integer(slice->function));
		json_array_append_new(numbers, json_integer(slice->in_call ? MAX(tenths, 1) : 0));
		json_array_append_new(numbers, json_integer(slice->verbs));
	}
	return numbers;
}

void vs_add_depth(struct vs_depths *depths, const struct vs_plan *plan, int64_t time, int64_t depth,
		  bool is_exact)
{
	struct vs_depth *latest = depths->all.len ? &depths->all.at[depths->all.len - 1] : NULL;
	int64_t width = plan->end / DEPTH_SLICES + 1;

	is_exact &= depths->all.len < MOST_DEPTHS;
	/* Threads' posts are told a little out of order. */
	time = latest ? MAX(time, latest->time) : time;
	if (latest && !is_exact && !depths->is_exact && time / width == latest->time / width)
		*latest = (struct vs_depth){ latest->time, MIN(latest->low, depth),
					     MAX(latest->high, depth), depth };
	else
		VS_PUSH(depths->all, (struct vs_depth){ time, depth, depth, depth });
	depths->is_exact = is_exact;
}

json_t *vs_depths_json(const struct vs_depths *depths)
{
	json_t *points = json_array();

	VS_EACH(depth, depths->all)
		json_array_append_new(points,
				      depth->low == depth->high
					      ? json_pack("[II]", depth->time, depth->last)
					      : json_pack("[IIII]", depth->time, depth->last,
							  depth->low, depth->high));
	return points;
}
