/* The thread that answers the recorder's requests for state, by emitting events. */
#ifndef VS_INTERPOSE_AGENT_H
#define VS_INTERPOSE_AGENT_H

/* It ends with the program's last thread. */
void vs_agent_start(void);
/* In the child of a fork, whose only thread is its main one. */
void vs_watch_main_thread(void);

/*
 * The process is ending in failure: has the agent record its ports, and waits 50 ms at most. The
 * caller may be a signal handler, which could not ask libibverbs itself.
 */
void vs_agent_last_look(void);

#endif
