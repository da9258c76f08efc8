/* Hooks on UCP's workers and endpoints: their making, their addresses, and polls and waits. */
#include "interpose/ucx/workers.h"

#include "interpose/messaging/addresses.h"
#include "interpose/messaging/operations.h"
#include "interpose/mpi/call.h"

const char vs_ucp_worker_kind, vs_ucp_ep_kind;
VS_THREAD_LOCAL struct vs_ucp_making vs_ucp_making;

static void emit_worker(const struct vs_ucp_worker *worker, uint64_t address, uint32_t site)
{
	uint32_t id = worker->queue.id;

	VS_EMIT(ucp_worker, .endpoint = id, .address = address, .send_queue = id, .recv_queue = id,
		.is_library = worker->queue.is_library, .site = site);
}

static void emit_refusal(enum vs_ucp_function function, uint32_t worker, ucs_status_t status,
			 const void *caller)
{
	VS_EMIT(ucp_error, .function = function, .endpoint = worker,
		.failure = vs_ucx_failure(status), .code = status,
		.text = vs_ucx_status_text(status), .site = vs_stack(caller));
}

static uint64_t uid_in(const ucp_address_t *address)
{
	ucp_worker_address_attr_t attr = { .field_mask = UCP_WORKER_ADDRESS_ATTR_FIELD_UID };

	return address && VS_UCX(ucp_worker_address_query)((ucp_address_t *)address, &attr) ==
				       UCS_OK
		       ? attr.worker_uid
		       : 0;
}

static void add_worker(ucp_worker_h handle, uint32_t id, const void *caller)
{
	struct vs_ucp_worker *worker =
		vs_handle_ensure(&vs_ucp_worker_kind, handle, sizeof(*worker));

	if (!worker)
		return;
	worker->listens = false;
	vs_open_queue(&worker->queue, VS_UCP, id, vs_is_made_for_mpi(caller));
	vs_adopt_interfaces(worker);
	emit_worker(worker, 0, vs_stack(caller));
}

VS_EXPORT ucs_status_t ucp_worker_create(ucp_context_h context, const ucp_worker_params_t *params,
					 ucp_worker_h *worker_p)
{
	uint32_t id = 0;
	ucs_status_t status;

	if (vs_enter()) {
		vs_ucx_examine();
		id = vs_ucx.hooks_ucp ? vs_new_object_number() : 0;
		vs_leave();
	}
	vs_ucp_making.worker = id;
	status = VS_UCX(ucp_worker_create)(context, params, worker_p);
	vs_ucp_making.worker = 0;
	if (!id || !vs_enter())
		return status;
	if (status == UCS_OK)
		add_worker(*worker_p, id, VS_CALLER);
	else
		emit_refusal(VS_UCP_WORKER_CREATE, 0, status, VS_CALLER);
	vs_leave();
	return status;
}

VS_EXPORT void ucp_worker_destroy(ucp_worker_h worker)
{
	struct vs_ucp_worker *record = vs_ucp_worker_of(worker);
	uint32_t id = record ? record->queue.id : 0;

	/* Before the call: peers may notice at once, and another thread may get the address. */
	if (record && vs_enter()) {
		vs_ucx_capture();
		VS_EMIT(ucp_closed, .object = id, .site = vs_stack(VS_CALLER));
		vs_leave();
	}
	if (record)
		vs_close_queue(&record->queue);
	VS_UCX(ucp_worker_destroy)(worker);
	if (record && vs_enter()) {
		vs_forget_operations(id);
		vs_leave();
	}
}

/* A worker's uid is read from an address that the program asks for: no peer has it before that. */
static void note_address(ucp_worker_h handle, const ucp_address_t *address)
{
	const struct vs_ucp_worker *worker = vs_ucp_worker_of(handle);

	if (worker && vs_enter()) {
		emit_worker(worker, uid_in(address), 0);
		vs_leave();
	}
}

VS_EXPORT ucs_status_t ucp_worker_get_address(ucp_worker_h worker, ucp_address_t **address_p,
					      size_t *address_length_p)
{
	ucs_status_t status = VS_UCX(ucp_worker_get_address)(worker, address_p, address_length_p);

	if (status == UCS_OK)
		note_address(worker, *address_p);
	return status;
}

VS_EXPORT ucs_status_t ucp_worker_query(ucp_worker_h worker, ucp_worker_attr_t *attr)
{
	ucs_status_t status = VS_UCX(ucp_worker_query)(worker, attr);

	if (status == UCS_OK && attr->field_mask & UCP_WORKER_ATTR_FIELD_ADDRESS)
		note_address(worker, attr->address);
	return status;
}

static void add_socket(uint64_t digest, void *worker)
{
	emit_worker(worker, digest, 0);
}

