/* The calls that take requests: starts, waits, tests, MPI_Cancel and MPI_Request_free. */
#include "interpose/mpi/persistent.h"

#include <stdlib.h>

/* Beyond this a count is surely a mistake, which the library should be the one to trip over. */
#define MAX_REQUESTS (1 << 24)

/* 0 if there is nothing that we dare to read. */
static size_t count_requests(const struct vs_call *call)
{
	int count = vs_has(call, 'n') ? vs_int(call, 'n') : 1;

	if (!vs_has(call, 'h') && !vs_pointer(call, 'Q'))
		return 0;
	return count > 0 && count <= MAX_REQUESTS ? (size_t)count : 0;
}

/* The library overwrites the handles of the requests that it finishes. */
static inline void copy_handles(struct vs_call *call)
{
	size_t count = count_requests(call);
	uintptr_t by_value = vs_word(call, 'h');
	const void *handles = vs_pointer(call, 'Q') ?: &by_value;
	void *copy = vs_call_buffer(call, VS_HANDLES, count * vs_abi.handle_size);

	if (!count || !copy || !vs_call_buffer(call, VS_HELD, count * sizeof(struct vs_request *)))
		return;
	memcpy(copy, handles, count * vs_abi.handle_size);
	call->handles = copy;
	call->handle_count = count;
}

static void find_list(struct vs_call *call, size_t count)
{
	if (!call->lists)
		call->lists = calloc(1, sizeof(*call->lists));
	if (call->lists)
		call->list = vs_wait_list_for(call->lists, vs_pointer(call, 'Q'), count);
	if (!call->list)
		return;
	call->handles = call->list->handles;
	call->handle_count = count;
}

static void prepare_wait(struct vs_call *call)
{
	size_t count = count_requests(call);

	call->given_statuses = vs_word(call, 's');
	if (count > VS_SHORT_WAIT)
		find_list(call, count);
	else
		copy_handles(call);
	vs_call_want_statuses(call, call->info->variety == VS_IS_ANY ? 1 : call->handle_count);
}

/* Not for a call that has a list. */
static inline struct vs_request **held_requests(struct vs_call *call)
{
	struct vs_request **requests = call->buffers[VS_HELD].data;

	if (call->held_count != call->handle_count) {
		vs_requests_get(VS_REQUESTS, call->handles, vs_pointer(call, 'Q'),
				call->handle_count, requests);
		call->held_count = call->handle_count;
	}
	return requests;
}

static inline bool is_null(const struct vs_call *call, size_t index)
{
	return vs_handle_at(call->handles, index) == vs_abi.request_null;
}

/* May be NULL. */
static inline struct vs_request *get_request(struct vs_call *call, size_t index)
{
	if (index >= call->handle_count || is_null(call, index))
		return NULL;
	return call->list ? vs_wait_list_get(call->list, index) : held_requests(call)[index];
}

static inline void put_request(const struct vs_call *call, struct vs_request *request)
{
	if (call->list && request)
		vs_requests_put(&request, 1);
}

static bool is_active(struct vs_call *call, size_t index)
{
	struct vs_request *request = get_request(call, index);
	bool active = request ? request->active : !is_null(call, index);

	put_request(call, request);
	return active;
}

static bool frees_nothing(const struct vs_call *call)
{
	enum vs_mpi_function function = call->hook->function;

	return function == VS_MPI_Request_get_status || function == VS_MPI_Request_get_status_all ||
	       function == VS_MPI_Request_get_status_any ||
	       function == VS_MPI_Request_get_status_some;
}

bool vs_test_repeats_itself(struct vs_call *call)
{
	const int *count = vs_pointer(call, 'k'), *indices = vs_pointer(call, 'i');

	if (!frees_nothing(call) || !indices || (count ? *count : *indices) < 0)
		return false;
	for (int i = 0; i < (count ? *count : 1) && (size_t)i < call->handle_count; i++)
		if (is_active(call, (size_t)indices[i]))
			return false;
	return true;
}

