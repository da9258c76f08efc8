/* The thread that answers the recorder's requests for state, by emitting events. */
#ifndef VS_INTERPOSE_AGENT_H
#define VS_INTERPOSE_AGENT_H

#include <stdbool.h>

/* `forked`: what the process knows so far was its parent's. */
void vs_agent_start(bool forked);
/*
 * The process is ending in failure: has the agent record its ports, and waits 50 ms at most. The
 * caller may be a signal handler, which could not ask libibverbs itself.
 */
void vs_agent_last_look(void);

#endif
