/* Buffered sends. The attached buffer is only a budget; the copies are on the heap. */
#include "transport/mpi/library.h"

struct copy {
	struct vs_transfer transfer;
	char data[];
};

static void *attached;
static MPI_Count budget, used;

static MPI_Count cost_of(const struct vs_envelope *envelope)
{
	return (MPI_Count)envelope->bytes + MPI_BSEND_OVERHEAD;
}

static void sent(struct vs_transfer *transfer)
{
	used -= cost_of(&transfer->envelope);
	free(transfer);
	vs_wake_waiters();
}

int vs_send_buffered(const struct vs_request *request)
{
	MPI_Count cost = cost_of(&request->envelope);
	struct copy *copy;

	vs_progress();
	if (cost > budget - used)
		return vs_fail(MPI_ERR_BUFFER,
			       "the message needs %ld bytes, and the attached buffer has %ld left",
			       cost, budget - used);
	used += cost;
	copy = vs_resize(NULL, 1, sizeof(*copy) + request->envelope.bytes);
	copy->transfer = (struct vs_transfer){ .peer = request->peer,
					       .envelope = request->envelope,
					       .data = copy->data,
					       .done = sent };
	vs_pack(request->data, copy->data);
	vs_net_send(&copy->transfer);
	return MPI_SUCCESS;
}

int vs_mpi_buffer_attach(void *buffer, MPI_Count size)
{
	if (attached)
		return vs_fail(MPI_ERR_BUFFER, "a buffer is attached already");
	attached = buffer;
	budget = size;
	return MPI_SUCCESS;
}

int vs_mpi_buffer_detach(void *buffer, int *size)
{
	while (used) {
		vs_progress();
		vs_let_others_in();
	}
	*(void **)buffer = attached;
	*size = budget > INT_MAX ? MPI_UNDEFINED : (int)budget;
	attached = NULL;
	budget = 0;
	return MPI_SUCCESS;
}
