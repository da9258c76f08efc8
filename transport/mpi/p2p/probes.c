/* Probes. The handle of a matched message is that of the request which will receive it. */
#include "transport/mpi/library.h"

static MPI_Message claim(struct vs_message *message, struct vs_comm *comm)
{
	struct vs_request *receive = vs_new_request(comm);

	receive->detail = message;
	return vs_publish(&receive->object, VS_REQUEST);
}

/* `handle` is NULL for a probe that leaves the message where it is. */
int vs_mpi_improbe(int source, int tag, struct vs_comm *comm, int *flag, MPI_Message *handle,
		   MPI_Status *status)
{
	struct vs_envelope wanted = { comm->context, source, tag, 0 };
	MPI_Status found = { .MPI_SOURCE = MPI_PROC_NULL, .MPI_TAG = MPI_ANY_TAG };
	struct vs_message *message = NULL;

	if (source != MPI_PROC_NULL) {
		vs_progress();
		message = vs_find_message(&wanted, handle != NULL);
	}
	*flag = message || source == MPI_PROC_NULL;
	if (message)
		vs_describe_arrival(&found, &message->arrival.envelope);
	if (*flag)
		vs_give_status(status, &found);
	if (handle)
		*handle = message ? claim(message, comm)
			  : *flag ? MPI_MESSAGE_NO_PROC
				  : MPI_MESSAGE_NULL;
	return MPI_SUCCESS;
}

int vs_mpi_mprobe(int source, int tag, struct vs_comm *comm, MPI_Message *handle,
		  MPI_Status *status)
{
	int is_found;

	while (!vs_mpi_improbe(source, tag, comm, &is_found, handle, status) && !is_found)
		vs_let_others_in();
	return MPI_SUCCESS;
}

int vs_mpi_iprobe(int source, int tag, struct vs_comm *comm, int *flag, MPI_Status *status)
{
	return vs_mpi_improbe(source, tag, comm, flag, NULL, status);
}

int vs_mpi_probe(int source, int tag, struct vs_comm *comm, MPI_Status *status)
{
	return vs_mpi_mprobe(source, tag, comm, NULL, status);
}

int vs_mpi_imrecv(struct vs_data data, MPI_Message *handle, MPI_Request *request)
{
	struct vs_request *receive = vs_request_of(*handle);

	if (*handle == MPI_MESSAGE_NO_PROC) {
		receive = vs_new_request(NULL);
		vs_publish(&receive->object, VS_REQUEST);
	}
	if (!receive || receive->class)
		return vs_check_found(NULL, MPI_ERR_REQUEST, "the message");
	vs_describe_receive(receive, data, (struct vs_envelope){ .source = MPI_PROC_NULL });
	*handle = MPI_MESSAGE_NULL;
	*request = receive->object.handle;
	return vs_start(receive);
}

int vs_mpi_mrecv(struct vs_data data, MPI_Message *handle, MPI_Status *status)
{
	MPI_Request request = MPI_REQUEST_NULL;

	return vs_mpi_imrecv(data, handle, &request) ?: vs_mpi_wait(&request, status);
}
