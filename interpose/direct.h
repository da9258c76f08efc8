/* Without a recorder: the process loads LTTng itself, and fires into the user's own session. */
#ifndef VS_INTERPOSE_DIRECT_H
#define VS_INTERPOSE_DIRECT_H

#include "journal/writer.h"

/* Returns whether a session listens. Takes the loader's lock. */
bool vs_load_lttng(void);

/* As vs_write_event(), but it completes the event's head. */
void vs_fire_directly(struct vs_writer *writer, enum vs_event_id id, struct vs_head *event,
		      unsigned flags);

/* These two are safe where LTTng is not loaded. */
enum vs_fork_step { VS_BEFORE_FORK, VS_AFTER_FORK_IN_PARENT, VS_AFTER_FORK_IN_CHILD };
void vs_tell_lttng(enum vs_fork_step step);
/* Its listeners fork a helper of their own, with its locks held. */
bool vs_in_lttng_thread(void);

#endif
