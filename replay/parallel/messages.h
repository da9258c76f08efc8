/*
 * Messages between the processes of one reading, over MPI. Only the main thread may use them. Those
 * between two processes keep their order. An error of MPI ends all processes, and so does an exit
 * before vs_end_messages().
 */
#ifndef VS_REPLAY_PARALLEL_MESSAGES_H
#define VS_REPLAY_PARALLEL_MESSAGES_H

#include "base/text.h"

/*
 * `launched` is how many processes the launcher has started. Returns NULL, or what is wrong, in a
 * sentence of the pool's.
 */
const char *vs_begin_messages(int launched, struct vs_pool *pool);
/* All processes call it. Each is then alone again. */
void vs_end_messages(void);

/* 1 and 0 for a process that is alone. */
int vs_count_processes(void);
int vs_own_process(void);

void vs_send_to(int to, const void *bytes, size_t size);
/* The same, but it never waits. */
void vs_send_copy_to(int to, const void *bytes, size_t size);
/* Waits for the next. `slack` more bytes follow it; `size` may be NULL. free() it. */
__attribute__((returns_nonnull)) void *vs_receive_from(int from, size_t slack, size_t *size);

#endif
