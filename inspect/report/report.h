/*
 * What the page shows, as JSON. The trace is read once, into tracks of bounded size. The verdict
 * then tells which of those the page has.
 */
#ifndef VS_INSPECT_REPORT_REPORT_H
#define VS_INSPECT_REPORT_REPORT_H

#include "analyzers/core/verdict.h"
#include "inspect/stats/figures.h"

#define VS_NO_LANE (-1)

/* Of 10 MiB, the rest is for the page's own code. */
#define VS_DATA_BYTES (9 << 20)

/* One process's row of the timeline. */
struct vs_lane {
	const struct vs_process *process;
	bool is_involved; /* a finding's main evidence has it */
	bool is_cited;
};

struct vs_watched_queue {
	const struct vs_queue_tally *queue;
	int lane;
	char name[96];
};

enum vs_citation { VS_NOT_CITED, VS_FURTHER_EVIDENCE, VS_MAIN_EVIDENCE };

/* What the page has of the job. It must not outlive the figures. */
struct vs_plan {
	int64_t end;
	VS_ARRAY(struct vs_lane) lanes; /* in the order of the figures' parties */
	int *lane_of;			/* by process */
	size_t wanted;
	struct vs_map cited; /* by lane and time */
	size_t main_pieces;
	VS_ARRAY(struct vs_watched_queue) queues;
};

/* Before the job's first event. Free them before the job. */
struct vs_tracks *vs_tracks_new(struct vs_tally *tally);
void vs_tracks_free(struct vs_tracks *tracks);
/* For an event that the job is about to apply; and for one that the tally has then counted. */
void vs_expect_event(struct vs_tracks *tracks, const struct vs_event *event);
void vs_track_event(struct vs_tracks *tracks, const struct vs_event *event);
/* For a job that is finished. Returns the end of the timeline. */
int64_t vs_end_tracks(struct vs_tracks *tracks);

void vs_start_plan(struct vs_plan *plan, const struct vs_figures *figures, int64_t end);
/* Before vs_plan_lanes(): it gets a lane even in a large job. It may be NULL. */
void vs_want_lane(struct vs_plan *plan, const struct vs_process *process);
void vs_plan_lanes(struct vs_plan *plan, const struct vs_figures *figures,
		   const struct vs_verdict *verdict);
/* It ignores a queue that it watches already, and those past the most that the page draws. */
void vs_watch_queue(struct vs_plan *plan, const struct vs_queue_tally *queue);
void vs_plan_cited(struct vs_plan *plan, const struct vs_mark *at, enum vs_citation citation);
enum vs_citation vs_citation_at(const struct vs_plan *plan, int lane, int64_t time);
void vs_plan_clear(struct vs_plan *plan);
/* `process` may be NULL. */
int vs_lane_of(const struct vs_plan *plan, const struct vs_process *process);

/* The ranks' states at the end, grouped, and who waits for whom. It wants lanes for each group. */
struct vs_wait_graph *vs_wait_graph_new(struct vs_plan *plan, const struct vs_state *state,
					const struct vs_verdict *verdict);
/* Frees the graph. */
json_t *vs_graph_json(const struct vs_plan *plan, struct vs_wait_graph *graph);
/* The connections behind the findings. It has the plan watch their queues. */
json_t *vs_connections_json(struct vs_plan *plan, struct vs_figures *figures,
			    const struct vs_verdict *verdict);
json_t *vs_matrix_json(const struct vs_figures *figures);
/* All but the timeline. It completes the plan. */
json_t *vs_findings_json(struct vs_plan *plan, struct vs_figures *figures,
			 struct vs_verdict *verdict);
/* It takes the room that the rest of `data` has left. */
void vs_add_timeline(json_t *data, const struct vs_plan *plan, struct vs_tracks *tracks);

/* Every report has this near its start. */
#define VS_PAGE_MARK "<meta name=\"generator\" content=\"verbscope"
/* The bytes that a value takes there, at most. */
size_t vs_size_in_page(const json_t *value);
void vs_write_page(FILE *file, const json_t *data);

/* Both say what is wrong if they return false. "-" is standard output. */
bool vs_may_save(const char *path, bool force);
/* A file appears whole, or stays as it was. */
bool vs_save_page(const char *path, const json_t *data);

#endif
