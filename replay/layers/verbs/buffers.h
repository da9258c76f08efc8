/*
 * Requests of one process that used the same memory at once. Two that write are compared when the
 * second completes, as only then is it known which bytes each has filled.
 *
 * Programs that ignore their data do this on purpose. A queue shows that by its habits.
 */
#ifndef VS_REPLAY_LAYERS_VERBS_BUFFERS_H
#define VS_REPLAY_LAYERS_VERBS_BUFFERS_H

#include "replay/layers/verbs/regions.h"

struct vs_qp;
struct vs_queue;
struct vs_wqe;

/* How a queue has used memory so far. */
struct vs_habits {
	bool is_known;
	bool is_library; /* which has schemes of its own */
	bool discards;	 /* it does not care where its data goes */
	int64_t first_filled;
	uint64_t addr, length, wr_id; /* of the latest request that filled memory */
	unsigned slots;		      /* buffers of that length that it began to use in a row */
};

/* What one request did with memory. */
struct vs_use {
	struct vs_mark posted;
	const struct vs_queue *queue;
	const struct vs_qp *qp;
	uint64_t from, to, wr_id;
	uint32_t number;
	uint8_t opcode; /* of a send */
	bool is_receive;
};

enum vs_clash_kind {
	VS_SHIFTED,	  /* both wrote, from different addresses on */
	VS_SAME_SLOT,	  /* both wrote to one slot of a ring */
	VS_SAME_BUFFER,	  /* both wrote to one buffer that is part of no ring */
	VS_READ_INTO_SEND /* the later one overwrites what the earlier one sends */
};

/* The first between two places of the program, and how many there were. */
struct vs_clash {
	enum vs_clash_kind kind;
	struct vs_use earlier, later;
	uint64_t count;
};

struct vs_buffers {
	struct vs_slots *slots; /* or NULL */
	struct vs_map clashes;
	bool has_discarding_queue;
};

/* For the rest of the layer. */
/* Before the send joins its queue. */
void vs_check_fetch(struct vs_qp *qp, const struct vs_wqe *fetch);
/* A receive, read or atomic has succeeded, and brought `bytes`. */
void vs_note_filled(struct vs_qp *qp, struct vs_queue *queue, const struct vs_wqe *wqe,
		    uint64_t bytes, int64_t time);
void vs_buffers_clear(struct vs_buffers *buffers);

#endif
