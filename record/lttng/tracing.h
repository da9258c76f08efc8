/* The recorder's end of tracing: the collector that it starts, and its own events. */
#ifndef VS_RECORD_LTTNG_TRACING_H
#define VS_RECORD_LTTNG_TRACING_H

#include "record/lttng/collector.h"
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

	pid_t collector; /* 0 once reaped */
	int socket;	 /* closing it tells the collector to finish */
	int lock;	 /* on the scratch folder */
};

/*
 * These two say what fails, undo all and return a negative errno. The first only makes folders, so
 * the job can be forked between them and inherit no threads.
 */
int vs_prepare_recording(struct vs_recording *recording);
int vs_start_recording(struct vs_recording *recording, const struct vs_record_options *options);

/* Returns once the trace is complete and the daemons and the scratch folder are gone. */
void vs_finish_recording(struct vs_recording *recording);
/* The same, and takes the part back. */
void vs_abandon_recording(struct vs_recording *recording);

bool vs_ask_collector(const struct vs_recording *recording, enum vs_errand errand);
/* Whether the daemon still has the ranks emit. */
bool vs_is_tracing(void);

/* Does nothing unless a recording has started. */
void vs_emit(enum vs_event_id id, struct vs_head *event);
#define VS_EMIT(name, ...) vs_emit(VS_EV_##name, &(&(struct vs_ev_##name){ __VA_ARGS__ })->head)

#endif
