/* The waits and tests. Each looks at a list of requests once, or until it has what it wants. */
#include "transport/mpi/library.h"

enum wish { ONE, ALL };

struct list {
	int count;
	MPI_Request *handles;
	bool only_looks; /* the requests stay as they are */
};

static int check(struct list list)
{
	if (list.count && !list.handles)
		return vs_check_given(NULL, "the array of requests");
	for (int i = 0; i < list.count; i++)
		if (list.handles[i] != MPI_REQUEST_NULL && !vs_request_of(list.handles[i]))
			return vs_fail(MPI_ERR_REQUEST, "request %d is freed, or no handle at all",
				       i);
	return MPI_SUCCESS;
}

static struct vs_request *active(MPI_Request handle)
{
	struct vs_request *request = vs_request_of(handle);

	return request && request->is_active ? request : NULL;
}

/* With no active request, every wish is met. Those before `*first` need no second look. */
static bool is_met(struct list list, enum wish wish, int *first)
{
	bool is_pending = false;

	for (int i = *first; i < list.count; i++) {
		const struct vs_request *request = active(list.handles[i]);

		if (request && request->is_done == (wish == ONE))
			return wish == ONE;
		is_pending |= request && !request->is_done;
		*first += wish == ALL;
	}
	return !is_pending;
}

static bool await(struct list list, enum wish wish, bool blocks)
{
	int first = 0;

	while (!is_met(list, wish, &first)) {
		vs_progress();
		if (!blocks)
			return is_met(list, wish, &first);
		vs_let_others_in();
	}
	return true;
}

/* For a request that is done or not active. */
static int collect(MPI_Request *handle, bool only_looks, MPI_Status *status)
{
	struct vs_request *request = active(*handle);
	int error;

	if (!request) {
		if (status != MPI_STATUS_IGNORE)
			*status = vs_empty_status;
		return MPI_SUCCESS;
	}
	error = vs_outcome(request, status);
	if (only_looks)
		return error;
	request->is_active = false;
	if (!request->is_persistent)
		vs_mpi_request_free(handle);
	return error;
}

static int collect_any(struct list list, bool blocks, int *index, int *flag, MPI_Status *status)
{
	int error = check(list);

	*index = MPI_UNDEFINED;
	*flag = !error && await(list, ONE, blocks);
	if (!*flag)
		return error;
	for (int i = 0; i < list.count; i++) {
		if (active(list.handles[i]) && active(list.handles[i])->is_done) {
			*index = i;
			return collect(&list.handles[i], list.only_looks, status);
		}
	}
	return collect(&(MPI_Request){ MPI_REQUEST_NULL }, true, status);
}

/* Takes all of the list, or with `indices` those that are done. Returns how many in `taken`. */
static int collect_many(struct list list, int *taken, int *indices, MPI_Status *statuses)
{
	bool has_statuses = statuses && statuses != MPI_STATUSES_IGNORE;
	char text[MPI_MAX_ERROR_STRING];
	int failure = MPI_SUCCESS;

	*taken = 0;
	for (int i = 0; i < list.count; i++) {
		MPI_Status *status = has_statuses ? &statuses[*taken] : MPI_STATUS_IGNORE;
		int error;

		if (indices && !(active(list.handles[i]) && active(list.handles[i])->is_done))
			continue;
		if (indices)
			indices[*taken] = i;
		error = collect(&list.handles[i], list.only_looks, status);
		if (has_statuses)
			status->MPI_ERROR = error;
		failure = failure ?: error;
		++*taken;
	}
	if (!failure)
		return MPI_SUCCESS;
	if (vs_mpi_error_string(failure, text, NULL))
		*text = '\0';
	return vs_fail(MPI_ERR_IN_STATUS, "%s", text);
}

static int collect_all(struct list list, bool blocks, int *flag, MPI_Status *statuses)
{
	int error = check(list);

	*flag = !error && await(list, ALL, blocks);
	return *flag ? collect_many(list, &(int){ 0 }, NULL, statuses) : error;
}

/* It polls even if one is done already, or a server that calls it would starve the others. */
static int collect_some(struct list list, bool blocks, int *count, int *indices,
			MPI_Status *statuses)
{
	int error = check(list);

	*count = 0;
	if (blocks)
		vs_progress();
	if (error || !await(list, ONE, blocks))
		return error;
	error = collect_many(list, count, indices ?: &(int){ 0 }, statuses);
	*count = *count ?: MPI_UNDEFINED;
	return error;
}

int vs_mpi_wait(MPI_Request *handle, MPI_Status *status)
{
	return vs_mpi_waitany(1, handle, &(int){ 0 }, status);
}

int vs_mpi_test(MPI_Request *handle, int *flag, MPI_Status *status)
{
	return vs_mpi_testany(1, handle, &(int){ 0 }, flag, status);
}

int vs_mpi_waitany(int count, MPI_Request *handles, int *index, MPI_Status *status)
{
	return collect_any((struct list){ count, handles, false }, true, index, &(int){ 0 },
			   status);
}

int vs_mpi_testany(int count, MPI_Request *handles, int *index, int *flag, MPI_Status *status)
{
	return collect_any((struct list){ count, handles, false }, false, index, flag, status);
}

int vs_mpi_waitall(int count, MPI_Request *handles, MPI_Status *statuses)
{
	return collect_all((struct list){ count, handles, false }, true, &(int){ 0 }, statuses);
}

int vs_mpi_testall(int count, MPI_Request *handles, int *flag, MPI_Status *statuses)
{
	return collect_all((struct list){ count, handles, false }, false, flag, statuses);
}

int vs_mpi_waitsome(int count, MPI_Request *handles, int *done, int *indices, MPI_Status *statuses)
{
	return collect_some((struct list){ count, handles, false }, true, done, indices, statuses);
}

int vs_mpi_testsome(int count, MPI_Request *handles, int *done, int *indices, MPI_Status *statuses)
{
	return collect_some((struct list){ count, handles, false }, false, done, indices, statuses);
}

int vs_mpi_request_get_status_any(int count, const MPI_Request *handles, int *index, int *flag,
				  MPI_Status *status)
{
	return collect_any((struct list){ count, (MPI_Request *)handles, true }, false, index, flag,
			   status);
}

int vs_mpi_request_get_status_all(int count, const MPI_Request *handles, int *flag,
				  MPI_Status *statuses)
{
	return collect_all((struct list){ count, (MPI_Request *)handles, true }, false, flag,
			   statuses);
}

int vs_mpi_request_get_status_some(int count, const MPI_Request *handles, int *done, int *indices,
				   MPI_Status *statuses)
{
	return collect_some((struct list){ count, (MPI_Request *)handles, true }, false, done,
			    indices, statuses);
}

int vs_mpi_request_get_status(MPI_Request handle, int *flag, MPI_Status *status)
{
	return vs_mpi_request_get_status_any(1, &handle, &(int){ 0 }, flag, status);
}
