/* What the second reading gathers for one lane. */
#ifndef VS_INSPECT_REPORT_TRACK_H
#define VS_INSPECT_REPORT_TRACK_H

#include "inspect/report/report.h"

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

struct vs_summary {
	int64_t width;
	size_t count;
	struct vs_slice *slices;
};

void vs_summary_init(struct vs_summary *summary, const struct vs_plan *plan);
void vs_sum_call(struct vs_summary *summary, uint16_t function, struct vs_period call);
void vs_sum_verb(struct vs_summary *summary, int64_t time);
/* Three numbers a slice: its main function, its tenths in calls, and its events of traffic. */
json_t *vs_summary_json(const struct vs_summary *summary);

/* A queue's depth: exact where its lane keeps single events, and else a range for each slice. */
struct vs_depth {
	int64_t time, low, high, last;
};

struct vs_depths {
	VS_ARRAY(struct vs_depth) all;
	bool is_exact; /* the latest */
};

void vs_add_depth(struct vs_depths *depths, const struct vs_plan *plan, int64_t time, int64_t depth,
		  bool is_exact);
json_t *vs_depths_json(const struct vs_depths *depths);

/* Single events. Their texts are listed once, and named by their place in that list. */
struct vs_items {
	const struct vs_plan *plan;
	json_t *texts, *numbers; /* an array, and an object that is its index */
	size_t bytes;
};

/* For the event that the job has just applied. page/data.js names the elements. */
json_t *vs_item_json(struct vs_items *items, const struct vs_job *job,
		     const struct vs_event *event);
/* It failed, and that did no harm. */
void vs_excuse_item(json_t *item);
/* For a call whose opening event was not kept. `name` is NULL for one of MPI. */
json_t *vs_call_json(struct vs_items *items, const struct vs_mark *call, const char *name);
void vs_end_call_item(json_t *item, int64_t time);
json_t *vs_lock_json(struct vs_items *items, const struct vs_hold *hold, int64_t until,
		     bool is_released);
bool vs_has_failed(const struct vs_event *event);
/* Of MPI, or of NCCL. */
bool vs_opens_a_call(const struct vs_event *event);
bool vs_opens_a_nccl_call(const struct vs_event *event);
/* It is of a layer that carries the traffic of MPI and NCCL. */
bool vs_is_traffic(const struct vs_event *event);

/*
 * Libraries learn what a device can do by trying. A set-up call that failed was such a probe if the
 * MPI call around it succeeds, or its thread then makes an object of that type after all. The
 * flushes inside an MPI_Finalize that succeeds are as harmless.
 */
struct vs_probe {
	json_t *item;
	enum vs_event_id id;
	uint32_t tid, call;
};

struct vs_probes {
	VS_ARRAY(struct vs_probe) open;
};

/* For each of a lane's events. `item` is NULL if it is not kept, or is evidence. */
void vs_follow_probes(struct vs_probes *probes, const struct vs_event *event,
		      const struct vs_mark *at, json_t *item);

#endif
