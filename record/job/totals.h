/* Puts the totals of a process that has ended into the trace. */
#ifndef VS_RECORD_JOB_TOTALS_H
#define VS_RECORD_JOB_TOTALS_H

#include "journal/page.h"

#include <sys/types.h>

/* Emits `process_totals`, unless the process counted nothing, or not all. */
void vs_report_totals(const struct vs_page *page, pid_t pid);

#endif
