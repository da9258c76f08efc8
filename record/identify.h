/* Works out which run, and which launch, this process belongs to. */
#ifndef VS_RECORD_IDENTIFY_H
#define VS_RECORD_IDENTIFY_H

#include "record/output.h"

/*
 * Fills in all but the paths. `run` is NULL, or the identity of the run to join. Returns 0; or a
 * negative errno, having said why.
 */
int vs_identify_run(struct vs_output *output, uint64_t ring, const char *run);

#endif
