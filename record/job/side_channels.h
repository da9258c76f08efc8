/*
 * TCP connections between ranks, over which verbs programs exchange addresses and keep in step. An
 * end of one is known by a number that both hosts can work out.
 */
#ifndef VS_RECORD_JOB_SIDE_CHANNELS_H
#define VS_RECORD_JOB_SIDE_CHANNELS_H

#include "record/job/ranks.h"

#include <jansson.h>

/* The far end, if `fd` is a connection on which a read has no time limit; else 0. */
json_int_t vs_far_end(const struct vs_rank *rank, int fd);

/* Appends the near end of each of the rank's connections, while the array is short. */
void vs_list_near_ends(const struct vs_rank *rank, json_t *ends);

#endif
