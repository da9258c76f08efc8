/* Operations that no other rank has a share in, such as a flush of the buffered sends. */
#include "interpose/mpi/persistent.h"

void vs_start_local(struct vs_call *call, uint32_t comm)
{
	uint32_t op = vs_new_op(call);

	VS_EMIT(mpi_local, .comm = comm, .op_id = op);
	if (vs_has(call, 'q'))
		call->work.op = op;
}

static void open_flush(struct vs_call *call)
{
	vs_call_emit_enter(call);
	vs_start_local(call, vs_has(call, 'm') ? vs_call_comm(call)->id : 0);
}

void vs_finish_local(struct vs_call *call, enum vs_mpi_error error)
{
	if (!error)
		vs_call_add_request(call, false);
}

const struct vs_steps vs_flush_steps = { NULL, open_flush, vs_finish_local };
