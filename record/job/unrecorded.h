/*
 * Ranks that have called none of the libraries that are hooked: one that is stuck before it loads
 * MPI, or those of PyTorch over TCP. They have no status page, so the recorder keeps one for each.
 */
#ifndef VS_RECORD_JOB_UNRECORDED_H
#define VS_RECORD_JOB_UNRECORDED_H

#include "record/job/ranks.h"

/* Adds those of this host to the ranks. Returns whether it found a new one. */
bool vs_find_unrecorded(struct vs_ranks *ranks, bool only_python);

/* Whether some process has shown itself as a rank. */
bool vs_has_recorded_rank(const struct vs_ranks *ranks);

/* Notes on their pages who gets on and who waits, unless recorded ranks tell that. */
void vs_follow_unrecorded(struct vs_ranks *ranks);
/* After a capture, whose stops have woken threads that did not get on. */
void vs_overlook_stops(struct vs_ranks *ranks);

#endif
