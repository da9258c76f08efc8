/* A send and a receive as one request. */
#include "transport/mpi/library.h"

struct pair {
	struct vs_request *send, *receive;
	char copy[]; /* what a call that replaces its buffer sends */
};

static int start(struct vs_request *request)
{
	struct pair *pair = request->detail;

	request->parts = 2;
	pair->send->whole = pair->receive->whole = request;
	return vs_start(pair->receive) ?: vs_start(pair->send);
}

static int cancel(struct vs_request *request)
{
	struct pair *pair = request->detail;

	return pair->receive->class->cancel(pair->receive) ?: pair->send->class->cancel(pair->send);
}

static int report(struct vs_request *request)
{
	request->status = ((struct pair *)request->detail)->receive->status;
	return MPI_SUCCESS;
}

static void destroy(struct vs_request *request)
{
	struct pair *pair = request->detail;

	vs_release(pair->send);
	vs_release(pair->receive);
	free(pair);
}

static struct pair *describe(struct vs_request *request, MPI_Count copied)
{
	static const struct vs_request_class class = { start, cancel, report, destroy };
	struct pair *pair = request->detail = vs_resize(NULL, 1, sizeof(*pair) + (size_t)copied);

	request->class = &class;
	pair->send = vs_new_request(NULL);
	pair->receive = vs_new_request(NULL);
	return pair;
}

int vs_mpi_sendrecv(struct vs_request *request, struct vs_data out, int dest, int send_tag,
		    struct vs_data in, int source, int receive_tag, struct vs_comm *comm)
{
	struct pair *pair = describe(request, 0);

	return vs_mpi_send(pair->send, VS_STANDARD, out, dest, send_tag, comm)
		       ?: vs_mpi_recv(pair->receive, in, source, receive_tag, comm);
}

int vs_mpi_sendrecv_replace(struct vs_request *request, struct vs_data data, int dest, int send_tag,
			    int source, int receive_tag, struct vs_comm *comm)
{
	struct pair *pair = describe(request, vs_size(data));

	vs_pack(data, pair->copy);
	return vs_mpi_send(pair->send, VS_STANDARD, vs_bytes(pair->copy, vs_size(data)), dest,
			   send_tag, comm)
		       ?: vs_mpi_recv(pair->receive, data, source, receive_tag, comm);
}
