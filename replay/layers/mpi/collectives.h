/* Collectives as a whole: the n-th call of every member on one communicator, window or file. */
#ifndef VS_REPLAY_LAYERS_MPI_COLLECTIVES_H
#define VS_REPLAY_LAYERS_MPI_COLLECTIVES_H

#include "replay/layers/mpi/op.h"

/* The types of one side of a share. It holds them; one that is not known is NULL. */
struct vs_part_types {
	struct vs_datatype *all;
	struct vs_datatype **each; /* of a w-form, one for each member; or NULL */
};

/* One member's share of a collective. */
struct vs_part {
	struct vs_mark at;
	bool left, invalid;
	int root;
	enum vs_mpi_op op;
	int64_t send_bytes, recv_bytes;
	int64_t *send_sizes, *recv_sizes; /* one for each member, or NULL */
	struct vs_part_types send_types, recv_types;
	int64_t bad_displacement; /* the most negative one, or 0. MPI allows it */
};

struct vs_collective {
	unsigned refs;
	struct vs_comm *comm;
	uint32_t seq;
	int arrived, left;
	int unseen; /* members that passed it in a gap of their trace */
	bool announced;
	struct vs_collective *prev, *next; /* among its communicator's `open` */
	struct vs_part parts[];
};

bool vs_has_entered(const struct vs_collective *collective, int member);

struct vs_collective *vs_collective_get(struct vs_collective *collective);
void vs_collective_put(struct vs_collective *collective);

/* For the rest of the layer. */
/* Gives the operation its `sent` and `received`, where those are known. */
void vs_read_collective_data(struct vs_op *op, const struct vs_ev_mpi_collective *entry);
void vs_enter_collective(struct vs_op *op, const struct vs_ev_mpi_collective *entry);
void vs_leave_collective(struct vs_op *op);
void vs_finish_collectives(struct vs_job *job);

#endif
