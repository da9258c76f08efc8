#include "interpose/ucx/requests.h"

#include "interpose/messaging/handles.h"

_Static_assert(offsetof(struct vs_request_param, recv_info) ==
		       offsetof(ucp_request_param_t, recv_info),
	       "the parameters of a request have changed");

/* A request comes from a pool, so few addresses are ever used. */
struct request {
	struct vs_handle handle;
	_Atomic uint64_t use; /* its operation's number, above that one's generation */
};

static const char request_kind;

void vs_ucp_finish(struct vs_operation *operation, ucs_status_t status,
		   const ucp_tag_recv_info_t *info, const void *caller)
{
	struct vs_ev_ucp_done done = { .bytes = VS_NO_SIZE };

	if (VS_UNLIKELY(!vs_enter())) {
		vs_retire_operation(operation);
		return;
	}
	if (info && (status == UCS_OK || status == UCS_ERR_MESSAGE_TRUNCATED)) {
		done.tag = info->sender_tag;
		done.bytes = (int64_t)info->length;
	}
	if (VS_UNLIKELY(status != UCS_OK))
		done.outcome = status == UCS_ERR_CANCELED      ? VS_OP_CANCELLED
			       : status == UCS_ERR_NO_RESOURCE ? VS_OP_REFUSED
							       : VS_OP_FAILED;
	if (VS_UNLIKELY(done.outcome == VS_OP_FAILED))
		vs_record_failure(operation, vs_ucx_failure(status), status,
				  vs_ucx_status_text(status), caller);
	vs_record_done(operation, done);
	vs_leave_messaging();
}

/* The program's, unless it has freed the request. */
static inline void *callback_of(const struct vs_operation *operation)
{
	return VS_PEEK(operation->dropped) == VS_PEEK(operation->generation) + 1
		       ? NULL
		       : operation->callback;
}

void vs_ucp_sent(void *request, ucs_status_t status, void *user_data)
{
	struct vs_operation *operation = user_data;
	ucp_send_nbx_callback_t callback = callback_of(operation);

	user_data = operation->data;
	vs_ucp_finish(operation, status, NULL, VS_CALLER);
	if (callback)
		callback(request, status, user_data);
}

void vs_ucp_received_tag(void *request, ucs_status_t status, const ucp_tag_recv_info_t *info,
			 void *user_data)
{
	struct vs_operation *operation = user_data;
	ucp_tag_recv_nbx_callback_t callback = callback_of(operation);

	user_data = operation->data;
	vs_ucp_finish(operation, status, info, VS_CALLER);
	if (callback)
		callback(request, status, info, user_data);
}

void vs_ucp_received_bytes(void *request, ucs_status_t status, size_t length, void *user_data)
{
	struct vs_operation *operation = user_data;
	ucp_stream_recv_nbx_callback_t callback = callback_of(operation);

	user_data = operation->data;
	vs_ucp_finish(operation, status, &(ucp_tag_recv_info_t){ .length = length }, VS_CALLER);
	if (callback)
		callback(request, status, length, user_data);
}

static void remember(const struct vs_ucp_posting *posting, void *handle)
{
	struct request *request = vs_handle_find(&request_kind, handle);

	if (VS_UNLIKELY(!request) && vs_enter()) {
		request = vs_handle_ensure(&request_kind, handle, sizeof(*request));
		vs_leave();
	}
	if (request)
		VS_POKE(request->use,
			(uint64_t)posting->operation->number << 32 | posting->generation);
}

ucs_status_ptr_t vs_ucp_posted(const struct vs_ucp_posting *posting, ucs_status_ptr_t result,
			       const void *caller)
{
	struct vs_operation *operation = posting->operation;
	uint32_t mask = posting->copy.op_attr_mask;
	bool has_info;

	if (!operation || VS_PEEK(operation->generation) != posting->generation)
		return result;
	if (UCS_PTR_IS_PTR(result)) {
		/* One that the program has supplied is never freed. */
		if (!(mask & UCP_OP_ATTR_FIELD_REQUEST))
			remember(posting, result);
		return result;
	}
	has_info = !result && mask & UCP_OP_ATTR_FIELD_RECV_INFO && vs_ucx.fills_recv_info &&
		   operation->post.kind == VS_TAGGED_RECEIVE;
	vs_ucp_finish(operation, UCS_PTR_STATUS(result), has_info ? posting->copy.recv_info : NULL,
		      caller);
	return result;
}

/* Another thread may complete the operation meanwhile, and a third use it again. */
static bool drop_callback(void *handle)
{
	const struct request *request = vs_handle_find(&request_kind, handle);
	uint64_t use = request ? request->use : 0;
	struct vs_operation *operation = use ? vs_operation_numbered(use >> 32) : NULL;
	uint32_t dropped = operation ? operation->dropped : 0;

	return operation && operation->generation == (uint32_t)use &&
	       atomic_compare_exchange_strong(&operation->dropped, &dropped, (uint32_t)use + 1);
}

/* Freeing an open request would take our callback away. Releasing it differs only in that. */
VS_EXPORT void ucp_request_free(void *request)
{
	if (drop_callback(request))
		VS_UCX(ucp_request_release)(request);
	else
		VS_UCX(ucp_request_free)(request);
}
