/* The history of a queue's depth, in bounded memory. */
#include "inspect/report/track.h"

#include <string.h>
#include <sys/param.h>

#define MAX_REFUSALS 256
/* The posts that a refused call did make are told of after the refusal. */
#define FIXED_AHEAD 64
#define LEAST_AFTER_FIXED 1024

/* The latest quarter stays exact, and those before are merged into as many slices of time. */
static void merge_older(struct vs_depths *depths, size_t most)
{
	struct vs_depth *at = depths->all.at + depths->fixed, *merged = at;
	size_t recent = most / 4, older = depths->all.len - depths->fixed - recent;
	int64_t width = (at[older - 1].time - at->time) / (int64_t)recent + 1;

	for (const struct vs_depth *depth = at + 1; depth < at + older; depth++) {
		if (depth->time - merged->time >= width)
			*++merged = *depth;
		else
			*merged = (struct vs_depth){ merged->time, MIN(merged->low, depth->low),
						     MAX(merged->high, depth->high), depth->last };
	}
	memmove(++merged, at + older, recent * sizeof(*at));
	depths->all.len = (size_t)(merged - depths->all.at) + recent;
}

void vs_add_depth(struct vs_depths *depths, int64_t time, int64_t depth, size_t most)
{
	int32_t value = (int32_t)MIN(depth, INT32_MAX);

	/* Threads' posts are told a little out of order. */
	if (depths->all.len)
		time = MAX(time, depths->all.at[depths->all.len - 1].time);
	most = MIN(most, VS_MOST_DEPTHS + LEAST_AFTER_FIXED - depths->fixed);
	if (depths->all.len >= depths->fixed + most)
		merge_older(depths, most);
	VS_PUSH(depths->all, (struct vs_depth){ time, value, value, value });
}

void vs_add_refusal(struct vs_depths *depths, int64_t time)
{
	if (depths->refusals.len == MAX_REFUSALS)
		return;
	VS_PUSH(depths->refusals, time);
	depths->fixed = MIN(depths->all.len + FIXED_AHEAD, VS_MOST_DEPTHS);
}

void vs_add_depths_json(json_t *queue, const struct vs_depths *depths)
{
	json_t *points = json_array(), *refusals = json_array();

	json_object_set_new(queue, "points", points);
	json_object_set_new(queue, "refusals", refusals);
	if (!depths)
		return;
	VS_EACH(depth, depths->all)
		json_array_append_new(points,
				      depth->low == depth->high
					      ? json_pack("[Ii]", depth->time, depth->last)
					      : json_pack("[Iiii]", depth->time, depth->last,
							  depth->low, depth->high));
	VS_EACH(time, depths->refusals)
		json_array_append_new(refusals, json_integer(*time));
}

void vs_depths_free(struct vs_depths *depths)
{
	free(depths->all.at);
	free(depths->refusals.at);
	free(depths);
}
