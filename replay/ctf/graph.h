/* A babeltrace graph over a folder of CTF streams, which are read each at its own pace. */
#ifndef VS_REPLAY_CTF_GRAPH_H
#define VS_REPLAY_CTF_GRAPH_H

#include "replay/ctf/decode.h"
#include "replay/ctf/packets.h"

struct vs_graph_port {
	const char *name; /* it ends with its file's path, if its stream has no number */
	bt_self_component_port_input *input;
};

/* For one thread only. It counts its references. */
struct vs_graph {
	struct vs_graph_port *ports;
	size_t port_count;
	char *temporary; /* a folder that goes with it, or NULL */

	unsigned refs;
	bt_graph *graph;
	struct vs_decoder decoder;
	struct vs_stream *wanted; /* the one that the sink refills when the graph runs */
};

/* What some of a graph's ports give, one after the other. */
struct vs_stream {
	const bt_message *held;	      /* NULL while there is no event */
	struct vs_decoded decoded;    /* with `time` as its own clock read it */
	bool broke;		      /* it ended in something that could not be decoded */
	struct vs_packet_name packet; /* the latest that began */

	struct vs_ctf *ctf;
	VS_ARRAY(bt_self_component_port_input *) ports;
	size_t ports_done;
	bt_message_iterator *iterator;
	bt_message_array_const batch;
	uint64_t batch_len, batch_at;
	bool ended;
};

/* One CTF trace, as it is read. It starts out zeroed, and must stay in its place. */
struct vs_ctf {
	struct vs_graph *graph; /* it holds a reference */
	VS_ARRAY(struct vs_stream) streams;
	struct vs_stream_clock clock; /* known at the latest once there has been an event */
	bool has_clock;
	uint64_t packets; /* that are done */
};

/* Or NULL. babeltrace counts references without atomics, so each thread needs one of its own. */
const bt_plugin *vs_load_ctf(void);
#define VS_NO_PLUGIN "babeltrace2's ctf plug-in is not installed"

/* NULL if babeltrace refuses the folder. */
struct vs_graph *vs_graph_open(const bt_plugin *plugin, const char *folder);
void vs_graph_put(struct vs_graph *graph);

/* With a graph of its own, and a stream for each port. False if babeltrace refuses the folder. */
bool vs_ctf_open(struct vs_ctf *ctf, const bt_plugin *plugin, const char *folder);
/* Brings each stream to its first event, which opens its file. */
void vs_ctf_begin(struct vs_ctf *ctf);
/* Whether it has no graph, or one of its streams broke. */
bool vs_ctf_broke(const struct vs_ctf *ctf);
/* Leaves it zeroed. */
void vs_ctf_close(struct vs_ctf *ctf);

void vs_advance(struct vs_stream *stream);

#endif
