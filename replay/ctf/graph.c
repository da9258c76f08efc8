#include "replay/ctf/graph.h"

#include "base/search_paths.h"

#include <stdio.h>

static const bt_plugin *load_plugin(const char *path)
{
	const bt_plugin_set *set;
	const bt_plugin *plugin;

	if (bt_plugin_find_all_from_file(path, BT_TRUE, &set)) {
		bt_current_thread_clear_error();
		return NULL;
	}
	plugin = bt_plugin_set_borrow_plugin_by_index_const(set, 0);
	bt_plugin_get_ref(plugin);
	bt_plugin_set_put_ref(set);
	return plugin;
}

const bt_plugin *vs_load_ctf(void)
{
	const bt_plugin *ctf = NULL;
	char path[PATH_MAX];

	if (vs_find_bundled("babeltrace/babeltrace-plugin-ctf.so", path))
		return load_plugin(path);
	if (bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &ctf))
		bt_current_thread_clear_error();
	return ctf;
}

static struct vs_graph *graph_of(bt_self_component_sink *sink)
{
	return bt_self_component_get_data(bt_self_component_sink_as_self_component(sink));
}

static bt_component_class_initialize_method_status
add_ports(bt_self_component_sink *sink, bt_self_component_sink_configuration *configuration,
	  const bt_value *parameters, void *data)
{
	struct vs_graph *graph = data;

	bt_self_component_set_data(bt_self_component_sink_as_self_component(sink), graph);
	for (size_t i = 0; i < graph->port_count; i++) {
		char name[24];

		snprintf(name, sizeof(name), "%zu", i);
		if (bt_self_component_sink_add_input_port(sink, name, NULL, &graph->ports[i].input))
			return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static void give_up(struct vs_stream *stream)
{
	bt_current_thread_clear_error();
	stream->broke = stream->ended = true;
}

static bt_component_class_sink_consume_method_status refill(bt_self_component_sink *sink)
{
	struct vs_stream *stream = graph_of(sink)->wanted;
	bt_message_iterator_next_status status = BT_MESSAGE_ITERATOR_NEXT_STATUS_ERROR;

	if (stream->iterator ||
	    !bt_message_iterator_create_from_sink_component(
		    sink, stream->ports.at[stream->ports_done], &stream->iterator))
		status = bt_message_iterator_next(stream->iterator, &stream->batch,
						  &stream->batch_len);
	stream->batch_at = 0;
	if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
		stream->batch_len = 0;
		BT_MESSAGE_ITERATOR_PUT_REF_AND_RESET(stream->iterator);
		stream->ended = ++stream->ports_done == stream->ports.len;
		if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_END)
			give_up(stream);
	}
	return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK;
}

