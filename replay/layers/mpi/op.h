/* An operation: a send, a receive, a probe, or a share of a collective. It counts its references.
 */
#ifndef VS_REPLAY_LAYERS_MPI_OP_H
#define VS_REPLAY_LAYERS_MPI_OP_H

#include "replay/layers/mpi/comms.h"
#include "replay/layers/mpi/types.h"

/* A local one has no `comm`. It is on a file, or flushes buffered sends. */
enum vs_op_kind { VS_SEND, VS_RECEIVE, VS_PROBE, VS_COLLECTIVE, VS_ONE_SIDED, VS_LOCAL_OP };

struct vs_op {
	unsigned refs;
	enum vs_op_kind kind;
	uint32_t id;	   /* by which later events name it */
	bool is_restated;  /* then only its time tells when it was posted */
	bool outlasts_gap; /* for vs_mpi_note_gap() */
	struct vs_mark at;
	struct vs_comm *comm; /* NULL if the model cannot follow the operation */
	int self;
	const char *invalid; /* the name of an argument that MPI forbids, or NULL */
	int64_t invalid_value;
	bool done, cancelling, cancelled;
	bool is_guessed; /* it may be another with the same handle that is done */
	int error;
	/* The memory that it reads, and that it writes; for a message, one of them. */
	struct vs_data sent, received;

	/* Messages. `peer` is a member, VS_ANY, VS_PROC_NULL or VS_NO_MEMBER. */
	int peer, tag;
	int64_t bytes; /* or VS_NO_SIZE */
	enum vs_send_mode mode;
	uint32_t turn;		  /* its rank's latest collective on the communicator by then */
	uint32_t channel_seq;	  /* a receive's once it is done; or 0 */
	bool took_unseen;	  /* a receive whose send may lie in a gap */
	bool any_source, any_tag; /* as posted: completion fills in `peer` and `tag` */
	struct vs_mark partner;	  /* the other end, once they are matched */
	int64_t partner_bytes;
	bool is_guess; /* a receive whose partner a wildcard may have taken */
	struct vs_op *prev, *next;
	struct vs_op **queue; /* that it waits in for its partner */

	struct vs_collective *collective;
	struct vs_rma *access; /* of the request of a one-sided call, which has no `comm` */
	struct vs_partitions *partitions; /* or NULL */
	struct vs_inactivity *inactivity; /* of one that was not started; else NULL */
	uint64_t flushed;		  /* the id of a flush's communicator, or 0 for all */
};

struct vs_op *vs_op_get(struct vs_op *op);
void vs_op_put(struct vs_op *op);

#endif
