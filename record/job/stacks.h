/* What each thread of a rank is doing, seen from outside: its state from /proc, and its stack. */
#ifndef VS_RECORD_JOB_STACKS_H
#define VS_RECORD_JOB_STACKS_H

#include "journal/page.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct vs_stack_rules {
	uint64_t deadline; /* no thread is stopped after this */
	bool unnoticed;	   /* nor, if set, one whose system call would then fail with EINTR */
	/* Optional. The thread that it holds in our handler of SIGTERM is shown as before. */
	const struct vs_page *page;
};

/*
 * Emits `thread_state` for each thread, after the `module` of each frame. Call it in a thread that
 * then ends, which lets go of any thread that could not be detached.
 */
void vs_emit_threads(pid_t pid, const struct vs_stack_rules *rules);

#endif