VS_EXPORT ucs_status_t ucp_listener_create(ucp_worker_h worker, const ucp_listener_params_t *params,
					   ucp_listener_h *listener_p)
{
	ucs_status_t status = VS_UCX(ucp_listener_create)(worker, params, listener_p);
	ucp_listener_attr_t attr = { .field_mask = UCP_LISTENER_ATTR_FIELD_SOCKADDR };
	struct vs_ucp_worker *record = vs_ucp_worker_of(worker);

	if (status != UCS_OK || !record || !vs_enter())
		return status;
	record->listens = true;
	if (VS_UCX(ucp_listener_query)(*listener_p, &attr) == UCS_OK)
		vs_each_socket_digest((const struct sockaddr *)&attr.sockaddr, add_socket, record);
	vs_leave();
	return status;
}

/* A server's endpoint has none. The model finds its client by the UCT endpoints made with it. */
static uint64_t destination(const struct vs_ucp_worker *worker, const ucp_ep_params_t *params)
{
	if (params->field_mask & UCP_EP_PARAM_FIELD_SOCK_ADDR)
		return vs_digest_socket(params->sockaddr.addr);
	if (!(params->field_mask & UCP_EP_PARAM_FIELD_CONN_REQUEST))
		return params->field_mask & UCP_EP_PARAM_FIELD_REMOTE_ADDRESS
			       ? uid_in(params->address)
			       : 0;
	if (!worker->listens)
		vs_ucx_note_partial("a connection was accepted on another worker than its "
				    "listener's, so its messages are not matched");
	return 0;
}

static void add_ep(ucp_ep_h handle, uint32_t id, struct vs_ucp_worker *worker)
{
	struct vs_ucp_ep *ep = vs_handle_ensure(&vs_ucp_ep_kind, handle, sizeof(*ep));

	if (ep) {
		ep->worker = worker;
		ep->id = id;
	}
}

VS_EXPORT ucs_status_t ucp_ep_create(ucp_worker_h worker, const ucp_ep_params_t *params,
				     ucp_ep_h *ep_p)
{
	struct vs_ucp_worker *record = vs_ucp_worker_of(worker);
	uint32_t id = 0;
	ucs_status_t status;

	if (record && vs_enter()) {
		id = vs_new_object_number();
		VS_EMIT(ucp_ep, .peer = id, .endpoint = record->queue.id,
			.address = destination(record, params),
			.site = vs_post_site(VS_CALLER, VS_FRAME));
		vs_leave();
	}
	vs_ucp_making.ep = id;
	status = VS_UCX(ucp_ep_create)(worker, params, ep_p);
	vs_ucp_making.ep = 0;
	if (!id || !vs_enter())
		return status;
	if (status == UCS_OK) {
		add_ep(*ep_p, id, record);
	} else {
		emit_refusal(VS_UCP_EP_CREATE, record->queue.id, status, VS_CALLER);
		VS_EMIT(ucp_closed, .object = id);
	}
	vs_leave();
	return status;
}

/* A thread that waits polls the same worker over and over. */
static VS_THREAD_LOCAL struct vs_ucp_worker *latest;

static __attribute__((noinline)) unsigned progress(ucp_worker_h worker, const void *caller)
{
	unsigned count = VS_UCX(ucp_worker_progress)(worker);
	struct vs_ucp_worker *record = latest;

	if (VS_UNLIKELY(!record || record->handle.address != worker))
		record = latest = vs_ucp_worker_of(worker);
	if (VS_LIKELY(record && !count))
		vs_count_empty_poll(&record->queue, VS_UCP_WORKER_PROGRESS, caller);
	return count;
}

VS_EXPORT unsigned ucp_worker_progress(ucp_worker_h worker)
{
	if (vs_thread_call() && vs_thread_call()->hook)
		return VS_UCX(ucp_worker_progress)(worker);
	return progress(worker, VS_CALLER);
}

VS_EXPORT ucs_status_t ucp_worker_wait(ucp_worker_h worker)
{
	struct vs_ucp_worker *record = vs_ucp_worker_of(worker);
	ucs_status_t status;

	if (record)
		vs_record_wait(&record->queue, VS_UCP_WORKER_WAIT, VS_WAIT_BLOCKS, VS_CALLER);
	status = VS_UCX(ucp_worker_wait)(worker);
	if (record)
		vs_record_wait(&record->queue, VS_UCP_WORKER_WAIT, VS_WAIT_RETURNS, VS_CALLER);
	return status;
}

VS_EXPORT ucs_status_t ucp_worker_arm(ucp_worker_h worker)
{
	ucs_status_t status = VS_UCX(ucp_worker_arm)(worker);
	struct vs_ucp_worker *record = vs_ucp_worker_of(worker);

	/* ucp_worker_wait arms the worker too. */
	if (record && status == UCS_OK && vs_self.status->waiting <= 0)
		vs_record_wait(&record->queue, VS_UCP_WORKER_ARM, VS_WAIT_ARMED, VS_CALLER);
	return status;
}
