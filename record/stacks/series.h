/*
 * Processes whose calls are not recorded are sampled for a little over a second, to tell a call
 * that they stay in from one that they pass through.
 */
#ifndef VS_RECORD_STACKS_SERIES_H
#define VS_RECORD_STACKS_SERIES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * Emits `thread_state` for each of their threads, `sampled_call` for those that were in a call, and
 * `ptrace_refused`. They notice nothing. `tick` is called often, and may be NULL.
 */
void vs_emit_series(const pid_t *pids, size_t count, uint64_t deadline, void (*tick)(void *data),
		    void *data);

#endif
