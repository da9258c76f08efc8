/* What a thread waits in, and the ranks that it waits on. */
#include "replay/layers/mpi/flushes.h"
#include "replay/layers/mpi/layer.h"
#include "replay/layers/mpi/names.h"
#include "replay/layers/mpi/partitions.h"
#include "replay/layers/mpi/wait_lists.h"
#include "replay/model/processes.h"

#define MAX_OPS_NAMED 2

const struct vs_call *vs_call_of(const struct vs_wait *wait)
{
	return wait->layer == &vs_mpi_layer ? wait->object : NULL;
}

struct vs_op *vs_op_needed(const struct vs_need *need)
{
	return need->wait->layer == &vs_mpi_layer ? (struct vs_op *)need->object : NULL;
}

static void add_wait(struct vs_waits *waits, const struct vs_thread *thread, int64_t time)
{
	const struct vs_mpi_thread *own = vs_mpi_thread(thread);
	const struct vs_mpi_info *info = vs_mpi_info(own->call.at.function);
	struct vs_wait wait = { .layer = &vs_mpi_layer, .thread = thread };
	const struct vs_call *call;

	if (vs_polling_at(&own->polling, time) && (!own->call.at.process || vs_mpi_polls(info))) {
		call = vs_whole_polling(thread);
		wait.polls = true;
		wait.any = call->at.function != VS_MPI_Testall &&
			   call->at.function != VS_MPI_Request_get_status_all;
	} else if (own->call.at.process) {
		call = vs_whole_call(thread);
		wait.any = info->variety == VS_IS_ANY || info->variety == VS_IS_SOME;
	} else {
		return;
	}
	wait.object = call;
	wait.at = call->at;
	wait.hidden = call->hidden;
	wait.name = vs_mpi_info(wait.at.function)->name;
	VS_PUSH(waits->all, wait);
}

void vs_mpi_find_waits(struct vs_waits *waits, const struct vs_process *process, int64_t time)
{
	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		add_wait(waits, thread, time);
}

static bool has_unmatched(const struct vs_call *call)
{
	VS_EACH(op, call->ops)
		if (!(*op)->done && !(*op)->partner.process)
			return true;
	return false;
}

const char *vs_mpi_awaited_text(struct vs_pool *pool, const struct vs_wait *wait)
{
	const struct vs_call *call = vs_call_of(wait);
	/* A matched operation is not what holds the call up, though it ends only with the call. */
	bool only_unmatched = has_unmatched(call);
	const char *ops = NULL;
	int open = 0, named = 0;

	VS_EACH(each, call->ops) {
		const struct vs_op *op = *each,
				   *send = vs_is_flush(op) ? vs_send_to_flush(op) : NULL;

		if (op->kind == VS_LOCAL_OP && !send && op->at.seq == wait->at.seq)
			return NULL;
		if (op->kind == VS_COLLECTIVE && op->at.seq == wait->at.seq)
			return vs_text(pool, " on %s", vs_comm_name(pool, op->comm));
		open += !op->done;
		if (op->done || (only_unmatched && op->partner.process) || named == MAX_OPS_NAMED)
			continue;
		ops = vs_join(pool, ops, wait->any ? " or " : " and ",
			      vs_op_phrase(pool, send ?: op));
		named++;
	}
	if (open > named)
		ops = vs_text(pool, "%s, among %d operations", ops, open);
	return ops ? vs_text(pool, " for %s", ops) : NULL;
}

static void need_collective(struct vs_needs *needs, struct vs_need *need, const struct vs_op *op)
{
	const struct vs_collective *collective = op->collective;
	bool all_there = collective->arrived + collective->unseen >= op->comm->size, is_new;
	struct vs_suppliers *from = vs_suppliers_of(needs, collective, 0, &is_new);

	/* Which members are neighbours is not recorded. */
	need->loose = all_there || vs_mpi_info(op->at.function)->variety == VS_IS_NEIGHBOR;
	need->from = from;
	need->undriven = all_there && !collective->unseen ? "MPI" : NULL;
	if (!is_new)
		return;
	from->what = vs_text(&needs->pool, "their %s collective #%u on %s",
			     all_there ? "part in" : "entry into", collective->seq,
			     vs_comm_name(&needs->pool, op->comm));
	for (int member = 0; member < op->comm->size; member++) {
		if (all_there ? collective->parts[member].left : vs_has_entered(collective, member))
			continue;
		vs_add_supplier(from, vs_member(op->comm, member));
		from->is_unsure |= vs_is_out_of_sight(op, member);
	}
}

