#include "replay/layers/mpi/ops.h"

#include "base/log.h"
#include "base/spares.h"
#include "replay/layers/mpi/inactive.h"
#include "replay/layers/mpi/layer.h"
#include "replay/layers/mpi/partitions.h"

struct vs_op *vs_op_get(struct vs_op *op)
{
	op->refs++;
	return op;
}

void vs_op_put(struct vs_op *op)
{
	if (!op || --op->refs)
		return;
	VS_ASSERT(!op->queue);
	vs_collective_put(op->collective);
	vs_rma_put(op->access);
	vs_data_put(&op->sent);
	vs_data_put(&op->received);
	vs_comm_put(op->comm);
	if (op->partitions) {
		vs_op_put(op->partitions->send);
		free(op->partitions);
	}
	if (op->inactivity)
		free(op->inactivity);
	vs_release_block(op, sizeof(*op));
}

static void forbid(struct vs_op *op, bool is_wrong, const char *argument, int64_t value)
{
	if (!is_wrong || op->invalid)
		return;
	op->invalid = argument;
	op->invalid_value = value;
}

uint32_t vs_op_id(const struct vs_event *event)
{
	switch (event->id) {
	case VS_EV_mpi_send:
		return event->as.mpi_send.op_id;
	case VS_EV_mpi_recv:
		return event->as.mpi_recv.op_id;
	case VS_EV_mpi_collective:
		return event->as.mpi_collective.op_id;
	default:
		return 0;
	}
}

static struct vs_op *new_op(enum vs_op_kind kind, uint32_t id, uint32_t comm,
			    const struct vs_mark *at, const struct vs_handle **handle)
{
	struct vs_mpi_process *mpi = vs_mpi(at->process);
	struct vs_op *op = vs_take_block(sizeof(*op));

	*op = (struct vs_op){ .refs = 1,
			      .kind = kind,
			      .id = id ?: at->seq,
			      .is_restated = at->process->job->joined.is_restated,
			      .at = *at,
			      .peer = VS_NO_MEMBER };
	mpi->has_op_ids |= id != 0;
	*handle = vs_map_get(&mpi->handles, VS_KEY(comm));
	if (*handle && (*handle)->comm) {
		op->comm = vs_comm_get((*handle)->comm);
		op->self = (*handle)->self;
		op->turn = op->comm->entered[op->self];
	} else {
		*handle = NULL;
	}
	vs_op_put(vs_map_put(&mpi->ops, VS_KEY(op->id), op));
	return op;
}

/* At the start of a ring, some are not until the first checkpoint. */
static bool is_described(const struct vs_process *process, uint32_t comm)
{
	return !process->wrapped || vs_map_get(&vs_mpi(process)->handles, VS_KEY(comm));
}

static int member_named(const struct vs_handle *handle, int rank)
{
	if (rank == VS_ANY || rank == VS_PROC_NULL)
		return rank;
	return handle && rank >= 0 && rank < handle->peer_count ? handle->peers_from + rank
								: VS_NO_MEMBER;
}

struct envelope {
	uint32_t id, comm;
	int peer, tag;
	int64_t count, type_size;
};

static struct vs_op *new_message(enum vs_op_kind kind, struct envelope given,
				 const struct vs_mark *at)
{
	int tag_ub = vs_mpi(at->process)->tag_ub;
	const struct vs_handle *handle;
	struct vs_op *op = new_op(kind, given.id, given.comm, at, &handle);
	bool is_send = kind == VS_SEND;

	op->peer = member_named(handle, given.peer);
	op->tag = given.tag;
	op->any_source = op->peer == VS_ANY;
	op->any_tag = op->tag == VS_ANY;
	if (given.count < 0 || given.type_size < 0 ||
	    __builtin_mul_overflow(given.count, given.type_size, &op->bytes))
		op->bytes = given.count ? VS_NO_SIZE : 0;
	forbid(op, given.count < 0, "count", given.count);
	forbid(op, given.type_size < 0 && given.count > 0, "datatype", 0);
	forbid(op, !given.comm && given.peer != VS_PROC_NULL, "communicator", 0);
	forbid(op, (handle && op->peer == VS_NO_MEMBER) || (is_send && op->peer == VS_ANY),
	       is_send ? "destination" : "source", given.peer);
	forbid(op, given.tag == VS_ANY ? is_send : given.tag < 0 || (tag_ub && given.tag > tag_ub),
	       "tag", given.tag);
	vs_mpi_job(at->process->job)->unfollowed +=
		given.comm && !handle && is_described(at->process, given.comm);
	return op;
}

