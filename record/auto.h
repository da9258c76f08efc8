/*
 * Recording that no user asked for, where a site has set it up for every job. The ranks bring the
 * recorders, which end no job and print nothing.
 */
#ifndef VS_RECORD_AUTO_H
#define VS_RECORD_AUTO_H

#include "record/record.h"

/*
 * `record --auto`, which a rank runs: gives its launch a trace in the user's folder, which is
 * `options->output`, and this host a recorder. Writes a `struct vs_auto_answer` to stdout, or says
 * why not and returns false. `space` bounds the folder, as in record/space.h.
 */
bool vs_record_auto(const struct vs_record_options *options, uint64_t space);

/*
 * `record --await`, for the epilogue of a task, after which a scheduler kills what is left: waits
 * for this job's recorders whose ranks have all ended, and recovers those that were killed.
 */
void vs_await_auto_recorders(void);

#endif
