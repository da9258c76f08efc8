/*
 * A trace as a few streams of events, each in order by one clock: a stream for each process in
 * format 1, and for each host in format 2. For trace.c, which merges them.
 */
#ifndef VS_REPLAY_CTF_INPUTS_H
#define VS_REPLAY_CTF_INPUTS_H

#include "replay/clock/clocks.h"
#include "replay/ctf/part.h"

struct vs_input {
	size_t part;
	size_t slot, slots;	       /* its CTF traces */
	struct vs_part_reader *reader; /* NULL in format 1 */
	size_t first_source;
	struct vs_stream_clock own_clock;
	struct vs_event *event; /* NULL at the end */

	/* The caller's. */
	struct vs_clock *clock;
	int64_t own_time; /* of the event, before it was postponed */
	int64_t time;	  /* of the latest event */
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

	VS_ARRAY(struct vs_slot_info) slots;
	VS_ARRAY(struct vs_feed_folder) folders;
	struct vs_feed *feed;
	bool has_stripes;
};

struct vs_slot_info {
	const char *folder; /* as the user knows it */
	bool is_reported;
};

/* Both leave each input at its first event. */
void vs_inputs_open(struct vs_inputs *inputs);
void vs_inputs_rewind(struct vs_inputs *inputs);
void vs_inputs_close(struct vs_inputs *inputs);

/* Steps `event` on, and gives it its `source`. */
void vs_input_advance(struct vs_inputs *inputs, struct vs_input *input);

#endif
