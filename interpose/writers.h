/*
 * Gives each thread a writer: its rings and its line of the status page. One that a thread leaves
 * goes to the next, so their number follows the threads that live at once.
 */
#ifndef VS_INTERPOSE_WRITERS_H
#define VS_INTERPOSE_WRITERS_H

#include "interpose/self.h"

/* As the journal's settings have it. Never NULL. */
extern const _Atomic uint32_t *vs_tick;

/* As the process attaches, with its page claimed. The caller gets the first. False if it cannot. */
bool vs_start_writers(void);
/* Tells this program from another that had its pid. */
uint64_t vs_image(void);

/* For the calling thread, unless it has one. If none is left, its events are only counted. */
void vs_take_writer(void);
bool vs_has_writer(void);

/* In the child of a fork. */
void vs_forget_self(void);

#endif
