/*
 * What the reading gathers for the timeline. Which ranks matter is known only at its end, so each
 * process has a track: its latest events, those around its first failures, and a summary of all.
 */
#ifndef VS_INSPECT_REPORT_TRACK_H
#define VS_INSPECT_REPORT_TRACK_H

#include "inspect/report/moment.h"
#include "inspect/report/report.h"

/* A page has about so many, and a trace of no more is kept whole. */
#define VS_EVENTS_KEPT 80000

struct vs_period {
	int64_t from, to;
};

/* What a lane did in one of the equal slices of the run. */
struct vs_slice {
	int64_t in_call;
	int64_t lead; /* by which `function` outweighs the others */
	uint32_t verbs;
	uint16_t function;
};

/* Its slices grow twice as wide whenever the run outgrows them. */
struct vs_summary {
	unsigned shift; /* a slice has 1 << shift nanoseconds */
	size_t count;
	struct vs_slice *slices;
};

void vs_summary_init(struct vs_summary *summary, size_t processes);
void vs_widen_summary(struct vs_summary *summary, unsigned shift);
void vs_sum_call(struct vs_summary *summary, uint16_t function, struct vs_period call);
void vs_sum_verb(struct vs_summary *summary, int64_t time);
/* Three numbers a slice: its main function, its tenths in calls, and its events of traffic. */
json_t *vs_summary_json(const struct vs_summary *summary);

/* A queue's depth: exact of late and before it first refused posts, and else as ranges. */
struct vs_depth {
	int64_t time;
	int32_t low, high, last;
};

struct vs_depths {
	VS_ARRAY(struct vs_depth) all;
	size_t fixed; /* so many of the first stay as they are */
	VS_ARRAY(int64_t) refusals;
};

#define VS_MOST_DEPTHS 8192
/* It keeps no more than `most` besides those that are fixed. */
void vs_add_depth(struct vs_depths *depths, int64_t time, int64_t depth, size_t most);
void vs_add_refusal(struct vs_depths *depths, int64_t time);
/* Adds `points` and `refusals`. `depths` may be NULL. */
void vs_add_depths_json(json_t *queue, const struct vs_depths *depths);
void vs_depths_free(struct vs_depths *depths);

/*
 * Libraries learn what a device can do by trying. A set-up call that failed was such a probe if the
 * MPI call around it succeeds, or its thread then makes an object of that type after all. The
 * flushes inside an MPI_Finalize that succeeds are as harmless.
 */
struct vs_probe {
	struct vs_moment *moment; /* of which it is a user */
	uint32_t tid, call;
};

struct vs_probes {
	VS_ARRAY(struct vs_probe) open;
};

/* For each of a lane's events. `moment` is NULL if it has none. */
void vs_follow_probes(struct vs_probes *probes, const struct vs_event *event, bool has_failed,
		      struct vs_moment *moment);
void vs_probes_clear(struct vs_probes *probes);

struct vs_track {
	struct vs_moment *oldest, *newest; /* of its latest events */
	uint64_t held;			   /* the events that those stand for */
	uint64_t seen, moments;
	int64_t latest;		   /* the time of its latest event */
	uint64_t pins_until;	   /* the last moment that is near a failure */
	struct vs_open_call *call; /* the one of `calls` that was used last */
	struct vs_summary summary;
	struct vs_probes probes;
	struct vs_map calls;		     /* by thread, and by whether they are NCCL's */
	VS_ARRAY(struct vs_moment *) pinned; /* older than `oldest` */
	VS_ARRAY(struct vs_period) gaps;
	unsigned failures;
	struct vs_moment *unnamed; /* the oldest that may yet need the name of an object */
};

struct vs_tracks {
	struct vs_job *job;
	VS_ARRAY(struct vs_track *) all; /* by process; NULL for one with no event to show */
	uint64_t events, pinned, worded;
	uint64_t tail; /* how many events each keeps of a long trace */
	int64_t end;
	struct vs_moment *spare;
	struct vs_holds holds;
	VS_ARRAY(struct vs_depths *) depths;
};

struct vs_moments {
	VS_ARRAY(struct vs_moment *) all; /* oldest first */
};

/* NULL if it has no event to show. */
struct vs_track *vs_track_of_lane(const struct vs_tracks *tracks, const struct vs_lane *lane);
/* Those of each lane. free() the result, and each `all.at`. */
struct vs_moments *vs_choose_moments(const struct vs_tracks *tracks, const struct vs_plan *plan);

#endif