static bool can_match(const struct vs_op *op)
{
	return op->comm && !op->invalid && op->peer != VS_PROC_NULL && !vs_is_partitioned(op);
}

struct vs_op *vs_start_send(const struct vs_ev_mpi_send *send, const struct vs_mark *at)
{
	struct vs_op *op = new_message(VS_SEND,
				       (struct envelope){ send->op_id, send->comm, send->peer,
							  send->tag, send->count, send->type_size },
				       at);

	op->sent = vs_data_of(at->process, send->type, send->buffer, send->count);
	op->mode = send->mode;
	op->channel_seq = send->channel_seq;
	vs_mpi_job(at->process->job)->messages++;
	if (can_match(op))
		vs_post_message(op);
	return op;
}

struct vs_op *vs_start_receive(const struct vs_ev_mpi_recv *receive, const struct vs_mark *at)
{
	const struct vs_mpi_info *info = vs_mpi_info(receive->function);
	bool probes = info->kind == VS_KIND_PROBE;
	struct vs_op *op =
		new_message(probes ? VS_PROBE : VS_RECEIVE,
			    (struct envelope){ receive->op_id, receive->comm, receive->peer,
					       receive->tag, receive->count, receive->type_size },
			    at);

	op->received = vs_data_of(at->process, receive->type, receive->buffer, receive->count);
	vs_mpi_job(at->process->job)->probe = 0;
	if (probes) {
		op->bytes = VS_NO_SIZE;
	} else if (vs_mpi_takes(info, 'M')) {
		/* Its probe has taken the message already. */
		struct vs_op *probe =
			vs_map_take(&vs_mpi(at->process)->ops, VS_KEY(receive->message));

		if (probe && probe != op) {
			vs_mpi_job(at->process->job)->probe = probe->at.seq;
			op->partner = probe->partner;
			op->partner_bytes = probe->partner_bytes;
		}
		if (probe == op)
			vs_map_put(&vs_mpi(at->process)->ops, VS_KEY(op->id), op);
		else
			vs_op_put(probe);
	} else if (can_match(op)) {
		vs_post_message(op);
	}
	return op;
}

struct vs_op *vs_start_collective(const struct vs_ev_mpi_collective *entry,
				  const struct vs_mark *at)
{
	const struct vs_handle *handle;
	struct vs_op *op = new_op(VS_COLLECTIVE, entry->op_id, entry->comm, at, &handle);
	bool is_inter = handle && handle->comm->first_group != handle->comm->size;
	bool names_a_root = vs_mpi_takes(vs_mpi_info(entry->function), 'r') &&
			    !(is_inter && (entry->root == VS_ROOT || entry->root == VS_PROC_NULL));

	vs_read_collective_data(op, entry);
	forbid(op, entry->bad_count < 0, "count", entry->bad_count);
	forbid(op, !entry->comm, "communicator", 0);
	forbid(op, handle && names_a_root && member_named(handle, entry->root) < 0, "root",
	       entry->root);
	forbid(op, entry->op == VS_OP_NULL && !is_inter, "reduction", 0);
	vs_mpi_job(at->process->job)->collective_calls++;
	vs_mpi_job(at->process->job)->unfollowed +=
		entry->comm && !handle && is_described(at->process, entry->comm);
	if (op->comm)
		vs_enter_collective(op, entry);
	/* Only its starts touch the buffers of a persistent collective. */
	if (entry->head.call == entry->head.seq &&
	    vs_mpi_info(entry->function)->kind == VS_KIND_COLLECTIVE_INIT) {
		vs_data_put(&op->sent);
		vs_data_put(&op->received);
		op->sent = op->received = (struct vs_data){ 0 };
	}
	return op;
}

struct vs_op *vs_start_one_sided(uint32_t id, struct vs_rma *access, const struct vs_mark *at)
{
	const struct vs_handle *handle;
	struct vs_op *op = new_op(VS_ONE_SIDED, id, 0, at, &handle);

