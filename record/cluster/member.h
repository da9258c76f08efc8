/* `verbscope record` inside a launcher: the parent of one rank, and a member of its host's
 * recorder. */
#ifndef VS_RECORD_CLUSTER_MEMBER_H
#define VS_RECORD_CLUSTER_MEMBER_H

#include "record/output.h"
#include "record/record.h"

/* `output` is NULL if the trace could not be claimed. Returns the status to exit with. */
int vs_run_as_member(const struct vs_record_options *options, const struct vs_output *output);

#endif
