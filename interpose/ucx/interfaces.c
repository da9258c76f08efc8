/* Hooks on UCT's set-up: interfaces, their handlers, endpoints and their addresses. */
#include "interpose/ucx/interfaces.h"

#include "interpose/messaging/addresses.h"
#include "interpose/mlx5/errors.h"
#include "interpose/sites.h"

#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

/* UCT_IFACE_PARAM_FIELD_FEATURES is the last that any known version has. */
#define KNOWN_PARAMS (UCS_BIT(19) - 1)
#define LONGEST_ADDRESS 256

/* Since 1.14. Its header is not installed. */
ucs_status_t uct_ep_connect_to_ep_v2(uct_ep_h ep, const uct_device_addr_t *device_addr,
				     const uct_ep_addr_t *ep_addr, const void *params);

/* uct_iface_params_t as the newest known version has it, whichever we are built with. */
union iface_params {
	uct_iface_params_t known;
	char bytes[offsetof(uct_iface_params_t, am_align_offset) + 2 * sizeof(uint64_t)];
};

const char vs_uct_iface_kind, vs_uct_ep_kind;

static VS_THREAD_LOCAL struct vs_uct_iface *latest;

void vs_adopt_interfaces(struct vs_ucp_worker *worker)
{
	for (; latest && latest->worker == worker->queue.id; latest = latest->sibling)
		latest->queue = &worker->queue;
	latest = NULL;
}

void vs_emit_uct_error(const struct vs_uct_iface *iface, uct_ep_h ep, enum vs_uct_function function,
		       ucs_status_t status, const void *caller)
{
	VS_EMIT(uct_error, .function = function, .iface = iface->id, .ep = vs_uct_ep_id(ep),
		.failure = vs_ucx_failure(status), .status = status,
		.text = vs_ucx_status_text(status), .site = vs_stack(caller));
}

/* What it returns decides whether the error is fatal, so one is never added where there was none.
 */
static ucs_status_t handle_error(void *arg, uct_ep_h ep, ucs_status_t status)
{
	const struct vs_uct_iface *iface = arg;

	if (vs_enter()) {
		vs_mlx5_record_errors();
		vs_emit_uct_error(iface, ep, VS_UCT_ERROR_HANDLER, status, VS_CALLER);
		vs_leave();
	}
	return iface->error_handler(iface->error_argument, ep, status);
}

static bool can_hook(const uct_iface_params_t *params)
{
	const uint64_t needed = UCT_IFACE_PARAM_FIELD_OPEN_MODE | UCT_IFACE_PARAM_FIELD_DEVICE;

	return vs_ucx.hooks_uct && (params->field_mask & needed) == needed &&
	       !(params->field_mask & ~KNOWN_PARAMS) &&
	       params->open_mode == UCT_IFACE_OPEN_MODE_DEVICE;
}

static const uct_iface_params_t *wrap_errors(struct vs_uct_iface *iface, union iface_params *copy,
					     const uct_iface_params_t *params)
{
	uint64_t mask = params->field_mask;
	/* A program that was built for an older version has a shorter struct. */
	size_t size =
		mask & UCS_BIT(18) ? sizeof(copy->bytes) : sizeof(copy->bytes) - sizeof(uint64_t);

	if (!(mask & UCT_IFACE_PARAM_FIELD_ERR_HANDLER) || !params->err_handler)
		return params;
	memcpy(copy->bytes, params, size);
	iface->error_handler = params->err_handler;
	if (mask & UCT_IFACE_PARAM_FIELD_ERR_HANDLER_ARG)
		iface->error_argument = params->err_handler_arg;
	copy->known.field_mask |= UCT_IFACE_PARAM_FIELD_ERR_HANDLER_ARG;
	copy->known.err_handler = handle_error;
	copy->known.err_handler_arg = iface;
	return &copy->known;
}

static void add_iface(struct vs_uct_iface *iface, uct_iface_h handle,
		      const uct_iface_params_t *params)
{
	struct vs_uct_iface_handle *record =
		vs_handle_ensure(&vs_uct_iface_kind, handle, sizeof(*record));
	const char *transport = params->mode.device.tl_name ?: "";

	if (!record)
		return;
	record->iface = iface;
	iface->real = handle->ops;
	iface->transport = vs_digest_bytes(0, transport, strlen(transport));
	iface->sibling = latest;
	latest = iface->worker ? iface : NULL;
	VS_EMIT(uct_iface, .iface = iface->id, .worker = iface->worker, .transport = transport,
		.device = params->mode.device.dev_name);
	vs_patch_uct_posts(&handle->ops);
}

