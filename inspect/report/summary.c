/* What the page has of the stretches whose single events it leaves out. */
#include "inspect/report/track.h"

#include <sys/param.h>

#define SLICES_IN_ALL 200000
#define MOST_SLICES 8192
#define LEAST_SLICES 16

void vs_summary_init(struct vs_summary *summary, size_t processes)
{
	summary->count = MAX(MIN(SLICES_IN_ALL / processes, MOST_SLICES), LEAST_SLICES);
	summary->slices = vs_alloc(summary->count, sizeof(*summary->slices));
}

/* A weighted majority vote: it finds the function that took more than half, if one did. */
static void vote(struct vs_slice *slice, uint16_t function, int64_t ns, int64_t width)
{
	slice->lead = MIN(slice->lead + (slice->function == function ? ns : -ns), width);
	if (slice->lead < 0) {
		slice->function = function;
		slice->lead = -slice->lead;
	}
}

void vs_widen_summary(struct vs_summary *summary, unsigned shift)
{
	unsigned by = shift - summary->shift;

	for (size_t i = 1; by && i < summary->count; i++) {
		struct vs_slice narrow = summary->slices[i], *wide = &summary->slices[i >> by];

		summary->slices[i] = (struct vs_slice){ 0 };
		wide->in_call += narrow.in_call;
		wide->verbs += narrow.verbs;
		vote(wide, narrow.function, narrow.lead, (int64_t)1 << shift);
	}
	summary->shift = shift;
}

static size_t slice_at(struct vs_summary *summary, int64_t time)
{
	size_t ns = (size_t)MAX(time, 0);
	unsigned shift = summary->shift;

	while (ns >> shift >= summary->count)
		shift++;
	if (shift != summary->shift)
		vs_widen_summary(summary, shift);
	VS_TOUCH(summary->slices[ns >> shift]);
	return ns >> shift;
}

void vs_sum_call(struct vs_summary *summary, uint16_t function, struct vs_period call)
{
	size_t last = slice_at(summary, call.to);
	int64_t width = (int64_t)1 << summary->shift;

	for (size_t i = (size_t)MAX(call.from, 0) >> summary->shift; i <= last; i++) {
		struct vs_slice *slice = &summary->slices[i];
		int64_t start = (int64_t)i * width;
		int64_t ns = MAX(MIN(call.to - start, width) - MAX(call.from - start, 0), 0);

		slice->in_call = MIN(slice->in_call + ns, width);
		vote(slice, function, ns, width);
	}
}

void vs_sum_verb(struct vs_summary *summary, int64_t time)
{
	summary->slices[slice_at(summary, time)].verbs++;
}

json_t *vs_summary_json(const struct vs_summary *summary)
{
	double width = (double)((int64_t)1 << summary->shift);
	json_t *numbers = json_array();
	size_t count = summary->count;

	while (count && !summary->slices[count - 1].in_call && !summary->slices[count - 1].verbs)
		count--;
	for (size_t i = 0; i < count; i++) {
		const struct vs_slice *slice = &summary->slices[i];
		int tenths = (int)(10.0 * (double)slice->in_call / width + 0.5);

		json_array_append_new(numbers, json_integer(slice->function));
		json_array_append_new(numbers, json_integer(slice->in_call ? MAX(tenths, 1) : 0));
		json_array_append_new(numbers, json_integer(slice->verbs));
	}
	return numbers;
}
