/*
 * The processes of the job, found by descent from the recorder, which adopts their orphans. These
 * are the only processes that it ever signals.
 */
#ifndef VS_RECORD_JOB_DESCENDANTS_H
#define VS_RECORD_JOB_DESCENDANTS_H

#include <stdbool.h>
#include <sys/types.h>

/* Call before the first fork. Children that the process already has are no part of the job. */
void vs_adopt_orphans(void);

/* Signals all but `spared` and those below it; 0 only counts. Returns how many there are. */
unsigned vs_signal_descendants(pid_t spared, int signal);

/*
 * Sends them SIGTERM, and wakes those that are stopped. `had` is 0, or a signal that the recorder's
 * process group was sent: its members get no second one, unless they ignored that.
 */
void vs_terminate_descendants(pid_t spared, int had);

/* The first that `matches` among `root` and the processes below it, or 0. */
pid_t vs_find_in_family(pid_t root, bool (*matches)(pid_t pid, const void *data), const void *data);

#endif
