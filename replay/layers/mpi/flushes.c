#include "replay/layers/mpi/flushes.h"

static bool is_covered(const struct vs_op *flush, const struct vs_op *send)
{
	return send->at.time <= flush->at.time &&
	       (!flush->flushed || flush->flushed == send->comm->id);
}

/* A library delivers small messages without their receives. */
const struct vs_op *vs_send_to_flush(const struct vs_op *flush)
{
	const struct vs_op *largest = NULL;

	VS_EACH_VALUE(struct vs_op, send, vs_mpi(flush->at.process)->buffered)
		if (is_covered(flush, send) && (!largest || send->bytes > largest->bytes))
			largest = send;
	return largest;
}

/* Which of the sends have left the buffer is not known, so any of their receivers may do. */
void vs_need_flush(struct vs_needs *needs, struct vs_need *need, const struct vs_op *flush)
{
	const struct vs_process *process = flush->at.process;
	const struct vs_op *largest = vs_send_to_flush(flush);
	struct vs_suppliers *from;
	bool is_new;

	if (!largest)
		return;
	from = vs_suppliers_of(needs, flush, 0, &is_new);
	need->loose = process->lost > 0;
	VS_EACH_VALUE(struct vs_op, send, vs_mpi(process)->buffered) {
		if (!is_covered(flush, send))
			continue;
		if (is_new)
			vs_add_supplier(from, vs_member(send->comm, send->peer));
		need->loose |= send->partner.process || send->cancelling;
		need->any |= vs_member(send->comm, send->peer) !=
			     vs_member(largest->comm, largest->peer);
		need->is_unsure |= process->wrapped || vs_is_out_of_sight(send, send->peer);
	}
	need->from = from;
	need->object = largest;
	need->at = largest->at;
	need->gives = true;
	need->counterpart = largest->partner;
	need->undriven = largest->partner.process && !need->any ? "MPI" : NULL;
}
