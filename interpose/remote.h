/* A rank that the launcher started on another host brings its own recorder there. */
#ifndef VS_INTERPOSE_REMOTE_H
#define VS_INTERPOSE_REMOTE_H

#include <stdbool.h>

/*
 * Whether we run in another pid namespace than the recorder, which would then take our numbers for
 * those of strangers. Async-signal-safe.
 */
bool vs_has_other_pids(const char *pages);

/* Returns once this host's recorder is ready or has failed; at once on the first one's host. */
void vs_join_recorder(const char *pages);

/*
 * Lets a recorder that is not our ancestor take our stacks. MPI libraries open their ranks to all
 * the user's processes, which this would undo; so it is for the start of a program only.
 */
void vs_admit_recorder(const char *pages);

#endif
