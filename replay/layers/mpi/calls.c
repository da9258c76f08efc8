/* Follows each thread through its MPI calls. */
#include "replay/layers/mpi/arguments.h"
#include "replay/layers/mpi/files.h"
#include "replay/layers/mpi/inactive.h"
#include "replay/layers/mpi/layer.h"
#include "replay/layers/mpi/ops.h"
#include "replay/layers/mpi/partitions.h"
#include "replay/layers/mpi/protocol.h"
#include "replay/layers/mpi/wait_lists.h"

static void clear_call(struct vs_call *call)
{
	while (call->ops.len)
		vs_op_put(call->ops.at[--call->ops.len]);
	call->at.process = NULL;
	call->hidden = false;
	call->list = 0;
}

static void end_polling(struct vs_thread *thread)
{
	clear_call(&vs_mpi_thread(thread)->polled);
	vs_mpi_thread(thread)->polling.at.process = NULL;
	vs_end_polling_wait_lists(thread);
}

void vs_mpi_forget_calls(struct vs_thread *thread)
{
	clear_call(&vs_mpi_thread(thread)->call);
	end_polling(thread);
	vs_forget_wait_lists(thread);
	free(vs_mpi_thread(thread)->call.ops.at);
	free(vs_mpi_thread(thread)->polled.ops.at);
	free(vs_mpi_thread(thread)->arguments);
	*vs_mpi_thread(thread) = (struct vs_mpi_thread){ 0 };
}

static void mark_ops(const struct vs_process *process, bool outlasts_gap)
{
	VS_EACH_VALUE(struct vs_thread, thread, process->threads) {
		const struct vs_call *call = vs_whole_call(thread),
				     *polled = vs_whole_polling(thread);

		VS_EACH(op, call->ops)
			(*op)->outlasts_gap = outlasts_gap;
		VS_EACH(op, polled->ops)
			(*op)->outlasts_gap = outlasts_gap;
	}
}

/* Whatever was in flight may have ended in the gap, unless a thread is still seen to wait for it.
 */
void vs_mpi_note_gap(struct vs_process *process)
{
	mark_ops(process, true);
	vs_empty_mailboxes(process);
	vs_partitions_note_gap(process);
	vs_forget_inactive(process);
	VS_EACH_VALUE(struct vs_op, op, vs_mpi(process)->ops) {
		if (op->outlasts_gap)
			continue;
		vs_leave_collective(op);
		vs_disown_op(op);
	}
	mark_ops(process, false);
}

/* Gives the mark its function, and opens the thread's call if the event does. */
static void enter(struct vs_thread *thread, struct vs_mark *at, const struct vs_head *head,
		  uint16_t function)
{
	const struct vs_mpi_info *info = vs_mpi_info(function);
	struct vs_runtime *runtime = &at->process->runtime;

	runtime->layer = &vs_mpi_layer;
	at->in_call = true;
	at->function = function;
	if (head->call != head->seq)
		return;
	at->call_site = at->site;
	clear_call(&vs_mpi_thread(thread)->call);
	vs_mpi_thread(thread)->call.at = *at;
	thread->call = &vs_mpi_thread(thread)->call.at;
	if (!vs_mpi_polls(info))
		end_polling(thread);
	if (info->kind == VS_KIND_INIT)
		runtime->init = *at;
	if (info->kind == VS_KIND_FINALIZE)
		runtime->finalize = *at;
}

/* A call that has an event of its own kind may still come bare: from an older release, or restated.
 */
static void enter_bare(struct vs_thread *thread, struct vs_mark *at,
		       const struct vs_ev_mpi_enter *event)
{
	const struct vs_mpi_info *info = vs_mpi_info(event->function);

	enter(thread, at, &event->head, event->function);
	if (event->head.call != event->head.seq ||
	    (info->kind != VS_KIND_OPAQUE && info->kind != VS_KIND_COLLECTIVE &&
	     info->kind != VS_KIND_ACCESS && info->kind != VS_KIND_EPOCH &&
	     info->kind != VS_KIND_FILE && info->variety != VS_IS_PARTITIONED))
		return;
	vs_mpi_job(at->process->job)->unmodelled[info->variety] +=
		!at->process->job->joined.is_restated;
	vs_mpi_thread(thread)->call.hidden = true;
}

