/*
 * The library that fires the LTTng tracepoints. It links LTTng-UST, and loading it with dlopen
 * registers the process with LTTng's daemon. The drainer does so, and a rank that has no recorder.
 */
#ifndef VS_TRACEPOINTS_PROVIDER_H
#define VS_TRACEPOINTS_PROVIDER_H

#include "tracepoints/events.h"

#include <signal.h>

#define VS_PROVIDER_LIBRARY "libverbscope-provider.so"
#define VS_PROVIDER_SYMBOL "vs_provider"

struct vs_provider {
	/* Whether a session listens to any of the events. */
	bool (*enabled)(void);
	/*
	 * Fires an event whose head is complete, in its shortest form. With `ends_call` it is an
	 * `mpi_done`, and the successful `mpi_exit` of its call follows with the next `seq`.
	 */
	void (*fire)(enum vs_event_id id, const struct vs_head *event, bool ends_call);
	void (*before_fork)(sigset_t *saved);
	void (*after_fork_parent)(sigset_t *saved);
	/* The child registers anew. */
	void (*after_fork_child)(sigset_t *saved);
};

#endif
