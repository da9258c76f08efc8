/* Collectives. */
#include "interpose/mpi/collective_data.h"

/* The special roots exist only on intercommunicators. Elsewhere they are mistakes. */
static int read_root(const struct vs_call *call)
{
	const struct vs_comm *comm = call->work.comm;
	int root = vs_int(call, 'r');

	if (!vs_has(call, 'r'))
		return VS_NO_RANK;
	if (root == vs_abi.any_source || (comm->rank >= 0 && !comm->remote.size))
		return root;
	return vs_abi_rank(root);
}

static void open_collective(struct vs_call *call)
{
	struct vs_comm *comm = vs_call_comm(call);
	struct vs_ev_mpi_collective *event = &call->collective;
	struct vs_work *work = &call->work;

	*event =
		(struct vs_ev_mpi_collective){ VS_CALL_FIELDS(call),	 .comm = comm->id,
					       .root = read_root(call),	 .op_id = vs_new_op(call),
					       .send_bytes = VS_NO_SIZE, .recv_bytes = VS_NO_SIZE };
	if (comm->id)
		event->coll_seq = call->coll_seq = vs_shared_add(&comm->collectives, 1);
	if (vs_has(call, 'o'))
		event->op = vs_abi_op(vs_handle(vs_word(call, 'o')));
	vs_describe_collective_data(call, event);
	/* Of all the arguments of windows and files, only a file's new size must be the same. */
	if (call->info->variety == VS_IS_IO && vs_has(call, 'z'))
		event->send_bytes = (int64_t)vs_word(call, 'z');
	vs_self.call = vs_emit_mpi_collective(vs_self.tid, VS_OPENS_CALL, event);
	VS_TOTAL(collectives, vs_mpi_acts_on(call->info) == VS_COMMUNICATOR);
	work->collective = event;
	work->op = event->op_id;
	work->tid = vs_self.tid;
	work->origin = vs_origin_of(vs_self.call);
}

static void finish_collective(struct vs_call *call, enum vs_mpi_error error)
{
	if (error)
		return;
	vs_call_add_comm(call);
	if (vs_has(call, 'F'))
		vs_comm_freed(call->work.comm);
	vs_call_add_request(call, false);
}

const struct vs_steps vs_collective_steps = { NULL, open_collective, finish_collective };
