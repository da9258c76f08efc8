/*
 * What the page shows, as JSON. The trace is read twice: the first reading finds the verdict, and
 * so the places that matter; the second keeps single events near those and sums up the rest.
 */
#ifndef VS_INSPECT_REPORT_REPORT_H
#define VS_INSPECT_REPORT_REPORT_H

#include "analyzers/core/verdict.h"
#include "inspect/stats/figures.h"
#include "replay/reading.h"

#define VS_NO_LANE (-1)

/* One process's row of the timeline. */
struct vs_lane {
	uint64_t events;  /* that a timeline can show */
	uint64_t tail;	  /* how many of the last are kept */
	bool is_involved; /* it has a focus */
	bool is_cited;
};

/* A piece of evidence, around which the involved lanes keep their events. */
struct vs_focus {
	int lane;
	uint32_t seq;
	int64_t time;
};

struct vs_watched_queue {
	int lane;
	enum vs_queue_kind kind;
	uint32_t object;
	int64_t capacity, refused;
	char name[96];
};

/* What the second reading needs to know from the first. It does not point into either job. */
struct vs_plan {
	VS_ARRAY(uint64_t) counted; /* events that a timeline can show, by process */
	int64_t end;
	VS_ARRAY(struct vs_lane) lanes; /* one for each of the figures' parties */
	struct vs_map by_identity;
	VS_ARRAY(struct vs_focus) foci;
	struct vs_map cited; /* by lane and time; these events are kept, with a focus or without */
	uint64_t reach;	     /* events on either side of a focus */
	VS_ARRAY(struct vs_watched_queue) queues;
};

/* The first reading. */
bool vs_is_shown(const struct vs_event *event);
void vs_plan_event(struct vs_plan *plan, const struct vs_event *event);
void vs_plan_lanes(struct vs_plan *plan, const struct vs_figures *figures,
		   const struct vs_verdict *verdict);
/* It ignores a queue that it watches already, and those past the most that the page draws. */
void vs_watch_queue(struct vs_plan *plan, const struct vs_queue_tally *queue);
void vs_plan_cited(struct vs_plan *plan, const struct vs_mark *at);
bool vs_is_cited(const struct vs_plan *plan, int lane, int64_t time);
void vs_plan_clear(struct vs_plan *plan);
/* For a process of either reading, or NULL. */
int vs_lane_of(const struct vs_plan *plan, const struct vs_process *process);

/* The ranks' states at the end, grouped, and who waits for whom. */
json_t *vs_graph_json(const struct vs_plan *plan, const struct vs_state *state,
		      const struct vs_verdict *verdict);
/* The connections behind the findings. It has the plan watch their queues. */
json_t *vs_connections_json(struct vs_plan *plan, struct vs_figures *figures,
			    const struct vs_verdict *verdict);
json_t *vs_matrix_json(const struct vs_plan *plan, const struct vs_figures *figures);
/* All but the timeline. It completes the plan. */
json_t *vs_findings_json(struct vs_plan *plan, struct vs_figures *figures,
			 struct vs_verdict *verdict);

/* The second reading, of a job that has seen no event yet. */
json_t *vs_timeline_json(const struct vs_plan *plan, struct vs_reading *reading);

/* Every report has this near its start. */
#define VS_PAGE_MARK "<meta name=\"generator\" content=\"verbscope"
void vs_write_page(FILE *file, const json_t *data);

/* Both say what is wrong if they return false. "-" is standard output. */
bool vs_may_save(const char *path, bool force);
/* A file appears whole, or stays as it was. */
bool vs_save_page(const char *path, const json_t *data);

#endif
