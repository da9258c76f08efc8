#include "replay/ctf/merge.h"

#include <sys/param.h>

/* babeltrace does not tell a stream's channel, but its first event does. */
static bool is_traffic(const struct vs_event *first)
{
	return first->id < VS_EVENT_IDS && first->id != VS_EV_setup_lost &&
	       !first->as.head.setup_seq;
}

void vs_merge_start(struct vs_merge *merge, struct vs_ctf *ctf, bool only_setup)
{
	VS_EACH(stream, ctf->streams)
		if (stream->held && !(only_setup && is_traffic(&stream->decoded.event)))
			VS_PUSH(merge->streams, stream);
}

static int64_t time_of(const struct vs_stream *stream)
{
	return stream && stream->held ? stream->decoded.event.time : INT64_MAX;
}

/* Under a coarse clock, a thread that moves to another CPU can write both at one time. */
static bool comes_before(const struct vs_stream *a, const struct vs_stream *b)
{
	if (time_of(a) != time_of(b) || !a->held || !b)
		return time_of(a) < time_of(b);
	return (int32_t)(a->decoded.event.as.head.seq - b->decoded.event.as.head.seq) < 0;
}

struct vs_event *vs_merge_next(struct vs_merge *merge)
{
	struct vs_stream *next = merge->latest;

	if (next)
		vs_advance(next);
	if (time_of(next) < merge->others)
		return &next->decoded.event;
	next = NULL;
	merge->others = INT64_MAX;
	VS_EACH(stream, merge->streams) {
		bool is_first = comes_before(*stream, next);

		merge->others = MIN(merge->others, time_of(is_first ? next : *stream));
		if (is_first)
			next = *stream;
	}
	merge->latest = next;
	return next ? &next->decoded.event : NULL;
}
