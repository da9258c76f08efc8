/* A capture: the state of every live rank, put into the trace. It leaves the ranks as they were. */
#ifndef VS_RECORD_JOB_CAPTURE_H
#define VS_RECORD_JOB_CAPTURE_H

#include "record/job/ranks.h"
#include "tracepoints/events.h"

/* `job_goes_on` forbids whatever a rank could notice. It takes seconds, so it calls `tick` often.
 */
void vs_capture(struct vs_ranks *ranks, enum vs_trigger trigger, bool job_goes_on,
		void (*tick)(void *data), void *data);

/* Tells the ranks whether to wait for a capture when SIGTERM comes. */
void vs_hold_ranks(const struct vs_ranks *ranks, enum vs_hold hold);

#endif
