#include "interpose/mpi/requests.h"

#include "tracepoints/copying.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* How far to look for a request's place among those that share its handle. */
#define MAX_SEARCH 256
#define FIRST_BUCKETS 256
/* Of requests and of handles, kept for reuse. */
#define MAX_SPARE 4096

struct vs_handle {
	struct vs_handle *next; /* in its bucket */
	uintptr_t key;
	struct vs_request *requests, *watched; /* oldest first; held ones move to the end */
	enum vs_handle_space space;
	bool muddled; /* which is which can no longer be told */
};

/* Freed blocks of one size, each of which begins with a pointer to the next. */
struct spares {
	void *first;
	size_t count;
};

static struct vs_handle *first_buckets[FIRST_BUCKETS];

static struct table {
	struct vs_handle **buckets;
	size_t mask, handles;
	struct vs_request *open;
	size_t open_count;
	struct spares spare_requests, spare_handles;
} table = { .buckets = first_buckets, .mask = FIRST_BUCKETS - 1 };

static inline void *allocate(struct spares *spares, size_t size)
{
	void *block = spares->first;

	if (!block)
		return malloc(size);
	memcpy(&spares->first, block, sizeof(spares->first));
	spares->count--;
	return block;
}

static inline void release(struct spares *spares, void *block)
{
	if (spares->count == MAX_SPARE) {
		free(block);
		return;
	}
	memcpy(block, &spares->first, sizeof(spares->first));
	spares->first = block;
	spares->count++;
}

/* Of a list that DL_APPEND has made, whose first points back to its last. */
static inline void take_out(struct vs_request **first, struct vs_request *request)
{
	struct vs_request *follower;

	*(request == *first ? first : &request->prev->next) = request->next;
	follower = request->next ?: *first;
	if (follower)
		follower->prev = request->prev;
}

/* The link that points to the handle, or else the NULL that ends its bucket. */
static inline struct vs_handle **link_to(enum vs_handle_space space, uintptr_t key)
{
	struct vs_handle **link = &table.buckets[vs_scatter(key) & table.mask];

	while (*link && ((*link)->key != key || (*link)->space != space))
		link = &(*link)->next;
	return link;
}

static void add_buckets(void)
{
	size_t count = table.mask + 1;
	struct vs_handle **former = table.buckets, **buckets = calloc(4 * count, sizeof(*buckets));

	if (!buckets)
		return;
	table.buckets = buckets;
	table.mask = 4 * count - 1;
	for (size_t i = 0; i < count; i++) {
		for (struct vs_handle *handle = former[i], *next; handle; handle = next) {
			next = handle->next;
			handle->next = NULL;
			*link_to(handle->space, handle->key) = handle;
		}
	}
	if (former != first_buckets)
		free(former);
}

static inline struct vs_handle *handle_for(enum vs_handle_space space, uintptr_t key)
{
	struct vs_handle **link = link_to(space, key), *handle = *link;

	if (handle)
		return handle;
	*link = handle = allocate(&table.spare_handles, sizeof(*handle));
	if (!handle)
		return NULL;
	*handle = (struct vs_handle){ .key = key, .space = space };
	if (++table.handles > table.mask)
		add_buckets();
	return handle;
}

static inline void list(struct vs_request *request, enum vs_handle_space space, const void *place)
{
	uintptr_t key = vs_handle_at(place, 0);
	struct vs_handle *handle =
		key && key != vs_abi.request_null ? handle_for(space, key) : NULL;

	request->place = place;
	request->handle = handle;
	if (!handle)
		return;
	/* The program copies handles out of one variable, as Fortran bindings do. */
	if (handle->requests && handle->requests->prev->place == place)
		handle->muddled = true;
	DL_APPEND(handle->requests, request);
}

static inline void tell_watcher(const struct vs_request *request)
{
	if (request->watcher)
		vs_mark_stale(request->watcher, request->slot);
}

void vs_unwatch(struct vs_request *request)
{
	tell_watcher(request);
	request->watcher->slots[request->slot].request = NULL;
	request->watcher = NULL;
	take_out(&request->handle->watched, request);
	DL_APPEND(request->handle->requests, request);
}

static inline void unlist(struct vs_request *request)
{
	struct vs_handle *handle = request->handle;

	if (!handle)
		return;
	if (request->watcher)
		vs_unwatch(request);
	request->handle = NULL;
	take_out(&handle->requests, request);
	if (handle->requests || handle->watched)
		return;
	*link_to(handle->space, handle->key) = handle->next;
	table.handles--;
	release(&table.spare_handles, handle);
}

static inline void activate(struct vs_request *request)
{
	if (request->active)
		return;
	request->active = true;
	if (!request->work.op && !request->work.recv_op)
		return;
	DL_APPEND2(table.open, request, older, newer);
	table.open_count++;
}

static inline void deactivate(struct vs_request *request)
{
	request->active = request->cancelling = false;
	if (!request->older)
		return;
	DL_DELETE2(table.open, request, older, newer);
	request->older = NULL;
	table.open_count--;
}

/* The call's own event points into buffers that the next call uses. NULL without memory. */
static struct vs_ev_mpi_collective *copy_collective(const struct vs_ev_mpi_collective *event)
{
	struct vs_ev_mpi_collective *copy =
		malloc(sizeof(*copy) + vs_event_extent(VS_EV_mpi_collective, event));

	if (copy)
		vs_copy_event(copy, (char *)(copy + 1), VS_EV_mpi_collective, event);
	return copy;
}