static bool had_work(struct vs_call *call)
{
	const int *count = vs_pointer(call, 'k'), *indices = vs_pointer(call, 'i');

	if (call->info->variety == VS_IS_PARTITIONED && get_request(call, 0))
		return vs_note_arrived(call, get_request(call, 0));
	if (call->list && indices)
		return (count ? *count : *indices) != VS_MPI_UNDEFINED;
	for (size_t i = 0; i < call->handle_count; i++)
		if (is_active(call, i))
			return true;
	for (size_t i = 0; !call->list && i < call->handle_count; i++)
		if (held_requests(call)[i] && vs_may_lack_start(call, held_requests(call)[i]))
			return true;
	return false;
}

bool vs_test_had_work(struct vs_call *call)
{
	if (had_work(call))
		return true;
	/* A request that MPI_Request_get_status has reported is freed by a later test. */
	call->steps->finish(call, VS_MPI_SUCCESS);
	return false;
}

static void emit_inactive(struct vs_call *call)
{
	for (size_t i = 0; i < call->handle_count; i++) {
		struct vs_request *request = get_request(call, i);

		if (request && vs_may_lack_start(call, request))
			vs_emit_inactive(call, request);
		put_request(call, request);
	}
}

static void open_long_wait(struct vs_call *call)
{
	struct vs_wait_list *list = call->list;
	bool waits_for_all = call->info->kind == VS_KIND_WAIT && call->info->variety == VS_IS_ALL;

	call->wait.list = (uint8_t)(list - call->lists->each + 1);
	vs_wait_list_emit(list, &call->wait, &call->opening);
	if (waits_for_all ? list->has_inactive : list->has_unstarted)
		emit_inactive(call);
	list->has_inactive &= !waits_for_all;
	list->has_unstarted = false;
}

static void open_wait(struct vs_call *call)
{
	struct vs_ev_mpi_wait *event = &call->wait;
	bool has_inactive = false;
	uint16_t named = 0;

	*event = (struct vs_ev_mpi_wait){ VS_CALL_FIELDS(call), .ops = call->waited_for };
	call->has_wait = true;
	if (call->list) {
		open_long_wait(call);
		return;
	}
	/* Without memory, none could be looked at. */
	if (!call->handle_count)
		event->unknown = (uint32_t)count_requests(call);
	for (size_t i = 0; i < call->handle_count; i++) {
		const struct vs_request *request = held_requests(call)[i];

		if (request ? !request->active : is_null(call, i)) {
			has_inactive |= request != NULL;
			continue;
		}
		if (request && request->work.op)
			call->waited_for[named++] = request->work.op;
		if (request && request->work.recv_op)
			call->waited_for[named++] = request->work.recv_op;
		event->unknown += !request || (!request->work.op && !request->work.recv_op);
	}
	event->ops_len = named;
	vs_self.call = vs_emit_mpi_wait(vs_self.tid, VS_OPENS_CALL, event);
	call->opening = vs_origin_of(vs_self.call);
	if (has_inactive)
		emit_inactive(call);
}

static void emit_all_arrived(const struct vs_work *work, struct vs_ev_mpi_done *done)
{
	done->op = work->recv_op;
	done->source = work->recv.peer;
	done->tag = work->recv.tag;
	if (__builtin_mul_overflow(work->recv.count, work->recv.type.size, &done->bytes))
		done->bytes = VS_NO_SIZE;
	vs_total_receive(work->function, work->recv.peer, done->bytes);
	vs_emit_mpi_done(vs_self.tid, vs_self.call, done);
}

static void emit_done(const struct vs_request *request, const void *status, enum vs_mpi_error error,
		      bool cancelling)
{
	struct vs_ev_mpi_done done = { .source = VS_NO_RANK,
				       .error = error,
				       .guessed = request->guessed };

	/* After other errors the status may hold anything. */
	if (error && error != VS_ERR_TRUNCATE)
		status = NULL;
	done.cancelled = cancelling && status && vs_status_cancelled(status);
	if (request->work.op) {
		done.op = request->work.op;
		done.error = request->work.recv_op ? VS_MPI_SUCCESS : error;
		vs_emit_mpi_done(vs_self.tid, vs_self.call, &done);
	}
	done.error = error;
	if (request->work.recv_op && request->partitions)
		emit_all_arrived(&request->work, &done);
	else if (request->work.recv_op)
		vs_work_received(&request->work, status, &done);
}