static void add_op(struct vs_thread *thread, struct vs_op *op)
{
	if (vs_mpi_thread(thread)->call.at.process)
		VS_PUSH(vs_mpi_thread(thread)->call.ops, vs_op_get(op));
}

static void join(struct vs_job *job, struct vs_op *op)
{
	vs_op_get(op);
	vs_op_put(vs_mpi_job(job)->joined);
	job->joined.item = vs_mpi_job(job)->joined = op;
}

/* An operation that is restated after its call has returned is part of none. */
static void start(struct vs_thread *thread, const struct vs_head *head, struct vs_op *op)
{
	join(op->at.process->job, op);
	if (vs_mpi(op->at.process)->inactive.count)
		vs_note_started(op);
	VS_NOTIFY(op->at.process->job, op_started, op);
	if (head->call)
		add_op(thread, op);
}

/* The operation of a request outlives the call, which may itself wait for a lock. */
static void start_access(struct vs_thread *thread, const struct vs_event *event,
			 const struct vs_mark *at)
{
	struct vs_op *op = vs_windows_apply(thread, event, at);

	if (op)
		start(thread, &event->as.head, op);
}

/* The call opened bare, and has turned out to be one that the model follows. */
static void reveal(struct vs_thread *thread, const struct vs_head *head,
		   enum vs_mpi_variety variety)
{
	struct vs_call *call = &vs_mpi_thread(thread)->call;
	uint64_t *unmodelled;

	if (!call->at.process || !call->hidden || call->at.seq != head->call ||
	    vs_mpi_info(call->at.function)->variety != variety ||
	    vs_mpi_info(call->at.function)->kind == VS_KIND_TEST)
		return;
	unmodelled = &vs_mpi_job(call->at.process->job)->unmodelled[variety];
	*unmodelled -= *unmodelled > 0;
	call->hidden = false;
}

/* The request of a collective call comes before this event, and that of another call after it. */
static void start_io(struct vs_thread *thread, const struct vs_ev_mpi_io *io,
		     const struct vs_mark *at)
{
	struct vs_mpi_thread *own = vs_mpi_thread(thread);

	if (!vs_mpi_takes(vs_mpi_info(io->function), 'q'))
		vs_start_io(io, at, NULL);
	else if (io->head.call == io->head.seq)
		own->io = *io;
	else
		vs_start_io(io, at, own->call.ops.len ? own->call.ops.at[0] : NULL);
}

static void apply_request_event(struct vs_thread *thread, const struct vs_event *event,
				const struct vs_mark *at)
{
	const struct vs_mark *call = &vs_mpi_thread(thread)->call.at;
	const union vs_payload *as = &event->as;

	if (event->id == VS_EV_mpi_partitions) {
		reveal(thread, &as->head, VS_IS_PARTITIONED);
		vs_note_partitions(&as->mpi_partitions, at);
	} else if (!call->process || call->seq != as->head.call) {
		return;
	} else if (event->id == VS_EV_mpi_local) {
		const struct vs_ev_mpi_io *io = &vs_mpi_thread(thread)->io;
		struct vs_op *op;

		reveal(thread, &as->head, VS_IS_BUFFER);
		op = vs_start_local(&as->mpi_local, call);
		start(thread, &as->head, op);
		if (io->head.seq == call->seq && io->function == call->function)
			vs_start_io(io, call, op);
	} else {
		vs_pass_over(&as->mpi_inactive, at, call);
	}
}

static void wait_for(struct vs_thread *thread, const struct vs_ev_mpi_wait *wait,
		     struct vs_process *process)
{
	enum vs_mpi_kind kind = vs_mpi_info(wait->function)->kind;

	if (wait->list) {
		vs_change_wait_list(thread, wait);
		return;
	}
	vs_mpi_thread(thread)->call.hidden = wait->unknown > 0;
	for (size_t i = 0; i < wait->ops_len; i++) {
		struct vs_op *op = vs_map_get(&vs_mpi(process)->ops, VS_KEY(wait->ops[i]));

		if (!op) {
			vs_mpi_thread(thread)->call.hidden = true;
			continue;
		}
		add_op(thread, op);
		op->cancelling |= kind == VS_KIND_CANCEL;
		if (kind == VS_KIND_REQUEST_FREE)
			vs_disown_op(op);
	}
}

