/* The calls that take requests: starts, waits, tests, MPI_Cancel and MPI_Request_free. */
#include "interpose/mpi/call.h"

/* An event must fit one of LTTng's sub-buffers. Further operations count as unknown. */
#define MAX_OPS 8192
/* Beyond this a count is surely a mistake, which the library should be the one to trip over. */
#define MAX_REQUESTS (1 << 24)

/* The library overwrites the handles of the requests that it finishes. */
static void copy_handles(struct vs_call *call)
{
	int count = vs_has(call, 'n') ? vs_int(call, 'n') : 1;
	uintptr_t by_value = vs_word(call, 'h');
	const void *handles = vs_has(call, 'h') ? &by_value : vs_pointer(call, 'Q');
	void *copy;

	if (!handles || count <= 0 || count > MAX_REQUESTS)
		return;
	copy = vs_call_buffer(call, VS_HANDLES, (size_t)count * vs_abi.handle_size);
	if (!copy || !vs_call_buffer(call, VS_HELD, (size_t)count * sizeof(struct vs_request *)))
		return;
	memcpy(copy, handles, (size_t)count * vs_abi.handle_size);
	call->handle_count = (size_t)count;
}

static void prepare_wait(struct vs_call *call)
{
	copy_handles(call);
	vs_call_want_statuses(call, call->info->variety == VS_IS_ANY ? 1 : call->handle_count);
}

static struct vs_request **held_requests(struct vs_call *call)
{
	struct vs_request **requests = call->buffers[VS_HELD].data;

	if (call->held_count != call->handle_count) {
		vs_requests_get(VS_REQUESTS, call->buffers[VS_HANDLES].data, vs_pointer(call, 'Q'),
				call->handle_count, requests);
		call->held_count = call->handle_count;
	}
	return requests;
}

static bool is_active(struct vs_call *call, size_t index)
{
	const struct vs_request *request = held_requests(call)[index];

	return request ? request->active
		       : vs_handle_at(call->buffers[VS_HANDLES].data, index) != vs_abi.request_null;
}

bool vs_test_had_work(struct vs_call *call)
{
	for (size_t i = 0; i < call->handle_count; i++)
		if (is_active(call, i))
			return true;
	/* A request that MPI_Request_get_status has reported is freed by a later test. */
	call->steps->finish(call, VS_MPI_SUCCESS);
	return false;
}

bool vs_test_repeats(const struct vs_call *call, uintptr_t *words)
{
	/* The statuses are every test's last argument. */
	size_t last = call->positions['s'] - 1;
	const void *handles = vs_pointer(call, 'Q');
	uintptr_t own = (uintptr_t)call->buffers[VS_STATUSES].data;

	for (size_t i = 0; i < last; i++)
		if (words[i] != call->words[i])
			return false;
	if (words[last] !=
	    (own && call->words[last] == own ? vs_abi.status_ignore : call->words[last]))
		return false;
	for (size_t i = 0; handles && i < call->handle_count; i++)
		if (vs_handle_at(handles, i) != vs_handle_at(call->buffers[VS_HANDLES].data, i))
			return false;
	words[last] = call->words[last];
	return true;
}

static void open_wait(struct vs_call *call)
{
	size_t room = MIN(2 * call->handle_count, MAX_OPS);
	uint32_t *ops = vs_call_buffer(call, VS_OPS, room * sizeof(*ops));
	struct vs_ev_mpi_wait event = { VS_CALL_FIELDS(call), .ops = ops };

	for (size_t i = 0; i < call->handle_count; i++) {
		const struct vs_request *request = held_requests(call)[i];

		if (!is_active(call, i))
			continue;
		if (!request || (!request->work.op && !request->work.recv_op) || !ops ||
		    event.ops_len + 2U > room) {
			event.unknown++;
			continue;
		}
		if (request->work.op)
			ops[event.ops_len++] = request->work.op;
		if (request->work.recv_op)
			ops[event.ops_len++] = request->work.recv_op;
	}
	vs_emit_in_call(VS_EV_mpi_wait, &event.head);
}

static void emit_done(const struct vs_request *request, const void *status, enum vs_mpi_error error)
{
	struct vs_ev_mpi_done done = { .source = VS_NO_RANK,
				       .error = error,
				       .guessed = request->guessed };

	/* After other errors the status may hold anything. */
	if (error && error != VS_ERR_TRUNCATE)
		status = NULL;
	done.cancelled = request->cancelling && status && vs_status_cancelled(status);
	if (request->work.op) {
		done.op = request->work.op;
		done.error = request->work.recv_op ? VS_MPI_SUCCESS : error;
		vs_emit(VS_EV_mpi_done, &done.head);
	}
	done.error = error;
	if (request->work.recv_op)
		vs_work_received(&request->work, status, &done);
}

static bool was_freed(const struct vs_call *call, size_t index)
{
	return vs_has(call, 'Q') &&
	       vs_handle_at(vs_pointer(call, 'Q'), index) == vs_abi.request_null;
}

/* `position` is that of the request's status. `error` is the whole call's. */
static void complete(struct vs_call *call, size_t index, size_t position, enum vs_mpi_error error)
{
	struct vs_request *request = index < call->handle_count ? held_requests(call)[index] : NULL;
	const void *status = vs_call_status(call, position);

	if (!request)
		return;
	if (error == VS_ERR_IN_STATUS && status)
		error = vs_status_error(status);
	if (error == VS_ERR_PENDING)
		return;
	if (request->active)
		emit_done(request, status, error);
	request->active = request->cancelling = false;
	if (was_freed(call, index))
		vs_request_unlist(request);
}

static void finish_wait(struct vs_call *call, enum vs_mpi_error error)
{
	const int *indices = vs_pointer(call, 'i'), *count = vs_pointer(call, 'k');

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
	if (!error && call->handle_count && held_requests(call)[0])
		vs_request_unlist(held_requests(call)[0]);
}

static void open_start(struct vs_call *call)
{
	vs_call_emit_enter(call);
	for (size_t i = 0; i < call->handle_count; i++) {
		struct vs_request *request = held_requests(call)[i];
		const struct vs_mpi_info *made_by;

		if (!request || !request->persistent || request->active)
			continue;
		request->active = true;
		made_by = vs_mpi_info(request->work.function);
		if (made_by->kind == VS_KIND_MESSAGE_INIT)
			vs_work_start(&request->work, made_by->variety != VS_IS_NONE, call->site);
	}
}

/* Open MPI swaps in a new request where the old one is still in use underneath. */
static void finish_start(struct vs_call *call, enum vs_mpi_error error)
{
	const char *places = vs_pointer(call, 'Q');

	for (size_t i = 0; i < call->handle_count; i++) {
		struct vs_request *request = held_requests(call)[i];

		if (request &&
		    vs_handle_at(places, i) != vs_handle_at(call->buffers[VS_HANDLES].data, i))
			vs_request_move(request, places + i * vs_abi.handle_size);
	}
}

const struct vs_steps vs_start_steps = { copy_handles, open_start, finish_start };
const struct vs_steps vs_wait_steps = { prepare_wait, open_wait, finish_wait };
const struct vs_steps vs_cancel_steps = { copy_handles, open_cancel, NULL };
const struct vs_steps vs_request_free_steps = { copy_handles, open_wait, finish_request_free };
