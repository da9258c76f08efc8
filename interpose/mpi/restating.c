#include "interpose/mpi/restating.h"

#include "interpose/mpi/persistent.h"

_Atomic uint32_t vs_checkpoints;

/* By all threads since the last checkpoint, as far as they have told. */
static uint64_t events_written;

/* A thread that takes over another's writer goes on with its numbers. */
static uint32_t events_since_asked(void)
{
	static uint32_t seq_when_asked[VS_MAX_WRITERS];
	const struct vs_writer *writer = vs_self.writer;
	uint32_t *former = &seq_when_asked[writer->number % VS_MAX_WRITERS];
	uint32_t count = writer->seq - *former;

	*former = writer->seq;
	return count;
}

/* Accesses to windows and local operations have an `op` too, and are not restated. */
static bool has_send(const struct vs_work *work)
{
	return work->op && vs_mpi_takes(vs_mpi_info(work->function), 'g');
}

static void restate_work(const struct vs_work *work, uint32_t call)
{
	const struct vs_head head = { .tid = work->tid, .call = call };

	if (work->collective) {
		struct vs_ev_mpi_collective collective = *work->collective;

		collective.head = head;
		vs_restate(&work->origin, VS_EV_mpi_collective, &collective.head);
	} else if (has_send(work)) {
		struct vs_ev_mpi_send send = vs_send_event(work);

		send.head = head;
		vs_restate(&work->origin, VS_EV_mpi_send, &send.head);
	}
	if (work->recv_op) {
		struct vs_ev_mpi_recv recv = vs_recv_event(work);

		recv.head = head;
		vs_restate(&work->recv_origin, VS_EV_mpi_recv, &recv.head);
	}
}

static void restate_call(const struct vs_call *call, uint32_t seq)
{
	const struct vs_head head = { .tid = call->tid, .call = seq };
	const struct vs_work *work = &call->work;

	if (call->has_wait) {
		struct vs_ev_mpi_wait wait = call->wait;

		wait.head = head;
		if (call->list)
			vs_wait_list_restate(call->list, &wait, &call->opening);
		else
			vs_restate(&call->opening, VS_EV_mpi_wait, &wait.head);
	} else if (work->collective || has_send(work) || work->recv_op) {
		restate_work(work, seq);
	} else {
		vs_restate(&call->opening, VS_EV_mpi_enter,
			   &(struct vs_ev_mpi_enter){ head, VS_CALL_FIELDS(call) }.head);
	}
}

/* A thread that is blocked writes nothing, so its call is restated by those that go on. */
static void restate_calls(bool alone)
{
	const struct vs_call *own = vs_thread_call();

	if (alone) {
		if (own && own->open_as)
			restate_call(own, own->open_as);
		return;
	}
	vs_sharing.is_read = true;
	for (const struct vs_call *call = vs_threads; call; call = call->next) {
		uint32_t seq = call->open_as;

		if (seq)
			restate_call(call, seq);
	}
	vs_sharing.is_read = false;
}

void vs_mpi_checkpoint(void)
{
	const struct vs_request *request;
	size_t count;
	bool alone;

	if (!vs_thread_joins())
		return;
	alone = vs_lock_requests();
	request = vs_open_requests(&count);
	events_written += events_since_asked();
	if (events_written >= VS_EVENTS_PER_RESTATED * (count + vs_polls_seen())) {
		for (; request; request = request->newer) {
			restate_work(&request->work, 0);
			if (request->partitions)
				vs_emit_partitions(request);
		}
		vs_restate_locks();
		restate_calls(alone);
		vs_checkpoints++;
		events_written = 0;
		events_since_asked();
	}
	vs_unlock_requests(alone);
}
