/*
 * A trace as timeline viewers want it: a lane for each thread, on which time never runs backwards
 * and every call that is entered is left again, innermost first.
 */
#ifndef VS_INSPECT_EXPORT_WALK_H
#define VS_INSPECT_EXPORT_WALK_H

#include "replay/reading.h"

struct vs_window {
	int64_t from, to;
};

/* A call in progress. `at.process` is NULL if there is none. */
struct vs_stay {
	struct vs_mark at;
	const char *name; /* a constant */
	const struct vs_layer *layer;
	bool is_mpi;
	int64_t since; /* on its lane */
};

struct vs_lane {
	struct vs_process *process;
	uint32_t tid;
	int64_t time;			    /* of the step that the viewer is being told of */
	struct vs_stay call, nccl, blocked; /* each may lie within those before it */
	void *own;			    /* the viewer's */
};

enum vs_leaving {
	VS_RETURNED,
	VS_NEVER_RETURNED, /* before its process or the trace ended */
	VS_RETURN_UNSEEN,  /* in a gap, or after the window */
};

struct vs_viewer {
	void *data;
	void (*enter)(void *data, struct vs_lane *lane, const struct vs_stay *stay);
	void (*leave)(void *data, struct vs_lane *lane, const struct vs_stay *stay,
		      enum vs_leaving how);
	/* The job has just applied it. `is_edge`: entering or leaving a call stands for it. */
	void (*event)(void *data, struct vs_lane *lane, const struct vs_event *event, bool is_edge);
	/* Events of the lane's process are missing between `since` and now. */
	void (*gap)(void *data, struct vs_lane *lane, int64_t since, uint64_t events);
	/* True stops the walk. */
	bool (*has_failed)(void *data);

	/* These may be NULL. The first sees every event, also those before the window. */
	void (*applied)(void *data, const struct vs_event *event);
	/* The model is at the moment that `diagnose` judges, or at the window's end. */
	void (*judged)(void *data, int64_t time);
};

/* Reads the trace through, and finishes its job. */
void vs_walk(struct vs_reading *reading, struct vs_window window, const struct vs_viewer *viewer);

/* For a viewer to show with the call; NULL if it returned. */
const char *vs_leaving_text(enum vs_leaving how);

#endif
