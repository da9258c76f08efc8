/*
 * The one way to emit events. The provider library links LTTng-UST, so whoever emits loads it with
 * dlopen when there is something to say; loading it registers the process with the daemon.
 */
#ifndef VS_TRACEPOINTS_PROVIDER_H
#define VS_TRACEPOINTS_PROVIDER_H

#include "tracepoints/events.h"

#include <signal.h>

#define VS_PROVIDER_LIBRARY "libverbscope-provider.so"
#define VS_PROVIDER_SYMBOL "vs_provider"

/* As an event's `call`: this event opens the call. */
#define VS_OPENS_CALL UINT32_MAX

struct vs_provider {
	/* Whether a session is listening to both channels. */
	bool (*enabled)(void);
	/*
	 * Numbers the event and writes it. Thread-safe, but not from a
	 * handler that interrupted it.
	 */
	void (*emit)(enum vs_event_id id, struct vs_head *event);
	/*
	 * The same for an array of up to VS_MAX_LIST posts with one SGE each, or of successful
	 * completions. They follow each other on one queue, and the first one's head and site serve
	 * all.
	 */
	void (*emit_list)(enum vs_event_id id, struct vs_head *events, unsigned count);
	/* The same for an `mpi_done` and, after it, the successful `mpi_exit` of its call. */
	void (*emit_with_exit)(enum vs_event_id id, struct vs_head *event);
	/* Keeps the latest `seq` at `counter`, so that a lost tail can be counted. */
	void (*count_in)(volatile uint32_t *counter);
	void (*before_fork)(sigset_t *saved);
	void (*after_fork_parent)(sigset_t *saved);
	/* The child registers anew, with buffers and numbers of its own. */
	void (*after_fork_child)(sigset_t *saved);
};

#endif
