#include "interpose/mpi/requests.h"

#include "interpose/process.h"

#include <stdlib.h>
#include <utlist.h>

/* How far to look for a request's place among those that share its handle. */
#define MAX_SEARCH 256

struct vs_handle {
	uintptr_t key;
	enum vs_handle_space space;
	struct vs_request *requests; /* oldest first; held ones move to the end */
	bool muddled;		     /* which is which can no longer be told */
	UT_hash_handle hh;
};

/* Each table keeps one entry for good, since uthash frees a table whenever it runs empty. */
static struct vs_handle *tables[VS_HANDLE_SPACES], anchors[VS_HANDLE_SPACES];

static struct vs_handle *handle_for(enum vs_handle_space space, uintptr_t key)
{
	struct vs_handle *handle;

	if (!tables[space])
		VS_HASH_ADD(tables[space], &anchors[space]);
	VS_HASH_FIND(tables[space], &key, handle);
	if (handle)
		return handle;
	handle = calloc(1, sizeof(*handle));
	if (!handle)
		return NULL;
	handle->key = key;
	handle->space = space;
	VS_HASH_ADD(tables[space], handle);
	if (handle->hh.tbl)
		return handle;
	free(handle);
	return NULL;
}

static bool list(struct vs_request *request, enum vs_handle_space space, const void *place)
{
	uintptr_t key = vs_handle_at(place, 0);
	struct vs_handle *handle;

	if (!key || key == vs_abi.request_null)
		return false;
	pthread_mutex_lock(&vs_mpi_lock);
	request->place = place;
	request->handle = handle = handle_for(space, key);
	if (handle) {
		/* The program copies handles out of one variable, as Fortran bindings do. */
		if (handle->requests && handle->requests->prev->place == place)
			handle->muddled = true;
		DL_APPEND(handle->requests, request);
	}
	pthread_mutex_unlock(&vs_mpi_lock);
	return handle != NULL;
}

static void free_request(struct vs_request *request)
{
	vs_comm_put(request->work.comm);
	free(request);
}

void vs_request_add(enum vs_handle_space space, const void *place, const struct vs_work *work,
		    bool persistent)
{
	struct vs_request *request = malloc(sizeof(*request));

	if (!request)
		return;
	*request = (struct vs_request){ .work = *work,
					.persistent = persistent,
					.active = !persistent };
	if (work->comm)
		vs_comm_hold(work->comm);
	if (!list(request, space, place))
		free_request(request);
}

void vs_request_move(struct vs_request *request, const void *place)
{
	vs_request_unlist(request);
	list(request, VS_REQUESTS, place);
}

static struct vs_request *kept_at(const struct vs_handle *handle, const void *place)
{
	struct vs_request *request = handle->requests;

	for (int n = 0; request && n < MAX_SEARCH; n++, request = request->next)
		if (request->place == place && !request->holders)
			return request;
	return NULL;
}

static struct vs_request *hold(struct vs_handle *handle, const void *place)
{
	struct vs_request *request = handle->requests;

	if (request->next) {
		struct vs_request *placed = handle->muddled ? NULL : kept_at(handle, place);

		if (placed)
			request = placed;
		else
			handle->muddled = true;
		DL_DELETE(handle->requests, request);
		DL_APPEND(handle->requests, request);
	}
	request->guessed = handle->muddled;
	request->holders++;
	return request;
}

void vs_requests_get(enum vs_handle_space space, const void *handles, const void *places,
		     size_t count, struct vs_request **requests)
{
	pthread_mutex_lock(&vs_mpi_lock);
	for (size_t i = 0; i < count; i++) {
		const char *place = places ? (const char *)places + i * vs_abi.handle_size : NULL;
		uintptr_t key = vs_handle_at(handles, i);
		struct vs_handle *handle;

		VS_HASH_FIND(tables[space], &key, handle);
		requests[i] = handle && handle->requests ? hold(handle, place) : NULL;
	}
	pthread_mutex_unlock(&vs_mpi_lock);
}

void vs_request_unlist(struct vs_request *request)
{
	struct vs_handle *handle;

	pthread_mutex_lock(&vs_mpi_lock);
	handle = request->handle;
	request->handle = NULL;
	if (handle) {
		DL_DELETE(handle->requests, request);
		if (!handle->requests) {
			HASH_DEL(tables[handle->space], handle);
			free(handle);
		}
	}
	pthread_mutex_unlock(&vs_mpi_lock);
}

void vs_requests_put(struct vs_request **requests, size_t count)
{
	pthread_mutex_lock(&vs_mpi_lock);
	for (size_t i = 0; i < count; i++) {
		struct vs_request *request = requests[i];

		if (request && !--request->holders && !request->handle)
			free_request(request);
	}
	pthread_mutex_unlock(&vs_mpi_lock);
}