static const bt_component_source *add_reader(bt_graph *graph, const bt_plugin *plugin,
					     const char *folder)
{
	const bt_component_class_source *class =
		bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs");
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

static bool add_sink(struct vs_graph *graph, const bt_component_source *reader)
{
	bt_component_class_sink *class = bt_component_class_sink_create("streams", refill);
	const bt_component_sink *sink;
	bool ok;

	if (!class)
		vs_out_of_memory();
	graph->port_count = bt_component_source_get_output_port_count(reader);
	graph->ports = vs_alloc(graph->port_count, sizeof(*graph->ports));
	bt_component_class_sink_set_initialize_method(class, add_ports);
	ok = !bt_graph_add_sink_component_with_initialize_method_data(
		graph->graph, class, "sink", NULL, graph, BT_LOGGING_LEVEL_NONE, &sink);
	for (size_t i = 0; ok && i < graph->port_count; i++) {
		const bt_port_output *port =
			bt_component_source_borrow_output_port_by_index_const(reader, i);

		graph->ports[i].name = bt_port_get_name(bt_port_output_as_port_const(port));
		ok = !bt_graph_connect_ports(
			graph->graph, port,
			bt_component_sink_borrow_input_port_by_index_const(sink, i), NULL);
	}
	bt_component_class_sink_put_ref(class);
	return ok;
}

static void learn_clock(struct vs_ctf *ctf, const bt_clock_class *class)
{
	bt_uuid uuid = bt_clock_class_get_uuid(class);
	int64_t seconds;
	uint64_t cycles;

	bt_clock_class_get_offset(class, &seconds, &cycles);
	ctf->clock.id = uuid ? vs_digest(uuid, 16) : 0;
	ctf->clock.epoch_offset =
		(int64_t)(((uint64_t)seconds * VS_SECOND + cycles) & VS_TIME_MASK);
	ctf->has_clock = true;
}

static void note_packet(struct vs_stream *stream, const bt_message *beginning)
{
	const bt_stream_class *class = bt_stream_borrow_class_const(bt_packet_borrow_stream_const(
		bt_message_packet_beginning_borrow_packet_const(beginning)));

	stream->packet.channel = bt_stream_class_get_id(class);
	if (bt_stream_class_packets_have_beginning_default_clock_snapshot(class))
		stream->packet.began = bt_clock_snapshot_get_value(
			bt_message_packet_beginning_borrow_default_clock_snapshot_const(beginning));
}

static bool take_event(struct vs_stream *stream, const bt_message *message)
{
	bt_message_type type = bt_message_get_type(message);
	const bt_clock_class *clock;

	stream->ctf->packets += type == BT_MESSAGE_TYPE_PACKET_END;
	if (type == BT_MESSAGE_TYPE_PACKET_BEGINNING)
		note_packet(stream, message);
	if (type != BT_MESSAGE_TYPE_EVENT)
		return false;
	clock = bt_message_event_borrow_stream_class_default_clock_class_const(message);
	if (!clock || !vs_decode(&stream->ctf->graph->decoder,
				 bt_message_event_borrow_event_const(message), &stream->decoded))
		return false;
	if (!stream->ctf->has_clock)
		learn_clock(stream->ctf, clock);
	stream->decoded.event.time =
		(int64_t)(bt_clock_snapshot_get_value(
				  bt_message_event_borrow_default_clock_snapshot_const(message)) &
			  VS_TIME_MASK);
	return true;
}

void vs_advance(struct vs_stream *stream)
{
	if (stream->held && vs_decode_next_entry(&stream->decoded))
		return;
	BT_MESSAGE_PUT_REF_AND_RESET(stream->held);
	while (!stream->held && !stream->ended) {
		if (stream->batch_at < stream->batch_len) {
			const bt_message *message = stream->batch[stream->batch_at++];

			if (take_event(stream, message))
				stream->held = message;
			else
				bt_message_put_ref(message);
			continue;
		}
		stream->ctf->graph->wanted = stream;
		if (bt_graph_run_once(stream->ctf->graph->graph) != BT_GRAPH_RUN_ONCE_STATUS_OK)
			give_up(stream);
	}
}

struct vs_graph *vs_graph_open(const bt_plugin *plugin, const char *folder)
{
	struct vs_graph *graph = VS_NEW(struct vs_graph);
	const bt_component_source *reader;

	graph->refs = 1;
	graph->graph = bt_graph_create(0);
	if (!graph->graph)
		vs_out_of_memory();
	reader = add_reader(graph->graph, plugin, folder);
	if (reader && add_sink(graph, reader))
		return graph;
	bt_current_thread_clear_error();
	vs_graph_put(graph);
	return NULL;
}

void vs_graph_put(struct vs_graph *graph)
{
	if (!graph || --graph->refs)
		return;
	bt_graph_put_ref(graph->graph);
	vs_decoder_clear(&graph->decoder);
	if (graph->temporary)
		vs_remove_tree(graph->temporary);
	free(graph->temporary);
	free(graph->ports);
	free(graph);
}

bool vs_ctf_open(struct vs_ctf *ctf, const bt_plugin *plugin, const char *folder)
{
	ctf->graph = vs_graph_open(plugin, folder);
	for (size_t i = 0; ctf->graph && i < ctf->graph->port_count; i++) {
		VS_PUSH(ctf->streams, (struct vs_stream){ .ctf = ctf });
		VS_PUSH(ctf->streams.at[i].ports, ctf->graph->ports[i].input);
	}
	return ctf->graph;
}

void vs_ctf_begin(struct vs_ctf *ctf)
{
	VS_EACH(stream, ctf->streams)
		vs_advance(stream);
}

bool vs_ctf_broke(const struct vs_ctf *ctf)
{
	bool broke = !ctf->graph;

	VS_EACH(stream, ctf->streams)
		broke |= stream->broke;
	return broke;
}

void vs_ctf_close(struct vs_ctf *ctf)
{
	VS_EACH(stream, ctf->streams) {
		bt_message_put_ref(stream->held);
		while (stream->batch_at < stream->batch_len)
			bt_message_put_ref(stream->batch[stream->batch_at++]);
		bt_message_iterator_put_ref(stream->iterator);
		vs_decoded_clear(&stream->decoded);
		free(stream->ports.at);
	}
	vs_graph_put(ctf->graph);
	free(ctf->streams.at);
	*ctf = (struct vs_ctf){ 0 };
}
