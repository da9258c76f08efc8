#include "replay/source.h"

#include "replay/decode.h"

#include <stdio.h>
#include <sys/param.h>

struct stream {
	bt_self_component_port_input *port;
	bt_message_iterator *iterator;
	bt_message_array_const batch;
	uint64_t batch_len, batch_at;
	bool ended;
	const bt_message *held; /* what `event` borrows from; NULL while there is no event */
	struct vs_event event;
	struct vs_decoder decoder;
};

struct vs_source {
	bt_graph *graph;
	struct stream *streams;
	size_t stream_count;
	struct stream *wanted; /* the one that the sink refills when the graph runs */
	struct stream *latest;
	uint32_t seq; /* of the latest event */
	int64_t time;
	struct vs_source_clock clock;
	bool has_clock, broke;

	bool has_ring, has_traffic;
	uint32_t setup_seq;
	uint32_t lost, wrapped; /* since the last event that was handed out */
	/* Events from the first number on are known, and those up to the second have been restated.
	 */
	uint32_t intact_from, restated_to;
	bool has_gap;
};

static struct vs_source *source_of(bt_self_component_sink *sink)
{
	return bt_self_component_get_data(bt_self_component_sink_as_self_component(sink));
}

static bt_component_class_initialize_method_status
add_ports(bt_self_component_sink *sink, bt_self_component_sink_configuration *configuration,
	  const bt_value *parameters, void *data)
{
	struct vs_source *source = data;

	bt_self_component_set_data(bt_self_component_sink_as_self_component(sink), source);
	for (size_t i = 0; i < source->stream_count; i++) {
		char name[24];

		snprintf(name, sizeof(name), "%zu", i);
		if (bt_self_component_sink_add_input_port(sink, name, NULL,
							  &source->streams[i].port))
			return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static void give_up(struct vs_source *source, struct stream *stream)
{
	bt_current_thread_clear_error();
	source->broke = stream->ended = true;
}

static bt_component_class_sink_consume_method_status refill(bt_self_component_sink *sink)
{
	struct vs_source *source = source_of(sink);
	struct stream *stream = source->wanted;
	bt_message_iterator_next_status status = BT_MESSAGE_ITERATOR_NEXT_STATUS_ERROR;

	if (stream->iterator ||
	    !bt_message_iterator_create_from_sink_component(sink, stream->port, &stream->iterator))
		status = bt_message_iterator_next(stream->iterator, &stream->batch,
						  &stream->batch_len);
	stream->batch_at = 0;
	if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
		stream->batch_len = 0;
		stream->ended = true;
		if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_END)
			give_up(source, stream);
	}
	return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK;
}

static const bt_component_source *add_reader(bt_graph *graph, const bt_plugin *ctf,
					     const char *folder)
{
	const bt_component_class_source *class =
		bt_plugin_borrow_source_component_class_by_name_const(ctf, "fs");
	const bt_component_source *reader = NULL;
	bt_value *parameters = bt_value_map_create(), *inputs;

	if (!parameters || bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) ||
	    bt_value_array_append_string_element(inputs, folder))
		vs_out_of_memory();
	if (!class || bt_graph_add_source_component(graph, class, "reader", parameters,
						    BT_LOGGING_LEVEL_NONE, &reader))
		reader = NULL;
	bt_value_put_ref(parameters);
	return reader;
}

static bool add_sink(struct vs_source *source, const bt_component_source *reader)
{
	bt_component_class_sink *class = bt_component_class_sink_create("streams", refill);
	const bt_component_sink *sink;
	bool ok;

	if (!class)
		vs_out_of_memory();
	source->stream_count = bt_component_source_get_output_port_count(reader);
	source->streams = vs_alloc(source->stream_count, sizeof(struct stream));
	bt_component_class_sink_set_initialize_method(class, add_ports);
	ok = !bt_graph_add_sink_component_with_initialize_method_data(
		source->graph, class, "sink", NULL, source, BT_LOGGING_LEVEL_NONE, &sink);
	for (size_t i = 0; ok && i < source->stream_count; i++)
		ok = !bt_graph_connect_ports(
			source->graph,
			bt_component_source_borrow_output_port_by_index_const(reader, i),
			bt_component_sink_borrow_input_port_by_index_const(sink, i), NULL);
	bt_component_class_sink_put_ref(class);
	return ok;
}

