/*
 * The processes of the job, found by descent from the recorder, which adopts their orphans. These
 * are the only processes that it ever signals.
 */
#ifndef VS_RECORD_DESCENDANTS_H
#define VS_RECORD_DESCENDANTS_H

#include <sys/types.h>

/* Call before the first fork. Children that the process already has are no part of the job. */
void vs_adopt_orphans(void);

/* Signals all but `spared` and those below it; 0 only counts. Returns how many there are. */
unsigned vs_signal_descendants(pid_t spared, int signal);

#endif