static bool was_freed(const struct vs_call *call, size_t index)
{
	return vs_has(call, 'Q') &&
	       vs_handle_at(vs_pointer(call, 'Q'), index) == vs_abi.request_null;
}

static void note_end(const struct vs_call *call, struct vs_request *request)
{
	struct vs_request_history *history = &request->history;

	if (!request->active && !history->awaits_wait)
		return;
	history->awaits_wait = frees_nothing(call);
	history->ended_at = call->site;
}

/* `position` is that of the request's status. `error` is the whole call's. */
static void complete(struct vs_call *call, size_t index, size_t position, enum vs_mpi_error error)
{
	const void *status = vs_call_status(call, position);
	struct vs_request *request;
	bool was_active, cancelling;

	if (error == VS_ERR_IN_STATUS && status)
		error = vs_status_error(status);
	request = error == VS_ERR_PENDING ? NULL : get_request(call, index);
	if (!request)
		return;
	was_active = request->active;
	cancelling = request->cancelling;
	if (request->persistent)
		note_end(call, request);
	/* First, so that no checkpoint restates it after its end. */
	vs_request_ended(request, was_freed(call, index));
	if (was_active)
		emit_done(request, status, error, cancelling);
	put_request(call, request);
}

static void finish_wait(struct vs_call *call, enum vs_mpi_error error)
{
	const int *indices = vs_pointer(call, 'i'), *count = vs_pointer(call, 'k');

	if (count && vs_word(call, 's') != call->given_statuses)
		call->statuses_used = vs_abi.status_size *
				      (error ? call->handle_count
					     : MIN((size_t)MAX(*count, 0), call->handle_count));
	if (error && error != VS_ERR_IN_STATUS && error != VS_ERR_TRUNCATE) {
		/* The results may be unset, but a request that is gone has failed. */
		for (size_t i = 0; i < call->handle_count; i++)
			if (was_freed(call, i))
				complete(call, i, 0, error);
	} else if (call->info->variety == VS_IS_ALL) {
		for (size_t i = 0; i < call->handle_count; i++)
			complete(call, i, i, error);
	} else if (indices) {
		for (int i = 0; i < (count ? *count : 1) && (size_t)i < call->handle_count; i++)
			complete(call, (size_t)indices[i], (size_t)i, error);
	}
}

static void open_cancel(struct vs_call *call)
{
	open_wait(call);
	/* Before the real call, which may wake another thread's wait. */
	if (call->handle_count && held_requests(call)[0])
		held_requests(call)[0]->cancelling = true;
}

static void finish_request_free(struct vs_call *call, enum vs_mpi_error error)
{
	struct vs_request *request = !error && call->handle_count ? held_requests(call)[0] : NULL;

	if (!request)
		return;
	vs_request_ended(request, true);
	if (request->persistent)
		vs_persistent_freed(request);
}

static void open_start(struct vs_call *call)
{
	vs_call_emit_enter(call);
	for (size_t i = 0; i < call->handle_count; i++) {
		struct vs_request *request = held_requests(call)[i];

		if (request && request->persistent && !request->active)
			vs_start_persistent(call, request);
	}
}

/* Open MPI swaps in a new request where the old one is still in use underneath. */
static void finish_start(struct vs_call *call, enum vs_mpi_error error)
{
	const char *places = vs_pointer(call, 'Q');

	for (size_t i = 0; i < call->handle_count; i++) {
		struct vs_request *request = held_requests(call)[i];

		if (request && vs_handle_at(places, i) != vs_handle_at(call->handles, i))
			vs_request_move(request, places + i * vs_abi.handle_size);
	}
}

const struct vs_steps vs_start_steps = { copy_handles, open_start, finish_start };
const struct vs_steps vs_wait_steps = { prepare_wait, open_wait, finish_wait };
const struct vs_steps vs_cancel_steps = { copy_handles, open_cancel, NULL };
const struct vs_steps vs_request_free_steps = { copy_handles, open_wait, finish_request_free };
