/* The recorder's end of tracing: the collector that it starts, and its own events. */
#ifndef VS_RECORD_RECORDING_H
#define VS_RECORD_RECORDING_H

#include "record/output.h"
#include "record/record.h"
#include "tracepoints/events.h"

#include <sys/types.h>

struct vs_recording {
	struct vs_output output;
	char scratch[PATH_MAX]; /* "" if there is none */
	char preload[PATH_MAX], programs[PATH_MAX];
	bool lossless;
	pid_t collector; /* 0 once reaped */
	int socket;	 /* closing it tells the collector to finish */
};

/*
 * These two say what fails, undo all and return a negative errno. The first only makes folders, so
 * the job can be forked between them and inherit neither threads nor descriptors.
 */
int vs_prepare_recording(struct vs_recording *recording, const struct vs_record_options *options);
int vs_start_recording(struct vs_recording *recording, const struct vs_record_options *options);

/* Sets the environment under which a program is traced. */
void vs_set_job_environment(const struct vs_recording *recording);

/* Returns once the trace is complete and the daemons and the scratch folder are gone. */
void vs_finish_recording(struct vs_recording *recording);

/* Does nothing unless a recording has started. */
void vs_emit(enum vs_event_id id, struct vs_head *event);
#define VS_EMIT(name, ...) vs_emit(VS_EV_##name, &(&(struct vs_ev_##name){ __VA_ARGS__ })->head)

#endif
