/*
 * Which sends and receives have matched before. At a hang, a message that is merely early looks
 * like one with a wrong tag; how the same lines behaved in earlier rounds tells them apart.
 */
#ifndef VS_ANALYZERS_HABITS_H
#define VS_ANALYZERS_HABITS_H

#include "replay/mpi.h"

/* Starts out zeroed. */
struct vs_habits {
	struct vs_map envelopes, couples, lines;
};

void vs_note_match(struct vs_habits *habits, const struct vs_op *send, const struct vs_op *receive);
/* Whether the past says that these two are not meant for each other. */
bool vs_are_strangers(const struct vs_habits *habits, const struct vs_op *send,
		      const struct vs_op *receive);
void vs_habits_clear(struct vs_habits *habits);

#endif
