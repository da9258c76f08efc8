/*
 * Which sends and receives have matched before. At a hang, a message that is merely early looks
 * like one with a wrong tag; how the same lines behaved in earlier rounds tells them apart.
 */
#ifndef VS_ANALYZERS_MPI_HISTORY_H
#define VS_ANALYZERS_MPI_HISTORY_H

#include "replay/layers/mpi/mpi.h"

/* Starts out zeroed. Its map owns no values. */
struct vs_history {
	struct vs_map last_sent; /* by envelope, by couple of lines, and by line */
};

void vs_note_match(struct vs_history *history, const struct vs_op *send,
		   const struct vs_op *receive);
/* When the latest message was sent that its line matched with this peer and tag; or 0. */
int64_t vs_last_matched(const struct vs_history *history, const struct vs_op *op);
/* Whether the past says that these two are not meant for each other. */
bool vs_are_strangers(const struct vs_history *history, const struct vs_op *send,
		      const struct vs_op *receive);

#endif
