/* A mailbox from within, for the files that match messages. */
#ifndef VS_REPLAY_LAYERS_MPI_MAILBOX_H
#define VS_REPLAY_LAYERS_MPI_MAILBOX_H

#include "replay/layers/mpi/mpi.h"

/* The sends and receives without a partner that have one source and one tag. */
struct vs_channel {
	int source, tag;
	struct vs_op *sends, *receives;
	size_t finished; /* among the receives */
	int64_t spare;	 /* for leftovers.c: its sends less its receives */
};

/* All that is addressed to one member of one communicator. */
struct vs_mailbox {
	struct vs_comm *comm;
	struct vs_mpi_job *mpi;
	struct vs_mailbox *older, *newer; /* among the job's */
	struct vs_process *owner;	  /* NULL if it is not known yet */
	struct vs_mailbox *prev, *next;	  /* among its owner's */
	struct vs_map channels;
	struct vs_op *wildcards;
	struct vs_map held_up; /* channels that wait for a wildcard */
};

/* NULL if it has none yet. */
static inline struct vs_mailbox *vs_find_mailbox(const struct vs_comm *comm, int member)
{
	return comm->inboxes ? comm->inboxes[member].mailbox : NULL;
}

static inline bool vs_is_wildcard_op(const struct vs_op *op)
{
	return op->kind != VS_SEND && (op->peer == VS_ANY || op->tag == VS_ANY);
}

static inline bool vs_accepts(const struct vs_op *receive, const struct vs_channel *channel)
{
	return (receive->peer == VS_ANY || receive->peer == channel->source) &&
	       (receive->tag == VS_ANY || receive->tag == channel->tag);
}

static inline bool vs_posted_before(const struct vs_op *a, const struct vs_op *b)
{
	if (!a->is_restated && !b->is_restated)
		return (int32_t)(a->at.seq - b->at.seq) < 0;
	return a->at.time != b->at.time ? a->at.time < b->at.time : (int32_t)(a->id - b->id) < 0;
}

static inline bool vs_is_buffered(const struct vs_op *op)
{
	return op->mode == VS_SEND_BUFFERED && op->kind == VS_SEND;
}

struct vs_channel *vs_channel_of(struct vs_mailbox *box, const struct vs_op *op);
void vs_add_buffered(struct vs_op *send);
void vs_dequeue(struct vs_op *op);
void vs_join_ops(struct vs_op *send, struct vs_op *receive);
void vs_visit_mailboxes(struct vs_mailbox *box, bool of_owner,
			void (*visit)(struct vs_mailbox *box));

#endif
