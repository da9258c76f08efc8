/* For probes of calls that block, and of a peer in another process. */
#ifndef VS_TESTS_SOFTDEV_WAITING_H
#define VS_TESTS_SOFTDEV_WAITING_H

#include "tests/softdev/conformance/probe.h"

bool becomes_readable(int fd);

/* Makes the call on a thread, and notes "blocked" or "returned" a while later. */
void start_call(int (*call)(void *), void *argument);
/* Waits for it, and notes its result. */
void finish_call(void);

/* Like fork(), before the device is opened. The child ends with its parent. */
pid_t fork_peer(void);
/* Sends `size` bytes to the other process, and puts its in their place. */
void trade(void *data, size_t size);
void kill_peer(void);

#endif