static void complete(const struct vs_ev_mpi_done *done, const struct vs_mark *at)
{
	struct vs_op *op = vs_map_get(&vs_mpi(at->process)->ops, VS_KEY(done->op));
	struct vs_joined *joined = &at->process->job->joined;

	if (!op && done->channel_seq)
		vs_received_unseen(at->process, done);
	if (!op)
		return;
	join(at->process->job, op);
	vs_complete_op(op, done, at);
	if (op->kind != VS_SEND)
		joined->send = op->partner;
}

/* `op` is NULL if the model does not know it. */
static void note_finished(struct vs_thread *thread, struct vs_op *op)
{
	if (!vs_mpi_thread(thread)->call.list)
		return;
	if (op)
		add_op(thread, op);
	else
		vs_mpi_thread(thread)->call.hidden = true;
}

static bool is_polled(const struct vs_thread *thread, const struct vs_op *op)
{
	VS_EACH(each, vs_mpi_thread(thread)->polled.ops) {
		const struct vs_op *other = *each;

		if (other == op ||
		    (op->kind == VS_PROBE && other->kind == VS_PROBE && other->comm == op->comm &&
		     other->peer == op->peer && other->tag == op->tag))
			return true;
	}
	return false;
}

static void add_to_polling(struct vs_thread *thread, const struct vs_mark *at)
{
	if (!vs_mpi_thread(thread)->polling.at.process) {
		vs_mpi_thread(thread)->polled.at = vs_mpi_thread(thread)->call.at;
		vs_mpi_thread(thread)->polling =
			(struct vs_polling){ .at = vs_mpi_thread(thread)->call.at, .count = 1 };
	}
	vs_mpi_thread(thread)->polling.reported = at->time;
	if (vs_mpi_thread(thread)->call.list)
		vs_poll_wait_list(thread);
	else
		vs_mpi_thread(thread)->polled.hidden |= vs_mpi_thread(thread)->call.hidden;
	VS_EACH(op, vs_mpi_thread(thread)->call.ops) {
		if (!is_polled(thread, *op))
			VS_PUSH(vs_mpi_thread(thread)->polled.ops, vs_op_get(*op));
		if ((*op)->kind == VS_PROBE)
			vs_disown_op(*op);
	}
}

/* Ends the operations that the call itself started and that do not outlive it. */
static void end_own_ops(struct vs_thread *thread, int error, const struct vs_mark *at)
{
	const struct vs_mpi_info *info = vs_mpi_info(vs_mpi_thread(thread)->call.at.function);
	bool starts = info->kind != VS_KIND_WAIT && info->kind != VS_KIND_TEST &&
		      info->kind != VS_KIND_CANCEL && info->kind != VS_KIND_REQUEST_FREE;

	VS_EACH(op, vs_mpi_thread(thread)->call.ops) {
		bool sent_anyway = (*op)->kind == VS_SEND && error == VS_ERR_TRUNCATE;

		if (starts && error && !sent_anyway)
			vs_abandon_op(*op);
		else if (starts && vs_mpi_blocks(info) && (*op)->kind != VS_ONE_SIDED)
			vs_complete_op(*op, NULL, at);
	}
}

static void leave(struct vs_thread *thread, const struct vs_ev_mpi_exit *exit,
		  const struct vs_mark *at)
{
	struct vs_process *process = at->process;

	/* The call began in a gap. */
	if (!at->in_call && !exit->empty && vs_has_gaps(process))
		process->progress = process->job->progress = at->time;
	if (!at->in_call)
		return;
	if (exit->empty) {
		add_to_polling(thread, at);
	} else {
		end_polling(thread);
		if (vs_mpi_info(at->function)->variety == VS_IS_RMA)
			vs_window_call_returns(thread, exit->error, at);
		end_own_ops(thread, exit->error, at);
		VS_NOTIFY(process->job, call_returned, thread, exit->error);
		thread->captured.process = NULL;
		if (vs_mpi_thread(thread)->call.hidden)
			process->progress = process->job->progress = at->time;
	}
	process->runtime.finalized |= vs_is_same_call(&process->runtime.finalize, thread->call);
	vs_end_call(thread, at->time, exit->error);
	clear_call(&vs_mpi_thread(thread)->call);
}

