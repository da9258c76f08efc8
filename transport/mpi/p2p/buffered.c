/* Buffered sends. An attached buffer is only a budget; the copies are on the heap. */
#include "transport/mpi/library.h"

struct budget {
	const struct vs_object *owner; /* NULL for the process */
	void *buffer;
	MPI_Count size, used;
	struct vs_request *flushes;
	struct budget *next;
};

struct copy {
	struct vs_transfer transfer;
	struct budget *budget;
	char data[];
};

static struct budget *budgets;

static struct budget *budget_of(const void *owner)
{
	struct budget *budget;

	LL_SEARCH_SCALAR(budgets, budget, owner, owner);
	return budget;
}

/* A communicator does not know its session, so any session's buffer serves it. */
static struct budget *budget_for(const void *comm)
{
	struct budget *of_session = budgets;

	while (of_session && !(of_session->owner && of_session->owner->kind == VS_SESSION))
		of_session = of_session->next;
	return budget_of(comm) ?: budget_of(NULL) ?: of_session;
}

static MPI_Count cost_of(const struct vs_envelope *envelope)
{
	return (MPI_Count)envelope->bytes + MPI_BSEND_OVERHEAD;
}

static void sent(struct vs_transfer *transfer)
{
	struct budget *budget = ((struct copy *)transfer)->budget;

	budget->used -= cost_of(&transfer->envelope);
	free(transfer);
	while (!budget->used && budget->flushes) {
		struct vs_request *flush = budget->flushes;

		budget->flushes = flush->next;
		vs_complete(flush);
	}
	vs_wake_waiters();
}

int vs_send_buffered(const struct vs_request *request)
{
	struct budget *budget = budget_for(request->owner);
	MPI_Count cost = cost_of(&request->envelope), left;
	struct copy *copy;

	vs_progress();
	left = !budget					? 0
	       : budget->buffer == MPI_BUFFER_AUTOMATIC ? cost
							: budget->size - budget->used;
	if (!budget || cost > left)
		return vs_fail(MPI_ERR_BUFFER,
			       "the message needs %ld bytes, and the attached buffer has %ld left",
			       cost, left);
	budget->used += cost;
	copy = vs_resize(NULL, 1, sizeof(*copy) + request->envelope.bytes);
	copy->budget = budget;
	copy->transfer = (struct vs_transfer){ .peer = request->peer,
					       .envelope = request->envelope,
					       .data = copy->data,
					       .done = sent };
	vs_pack(request->data, copy->data);
	vs_net_send(&copy->transfer);
	return MPI_SUCCESS;
}

int vs_mpi_buffer_attach(struct vs_object *owner, void *buffer, MPI_Count size)
{
	struct budget *budget;

	if (budget_of(owner))
		return vs_fail(MPI_ERR_BUFFER, "a buffer is attached already");
	if (!buffer)
		return size ? vs_fail(MPI_ERR_BUFFER, "the buffer is NULL") : MPI_SUCCESS;
	budget = VS_NEW(struct budget);
	*budget = (struct budget){ owner, buffer, buffer == MPI_BUFFER_AUTOMATIC ? 0 : size,
				   .next = budgets };
	budgets = budget;
	return MPI_SUCCESS;
}

int vs_mpi_buffer_detach(struct vs_object *owner, void *buffer, MPI_Count *size)
{
	struct budget *budget = budget_of(owner);

	*(void **)buffer = budget ? budget->buffer : NULL;
	*size = budget ? budget->size : 0;
	if (!budget)
		return MPI_SUCCESS;
	LL_DELETE(budgets, budget);
	VS_WAIT_UNTIL(!budget->used);
	free(budget);
	return MPI_SUCCESS;
}

void vs_drop_buffer(const void *owner)
{
	if (owner)
		vs_mpi_buffer_detach((struct vs_object *)owner, &(void *){ NULL },
				     &(MPI_Count){ 0 });
}

static int start_flush(struct vs_request *flush)
{
	struct budget *budget = budget_of(flush->owner);

	if (budget && budget->used)
		LL_PREPEND(budget->flushes, flush);
	else
		vs_complete(flush);
	return MPI_SUCCESS;
}

int vs_mpi_buffer_flush(struct vs_request *request, struct vs_object *owner)
{
	static const struct vs_request_class class = { .start = start_flush };

	request->class = &class;
	return MPI_SUCCESS;
}
