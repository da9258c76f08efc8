/* Sends, receives and probes. */
#include "interpose/mpi/call.h"

void vs_call_want_statuses(struct vs_call *call, size_t count)
{
	struct vs_buffer *buffer = &call->buffers[VS_STATUSES];
	size_t size = MAX(count * vs_abi.status_size, VS_LARGEST_STATUS);

	if (!vs_has(call, 's') || vs_word(call, 's') != vs_abi.status_ignore || !count)
		return;
	if (size > buffer->size) {
		if (!vs_buffer_grow(buffer, size))
			return;
		call->statuses_used = size;
	}
	memset(buffer->data, 0, VS_LARGEST_STATUS);
	if (call->statuses_used > VS_LARGEST_STATUS)
		memset(buffer->data, 0, call->statuses_used);
	/* A wait for some of a long array uses few, and tells how many when it returns. */
	call->statuses_used = call->info->variety == VS_IS_SOME ? 0 : size;
	call->words[call->positions['s'] - 1] = (uintptr_t)buffer->data;
}

static inline struct vs_origin note_start(uint32_t seq)
{
	vs_self.call = vs_self.call ?: seq;
	return vs_origin_of(seq);
}

static inline void start_send(struct vs_call *call, struct vs_work *work)
{
	struct vs_ev_mpi_send event;

	work->op = vs_new_op(call);
	work->channel_seq = vs_comm_count_message(work->comm, work->send.peer, VS_SENT);
	event = vs_send_event(work);
	work->origin =
		note_start(vs_emit_mpi_send(vs_self.tid, vs_self.call ?: VS_OPENS_CALL, &event));
	vs_total_send(work->function, event.peer, event.count, event.type_size);
}

static inline void start_recv(struct vs_call *call, struct vs_work *work)
{
	struct vs_ev_mpi_recv event;

	work->recv_op = vs_new_op(call);
	event = vs_recv_event(work);
	work->recv_origin =
		note_start(vs_emit_mpi_recv(vs_self.tid, vs_self.call ?: VS_OPENS_CALL, &event));
}

void vs_work_start(struct vs_call *call, struct vs_work *work)
{
	work->tid = vs_self.tid;
	work->site = call->site;
	if (work->variety == VS_IS_NONE)
		start_recv(call, work);
	else
		start_send(call, work);
}

/* MPICH leaves in the status of MPI_Isendrecv what an earlier request had there. */
static inline bool has_stale_status(const struct vs_work *work)
{
	return (work->function == VS_MPI_Isendrecv || work->function == VS_MPI_Isendrecv_replace) &&
	       vs_abi.name != VS_ABI_OPEN_MPI;
}

/* Only wildcards are taken from the status, which not every library fills in for every call. */
static inline void describe_receipt(const struct vs_work *work, const void *status,
				    struct vs_ev_mpi_done *done)
{
	bool only_looks = work->function == VS_MPI_Probe || work->function == VS_MPI_Iprobe;
	struct vs_status read = { .source = VS_ANY, .tag = VS_ANY };

	if (status && !done->cancelled && work->recv.peer != VS_PROC_NULL) {
		if (has_stale_status(work))
			read.bytes = VS_NO_SIZE;
		else
			vs_status_read(status, &read);
	}
	done->op = work->recv_op;
	done->source = work->recv.peer == VS_ANY ? read.source : work->recv.peer;
	done->tag = work->recv.tag == VS_ANY ? read.tag : work->recv.tag;
	done->bytes = read.bytes;
	if (!done->cancelled && !only_looks && !work->message)
		done->channel_seq = vs_comm_count_message(work->comm, done->source, VS_RECEIVED);
	if (!done->cancelled && !only_looks && work->function != VS_MPI_Mprobe &&
	    work->function != VS_MPI_Improbe)
		vs_total_receive(work->function, work->recv.peer, done->bytes);
}

void vs_work_received(const struct vs_work *work, const void *status, struct vs_ev_mpi_done *done)
{
	describe_receipt(work, status, done);
	vs_emit_mpi_done(vs_self.tid, vs_self.call, done);
}

static inline void read_size(const struct vs_call *call, char buffer, char count, char type,
			     struct vs_envelope *envelope)
{
	envelope->count = vs_count(call, count);
	envelope->type = vs_use_type(vs_handle(vs_word(call, type)));
	envelope->buffer = vs_word(call, buffer);
}

/* A send has no wildcards, so a rank or tag that equals one is a mistake and is kept as given. */
static inline void read_send(struct vs_call *call)
{
	struct vs_envelope *send = &call->work.send;
	int peer = vs_int(call, 'd');

	send->peer = peer == vs_abi.proc_null ? VS_PROC_NULL : peer;
	send->tag = vs_int(call, 'g');
	read_size(call, 'b', 'c', 't', send);
}

static inline void read_recv(struct vs_call *call)
{
	struct vs_envelope *recv = &call->work.recv;
	int peer = vs_int(call, 'S');

	recv->peer = peer == vs_abi.root ? peer : vs_abi_rank(peer);
	recv->tag = vs_abi_tag(vs_int(call, 'G'));
	if (vs_has(call, 'C'))
		read_size(call, 'B', 'C', 'T', recv);
	else if (vs_has(call, 'c')) /* MPI_Sendrecv_replace */
		read_size(call, 'b', 'c', 't', recv);
	else
		*recv = (struct vs_envelope){ .peer = recv->peer, .tag = recv->tag };
}

static inline void read_envelopes(struct vs_call *call)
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
		work->comm = vs_comm_borrow_again(&call->comms, probe->work.comm);
		work->message = probe->work.recv_op;
		work->recv = probe->work.send;
		vs_request_ended(probe, true);
		vs_requests_put(&probe, 1);
	} else { /* MPI_MESSAGE_NO_PROC as a constant, or a probe that we did not see */
		work->comm =
			vs_comm_borrow(&call->comms, vs_abi.comm_null, work->function, call->site);
		work->recv = (struct vs_envelope){ .peer = VS_PROC_NULL, .tag = VS_ANY };
	}
	read_size(call, 'B', 'C', 'T', &work->recv);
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
	call->work.tid = vs_self.tid;
	call->work.site = call->site;
	if (vs_has(call, 'd'))
		start_send(call, &call->work);
	if (vs_has(call, 'S') || vs_has(call, 'M'))
		start_recv(call, &call->work);
}

static void finish_message(struct vs_call *call, enum vs_mpi_error error)
{
	struct vs_ev_mpi_done done = { .error = error };

	if (!vs_has(call, 's')) {
		if (!error)
			vs_call_add_request(call, false);
	} else if (!error && !call->pace.spun_ns) {
		describe_receipt(&call->work, vs_call_status(call, 0), &done);
		vs_emit_with_exit(&done);
		call->has_exited = true;
	} else if (!error || error == VS_ERR_TRUNCATE) {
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
	call->work.send = (struct vs_envelope){ .peer = done.source, .tag = done.tag };
	vs_request_add(VS_MESSAGES, vs_pointer(call, 'M'), &call->work, false);
}

const struct vs_steps vs_message_steps = { want_status, open_message, finish_message };
const struct vs_steps vs_message_init_steps = { NULL, vs_call_emit_enter, finish_message_init };
const struct vs_steps vs_probe_steps = { want_status, open_message, finish_probe };
