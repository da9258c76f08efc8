/*
 * The time for which a rank has a lock on a window: from the return of the call that asked for it
 * to that of the unlock. A library may really take it later.
 */
#ifndef VS_INSPECT_TIMELINE_LOCKS_H
#define VS_INSPECT_TIMELINE_LOCKS_H

#include "replay/layers/mpi/mpi.h"

struct vs_hold {
	struct vs_mark at; /* the call that asked */
	struct vs_comm *window;
	int target; /* or VS_ANY */
	bool exclusive;
	int64_t since;
	size_t slot; /* from 0; no other that its process has at the time shares it */
};

/* The caller sets the first three, and must clear it before the job is freed. */
struct vs_holds {
	void *data;
	void (*began)(void *data, const struct vs_hold *hold); /* may be NULL */
	/* Without `is_released`, nothing more is known of it after `time`. */
	void (*ended)(void *data, const struct vs_hold *hold, int64_t time, bool is_released);
	struct vs_map holders;
};

/* For each event that the job has just applied. */
void vs_follow_holds(struct vs_holds *holds, const struct vs_job *job,
		     const struct vs_event *event);
/* Ends those that remain, at `time` or with their process. */
void vs_end_holds(struct vs_holds *holds, int64_t time);
void vs_holds_clear(struct vs_holds *holds);

#endif
