/* Sends, receives and probes. */
#include "interpose/mpi/call.h"

void vs_call_want_statuses(struct vs_call *call, size_t count)
{
	void *own;

	if (!vs_has(call, 's') || vs_word(call, 's') != vs_abi.status_ignore || !count)
		return;
	own = vs_call_buffer(call, VS_STATUSES, count * vs_abi.status_size);
	if (!own)
		return;
	memset(own, 0, count * vs_abi.status_size);
	call->words[call->positions['s'] - 1] = (uintptr_t)own;
}

const void *vs_call_status(const struct vs_call *call, size_t index)
{
	const char *statuses = vs_pointer(call, 's');

	if (!statuses || vs_word(call, 's') == vs_abi.status_ignore)
		return NULL;
	return statuses + index * vs_abi.status_size;
}

#define ENVELOPE_FIELDS(work, side) \
	.function = (work)->function, .site = site, .comm = (work)->comm->id, \
	.peer = (work)->side.peer, .tag = (work)->side.tag, .count = (work)->side.count, \
	.type_size = (work)->side.type_size

void vs_work_start(struct vs_work *work, bool sends, uint32_t site)
{
	if (sends)
		work->op = vs_emit_in_call(
			VS_EVENT(mpi_send, ENVELOPE_FIELDS(work, send),
				 .mode = (uint8_t)vs_mpi_info(work->function)->variety,
				 .channel_seq = vs_comm_count_message(work->comm, work->send.peer,
								      VS_SENT)));
	else
		work->recv_op = vs_emit_in_call(
			VS_EVENT(mpi_recv, ENVELOPE_FIELDS(work, recv), .message = work->message));
}

/* Only wildcards are taken from the status, which not every library fills in for every call. */
static void describe_receipt(const struct vs_work *work, const void *status,
			     struct vs_ev_mpi_done *done)
{
	bool only_looks = work->function == VS_MPI_Probe || work->function == VS_MPI_Iprobe;
	struct vs_status read = { .source = VS_ANY, .tag = VS_ANY };

	if (status && !done->cancelled && work->recv.peer != VS_PROC_NULL)
		vs_status_read(status, &read);
	done->op = work->recv_op;
	done->source = work->recv.peer == VS_ANY ? read.source : work->recv.peer;
	done->tag = work->recv.tag == VS_ANY ? read.tag : work->recv.tag;
	done->bytes = read.bytes;
	if (!done->cancelled && !only_looks && !work->message)
		done->channel_seq = vs_comm_count_message(work->comm, done->source, VS_RECEIVED);
}

void vs_work_received(const struct vs_work *work, const void *status, struct vs_ev_mpi_done *done)
{
	describe_receipt(work, status, done);
	vs_emit(VS_EV_mpi_done, &done->head);
}

static void read_size(const struct vs_call *call, char count, char type,
		      struct vs_envelope *envelope)
{
	envelope->count = vs_count(call, count);
	envelope->type_size = vs_type_size(vs_handle(vs_word(call, type)));
}

/* A send has no wildcards, so a rank or tag that equals one is a mistake and is kept as given. */
static void read_send(struct vs_call *call)
{
	struct vs_envelope *send = &call->work.send;
	int peer = vs_int(call, 'd');

	send->peer = peer == vs_abi.proc_null ? VS_PROC_NULL : peer;
	send->tag = vs_int(call, 'g');
	read_size(call, 'c', 't', send);
}

static void read_recv(struct vs_call *call)
{
	struct vs_envelope *recv = &call->work.recv;
	int peer = vs_int(call, 'S');

	recv->peer = peer == vs_abi.root ? peer : vs_abi_rank(peer);
	recv->tag = vs_abi_tag(vs_int(call, 'G'));
	if (vs_has(call, 'C'))
		read_size(call, 'C', 'T', recv);
	else if (vs_has(call, 'c')) /* MPI_Sendrecv_replace */
		read_size(call, 'c', 't', recv);
}

static void read_envelopes(struct vs_call *call)
{
	vs_call_comm(call);
	if (vs_has(call, 'd'))
		read_send(call);
	if (vs_has(call, 'S'))
		read_recv(call);
}

static void read_matched(struct vs_call *call)
{
	const void *place = vs_pointer(call, 'M');
	struct vs_work *work = &call->work;
	struct vs_request *probe = NULL;

	if (place)
		vs_requests_get(VS_MESSAGES, place, place, 1, &probe);
	if (probe) {
		work->comm = vs_comm_hold(probe->work.comm);
		work->message = probe->work.recv_op;
		work->recv = probe->work.recv;
		vs_request_unlist(probe);
		vs_requests_put(&probe, 1);
	} else { /* MPI_MESSAGE_NO_PROC as a constant, or a probe that we did not see */
		work->comm = vs_comm_get(vs_abi.comm_null, work->function, call->site);
		work->recv = (struct vs_envelope){ .peer = VS_PROC_NULL, .tag = VS_ANY };
	}
	read_size(call, 'C', 'T', &work->recv);
}

static void want_status(struct vs_call *call)
{
	vs_call_want_statuses(call, 1);
}

static void open_message(struct vs_call *call)
{
	if (vs_has(call, 'm'))
		read_envelopes(call);
	else
		read_matched(call);
	if (vs_has(call, 'd'))
		vs_work_start(&call->work, true, call->site);
	if (vs_has(call, 'S') || vs_has(call, 'M'))
		vs_work_start(&call->work, false, call->site);
}

static void finish_message(struct vs_call *call, enum vs_mpi_error error)
{
	struct vs_ev_mpi_done done = { .error = error };

	if (!vs_has(call, 's')) {
		if (!error)
			vs_call_add_request(call, false);
	} else if (!error) {
		describe_receipt(&call->work, vs_call_status(call, 0), &done);
		vs_emit_with_exit(&done);
		call->has_exited = true;
	} else if (error == VS_ERR_TRUNCATE) {
		vs_work_received(&call->work, vs_call_status(call, 0), &done);
	}
}

static void finish_message_init(struct vs_call *call, enum vs_mpi_error error)
{
	if (error)
		return;
	read_envelopes(call);
	vs_call_add_request(call, true);
}

static void finish_probe(struct vs_call *call, enum vs_mpi_error error)
{
	struct vs_ev_mpi_done done = { 0 };

	if (error)
		return;
	vs_work_received(&call->work, vs_call_status(call, 0), &done);
	if (!vs_pointer(call, 'M'))
		return;
	call->work.recv.peer = done.source;
	call->work.recv.tag = done.tag;
	vs_request_add(VS_MESSAGES, vs_pointer(call, 'M'), &call->work, false);
}

const struct vs_steps vs_message_steps = { want_status, open_message, finish_message };
const struct vs_steps vs_message_init_steps = { NULL, vs_call_emit_enter, finish_message_init };
const struct vs_steps vs_probe_steps = { want_status, open_message, finish_probe };
