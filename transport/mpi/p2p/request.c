#include "transport/mpi/library.h"

static void destroy(void *object)
{
	struct vs_request *request = object;

	if (request->class && request->class->destroy)
		request->class->destroy(request);
	vs_release(request->data.type);
	vs_release(request->owner);
	free(request);
}

/* calloc() would pass the allocator's per-thread cache by. */
struct vs_request *vs_new_request(void *owner)
{
	struct vs_request *request = vs_resize(NULL, 1, sizeof(*request));

	*request = (struct vs_request){ .object = { .references = 1, .destroy = destroy },
					.owner = vs_hold(owner),
					.status = vs_empty_status };
	return request;
}

static void count_at_owner(const struct vs_request *request, int change)
{
	if (request->owner)
		((struct vs_object *)request->owner)->requests += change;
}

int vs_start(struct vs_request *request)
{
	int error;

	request->is_active = true;
	request->is_done = false;
	if (request->is_persistent)
		request->status = vs_empty_status;
	vs_hold(request);
	count_at_owner(request, 1);
	error = request->class->start(request);
	if (error) {
		request->is_active = false;
		request->object.references--;
		count_at_owner(request, -1);
	}
	return error;
}

void vs_complete(struct vs_request *request)
{
	request->is_done = true;
	count_at_owner(request, -1);
	vs_wake_waiters();
	if (request->whole && !--request->whole->parts)
		vs_complete(request->whole);
	vs_release(request);
}

static int complete_at_once(struct vs_request *request)
{
	vs_complete(request);
	return MPI_SUCCESS;
}

static int cancel_too_late(struct vs_request *request)
{
	return MPI_SUCCESS;
}

void vs_describe_done(struct vs_request *request)
{
	static const struct vs_request_class class = { .start = complete_at_once,
						       .cancel = cancel_too_late };

	request->class = &class;
}

void vs_progress(void)
{
	vs_net_poll();
	vs_advance_plans();
}

int vs_outcome(struct vs_request *request, MPI_Status *status)
{
	int error = request->class->report ? request->class->report(request) : MPI_SUCCESS;

	error = error ?: request->status.MPI_ERROR;
	vs_give_status(status, &request->status);
	if (error)
		vs_blame(request->owner);
	return error;
}

int vs_finish(struct vs_request *request, MPI_Status *status)
{
	int error;

	VS_WAIT_UNTIL(request->is_done);
	error = vs_outcome(request, status);
	vs_release(request);
	return error;
}

int vs_run(struct vs_request *request, int error, MPI_Status *status)
{
	error = error ?: vs_start(request);
	if (!error)
		return vs_finish(request, status);
	request->was_refused = true;
	vs_release(request);
	return error;
}

static int hand_out(struct vs_request *request, int error, MPI_Request *handle)
{
	request->was_refused = error;
	if (error)
		vs_release(request);
	else
		*handle = vs_publish(&request->object, VS_REQUEST);
	return error;
}

int vs_launch(struct vs_request *request, int error, MPI_Request *handle)
{
	return hand_out(request, error ?: vs_start(request), handle);
}

int vs_keep(struct vs_request *request, int error, MPI_Request *handle)
{
	request->is_persistent = true;
	return hand_out(request, error, handle);
}

static int bad_request(void)
{
	return vs_check_found(NULL, MPI_ERR_REQUEST, "the request");
}

int vs_mpi_start(MPI_Request *handle)
{
	struct vs_request *request = vs_request_of(*handle);
	int error;

	if (!request || !request->is_persistent)
		return bad_request();
	error = request->is_active ? vs_fail(MPI_ERR_REQUEST, "the request is active already")
				   : vs_start(request);
	if (error)
		vs_blame(request->owner);
	return error;
}

int vs_mpi_startall(int count, MPI_Request *handles)
{
	int error = MPI_SUCCESS;

	for (int i = 0; i < count && !error; i++)
		error = vs_mpi_start(&handles[i]);
	return error;
}

int vs_mpi_request_free(MPI_Request *handle)
{
	return vs_free_handle(handle, VS_REQUEST, MPI_ERR_REQUEST, MPI_REQUEST_NULL);
}

int vs_mpi_cancel(MPI_Request *handle)
{
	struct vs_request *request = vs_request_of(*handle);

	if (!request || !request->class)
		return bad_request();
	if (!request->class->cancel)
		return vs_fail(MPI_ERR_REQUEST, "such a request cannot be cancelled");
	return request->is_active ? request->class->cancel(request) : MPI_SUCCESS;
}
