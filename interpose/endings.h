/* How a traced process ends itself: `process_exit` events. We install no signal handler. */
#ifndef VS_INTERPOSE_ENDINGS_H
#define VS_INTERPOSE_ENDINGS_H

/* `pmi_fd` is the socket to the launcher, or -1. */
void vs_endings_start(int pmi_fd);

/* The process sends itself a signal. Recorded only if that will end it. */
void vs_record_raise(int signal, const void *caller);

#endif
