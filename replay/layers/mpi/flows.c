/* Counts the messages between two members, to find the footing again after a gap. */
#include "replay/layers/mpi/mpi.h"

#include <sys/param.h>

static bool is_after(uint32_t a, uint32_t b)
{
	return (int32_t)(a - b) > 0;
}

const struct vs_flow *vs_find_flow(const struct vs_comm *comm, int from, int to)
{
	return vs_map_get(&comm->flows, VS_KEY(from, to));
}

static struct vs_flow *flow_of(const struct vs_op *op)
{
	return vs_map_ensure(&op->comm->flows,
			     op->kind == VS_SEND ? VS_KEY(op->self, op->peer)
						 : VS_KEY(op->peer, op->self),
			     sizeof(struct vs_flow));
}

static bool has_drained(struct vs_flow *flow)
{
	if (!flow->out_of_step || flow->sent != flow->received)
		return false;
	flow->out_of_step = false;
	return true;
}

/* Threads number their messages before they emit them, so a jump alone proves no gap. */
bool vs_count_send(struct vs_op *send)
{
	struct vs_flow *flow = send->channel_seq ? flow_of(send) : NULL;

	if (!flow)
		return false;
	if (send->channel_seq != flow->sent + 1 && vs_has_gaps(send->at.process)) {
		flow->out_of_step = true;
		if (is_after(send->channel_seq, flow->sent) || !flow->sent)
			flow->unseen = send->channel_seq - 1;
	}
	if (is_after(send->channel_seq, flow->sent) || !flow->sent)
		flow->sent = send->channel_seq;
	return has_drained(flow);
}

bool vs_count_receive(struct vs_op *receive)
{
	struct vs_flow *flow = receive->channel_seq && receive->peer >= 0 ? flow_of(receive) : NULL;

	if (!flow)
		return false;
	flow->out_of_step |=
		receive->channel_seq != flow->received + 1 && vs_has_gaps(receive->at.process);
	flow->received = receive->channel_seq;
	receive->took_unseen = flow->out_of_step && !is_after(flow->received, flow->unseen);
	return has_drained(flow);
}

void vs_forget_send(const struct vs_op *send)
{
	struct vs_flow *flow = send->channel_seq ? flow_of(send) : NULL;

	if (!flow)
		return;
	flow->out_of_step = true;
	flow->unseen = flow->sent;
}

bool vs_is_out_of_sight(const struct vs_op *op, int member)
{
	const struct vs_process *own = op->at.process, *other = vs_member(op->comm, member);
	const struct vs_flow *flow;

	if (!other || !(own->wrapped || other->wrapped))
		return false;
	if (op->kind == VS_COLLECTIVE)
		return other->wrapped && !op->comm->entered[member];
	flow = op->kind == VS_SEND ? vs_find_flow(op->comm, op->self, member)
				   : vs_find_flow(op->comm, member, op->self);
	if (op->kind != VS_SEND && other->wrapped && (!flow || !flow->sent))
		return true;
	return flow && flow->out_of_step && flow->received != flow->unseen;
}

bool vs_is_any_out_of_sight(const struct vs_op *op, const struct vs_process *likeliest)
{
	int first = MAX(vs_member_of(op->comm, likeliest), 0);

	for (int i = 0; i < op->comm->size; i++) {
		int member = (first + i) % op->comm->size;

		if (member != op->self && vs_is_out_of_sight(op, member))
			return true;
	}
	return false;
}
