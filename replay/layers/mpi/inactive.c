#include "replay/layers/mpi/inactive.h"

#include "replay/layers/mpi/partitions.h"

/* Tags may count up for ever. */
#define MAX_KEPT 4096

static struct vs_key key_for(const struct vs_op *like, enum vs_op_kind kind, int peer, int tag)
{
	if (kind == VS_COLLECTIVE)
		return VS_KEY(like->comm->id, kind);
	return VS_KEY(like->comm->id, kind, peer,
		      (uint64_t)vs_is_partitioned(like) << 32 | (uint32_t)tag);
}

static struct vs_key key_of(const struct vs_op *op)
{
	return key_for(op, op->kind, op->peer, op->tag);
}

void vs_note_inactive(struct vs_op *op)
{
	struct vs_map *inactive = &vs_mpi(op->at.process)->inactive;

	if (vs_map_count(inactive) == MAX_KEPT)
		vs_op_put(vs_map_take(inactive, key_of(vs_map_first(inactive))));
	vs_op_put(vs_map_put(inactive, key_of(op), op));
}

void vs_note_started(const struct vs_op *op)
{
	if (op->comm && !op->is_restated)
		vs_op_put(vs_map_take(&vs_mpi(op->at.process)->inactive, key_of(op)));
}

void vs_forget_inactive(struct vs_process *process)
{
	VS_EACH_VALUE(struct vs_op, op, vs_mpi(process)->inactive)
		vs_op_put(vs_map_take(&vs_mpi(process)->inactive, key_of(op)));
}

static const struct vs_op *find_send(const struct vs_map *inactive, const struct vs_op *receive)
{
	if (receive->tag != VS_ANY)
		return vs_map_get(inactive, key_for(receive, VS_SEND, receive->self, receive->tag));
	VS_EACH_VALUE(struct vs_op, send, *inactive)
		if (send->kind == VS_SEND && send->comm == receive->comm &&
		    send->peer == receive->self && !vs_is_partitioned(send))
			return send;
	return NULL;
}

static const struct vs_op *find_receive(const struct vs_map *inactive, const struct vs_op *send)
{
	return vs_map_get(inactive, key_for(send, VS_RECEIVE, send->self, send->tag))
		       ?: vs_map_get(inactive, key_for(send, VS_RECEIVE, send->self, VS_ANY))
		       ?: vs_map_get(inactive, key_for(send, VS_RECEIVE, VS_ANY, send->tag))
		       ?: vs_map_get(inactive, key_for(send, VS_RECEIVE, VS_ANY, VS_ANY));
}

const struct vs_op *vs_find_unstarted(const struct vs_process *process, const struct vs_op *op)
{
	const struct vs_map *inactive = &vs_mpi(process)->inactive;

	if (!op->comm || op->partner.process || !vs_map_count(inactive) ||
	    process->intact_since == VS_NEVER)
		return NULL;
	if (op->kind == VS_COLLECTIVE)
		return vs_map_get(inactive, key_of(op));
	return op->kind == VS_SEND ? find_receive(inactive, op) : find_send(inactive, op);
}
