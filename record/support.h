/* Messages, paths and small system calls that the recorder and its collector both need. */
#ifndef VS_RECORD_SUPPORT_H
#define VS_RECORD_SUPPORT_H

#include "format/layout.h"

#include <stdint.h>
#include <sys/types.h>

/* One printable line on stderr, in one write so that it does not mix with the job's. */
__attribute__((format(printf, 1, 2))) void vs_say(const char *format, ...);

/* The same, followed by the meaning of `error`, a negative errno. Returns `error`. */
__attribute__((format(printf, 2, 3))) int vs_fail(int error, const char *format, ...);

/* The number that `name` is, or 0. */
pid_t vs_pid_named(const char *name);

/* FNV-1a, going on from `hash`. It is the same on every host. */
uint64_t vs_hash_text(uint64_t hash, const char *text);

void vs_sleep(uint64_t ns);

/* Closes every descriptor from `first` on. */
void vs_close_from(int first);

/*
 * The main thread, or another if that has called pthread_exit; 0 if none is left. The kernel shows
 * a process's memory, files and environment only through such a one.
 */
pid_t vs_live_thread(pid_t pid);
/* False for 0, and for a process that has begun to exit. */
bool vs_lives(pid_t pid);
/* Waits for a child to end. Returns its wait status, or -1. */
int vs_wait_for(pid_t child);
/* As a shell gives it. */
int vs_exit_status(int wait_status);

/* Else our own files would take their numbers, and get our messages. The job finds them closed. */
void vs_fill_standard_descriptors(void);

/* Inside a launcher we inherit a rank's binding, and would take turns with it on one core. */
void vs_unbind(void);

#endif
