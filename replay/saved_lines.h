/*
 * Source lines that travel with a trace, in TRACE/PART/lines.json. They only stand in for the
 * programs' files: a trace is whole without them.
 */
#ifndef VS_REPLAY_SAVED_LINES_H
#define VS_REPLAY_SAVED_LINES_H

#include "replay/reading.h"

/*
 * Resolves the stacks of the processes in `part`, which has just been recorded, and writes
 * the file if there are any. After `cpu_ns` of this thread's time it writes what it has. Returns 0
 * or a negative errno.
 */
int vs_save_lines(const char *part, int64_t cpu_ns);

/* Lets the job's sites use the files of all parts. */
void vs_use_saved_lines(const struct vs_reading *reading);

#endif