static inline void free_request(struct vs_request *request)
{
	deactivate(request);
	vs_comm_put_locked(request->work.comm);
	if (request->work.collective)
		free((void *)request->work.collective);
	if (request->partitions)
		free(request->partitions);
	release(&table.spare_requests, request);
}

void vs_request_add(enum vs_handle_space space, const void *place, const struct vs_work *work,
		    bool persistent)
{
	bool alone = vs_lock_requests();
	struct vs_request *request = allocate(&table.spare_requests, sizeof(*request));

	if (!request) {
		vs_unlock_requests(alone);
		return;
	}
	request->work = *work;
	request->persistent = persistent;
	request->active = request->cancelling = request->guessed = false;
	request->older = NULL;
	request->watcher = NULL;
	request->partitions = NULL;
	if (persistent)
		request->history = (struct vs_request_history){ .made_at = work->site };
	request->holders = request->watchers_note = 0;
	if (work->comm)
		work->comm->references++;
	if (work->collective) {
		request->work.collective = copy_collective(work->collective);
		request->work.op = request->work.collective ? work->op : 0;
	}
	list(request, space, place);
	if (!request->handle)
		free_request(request);
	else if (!persistent)
		activate(request);
	vs_unlock_requests(alone);
}

void vs_request_started(struct vs_request *request)
{
	bool alone = vs_lock_requests();

	activate(request);
	tell_watcher(request);
	vs_unlock_requests(alone);
}

void vs_request_ended(struct vs_request *request, bool is_freed)
{
	bool alone = vs_lock_requests();

	deactivate(request);
	tell_watcher(request);
	if (is_freed)
		unlist(request);
	vs_unlock_requests(alone);
}

void vs_request_move(struct vs_request *request, const void *place)
{
	bool alone = vs_lock_requests();

	unlist(request);
	list(request, VS_REQUESTS, place);
	vs_unlock_requests(alone);
}

/* From both ends: programs wait for their oldest requests, or for their newest. */
static struct vs_request *kept_at(struct vs_request *first, const void *place)
{
	struct vs_request *request = first;

	for (int n = 0; request && n < MAX_SEARCH; n++, request = request->next)
		if (request->place == place && !request->holders)
			return request;
	if (!request)
		return NULL;
	request = first->prev;
	for (int n = 0; n < MAX_SEARCH; n++, request = request->prev)
		if (request->place == place && !request->holders)
			return request;
	return NULL;
}

/* If two calls, or two places of one, took the same request, another would never end. */
static struct vs_request *first_unheld(struct vs_request *request)
{
	for (int n = 0; request && n < MAX_SEARCH; n++, request = request->next)
		if (!request->holders)
			return request;
	return NULL;
}

static struct vs_request *choose_among_several(struct vs_handle *handle, const void *place)
{
	struct vs_request *request = NULL, **among;

	if (!handle->muddled)
		request = kept_at(handle->requests, place) ?: kept_at(handle->watched, place);
	if (!request) {
		handle->muddled = true;
		request = first_unheld(handle->requests) ?: first_unheld(handle->watched);
		request = request ?: handle->requests ?: handle->watched;
	}
	among = request->watcher ? &handle->watched : &handle->requests;
	take_out(among, request);
	DL_APPEND(*among, request);
	return request;
}

static inline struct vs_request *find(enum vs_handle_space space, uintptr_t key, const void *place)
{
	struct vs_handle *handle = *link_to(space, key);
	struct vs_request *request;

	if (!handle)
		return NULL;
	request = handle->requests ?: handle->watched;
	if (request->next || (handle->requests && handle->watched))
		request = choose_among_several(handle, place);
	request->guessed = handle->muddled;
	return request;
}

void vs_requests_get(enum vs_handle_space space, const void *handles, const void *places,
		     size_t count, struct vs_request **requests)
{
	bool alone = vs_lock_requests();

	for (size_t i = 0; i < count; i++) {
		const char *place = places ? (const char *)places + i * vs_abi.handle_size : NULL;

		requests[i] = find(space, vs_handle_at(handles, i), place);
		if (requests[i])
			requests[i]->holders++;
	}
	vs_unlock_requests(alone);
}

void vs_requests_put(struct vs_request **requests, size_t count)
{
	bool alone = vs_lock_requests();

	for (size_t i = 0; i < count; i++) {
		struct vs_request *request = requests[i];

		if (request && !--request->holders && !request->handle)
			free_request(request);
	}
	vs_unlock_requests(alone);
}

const struct vs_request *vs_open_requests(size_t *count)
{
	*count = table.open_count;
	return table.open;
}

struct vs_watcher *vs_watcher_of(uintptr_t handle)
{
	const struct vs_handle *found = *link_to(VS_REQUESTS, handle);

	/* A built-in handle says nothing of which array this is. */
	return found && found->watched && !found->watched->next && !found->requests
		       ? found->watched->watcher
		       : NULL;
}

struct vs_request *vs_watch(struct vs_watcher *watcher, uint32_t slot, uintptr_t handle,
			    const void *place)
{
	struct vs_request *request = find(VS_REQUESTS, handle, place);

	if (!request || request->watcher == watcher)
		return NULL;
	if (request->watcher)
		vs_unwatch(request);
	take_out(&request->handle->requests, request);
	DL_APPEND(request->handle->watched, request);
	request->watcher = watcher;
	request->slot = slot;
	watcher->slots[slot].request = request;
	return request;
}

/* Nothing is freed, since another thread may have been changing the table at the fork. */
void vs_requests_disown(void)
{
	memset(first_buckets, 0, sizeof(first_buckets));
	table = (struct table){ .buckets = first_buckets, .mask = FIRST_BUCKETS - 1 };
}
