/*
 * Tells a thread that waits in a loop from one that computes, by where it spends its time. A thread
 * is stopped for that only if it never sleeps, so that no system call of its own is broken off.
 */
#ifndef VS_RECORD_JOB_SPINNERS_H
#define VS_RECORD_JOB_SPINNERS_H

#include "record/job/threads.h"

/* Raises the activity of the rank of each struct vs_spinner that computes. Takes up to 3 s. */
void vs_judge_spinners(UT_array *spinners, bool may_stop);

#endif