static void learn_clock(struct vs_source *source, const bt_clock_class *class)
{
	bt_uuid uuid = bt_clock_class_get_uuid(class);
	int64_t seconds;
	uint64_t cycles;

	bt_clock_class_get_offset(class, &seconds, &cycles);
	source->clock.id = uuid ? vs_digest(uuid, 16) : 0;
	source->clock.epoch_offset =
		(int64_t)(((uint64_t)seconds * VS_SECOND + cycles) & VS_TIME_MASK);
	source->has_clock = true;
}

static bool take_event(struct vs_source *source, struct stream *stream, const bt_message *message)
{
	const bt_clock_class *clock;

	if (bt_message_get_type(message) != BT_MESSAGE_TYPE_EVENT)
		return false;
	clock = bt_message_event_borrow_stream_class_default_clock_class_const(message);
	if (!clock || !vs_decode(&stream->decoder, bt_message_event_borrow_event_const(message),
				 &stream->event))
		return false;
	if (!source->has_clock)
		learn_clock(source, clock);
	stream->event.time =
		(int64_t)(bt_clock_snapshot_get_value(
				  bt_message_event_borrow_default_clock_snapshot_const(message)) &
			  VS_TIME_MASK);
	return true;
}

static void advance(struct vs_source *source, struct stream *stream)
{
	BT_MESSAGE_PUT_REF_AND_RESET(stream->held);
	while (!stream->held && !stream->ended) {
		if (stream->batch_at < stream->batch_len) {
			const bt_message *message = stream->batch[stream->batch_at++];

			if (take_event(source, stream, message))
				stream->held = message;
			else
				bt_message_put_ref(message);
			continue;
		}
		source->wanted = stream;
		if (bt_graph_run_once(source->graph) != BT_GRAPH_RUN_ONCE_STATUS_OK)
			give_up(source, stream);
	}
}

struct vs_source *vs_source_open(const bt_plugin *ctf, const char *folder, bool has_ring)
{
	struct vs_source *source = VS_NEW(struct vs_source);
	const bt_component_source *reader;

	source->has_ring = has_ring;
	source->graph = bt_graph_create(0);
	if (!source->graph)
		vs_out_of_memory();
	reader = add_reader(source->graph, ctf, folder);
	if (!reader || !add_sink(source, reader)) {
		bt_current_thread_clear_error();
		vs_source_close(source);
		return NULL;
	}
	for (size_t i = 0; i < source->stream_count; i++)
		advance(source, &source->streams[i]);
	return source;
}

void vs_source_close(struct vs_source *source)
{
	for (size_t i = 0; i < source->stream_count; i++) {
		struct stream *stream = &source->streams[i];

		bt_message_put_ref(stream->held);
		while (stream->batch_at < stream->batch_len)
			bt_message_put_ref(stream->batch[stream->batch_at++]);
		bt_message_iterator_put_ref(stream->iterator);
		vs_decoder_clear(&stream->decoder);
	}
	bt_graph_put_ref(source->graph);
	free(source->streams);
	free(source);
}

/* How far on `seq` lies. The numbers wrap, so this is a difference of 32 bits. */
static int32_t ahead(const struct vs_source *source, const struct stream *stream)
{
	return (int32_t)(stream->event.as.head.seq - source->seq);
}

static struct vs_event *next_in_order(struct vs_source *source)
{
	struct stream *next = NULL;

	if (source->latest)
		advance(source, source->latest);
	for (size_t i = 0; i < source->stream_count; i++) {
		struct stream *stream = &source->streams[i];

		/* A recovered tail may repeat what the consumer had written. */
		while (stream->held && ahead(source, stream) <= 0 &&
		       stream->event.time <= source->time)
			advance(source, stream);
		if (stream->held &&
		    (!next || (uint32_t)ahead(source, stream) < (uint32_t)ahead(source, next)))
			next = stream;
	}
	source->latest = next;
	return next ? &next->event : NULL;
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

struct vs_source_clock vs_source_clock(const struct vs_source *source)
{
	return source->clock;
}

bool vs_source_broke(const struct vs_source *source)
{
	return source->broke;
}