	op->access = vs_rma_get(access);
	op->bytes = VS_NO_SIZE;
	return op;
}

struct vs_op *vs_start_local(const struct vs_ev_mpi_local *local, const struct vs_mark *call)
{
	const struct vs_handle *handle;
	struct vs_op *op = new_op(VS_LOCAL_OP, local->op_id, 0, call, &handle);

	handle = vs_map_get(&vs_mpi(call->process)->handles, VS_KEY(local->comm));
	if (local->comm)
		op->flushed = handle && handle->comm ? handle->comm->id : UINT64_MAX;
	op->bytes = VS_NO_SIZE;
	return op;
}

void vs_pass_over(const struct vs_ev_mpi_inactive *inactive, const struct vs_mark *at,
		  const struct vs_mark *wait)
{
	const struct vs_mpi_info *info = vs_mpi_info(inactive->function);
	const struct vs_handle *handle =
		vs_map_get(&vs_mpi(at->process)->handles, VS_KEY(inactive->comm));
	struct vs_op *op;

	if (!handle || !handle->comm)
		return;
	op = VS_NEW(struct vs_op);
	*op = (struct vs_op){ .refs = 1,
			      .kind = info->kind == VS_KIND_COLLECTIVE_INIT ? VS_COLLECTIVE
				      : vs_mpi_takes(info, 'd')		    ? VS_SEND
									    : VS_RECEIVE,
			      .at = *at,
			      .comm = vs_comm_get(handle->comm),
			      .self = handle->self,
			      .peer = member_named(handle, inactive->peer),
			      .tag = inactive->tag,
			      .bytes = inactive->bytes,
			      .inactivity = VS_NEW(struct vs_inactivity) };
	op->at.function = inactive->function;
	*op->inactivity = (struct vs_inactivity){ *wait, inactive->starts, inactive->is_usual };
	vs_note_inactive(op);
}

void vs_disown_op(struct vs_op *op)
{
	struct vs_map *ops = &vs_mpi(op->at.process)->ops;

	if (vs_map_get(ops, VS_KEY(op->id)) == op)
		vs_op_put(vs_map_take(ops, VS_KEY(op->id)));
}

void vs_abandon_op(struct vs_op *op)
{
	if (op->done)
		return;
	vs_withdraw_message(op);
	vs_withdraw_partitioned(op);
	vs_leave_collective(op);
	op->done = op->cancelled = true;
	vs_disown_op(op);
}

/* A wildcard has taken a message, and the library did not say which. */
static bool is_outcome_unknown(const struct vs_op *op, const struct vs_ev_mpi_done *done)
{
	return done->bytes == VS_NO_SIZE &&
	       ((op->any_source && done->source == VS_ANY) || (op->any_tag && done->tag == VS_ANY));
}

void vs_complete_op(struct vs_op *op, const struct vs_ev_mpi_done *done, const struct vs_mark *in)
{
	bool takes_message =
		op->kind == VS_PROBE && vs_mpi_takes(vs_mpi_info(op->at.function), 'M');
	struct vs_process *process = op->at.process;

	if (op->done)
		return;
	if (done ? done->cancelled : op->kind == VS_RECEIVE || op->kind == VS_PROBE) {
		vs_abandon_op(op);
		return;
	}
	if (takes_message && can_match(op))
		vs_post_message(op);
	op->done = true;
	op->error = done ? done->error : VS_MPI_SUCCESS;
	op->is_guessed = done && done->guessed;
	if (done && op->kind != VS_SEND && op->queue) {
		struct vs_process *sender;

		op->channel_seq = done->channel_seq;
		if (is_outcome_unknown(op, done))
			vs_received_something(op);
		else
			vs_received(op, vs_source_of(op->comm, op->self, done->source),
				    done->tag < 0 ? -1 : done->tag);
		sender = vs_member(op->comm, op->peer);
		if (sender)
			sender->heard = in->time;
	}
	vs_leave_collective(op);
	if (op->access)
		vs_rma_request_done(op->access, in);
	process->progress = process->job->progress = in->time;
	VS_NOTIFY(process->job, op_done, op, in);
	if (process->job->order)
		vs_mpi_order_op(op, in);
	if (!takes_message)
		vs_disown_op(op);
}
