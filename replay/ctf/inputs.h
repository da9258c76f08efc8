/*
 * A trace as a few streams of events, each in order by one clock: a stream for each process in
 * format 1, and for each host in format 2. For trace.c, which merges them. Under a launcher, other
 * processes decode some of them.
 */
#ifndef VS_REPLAY_CTF_INPUTS_H
#define VS_REPLAY_CTF_INPUTS_H

#include "replay/clock/clocks.h"
#include "replay/ctf/share.h"

struct vs_input {
	struct vs_event *event; /* NULL at the end */
	struct vs_cursor cursor;
	size_t first_source;

	/* The caller's. */
	struct vs_clock *clock;
	int64_t own_time; /* of the event, before it was postponed */
	int64_t time;	  /* of the latest event */

	size_t part;
	const char *name;
	bool is_host;
	struct vs_input_facts facts;
	VS_ARRAY(struct vs_event *) starts; /* of a host's processes */
	struct vs_remote *remote;	    /* or NULL */
	size_t number;			    /* in its share */
};

struct vs_input_source {
	struct vs_input *input;
	const struct vs_event *first; /* in format 2, with `time` as its own clock read it */
};

/* Starts out zeroed, but for the first. What cannot be read goes into the catalog's `damage`. */
struct vs_inputs {
	struct vs_catalog *catalog;
	VS_ARRAY(struct vs_input) all;
	VS_ARRAY(struct vs_input_source) sources;
	uint64_t packets, packets_read; /* in this pass */

	struct vs_share *share;
	VS_ARRAY(struct vs_remote *) remotes;
	bool has_begun;
};

/* Learns each input's `facts`, and its `starts`. */
void vs_inputs_open(struct vs_inputs *inputs);
/* Keeps the inputs that are fit to be read, each at its first event. */
void vs_inputs_start(struct vs_inputs *inputs, struct vs_pass pass);
void vs_inputs_close(struct vs_inputs *inputs);

/* Steps `event` on, and gives it its `source`. */
void vs_input_advance(struct vs_inputs *inputs, struct vs_input *input);

#endif