void vs_mpi_apply(struct vs_thread *thread, const struct vs_event *event, struct vs_mark *at)
{
	const union vs_payload *as = &event->as;

	switch (event->id) {
	case VS_EV_mpi_init:
		vs_join_world(&as->mpi_init, at);
		break;
	case VS_EV_mpi_comm:
		if (!event->first_seq ||
		    !vs_map_get(&vs_mpi(at->process)->handles, VS_KEY(as->mpi_comm.comm)))
			vs_make_comm(&as->mpi_comm, at);
		break;
	case VS_EV_mpi_comm_free:
		vs_handle_free(
			vs_map_take(&vs_mpi(at->process)->handles, VS_KEY(as->mpi_comm_free.comm)));
		break;
	case VS_EV_mpi_callback:
		vs_mpi(at->process)->callback = *at;
		break;
	case VS_EV_mpi_enter:
		enter_bare(thread, at, &as->mpi_enter);
		break;
	case VS_EV_mpi_send:
		enter(thread, at, &as->head, as->mpi_send.function);
		start(thread, &as->head, vs_start_send(&as->mpi_send, at));
		break;
	case VS_EV_mpi_recv:
		enter(thread, at, &as->head, as->mpi_recv.function);
		start(thread, &as->head, vs_start_receive(&as->mpi_recv, at));
		break;
	case VS_EV_mpi_collective:
		at->turn = as->mpi_collective.coll_seq;
		enter(thread, at, &as->head, as->mpi_collective.function);
		start(thread, &as->head, vs_start_collective(&as->mpi_collective, at));
		break;
	case VS_EV_mpi_access:
		enter(thread, at, &as->head, as->mpi_access.function);
		start_access(thread, event, at);
		break;
	case VS_EV_mpi_epoch:
		enter(thread, at, &as->head, as->mpi_epoch.function);
		vs_windows_apply(thread, event, at);
		break;
	case VS_EV_mpi_window:
	case VS_EV_mpi_attach:
	case VS_EV_mpi_lock_held:
		vs_windows_apply(thread, event, at);
		break;
	case VS_EV_mpi_io:
		enter(thread, at, &as->head, as->mpi_io.function);
		/* It waits for the file system. */
		vs_mpi_thread(thread)->call.hidden |= as->head.call == as->head.seq;
		start_io(thread, &as->mpi_io, at);
		break;
	case VS_EV_mpi_inactive:
	case VS_EV_mpi_partitions:
	case VS_EV_mpi_local:
		apply_request_event(thread, event, at);
		break;
	case VS_EV_mpi_wait:
		enter(thread, at, &as->head, as->mpi_wait.function);
		wait_for(thread, &as->mpi_wait, at->process);
		break;
	case VS_EV_mpi_done:
		complete(&as->mpi_done, at);
		note_finished(thread, vs_joined_op(at->process->job));
		break;
	case VS_EV_mpi_exit:
		leave(thread, &as->mpi_exit, at);
		break;
	case VS_EV_mpi_arguments:
		vs_keep_arguments(thread, &as->mpi_arguments);
		break;
	case VS_EV_mpi_threads_met:
		VS_NOTIFY(at->process->job, threads_met, thread, as->mpi_threads_met.other);
		break;
	case VS_EV_mpi_polling:
		vs_polling_report(&vs_mpi_thread(thread)->polling, at->process->job,
				  as->mpi_polling.empty_polls);
		break;
	default:
		if (!vs_types_apply(event, at) && !vs_worlds_apply(thread, event, at))
			vs_protocol_apply(event, at);
	}
	if (vs_open_footprint)
		vs_mpi_touch(thread, at->process);
	if (at->process->job->order)
		vs_mpi_order_event(at->process->job, event);
}