VS_EXPORT ucs_status_t uct_iface_open(uct_md_h md, uct_worker_h worker,
				      const uct_iface_params_t *params,
				      const uct_iface_config_t *config, uct_iface_h *iface_p)
{
	const uct_iface_params_t *given = params;
	struct vs_uct_iface *iface = NULL;
	union iface_params copy = { 0 };
	ucs_status_t status;

	if (vs_enter()) {
		vs_ucx_examine();
		iface = can_hook(params) ? calloc(1, sizeof(*iface)) : NULL;
		vs_leave();
	}
	if (iface) {
		iface->id = vs_new_object_number();
		iface->worker = vs_ucp_making.worker;
		params = wrap_errors(iface, &copy, params);
	}
	status = VS_UCX(uct_iface_open)(md, worker, params, config, iface_p);
	if (status != UCS_OK) {
		free(iface);
	} else if (iface && vs_enter()) {
		add_iface(iface, *iface_p, given);
		vs_leave();
	}
	return status; /* NOLINT(clang-analyzer-unix.Malloc): the error handler keeps it */
}

static void record_closing(uint32_t id)
{
	if (id && vs_enter()) {
		VS_EMIT(ucp_closed, .object = id);
		vs_leave();
	}
}

VS_EXPORT void uct_iface_close(uct_iface_h iface)
{
	struct vs_uct_iface_handle *handle = vs_handle_find(&vs_uct_iface_kind, iface);
	struct vs_uct_iface *record = handle ? handle->iface : NULL, *expected = record;

	VS_UCX(uct_iface_close)(iface);
	if (!record)
		return;
	record_closing(record->id);
	/* Another thread may have opened one at that address by now. */
	atomic_compare_exchange_strong(&handle->iface, &expected, NULL);
	/* One that is closed while its worker is being made is still among the siblings. */
	if (record->queue || !record->worker)
		free(record);
}

/* Whoever exchanges addresses must have asked for their lengths, so we need not. */
VS_EXPORT ucs_status_t uct_iface_query(uct_iface_h iface, uct_iface_attr_t *iface_attr)
{
	ucs_status_t status = VS_UCX(uct_iface_query)(iface, iface_attr);
	struct vs_uct_iface *record = vs_uct_iface_of(iface);

	if (record && status == UCS_OK && !record->device_length && !record->iface_length) {
		record->device_length = iface_attr->device_addr_len;
		record->iface_length = iface_attr->iface_addr_len;
		record->ep_length = iface_attr->ep_addr_len;
	}
	return status;
}

VS_EXPORT ucs_status_t uct_iface_set_am_handler(uct_iface_h iface, uint8_t id, uct_am_callback_t cb,
						void *arg, uint32_t flags)
{
	struct vs_uct_iface *record = vs_uct_iface_of(iface);
	struct vs_am_handler *handler;

	if (!record || !cb || id >= UCT_AM_ID_MAX)
		return VS_UCX(uct_iface_set_am_handler)(iface, id, cb, arg, flags);
	handler = &record->handlers[id];
	handler->iface = record;
	handler->callback = cb;
	handler->argument = arg;
	return VS_UCX(uct_iface_set_am_handler)(iface, id, vs_uct_arrived, handler, flags);
}

/* A peer's address may be shorter than ours, and end where its page does. */
static uint64_t digest_of(const struct vs_uct_iface *iface, const void *address, size_t length)
{
	char bytes[LONGEST_ADDRESS];
	struct iovec to = { bytes, MIN(length, sizeof(bytes)) };
	uintptr_t last = (uintptr_t)address + to.iov_len - 1;

	if (!address || !length)
		return 0;
	if (((uintptr_t)address ^ last) < (uintptr_t)getpagesize())
		return vs_digest_bytes(iface->transport, address, to.iov_len);
	if (process_vm_readv(getpid(), &to, 1, &(struct iovec){ (void *)address, to.iov_len }, 1,
			     0) != (ssize_t)to.iov_len)
		return 0;
	return vs_digest_bytes(iface->transport, bytes, to.iov_len);
}

/* UCP asks only one interface of each device for this. */
static uint64_t own_device(struct vs_uct_iface *iface, uct_iface_h handle)
{
	char address[LONGEST_ADDRESS] = "";

	if (!iface->device && iface->device_length && iface->device_length <= sizeof(address) &&
	    iface->real.iface_get_device_address(handle, (uct_device_addr_t *)address) == UCS_OK)
		iface->device = digest_of(iface, address, iface->device_length);
	return iface->device;
}

