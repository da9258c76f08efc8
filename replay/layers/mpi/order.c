/* What MPI tells of the order of events on different hosts. */
#include "replay/model/order.h"

#include "replay/layers/mpi/layer.h"

enum family {
	MESSAGE = VS_LAYER_mpi,
	COLLECTIVE = MESSAGE + 0x100,
	INIT = MESSAGE + 0x200,
};

static uint64_t pair(int from, int to)
{
	return (uint64_t)(uint32_t)from << 32 | (uint32_t)to;
}

/* Whatever the tags, n messages cannot have been received before n were sent. */
static void note_message(const struct vs_op *op, int64_t time)
{
	bool sends = op->kind == VS_SEND;

	if (op->comm && op->channel_seq && op->peer >= 0 &&
	    vs_may_be_apart(op->at.process, vs_member(op->comm, op->peer)))
		vs_add_half(VS_KEY(MESSAGE, op->comm->id,
				   sends ? pair(op->self, op->peer) : pair(op->peer, op->self),
				   op->channel_seq),
			    sends ? VS_IS_CAUSE : VS_IS_EFFECT, op->at.process, time);
}

/* No member returns before all have entered. Only the pairs with the first member are used. */
struct meeting {
	enum family family;
	uint64_t id, turn;
	int self;
	const struct vs_process *process;
	int64_t entered, returned;
};

static void meet(const struct meeting *at, int member, const struct vs_process *other)
{
	if (member == at->self || !vs_may_be_apart(at->process, other))
		return;
	vs_add_half(VS_KEY(at->family, at->id, pair(at->self, member), at->turn), VS_IS_CAUSE,
		    at->process, at->entered);
	vs_add_half(VS_KEY(at->family, at->id, pair(member, at->self), at->turn), VS_IS_EFFECT,
		    at->process, at->returned);
}

static bool synchronizes(const struct vs_op *op)
{
	uint16_t function = op->at.function;

	return function == VS_MPI_Barrier ||
	       ((function == VS_MPI_Allreduce || function == VS_MPI_Allgather ||
		 function == VS_MPI_Alltoall) &&
		op->collective->parts[op->self].send_bytes > 0);
}

void vs_mpi_order_op(const struct vs_op *op, const struct vs_mark *in)
{
	if (op->error || op->kind == VS_SEND)
		return;
	if (op->kind != VS_COLLECTIVE) {
		note_message(op, in->time);
	} else if (op->collective && synchronizes(op) && op->comm->first_group == op->comm->size) {
		struct meeting meeting = {
			COLLECTIVE, op->comm->id, pair(op->at.function, (int)op->collective->seq),
			op->self,   in->process,  op->at.time,
			in->time
		};

		for (int member = 0; member < (op->self ? 1 : op->comm->size); member++)
			meet(&meeting, member, vs_member(op->comm, member));
	}
}

static void note_init(const struct vs_process *process)
{
	const struct vs_mpi_process *mpi = vs_mpi(process);
	struct meeting meeting = { INIT,
				   (uintptr_t)mpi->world,
				   0,
				   mpi->rank,
				   process,
				   process->runtime.init.time,
				   mpi->initialized.time };

	for (int rank = 0;
	     mpi->world && !vs_has_gaps(process) && rank < (mpi->rank ? 1 : mpi->world->size);
	     rank++)
		meet(&meeting, rank, mpi->world->ranks[rank]);
}

void vs_mpi_order_event(const struct vs_job *job, const struct vs_event *event)
{
	if (event->id == VS_EV_mpi_send)
		note_message(vs_joined_op(job), vs_joined_op(job)->at.time);
	else if (event->id == VS_EV_mpi_init && !event->as.mpi_init.by_session)
		note_init(job->joined.at.process);
}

const struct vs_process *vs_mpi_awaited_sender(const struct vs_process *process,
					       const struct vs_event *event)
{
	const struct vs_ev_mpi_done *done = &event->as.mpi_done;
	const struct vs_op *op = event->id == VS_EV_mpi_done
					 ? vs_map_get(&vs_mpi(process)->ops, VS_KEY(done->op))
					 : NULL;
	const struct vs_flow *flow;
	int source;

	if (!op || !op->comm || !done->channel_seq || op->kind == VS_SEND ||
	    op->kind == VS_COLLECTIVE)
		return NULL;
	source = vs_source_of(op->comm, op->self, done->source);
	flow = vs_find_flow(op->comm, source, op->self);
	return flow && (int32_t)(done->channel_seq - flow->sent) <= 0 ? NULL
								      : vs_member(op->comm, source);
}
