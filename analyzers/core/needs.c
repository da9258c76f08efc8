/* From what a rank waits in to the ranks that it waits on. */
#include "analyzers/core/state.h"

static void add_supplier(const struct vs_state *state, struct vs_need *need,
			 const struct vs_process *process)
{
	if (vs_rank_of(state, process))
		vs_processes_add(&need->from, process);
	else
		need->loose = true;
}

static void need_collective(const struct vs_state *state, struct vs_need *need)
{
	const struct vs_op *op = need->op;
	const struct vs_collective *collective = op->collective;
	bool all_there = collective->arrived + collective->unseen >= op->comm->size;

	/* Which members are neighbours is not recorded. */
	need->loose = all_there || vs_mpi_info(op->at.function)->variety == VS_IS_NEIGHBOR;
	for (int member = 0; member < op->comm->size; member++)
		if (member != op->self && (all_there ? !collective->parts[member].left
						     : !vs_has_entered(collective, member)))
			add_supplier(state, need, vs_member(op->comm, member));
}

static void need_message(const struct vs_state *state, struct vs_need *need)
{
	const struct vs_op *op = need->op;
	const struct vs_process *process = op->at.process;

	if (op->partner.process) {
		need->loose = true;
		add_supplier(state, need, op->partner.process);
		return;
	}
	need->loose = op->cancelling ||
		      (op->kind == VS_PROBE ? vs_message_awaits(op) : !op->queue) ||
		      (op->kind == VS_SEND && op->mode == VS_SEND_BUFFERED);
	need->any = op->peer == VS_ANY;
	if (!need->any) {
		add_supplier(state, need, vs_member(op->comm, op->peer));
		return;
	}
	for (int member = 0; member < op->comm->size; member++)
		if (vs_is_peer(op->comm, op->self, member) &&
		    (vs_member(op->comm, member) != process || op->comm->size == 1))
			add_supplier(state, need, vs_member(op->comm, member));
}

/* Most libraries hold a rank in these two calls until all have made them. */
static void need_everyone(const struct vs_state *state, struct vs_need *need, bool finalizing)
{
	const struct vs_process *process = need->wait->at.process;

	need->loose = true;
	VS_EACH(rank, state->ranks) {
		const struct vs_mpi_process *mpi = rank->process->mpi;

		if (finalizing ? mpi->world == process->mpi->world && !rank->done
			       : !mpi->init.process)
			vs_processes_add(&need->from, rank->process);
	}
}

static void add_needs(const struct vs_state *state, struct vs_rank *rank,
		      const struct vs_wait *wait)
{
	enum vs_mpi_kind kind = vs_mpi_info(wait->at.function)->kind;

	if (kind == VS_KIND_INIT || kind == VS_KIND_FINALIZE) {
		struct vs_need need = { .wait = wait };

		need_everyone(state, &need, kind == VS_KIND_FINALIZE);
		VS_PUSH(rank->needs, need);
	}
	VS_EACH(op, wait->call->ops) {
		struct vs_need need = { .wait = wait, .op = *op };

		if ((*op)->done)
			continue;
		if (!(*op)->comm || (*op)->invalid || (*op)->peer == VS_PROC_NULL)
			need.loose = true;
		else if ((*op)->kind != VS_COLLECTIVE)
			need_message(state, &need);
		else if ((*op)->collective)
			need_collective(state, &need);
		need.loose |= !need.from.all.len ||
			      !(wait->polls || vs_mpi_blocks(vs_mpi_info(wait->at.function)));
		VS_PUSH(rank->needs, need);
	}
}

void vs_list_needs(const struct vs_state *state, struct vs_rank *rank)
{
	VS_EACH(wait, rank->waits.all)
		if (wait->call)
			add_needs(state, rank, wait);
}