VS_EXPORT ucs_status_t uct_iface_get_address(uct_iface_h iface, uct_iface_addr_t *addr)
{
	ucs_status_t status = VS_UCX(uct_iface_get_address)(iface, addr);
	struct vs_uct_iface *record = vs_uct_iface_of(iface);
	uint64_t address;

	if (!record || status != UCS_OK || !vs_enter())
		return status;
	address = digest_of(record, addr, record->iface_length);
	if (__atomic_exchange_n(&record->address, address, __ATOMIC_RELAXED) != address)
		VS_EMIT(uct_address, .object = record->id, .iface = record->id, .address = address,
			.device = own_device(record, iface));
	vs_leave();
	return status;
}

VS_EXPORT ucs_status_t uct_ep_get_address(uct_ep_h ep, uct_ep_addr_t *addr)
{
	ucs_status_t status = VS_UCX(uct_ep_get_address)(ep, addr);
	struct vs_uct_iface *iface = vs_uct_iface_of(ep->iface);

	if (iface && status == UCS_OK && vs_uct_ep_id(ep) && vs_enter()) {
		VS_EMIT(uct_address, .object = vs_uct_ep_id(ep), .iface = iface->id,
			.address = digest_of(iface, addr, iface->ep_length),
			.device = own_device(iface, ep->iface));
		vs_leave();
	}
	return status;
}

static void emit_connect(const struct vs_uct_iface *iface, uct_ep_h ep, const void *device,
			 const void *address, size_t length)
{
	VS_EMIT(uct_connect, .ep = vs_uct_ep_id(ep), .iface = iface->id,
		.address = digest_of(iface, address, length),
		.device = digest_of(iface, device, iface->device_length), .peer = vs_ucp_making.ep);
}

VS_EXPORT ucs_status_t uct_ep_create(const uct_ep_params_t *params, uct_ep_h *ep_p)
{
	ucs_status_t status = VS_UCX(uct_ep_create)(params, ep_p);
	uint64_t mask = params->field_mask;
	const struct vs_uct_iface *iface =
		mask & UCT_EP_PARAM_FIELD_IFACE ? vs_uct_iface_of(params->iface) : NULL;
	struct vs_uct_ep *ep;

	if (!iface || status != UCS_OK || !vs_enter())
		return status;
	ep = vs_handle_ensure(&vs_uct_ep_kind, *ep_p, sizeof(*ep));
	if (ep) {
		ep->id = vs_new_object_number();
		ep->is_full = false;
	}
	if (ep && mask & UCT_EP_PARAM_FIELD_IFACE_ADDR)
		emit_connect(iface, *ep_p,
			     mask & UCT_EP_PARAM_FIELD_DEV_ADDR ? params->dev_addr : NULL,
			     params->iface_addr, iface->iface_length);
	vs_leave();
	return status;
}

/* Before the call, so that it precedes what is sent from within it. */
static void record_connect(uct_ep_h ep, const void *device, const void *address)
{
	const struct vs_uct_iface *iface = vs_uct_iface_of(ep->iface);

	if (iface && vs_uct_ep_id(ep) && vs_enter()) {
		emit_connect(iface, ep, device, address, iface->ep_length);
		vs_leave();
	}
}

VS_EXPORT ucs_status_t uct_ep_connect_to_ep(uct_ep_h ep, const uct_device_addr_t *dev_addr,
					    const uct_ep_addr_t *ep_addr)
{
	record_connect(ep, dev_addr, ep_addr);
	return VS_UCX(uct_ep_connect_to_ep)(ep, dev_addr, ep_addr);
}

VS_EXPORT ucs_status_t uct_ep_connect_to_ep_v2(uct_ep_h ep, const uct_device_addr_t *device_addr,
					       const uct_ep_addr_t *ep_addr, const void *params)
{
	record_connect(ep, device_addr, ep_addr);
	return VS_UCX(uct_ep_connect_to_ep_v2)(ep, device_addr, ep_addr, params);
}

VS_EXPORT void uct_ep_destroy(uct_ep_h ep)
{
	struct vs_uct_ep *record = vs_handle_find(&vs_uct_ep_kind, ep);

	record_closing(record ? atomic_exchange(&record->id, 0) : 0);
	VS_UCX(uct_ep_destroy)(ep);
}
