/* A babeltrace graph over one CTF trace, whose streams are read each at its own pace. */
#ifndef VS_REPLAY_CTF_GRAPH_H
#define VS_REPLAY_CTF_GRAPH_H

#include "replay/ctf/decode.h"
#include "replay/ctf/packets.h"

struct vs_stream_clock {
	unsigned long long id; /* the same for processes of one boot of one host */
	int64_t epoch_offset;  /* from its readings to the time of day */
};

struct vs_stream {
	struct vs_graph *graph;
	const bt_message *held;	      /* NULL while there is no event */
	struct vs_decoded decoded;    /* with `time` as its own clock read it */
	bool broke;		      /* it ended in something that could not be decoded */
	struct vs_packet_name packet; /* the latest that began */
	uint64_t packets;	      /* that are done */

	bt_self_component_port_input *port;
	bt_message_iterator *iterator;
	bt_message_array_const batch;
	uint64_t batch_len, batch_at;
	bool ended;
};

/* For one thread only. */
struct vs_graph {
	struct vs_stream *streams;
	size_t stream_count;
	struct vs_stream_clock clock; /* known once there has been an event */

	bool has_clock;
	bt_graph *graph;
	struct vs_decoder decoder;
	struct vs_stream *wanted; /* the one that the sink refills when the graph runs */
};

/* Or NULL. babeltrace counts references without atomics, so each thread needs one of its own. */
const bt_plugin *vs_load_ctf(void);

/* NULL if babeltrace refuses the folder. Each stream is at its first event, with its file open. */
struct vs_graph *vs_graph_open(const bt_plugin *ctf, const char *folder);
void vs_graph_close(struct vs_graph *graph);

void vs_advance(struct vs_stream *stream);

#endif
