/*
 * In format 2 each writer of a process numbers its own events. This gives them the process's
 * numbers, counts the gaps, and joins a restated event to its marker.
 */
#ifndef VS_REPLAY_CTF_NUMBERING_H
#define VS_REPLAY_CTF_NUMBERING_H

#include "base/memory.h"
#include "replay/ctf/event.h"

/* Of one process. Starts out zeroed, but for the first two, which are readings of its clock. */
struct vs_numbering {
	int64_t started;
	int64_t dropped_until; /* or -1 */

	uint32_t seq;
	int64_t latest_gap;
	VS_ARRAY(struct vs_writer_numbers) writers;
	struct vs_map calls; /* by thread */
};

/* A thread's latest call, by its writer's number and by the process's. */
struct vs_call_numbers {
	uint32_t tid, own, translated;
};

struct vs_writer_numbers {
	bool has_begun;
	bool has_lost; /* its next gap is a loss, whenever it was */
	uint32_t seq;
	int64_t time;
	struct vs_call_numbers *call; /* that it spoke of last, or NULL */
	struct vs_ev_restated marker; /* if that was its latest event; else `first_seq` is 0 */
};

/* Whether events of its writer are missing before this one, so far. */
bool vs_follows_gap(const struct vs_numbering *numbering, const struct vs_event *event);
/* Takes the process's events in order of time. False for one that is not to be passed on. */
bool vs_renumber(struct vs_numbering *numbering, struct vs_event *event);

void vs_numbering_clear(struct vs_numbering *numbering);

#endif
