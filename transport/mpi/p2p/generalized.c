/* Requests that the program completes itself. */
#include "transport/mpi/library.h"

struct callbacks {
	MPI_Grequest_query_function *query;
	MPI_Grequest_free_function *release;
	MPI_Grequest_cancel_function *cancel;
	void *state;
};

static int start(struct vs_request *request)
{
	return MPI_SUCCESS;
}

static int cancel(struct vs_request *request)
{
	const struct callbacks *callbacks = request->detail;

	return callbacks->cancel ? callbacks->cancel(callbacks->state, request->is_done)
				 : MPI_SUCCESS;
}

static int report(struct vs_request *request)
{
	const struct callbacks *callbacks = request->detail;
	int error = callbacks->query ? callbacks->query(callbacks->state, &request->status) : 0;

	request->status.MPI_ERROR = error;
	return error;
}

static void destroy(struct vs_request *request)
{
	struct callbacks *callbacks = request->detail;

	if (callbacks->release)
		callbacks->release(callbacks->state);
	free(callbacks);
}

static const struct vs_request_class generalized = { start, cancel, report, destroy };

int vs_mpi_grequest_start(MPI_Grequest_query_function *query, MPI_Grequest_free_function *release,
			  MPI_Grequest_cancel_function *on_cancel, void *state, MPI_Request *handle)
{
	struct vs_request *request = vs_new_request(NULL);
	struct callbacks *callbacks = request->detail = VS_NEW(struct callbacks);

	*callbacks = (struct callbacks){ query, release, on_cancel, state };
	request->class = &generalized;
	return vs_launch(request, MPI_SUCCESS, handle);
}

int vs_mpi_grequest_complete(MPI_Request handle)
{
	struct vs_request *request = vs_request_of(handle);

	if (!request || request->class != &generalized || request->is_done)
		return vs_fail(MPI_ERR_REQUEST, "it is no generalized request that is under way");
	vs_complete(request);
	return MPI_SUCCESS;
}
