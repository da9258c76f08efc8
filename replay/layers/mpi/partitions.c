#include "replay/layers/mpi/partitions.h"

static struct vs_map *unmatched_of(const struct vs_process *process)
{
	return &vs_mpi_job(process->job)->partitioned;
}

static uint64_t pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static struct vs_key key_of(const struct vs_op *op)
{
	return VS_KEY(op->comm->id,
		      op->kind == VS_SEND ? pair(op->self, op->peer) : pair(op->peer, op->self),
		      op->tag, pair(op->partitions->ordinal, op->partitions->round));
}

static void join(struct vs_op *send, struct vs_op *receive)
{
	send->partner = receive->at;
	send->partner_bytes = receive->bytes;
	receive->partner = send->at;
	receive->partner_bytes = send->bytes;
	receive->partitions->send = vs_op_get(send);
	VS_NOTIFY(send->at.process->job, matched, send, receive);
}

static void post(struct vs_op *op)
{
	struct vs_map *unmatched = unmatched_of(op->at.process);
	struct vs_op *other = vs_map_take(unmatched, key_of(op));

	if (!other || other->kind == op->kind)
		vs_map_put(unmatched, key_of(op), vs_op_get(op));
	else if (op->kind == VS_SEND)
		join(op, other);
	else
		join(other, op);
	vs_op_put(other);
}

static void begin(struct vs_op *op, const struct vs_ev_mpi_partitions *event)
{
	op->partitions = VS_NEW(struct vs_partitions);
	*op->partitions = (struct vs_partitions){ .ordinal = event->ordinal,
						  .round = event->round,
						  .count = event->partitions,
						  .unready = UINT32_MAX };
	if (!event->ordinal || op->any_source || op->any_tag)
		vs_mpi_job(op->at.process->job)->unmodelled[VS_IS_PARTITIONED]++;
	else if (op->comm && !op->invalid && op->peer >= 0)
		post(op);
}

void vs_note_partitions(const struct vs_ev_mpi_partitions *event, const struct vs_mark *at)
{
	struct vs_op *op = vs_map_get(&vs_mpi(at->process)->ops, VS_KEY(event->op));

	if (!op || !vs_is_partitioned(op) || (op->kind != VS_SEND && op->kind != VS_RECEIVE))
		return;
	if (!op->partitions)
		begin(op, event);
	op->partitions->as_of = at->time;
	/* The events of two threads may be out of order. */
	if (event->unready > op->partitions->unready)
		return;
	if (at->in_call && vs_mpi_info(at->function)->kind == VS_KIND_OPAQUE) {
		op->partitions->marked = *at;
		op->partitions->marked.site = at->call_site;
	}
	op->partitions->unready = event->unready;
	op->partitions->first_unready = event->first_unready;
}

void vs_withdraw_partitioned(struct vs_op *op)
{
	struct vs_map *unmatched = unmatched_of(op->at.process);

	if (op->partitions && op->comm && vs_map_get(unmatched, key_of(op)) == op)
		vs_op_put(vs_map_take(unmatched, key_of(op)));
}

void vs_partitions_note_gap(const struct vs_process *process)
{
	VS_EACH_VALUE(struct vs_op, op, *unmatched_of(process))
		if (op->at.process == process
			    ? !op->outlasts_gap
			    : op->done && vs_member(op->comm, op->peer) == process)
			vs_withdraw_partitioned(op);
}

const struct vs_op *vs_unready_send(const struct vs_op *op)
{
	const struct vs_op *send =
		op->partitions && op->kind != VS_SEND ? op->partitions->send : op;

	if (!send || !send->partitions || send->done || !send->partitions->unready)
		return NULL;
	return send->partitions->as_of >= send->at.process->intact_since &&
			       !vs_mpi(send->at.process)->callback.process
		       ? send
		       : NULL;
}

bool vs_partitions_are_hidden(const struct vs_op *op)
{
	const struct vs_process *peer = vs_member(op->comm, op->peer);

	return !peer || vs_has_gaps(peer) || vs_has_gaps(op->at.process);
}

void vs_need_partitions(struct vs_needs *needs, struct vs_need *need, const struct vs_op *op)
{
	const struct vs_process *own = op->at.process, *peer = vs_member(op->comm, op->peer);
	const struct vs_op *unready = vs_unready_send(op);

	need->gives = op->kind == VS_SEND;
	need->counterpart = op->partner;
	need->from = vs_only_supplier(needs, unready ? unready->at.process : peer);
	if (unready) {
		need->loose = false;
	} else if (op->partner.process) {
		need->undriven = "MPI";
	} else if (op->partitions && peer) {
		need->loose = own->lost || peer->lost ||
			      vs_mpi_job(own->job)->unmodelled[VS_IS_PARTITIONED];
		need->is_unsure = vs_partitions_are_hidden(op);
	}
}
