#include "replay/ctf/source.h"

#include <sys/param.h>

/* How far on `seq` lies. The numbers wrap, so this is a difference of 32 bits. */
static int32_t ahead(const struct vs_source *source, const struct vs_stream *stream)
{
	return (int32_t)(stream->decoded.event.as.head.seq - source->seq);
}

static struct vs_event *complete(struct vs_source *source, struct vs_decoded *decoded)
{
	if (decoded->event.id == VS_EV_process_start)
		source->pid = decoded->event.as.process_start.pid;
	if (decoded->lacks_pid)
		decoded->event.as.head.tid += source->pid;
	decoded->lacks_pid = false;
	return &decoded->event;
}

static struct vs_event *next_in_order(struct vs_source *source)
{
	struct vs_stream *next = source->latest;

	if (next)
		vs_advance(next);
	if (next && next->held && ahead(source, next) == 1)
		return complete(source, &next->decoded);
	next = NULL;
	VS_EACH(each, source->streams) {
		struct vs_stream *stream = *each;

		/* A recovered tail may repeat what the consumer had written. */
		while (stream->held && ahead(source, stream) <= 0 &&
		       stream->decoded.event.time <= source->time)
			vs_advance(stream);
		if (stream->held &&
		    (!next || (uint32_t)ahead(source, stream) < (uint32_t)ahead(source, next)))
			next = stream;
	}
	source->latest = next;
	return next ? complete(source, &next->decoded) : NULL;
}

/* Returns how many events are missing before this one. */
static uint32_t count_gap(struct vs_source *source, const struct vs_event *event)
{
	const struct vs_head *head = &event->as.head;
	uint32_t gap = head->seq - source->seq - 1, lost = gap;

	/* Before a ring's first event, only what is missing of the other channel is a loss. */
	if (source->has_ring && !source->has_traffic)
		lost = head->setup_seq ? MIN(gap, head->setup_seq - source->setup_seq - 1) : 0;
	source->lost += lost;
	source->wrapped += gap - lost;
	source->has_traffic |= !head->setup_seq;
	source->setup_seq = head->setup_seq ?: source->setup_seq;
	source->seq = head->seq;
	source->time = event->time;
	if (gap) {
		source->has_gap = true;
		source->intact_from = head->seq + 1;
		source->restated_to = head->seq - INT32_MAX / 2;
	}
	return gap;
}

static bool is_news(struct vs_source *source, uint32_t first_seq)
{
	if (!source->has_gap || (int32_t)(first_seq - source->intact_from) >= 0 ||
	    (int32_t)(first_seq - source->restated_to) <= 0)
		return false;
	source->restated_to = first_seq;
	return true;
}

struct vs_event *vs_source_next(struct vs_source *source)
{
	struct vs_ev_restated marker = { 0 };

	for (struct vs_event *event; (event = next_in_order(source));) {
		uint32_t gap = count_gap(source, event), first_seq = gap ? 0 : marker.first_seq;

		event->first_seq = first_seq;
		event->first_time = (int64_t)(marker.first_ns & VS_TIME_MASK);
		marker.first_seq = 0;
		if (event->id == VS_EV_restated) {
			marker = event->as.restated;
		} else if (gap && source->has_ring && !event->as.head.setup_seq) {
			/* It may be a restatement whose marker is gone. */
			source->wrapped++;
		} else {
			/* One that says nothing new still carries the process's numbers on. */
			if (first_seq && !is_news(source, first_seq)) {
				marker.head = (struct vs_head){ .seq = source->seq,
								.tid = marker.head.tid };
				event->id = VS_EV_restated;
				event->as.restated = marker;
				event->as.restated.first_seq = first_seq;
				event->first_seq = 0;
			}
			event->lost = source->lost;
			event->wrapped = source->wrapped;
			source->lost = source->wrapped = 0;
			return event;
		}
	}
	return NULL;
}