/* The receiver is among them, and like any rank that waits, it sends nothing. */
static const struct vs_suppliers *senders_to(struct vs_needs *needs, const struct vs_op *op)
{
	bool is_new;
	struct vs_suppliers *from =
		vs_suppliers_of(needs, op->comm, op->self < op->comm->first_group, &is_new);

	if (!is_new)
		return from;
	from->what = vs_text(&needs->pool, "a message from any of them on %s",
			     vs_comm_name(&needs->pool, op->comm));
	for (int member = 0; member < op->comm->size; member++)
		if (vs_is_peer(op->comm, op->self, member))
			vs_add_supplier(from, vs_member(op->comm, member));
	return from;
}

static void need_message(struct vs_needs *needs, struct vs_need *need, const struct vs_op *op)
{
	need->gives = op->kind == VS_SEND;
	need->any = op->peer == VS_ANY && !op->partner.process;
	need->loose = op->partner.process || op->cancelling ||
		      (op->kind == VS_PROBE ? vs_message_awaits(op) : !op->queue) ||
		      (op->kind == VS_SEND && op->mode == VS_SEND_BUFFERED);
	need->counterpart = op->partner;
	need->undriven = op->partner.process ? "MPI" : NULL;
	need->from = need->any ? senders_to(needs, op)
			       : vs_only_supplier(needs, op->partner.process
								 ?: vs_member(op->comm, op->peer));
	if (!need->any)
		need->is_unsure = vs_is_out_of_sight(op, op->peer);
	else if (need->from->wrapped || op->at.process->wrapped)
		need->is_unsure = vs_is_any_out_of_sight(op, need->from->wrapped);
}

/* Most libraries hold a rank in these two calls until all have made them. */
static const struct vs_suppliers *latecomers(struct vs_needs *needs,
					     const struct vs_process *process, bool finalizing)
{
	const struct vs_world *world = finalizing ? vs_mpi(process)->world : NULL;
	bool is_new;
	struct vs_suppliers *from = vs_suppliers_of(needs, world, 1 + finalizing, &is_new);

	if (!is_new)
		return from;
	from->what = finalizing ? "their call of MPI_Finalize" : "their call of MPI_Init";
	VS_EACH_RANK(other, process->job)
		if (finalizing ? vs_mpi(other)->world == world && !other->runtime.finalize.process
			       : !other->runtime.init.process)
			vs_add_supplier(from, other);
	return from;
}

void vs_mpi_find_needs(struct vs_needs *needs, const struct vs_wait *wait)
{
	const struct vs_mpi_info *info = vs_mpi_info(wait->at.function);
	const struct vs_runtime *runtime = &wait->at.process->runtime;
	bool finalizes = vs_is_same_call(&runtime->finalize, &wait->at);
	struct vs_need blank = { .wait = wait,
				 .from = vs_only_supplier(needs, NULL),
				 .loose = true };

	if (finalizes || info->kind == VS_KIND_INIT || vs_is_same_call(&runtime->init, &wait->at)) {
		struct vs_need need = blank;

		need.from = latecomers(needs, wait->at.process, finalizes);
		VS_PUSH(needs->all, need);
	}
	VS_EACH(each, vs_call_of(wait)->ops) {
		const struct vs_op *op = *each;
		bool is_followed = op->comm && !op->invalid && op->peer != VS_PROC_NULL;
		struct vs_need need = blank;

		/* window_waits.c has the needs of an access. */
		if (op->done || op->access)
			continue;
		need.object = op;
		need.at = op->at;
		if (vs_is_flush(op))
			vs_need_flush(needs, &need, op);
		else if (is_followed && vs_is_partitioned(op))
			vs_need_partitions(needs, &need, op);
		else if (is_followed && op->kind != VS_COLLECTIVE)
			need_message(needs, &need, op);
		else if (is_followed && op->collective)
			need_collective(needs, &need, op);
		need.loose |= need.from->has_strangers || !need.from->ranks.all.len ||
			      !(wait->polls || vs_mpi_blocks(info));
		VS_PUSH(needs->all, need);
	}
}
