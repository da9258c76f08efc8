#include "interpose/mpi/persistent.h"

/* No library has a handle with this bit. */
#define OWN_HANDLE ((uintptr_t)1 << 63)

static void open_collective_init(struct vs_call *call)
{
	vs_collective_steps.open(call);
}

/* Ranks may start their persistent collectives in any order, so each is counted by itself. */
static struct vs_comm *make_own_comm(struct vs_call *call)
{
	static _Atomic uintptr_t made;
	const struct vs_comm *parent = vs_call_comm(call);
	struct vs_ev_mpi_comm event = { VS_CALL_FIELDS(call), .parent = parent->id,
					.parent_seq = call->coll_seq };
	uintptr_t handle = OWN_HANDLE | ++made;

	if (parent->lineage)
		event.lineage = vs_mix(vs_mix(0, parent->lineage), event.parent_seq);
	vs_comm_duplicated(handle, parent, &event);
	return vs_comm_borrow(&call->comms, handle, call->hook->function, call->site);
}

static void finish_collective_init(struct vs_call *call, enum vs_mpi_error error)
{
	if (error)
		return;
	call->work.op = 0;
	call->work.comm = make_own_comm(call);
	vs_call_add_request(call, true);
}

static void start_collective(struct vs_call *call, struct vs_request *request)
{
	struct vs_work *work = &request->work;
	struct vs_ev_mpi_collective *event = (struct vs_ev_mpi_collective *)work->collective;

	event->comm = work->comm->id;
	event->coll_seq = request->history.starts;
	event->op_id = work->op = vs_new_op(call);
	work->tid = vs_self.tid;
	work->origin = vs_origin_of(vs_emit_mpi_collective(vs_self.tid, vs_self.call, event));
	VS_TOTAL(collectives, 1);
}

void vs_start_persistent(struct vs_call *call, struct vs_request *request)
{
	request->history.starts++;
	request->history.noted = 0;
	request->history.awaits_wait = false;
	if (request->partitions)
		vs_start_partitioned(call, request);
	else if (request->work.collective)
		start_collective(call, request);
	else if (request->work.variety != VS_IS_PARTITIONED &&
		 vs_mpi_info(request->work.function)->kind == VS_KIND_MESSAGE_INIT)
		vs_work_start(call, &request->work);
	vs_request_started(request);
}

void vs_persistent_freed(const struct vs_request *request)
{
	if (request->work.comm && request->work.comm->key & OWN_HANDLE)
		vs_comm_freed(request->work.comm);
}

/* Tests, and waits for one of several, meet requests that have just finished all the time. */
bool vs_may_lack_start(const struct vs_call *call, const struct vs_request *request)
{
	const struct vs_request_history *history = &request->history;
	enum vs_mpi_kind kind = call->info->kind;

	if (!request->persistent || request->active || !request->work.comm ||
	    history->awaits_wait || history->noted == VS_PEEK(vs_checkpoints) + 1)
		return false;
	if (history->starts)
		return kind == VS_KIND_WAIT && call->info->variety == VS_IS_ALL;
	return kind == VS_KIND_WAIT || kind == VS_KIND_TEST;
}

void vs_emit_inactive(const struct vs_call *call, struct vs_request *request)
{
	const struct vs_work *work = &request->work;
	const struct vs_mpi_info *info = vs_mpi_info(work->function);
	struct vs_request_history *history = &request->history;
	struct vs_ev_mpi_inactive event = {
		.function = work->function,
		.site = history->made_at,
		.comm = work->comm->id,
		.starts = history->starts,
		.is_usual = history->starts && history->ended_at == call->site,
	};

	history->noted = VS_PEEK(vs_checkpoints) + 1;
	if (info->kind != VS_KIND_COLLECTIVE_INIT) {
		const struct vs_envelope *side =
			vs_mpi_takes(info, 'd') ? &work->send : &work->recv;

		event.peer = side->peer;
		event.tag = side->tag;
		if (__builtin_mul_overflow(side->count, side->type.size, &event.bytes))
			event.bytes = VS_NO_SIZE;
	}
	vs_emit(VS_EV_mpi_inactive, &event.head);
}

const struct vs_steps vs_collective_init_steps = { NULL, open_collective_init,
						   finish_collective_init };
