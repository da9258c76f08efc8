/*
 * What the ranks of a host are doing while none gets on. A survey is a JSON object, so that
 * heartbeats can carry it. It has an array of ranks for "waiting" and for each activity, and
 * "near_ends" and "far_ends" for side channels, and "unmet" for the sum of the pages' own. A
 * process with no rank, or that was spawned, is given as minus its pid.
 */
#ifndef VS_RECORD_JOB_SURVEY_H
#define VS_RECORD_JOB_SURVEY_H

#include "record/job/ranks.h"

#include <jansson.h>

/* `command` is the job's first process, or 0. Unless it `may_stop` a thread, it touches no rank.
 * The caller owns the result. */
json_t *vs_take_survey(struct vs_ranks *ranks, pid_t command, uint64_t polled_since, bool may_stop);
/* The next survey is not to be compared with the last. */
void vs_forget_survey(struct vs_ranks *ranks);

/* Adds one host's survey, which may be NULL or damaged, to the job's. */
void vs_add_survey(json_t *job, const json_t *host);
/* Once all are added: a rank that reads from a stranger is in I/O, and waits for no rank. */
void vs_match_side_channels(json_t *job);

/* Whether ranks have spawned or connected to processes that no recorder sees, or wait to. */
bool vs_has_outsiders(const json_t *job);
/* Whether it has a rank that could release another. */
bool vs_any_can_release(const json_t *survey);

/* "ranks 0,2-7 wait for rank 1 (running)". Returns a string to free, or NULL. */
char *vs_describe_survey(const json_t *survey);

#endif
