/* Sends and receives. */
#include "transport/mpi/library.h"

static void sent(struct vs_transfer *transfer)
{
	struct vs_request *send = VS_REQUEST_OF(transfer);

	vs_mpi_status_set_cancelled(&send->status, transfer->was_cancelled);
	free(send->packed);
	send->packed = NULL;
	vs_complete(send);
}

int vs_start_send(struct vs_request *send)
{
	if (send->peer == MPI_PROC_NULL || send->mode == VS_BUFFERED) {
		int error = send->peer == MPI_PROC_NULL ? MPI_SUCCESS : vs_send_buffered(send);

		if (!error)
			vs_complete(send);
		return error;
	}
	if (!vs_is_flat(send->data)) {
		send->packed = vs_resize(NULL, send->envelope.bytes, 1);
		vs_pack(send->data, send->packed);
	}
	send->transfer = (struct vs_transfer){ .peer = send->peer,
					       .envelope = send->envelope,
					       .data = send->packed ?: vs_first_byte(send->data),
					       .is_synchronous = send->mode == VS_SYNCHRONOUS,
					       .done = sent };
	vs_net_send(&send->transfer);
	return MPI_SUCCESS;
}

static int cancel_send(struct vs_request *send)
{
	if (!send->is_done)
		vs_net_cancel(&send->transfer);
	return MPI_SUCCESS;
}

void vs_describe_send(struct vs_request *request, struct vs_data data, int peer,
		      struct vs_envelope envelope)
{
	static const struct vs_request_class class = { .start = vs_start_send,
						       .cancel = cancel_send };

	request->class = &class;
	request->data = data;
	vs_hold(data.type);
	request->peer = peer;
	request->envelope = envelope;
	request->envelope.bytes = (uint64_t)vs_size(data);
}

/* A matched probe leaves its message in `detail`. */
static int start_receive(struct vs_request *receive)
{
	if (receive->detail) {
		vs_receive_message(receive, receive->detail);
	} else if (receive->envelope.source == MPI_PROC_NULL) {
		receive->status.MPI_SOURCE = MPI_PROC_NULL;
		vs_complete(receive);
	} else {
		vs_post_receive(receive);
	}
	return MPI_SUCCESS;
}

static int cancel_receive(struct vs_request *receive)
{
	if (receive->prev) {
		vs_unpost_receive(receive);
		vs_mpi_status_set_cancelled(&receive->status, true);
		vs_complete(receive);
	}
	return MPI_SUCCESS;
}

void vs_describe_receive(struct vs_request *request, struct vs_data data, struct vs_envelope wanted)
{
	static const struct vs_request_class class = { .start = start_receive,
						       .cancel = cancel_receive };

	request->class = &class;
	request->data = data;
	vs_hold(data.type);
	request->envelope = wanted;
}

int vs_mpi_send(struct vs_request *request, int mode, struct vs_data data, int dest, int tag,
		struct vs_comm *comm)
{
	vs_describe_send(request, data, dest == MPI_PROC_NULL ? dest : comm->peers->ranks[dest],
			 (struct vs_envelope){ comm->context, comm->rank, tag, 0 });
	request->mode = mode;
	return MPI_SUCCESS;
}

int vs_mpi_recv(struct vs_request *request, struct vs_data data, int source, int tag,
		struct vs_comm *comm)
{
	vs_describe_receive(request, data, (struct vs_envelope){ comm->context, source, tag, 0 });
	return MPI_SUCCESS;
}

struct vs_request *vs_send_own(struct vs_data data, int peer, uint64_t context, int tag,
			       enum vs_mode mode)
{
	struct vs_request *send = vs_new_request(NULL);

	vs_describe_send(send, data, peer, (struct vs_envelope){ context, VS_SENDER, tag, 0 });
	send->mode = mode;
	vs_start(send);
	return send;
}

struct vs_request *vs_receive_own(struct vs_data data, int peer, uint64_t context, int tag)
{
	struct vs_request *receive = vs_new_request(NULL);

	vs_describe_receive(receive, data, (struct vs_envelope){ context, peer, tag, 0 });
	vs_start(receive);
	return receive;
}
