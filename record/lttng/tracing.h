/* The recorder's end of tracing: the collector that it starts, and its own events. */
#ifndef VS_RECORD_LTTNG_TRACING_H
#define VS_RECORD_LTTNG_TRACING_H

#include "record/lttng/state.h"
#include "record/output.h"
#include "record/record.h"
#include "tracepoints/events.h"

#include <sys/types.h>

struct vs_recording {
	/* The caller's to set. */
	struct vs_output output; /* with the trace claimed */
	char scratch[PATH_MAX];	 /* "" to have one chosen, and when there is none any more */
	int ranks;		 /* on this host, or -1 */
	bool detached;		 /* the ranks are not its descendants */

	const struct vs_state *state; /* stays valid when the recording is over */
	unsigned collectors;
	pid_t collector; /* 0 once reaped */
	int socket;	 /* closing it tells the collector to finish */
	int lock;	 /* on the scratch folder */
};

/*
 * These two say what fails, undo all and return a negative errno. The first only makes folders, so
 * the job can be forked between them and keep its limits.
 */
int vs_prepare_recording(struct vs_recording *recording);
int vs_start_recording(struct vs_recording *recording, const struct vs_record_options *options);

/* Returns once the trace is complete and the daemons and the scratch folder are gone. */
void vs_finish_recording(struct vs_recording *recording);
/* The same, and takes the part back. */
void vs_abandon_recording(struct vs_recording *recording);

/* The collector has been reaped before its time. */
void vs_replace_collector(struct vs_recording *recording);

/* Whether a recording has started, and not finished. */
bool vs_is_tracing(void);
/* Up to when the journal's events have been handed to LTTng, or 0. */
uint64_t vs_drained_until(void);
/* Has a long trace get a tail up to now, so that it can be judged from its end alone. */
void vs_ask_for_tail(void);
/* Call often. The collector does it too, but may be stopped. */
void vs_tick_journal(void);

/* Does nothing unless a recording has started. For one thread at a time. */
void vs_emit(enum vs_event_id id, struct vs_head *event);
#define VS_EMIT(name, ...) vs_emit(VS_EV_##name, &(&(struct vs_ev_##name){ __VA_ARGS__ })->head)

#endif
