/*
 * A scheduler sends SIGTERM to the ranks and the recorder at once. A rank that would die of it
 * waits, where it was, until the recorder has its capture. The program sees no handler.
 */
#ifndef VS_INTERPOSE_SIGTERM_H
#define VS_INTERPOSE_SIGTERM_H

/* Does nothing if the program handles or ignores SIGTERM. */
void vs_sigterm_start(void);

#endif
