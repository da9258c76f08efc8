/* Messages of a rank to itself. */
#include "transport/rdma/packets.h"

void vs_loop_send(struct vs_transfer *transfer)
{
	static uint32_t sent;
	bool waits = transfer->is_synchronous || transfer->envelope.bytes > vs_net.settings.eager;

	vs_net.upcalls->arrived(&(struct vs_arrival){ transfer->envelope, transfer->peer, ++sent,
						      waits ? (uintptr_t)transfer : 0 },
				transfer->data);
	if (!waits)
		transfer->done(transfer);
}

void vs_loop_receive(struct vs_transfer *transfer, const struct vs_arrival *arrival)
{
	struct vs_transfer *send = (struct vs_transfer *)arrival->sender;

	if (transfer->envelope.bytes)
		memmove(transfer->data, send->data, transfer->envelope.bytes);
	send->done(send);
	transfer->done(transfer);
}

void vs_loop_cancel(struct vs_transfer *send)
{
	send->was_cancelled = vs_net.upcalls->withdraw(send->peer, (uintptr_t)send);
	if (send->was_cancelled)
		send->done(send);
}
