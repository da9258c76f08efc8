/* A capture: the state of every live rank, put into the trace. It leaves the ranks as they were. */
#ifndef VS_RECORD_CAPTURE_H
#define VS_RECORD_CAPTURE_H

#include "record/ranks.h"
#include "tracepoints/events.h"

/* `job_goes_on` forbids whatever a rank could notice. */
void vs_capture(const struct vs_ranks *ranks, enum vs_trigger trigger, bool job_goes_on);

#endif
