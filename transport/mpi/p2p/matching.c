/* Pairs messages with receives, each in the order in which they came. */
#include "transport/mpi/library.h"

static struct vs_request *posted;
static struct vs_message *unexpected;

static bool fits(const struct vs_envelope *wanted, const struct vs_envelope *envelope)
{
	return wanted->context == envelope->context &&
	       (wanted->source == envelope->source || wanted->source == MPI_ANY_SOURCE) &&
	       (wanted->tag == envelope->tag || wanted->tag == MPI_ANY_TAG);
}

static void trace(enum vs_step step, const struct vs_arrival *arrival)
{
	VS_TRACE(protocol, .step = step, .incoming = true, .peer = vs_net_label(arrival->peer),
		 .message = arrival->number, .tag = arrival->envelope.tag,
		 .bytes = arrival->envelope.bytes);
}

void vs_describe_arrival(MPI_Status *status, const struct vs_envelope *envelope)
{
	status->MPI_SOURCE = envelope->source;
	status->MPI_TAG = envelope->tag;
	vs_set_bytes(status, (MPI_Count)envelope->bytes);
}

static void received(struct vs_transfer *transfer)
{
	struct vs_request *receive = VS_REQUEST_OF(transfer);

	if (receive->packed)
		vs_unpack(receive->packed, (MPI_Count)receive->transfer.envelope.bytes,
			  receive->data);
	free(receive->packed);
	receive->packed = NULL;
	vs_complete(receive);
}

static void deliver(struct vs_request *receive, const struct vs_arrival *arrival, const void *data)
{
	MPI_Count sent = (MPI_Count)arrival->envelope.bytes,
		  bytes = MIN(sent, vs_size(receive->data));

	trace(VS_STEP_MATCH, arrival);
	vs_describe_arrival(&receive->status, &arrival->envelope);
	vs_set_bytes(&receive->status, bytes);
	receive->status.MPI_ERROR = vs_truncated(sent, bytes);
	if (!arrival->sender) {
		vs_unpack(data, bytes, receive->data);
		vs_complete(receive);
		return;
	}
	if (!vs_is_flat(receive->data))
		receive->packed = vs_resize(NULL, (size_t)bytes, 1);
	receive->transfer =
		(struct vs_transfer){ .envelope = arrival->envelope,
				      .data = receive->packed ?: vs_first_byte(receive->data),
				      .done = received };
	receive->transfer.envelope.bytes = (uint64_t)bytes;
	vs_net_receive(&receive->transfer, arrival);
}

void vs_unpost_receive(struct vs_request *receive)
{
	DL_DELETE(posted, receive);
	receive->prev = NULL;
}

static void match(const struct vs_arrival *arrival, const void *data)
{
	size_t bytes = arrival->sender ? 0 : arrival->envelope.bytes;
	struct vs_request *receive;
	struct vs_message *message;

	DL_FOREACH(posted, receive) {
		if (fits(&receive->envelope, &arrival->envelope)) {
			vs_unpost_receive(receive);
			deliver(receive, arrival, data);
			return;
		}
	}
	trace(VS_STEP_UNEXPECTED, arrival);
	message = vs_resize(NULL, 1, sizeof(*message) + bytes);
	message->arrival = *arrival;
	if (bytes)
		memcpy(message->data, data, bytes);
	DL_APPEND(unexpected, message);
	vs_wake_waiters();
}

static void arrived(const struct vs_arrival *arrival, const void *data)
{
	struct vs_arrival named = *arrival;

	if (named.envelope.source == VS_SENDER)
		named.envelope.source = named.peer;
	match(&named, data);
}

static uint32_t withdraw(int peer, uint64_t sender)
{
	struct vs_message *message;

	DL_FOREACH(unexpected, message) {
		uint32_t number = message->arrival.number;

		if (message->arrival.peer == peer && message->arrival.sender == sender) {
			DL_DELETE(unexpected, message);
			free(message);
			return number;
		}
	}
	return 0;
}

const struct vs_upcalls vs_matching = { arrived, withdraw };

struct vs_message *vs_find_message(const struct vs_envelope *wanted, bool take)
{
	struct vs_message *message = unexpected;

	while (message && !fits(wanted, &message->arrival.envelope))
		message = message->next;
	if (message && take)
		DL_DELETE(unexpected, message);
	return message;
}

void vs_receive_message(struct vs_request *receive, struct vs_message *message)
{
	deliver(receive, &message->arrival, message->data);
	free(message);
}

void vs_post_receive(struct vs_request *receive)
{
	struct vs_message *message = vs_find_message(&receive->envelope, true);

	if (message)
		vs_receive_message(receive, message);
	else
		DL_APPEND(posted, receive);
}
