/* The thread that answers the recorder's requests for state, by emitting events. */
#ifndef VS_INTERPOSE_AGENT_H
#define VS_INTERPOSE_AGENT_H

#include <stdbool.h>

/* `forked`: what the process knows so far was its parent's. */
void vs_agent_start(bool forked);

#endif
