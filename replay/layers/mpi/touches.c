/* What an event of MPI touches, other than maps; see replay/prefetch.h. */
#include "replay/layers/mpi/datatype.h"
#include "replay/layers/mpi/layer.h"
#include "replay/layers/mpi/mailbox.h"

static void touch_member(const struct vs_comm *comm, int member)
{
	const struct vs_process *process = vs_member(comm, member);

	VS_TOUCH(comm->members[member]);
	if (process) {
		VS_TOUCH(vs_world_of(comm, member)->ranks[comm->members[member]]);
		VS_TOUCH_MEMBERS(process, job, part);
	}
}

static void touch_op(const struct vs_op *op)
{
	const struct vs_comm *comm = op->comm;
	int receiver = op->kind == VS_SEND ? op->peer : op->self;

	vs_touch(op->sent.type, sizeof(struct vs_datatype));
	vs_touch(op->received.type, sizeof(struct vs_datatype));
	if (!comm)
		return;
	VS_TOUCH(comm->entered[op->self]);
	if (op->kind == VS_RECEIVE && op->peer >= 0 && op->peer < comm->size)
		touch_member(comm, op->peer);
	if (comm->inboxes && receiver >= 0 && receiver < comm->size) {
		VS_TOUCH(comm->inboxes[receiver]);
		vs_touch(comm->inboxes[receiver].mailbox, sizeof(struct vs_mailbox));
	}
}

void vs_mpi_touch(const struct vs_thread *thread, const struct vs_process *process)
{
	const struct vs_op *op = vs_joined_op(process->job);

	VS_TOUCH(*vs_mpi(process));
	vs_touch(vs_mpi_thread(thread)->call.ops.at, sizeof(void *));
	if (op)
		touch_op(op);
}
