/* A trace and the model of its job, brought together: events in an order that respects causes. */
#ifndef VS_REPLAY_READING_H
#define VS_REPLAY_READING_H

#include "replay/ctf/trace.h"
#include "replay/model/job.h"

struct vs_reading {
	struct vs_trace *trace;
	struct vs_job *job;
	struct vs_prefetcher *prefetcher; /* or NULL */
	int64_t live_until;    /* where a trace that is still being recorded ends; else -1 */
	int64_t fitted_from;   /* the clocks were fitted to all messages from then on */
	struct vs_map overdue; /* processes whose receive waits longer than the clocks allow for */
};

/* Takes over the trace. Of several hosts, some is first read to set their clocks. */
void vs_start_reading(struct vs_reading *reading, struct vs_trace *trace);
void vs_end_reading(struct vs_reading *reading);

/*
 * The next event that is no repeat, for the caller to apply; NULL at the end, or once the job has a
 * `refusal`.
 */
const struct vs_event *vs_read_event(struct vs_reading *reading);
/* Applies all that are left, and finishes the job. */
void vs_read_to_the_end(struct vs_reading *reading);

#endif
