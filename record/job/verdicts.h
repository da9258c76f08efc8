/*
 * The verdict in the job's log. A child reads the trace and prints it, so that nothing in a trace
 * can cost the job its recorder or its status.
 */
#ifndef VS_RECORD_JOB_VERDICTS_H
#define VS_RECORD_JOB_VERDICTS_H

#include "record/record.h"

#include <sys/types.h>

/* Starts out zeroed. */
struct vs_verdicts {
	pid_t child; /* or 0 */
};

void vs_start_verdict(struct vs_verdicts *verdicts, const struct vs_record_options *options,
		      const char *trace);
/* For whoever has reaped the child. */
void vs_note_verdict(struct vs_verdicts *verdicts, int status);
/* Waits for the child, if there is one. */
void vs_await_verdict(struct vs_verdicts *verdicts);

#endif
