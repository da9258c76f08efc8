#include "replay/ctf/numbering.h"

/* No writer gets half way round its numbers in this time. */
#define HALF_A_TURN (10 * (int64_t)VS_SECOND)

static struct vs_writer_numbers *writer_of(struct vs_numbering *numbering,
					   const struct vs_head *head)
{
	uint16_t number = (uint16_t)head->writer;

	while (numbering->writers.len <= number)
		VS_PUSH(numbering->writers,
			(struct vs_writer_numbers){ .time = numbering->started });
	return &numbering->writers.at[number];
}

static bool is_repeat(const struct vs_writer_numbers *writer, const struct vs_event *event)
{
	uint32_t behind = writer->seq - event->as.head.seq;

	return writer->has_begun && behind <= INT32_MAX &&
	       (behind <= UINT16_MAX || event->time - writer->time < HALF_A_TURN);
}

bool vs_follows_gap(const struct vs_numbering *numbering, const struct vs_event *event)
{
	uint16_t number = (uint16_t)event->as.head.writer;
	const struct vs_writer_numbers *writer =
		number < numbering->writers.len ? &numbering->writers.at[number] : NULL;

	if (!writer)
		return event->as.head.seq > 1;
	return event->as.head.seq != writer->seq + 1 && !is_repeat(writer, event);
}

static bool can_be_restated(enum vs_event_id id)
{
	return id == VS_EV_mpi_enter || id == VS_EV_mpi_send || id == VS_EV_mpi_recv ||
	       id == VS_EV_mpi_collective || id == VS_EV_mpi_wait || id == VS_EV_ucp_post ||
	       id == VS_EV_fi_post;
}

static void count_gap(struct vs_numbering *numbering, struct vs_writer_numbers *writer,
		      struct vs_event *event, uint32_t gap)
{
	const struct vs_head *head = &event->as.head;
	bool is_dropped = !writer->has_lost && writer->time <= numbering->dropped_until;

	/* It may be a copy whose marker is gone, unless it opens a call under its own number. */
	if (can_be_restated(event->id) && head->call != head->seq) {
		event->id = VS_EV_restated;
		event->as.restated = (struct vs_ev_restated){ .head = *head };
		event->as.head.call = 0;
		gap++;
	}
	*(is_dropped ? &event->wrapped : &event->lost) = gap;
	event->is_old_gap = is_dropped && numbering->latest_gap >= numbering->dropped_until;
	numbering->latest_gap = event->time;
	writer->has_lost = false;
	writer->marker.first_seq = 0;
}

static struct vs_call_numbers *call_of(struct vs_numbering *numbering,
				       struct vs_writer_numbers *writer, uint32_t tid)
{
	if (!writer->call || writer->call->tid != tid)
		writer->call = vs_map_ensure(&numbering->calls, VS_KEY(tid), sizeof(*writer->call));
	writer->call->tid = tid;
	return writer->call;
}

/* A call that began in a gap gets the number that it would have in a process of one thread. */
static void translate_call(struct vs_call_numbers *call, struct vs_head *head, uint32_t own_seq)
{
	if (head->call != call->own || head->call == own_seq)
		call->translated = head->seq - (own_seq - head->call);
	call->own = head->call;
	head->call = call->translated;
}

/* The copy may be of another thread's call, which that thread may have left meanwhile. */
static void translate_restated_call(struct vs_call_numbers *call, struct vs_head *head)
{
	if (!call->own || (int32_t)(head->call - call->own) > 0)
		*call = (struct vs_call_numbers){ call->tid, head->call, head->seq };
	head->call = head->call == call->own ? call->translated : head->seq;
}

static void join_marker(struct vs_numbering *numbering, struct vs_writer_numbers *writer,
			struct vs_event *event)
{
	struct vs_head *head = &event->as.head;
	bool opens_call = head->call == writer->marker.first_seq;

	if (head->call)
		translate_restated_call(call_of(numbering, writer, head->tid), head);
	event->first_seq = opens_call ? head->call : head->seq;
	event->first_time = (int64_t)(writer->marker.first_ns & VS_TIME_MASK);
	event->may_repeat = true;
}

bool vs_renumber(struct vs_numbering *numbering, struct vs_event *event)
{
	struct vs_head *head = &event->as.head;
	struct vs_writer_numbers *writer = writer_of(numbering, head);
	uint32_t gap = head->seq - writer->seq - 1;

	/* The struct may be that of the event before. */
	event->lost = event->wrapped = event->first_seq = 0;
	event->is_old_gap = event->may_repeat = false;
	event->first_time = 0;
	if (event->id == VS_EV_setup_lost) {
		writer->has_lost = true;
		return false;
	}
	if (is_repeat(writer, event))
		return false;
	if (gap)
		count_gap(numbering, writer, event, gap);
	writer->has_begun = true;
	writer->seq = head->seq;
	writer->time = event->time;
	head->seq = numbering->seq += gap + 1;
	if (writer->marker.first_seq && can_be_restated(event->id))
		join_marker(numbering, writer, event);
	else if (head->call)
		translate_call(call_of(numbering, writer, head->tid), head, writer->seq);
	writer->marker.first_seq = 0;
	if (event->id == VS_EV_restated) {
		writer->marker = event->as.restated;
		event->may_repeat = true;
	}
	return true;
}

void vs_numbering_clear(struct vs_numbering *numbering)
{
	free(numbering->writers.at);
	vs_map_clear(&numbering->calls, free);
}
