/* The MPI calls that a rank was in when it crashed, which only its status page still knows. */
#ifndef VS_RECORD_JOB_LAST_CALLS_H
#define VS_RECORD_JOB_LAST_CALLS_H

#include "journal/page.h"

#include <sys/types.h>

/* After its `process_end`. `status` is a wait status, or -1. */
void vs_report_last_calls(const struct vs_page *page, pid_t pid, int status);

#endif
