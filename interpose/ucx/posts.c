/* Hooks on the calls of UCP that start an operation. Each is recorded before it is made. */
#include "interpose/ucx/requests.h"
#include "interpose/ucx/workers.h"

#define FULL_MASK (~(ucp_tag_t)0)

/* For operations on an endpoint that UCP made by itself, as for the reply to an active message. */
static struct vs_poll_queue no_queue = { .library = VS_UCP };

/* The message that this thread's latest probe took out. */
static VS_THREAD_LOCAL struct {
	ucp_tag_message_h message;
	ucp_tag_t tag;
} probed;

struct target {
	struct vs_poll_queue *queue; /* NULL if nothing is to be recorded */
	uint32_t peer;
};

VS_INLINE struct target on_worker(ucp_worker_h handle)
{
	struct vs_ucp_worker *worker = vs_ucp_worker_of(handle);

	return (struct target){ worker ? &worker->queue : NULL, 0 };
}

VS_INLINE struct target on_ep(ucp_ep_h handle)
{
	const struct vs_ucp_ep *ep = vs_ucp_ep_of(handle);

	if (VS_UNLIKELY(!ep))
		return (struct target){ vs_ucx.hooks_ucp ? &no_queue : NULL, 0 };
	return (struct target){ &ep->worker->queue, VS_PEEK(ep->id) };
}

VS_INLINE int64_t bytes_of(const void *buffer, size_t count, const ucp_request_param_t *param)
{
	ucp_datatype_t type = param->op_attr_mask & UCP_OP_ATTR_FIELD_DATATYPE
				      ? param->datatype
				      : ucp_dt_make_contig(1);
	size_t bytes = 0;

	if (VS_LIKELY((type & UCP_DATATYPE_CLASS_MASK) == UCP_DATATYPE_CONTIG))
		return (int64_t)(count * (type >> UCP_DATATYPE_SHIFT));
	if ((type & UCP_DATATYPE_CLASS_MASK) != UCP_DATATYPE_IOV || !buffer)
		return VS_NO_SIZE;
	for (size_t i = 0; i < count; i++)
		bytes += ((const ucp_dt_iov_t *)buffer)[i].length;
	return (int64_t)bytes;
}

/* Records the post. NULL if its completion is not to be. */
VS_INLINE struct vs_operation *open_operation(struct target target, struct vs_ev_ucp_post post,
					      bool can_follow, const void *caller,
					      const void *frame)
{
	struct vs_operation *operation;

	if (!target.queue || !vs_enter())
		return NULL;
	operation = VS_LIKELY(can_follow) ? vs_take_operation() : NULL;
	post.endpoint = VS_PEEK(target.queue->id);
	post.peer = target.peer;
	post.site = vs_post_site(caller, frame);
	if (VS_LIKELY(operation)) {
		operation->post = post;
		vs_record_post(operation, target.queue);
	} else {
		vs_ucx_note_partial("the ends of some operations are not recorded");
		vs_emit(VS_EV_ucp_post, &post.head);
	}
	vs_leave_messaging();
	return operation;
}

/* The body of a hook with `param` in scope. `call` is the real one, with `posting.param`. */
#define POST(target, name, callback, call, ...) \
	struct vs_ucp_posting posting; \
	struct vs_operation *operation = \
		param ? open_operation( \
				target, \
				(struct vs_ev_ucp_post){ .function = VS_UCP_##name, __VA_ARGS__ }, \
				!(param->op_attr_mask & VS_UNKNOWN_FIELDS), VS_CALLER, VS_FRAME) \
		      : NULL; \
\
	posting.param = param; \
	if (!operation) \
		return call; \
	vs_follow_request(&posting, operation, callback); \
	return vs_ucp_posted(&posting, call, VS_CALLER)

#define BYTES .bytes = bytes_of(buffer, count, param)

VS_EXPORT ucs_status_ptr_t ucp_tag_send_nbx(ucp_ep_h ep, const void *buffer, size_t count,
					    ucp_tag_t tag, const ucp_request_param_t *param)
{
	POST(on_ep(ep), TAG_SEND, vs_ucp_sent,
	     VS_UCX(ucp_tag_send_nbx)(ep, buffer, count, tag, posting.param),
	     .kind = VS_TAGGED_SEND, .tag = tag, BYTES);
}

VS_EXPORT ucs_status_ptr_t ucp_tag_send_sync_nbx(ucp_ep_h ep, const void *buffer, size_t count,
						 ucp_tag_t tag, const ucp_request_param_t *param)
{
	POST(on_ep(ep), TAG_SEND_SYNC, vs_ucp_sent,
	     VS_UCX(ucp_tag_send_sync_nbx)(ep, buffer, count, tag, posting.param),
	     .kind = VS_TAGGED_SEND, .tag = tag, BYTES);
}

VS_EXPORT ucs_status_ptr_t ucp_tag_recv_nbx(ucp_worker_h worker, void *buffer, size_t count,
					    ucp_tag_t tag, ucp_tag_t tag_mask,
					    const ucp_request_param_t *param)
{
	POST(on_worker(worker), TAG_RECV, vs_ucp_received_tag,
	     VS_UCX(ucp_tag_recv_nbx)(worker, buffer, count, tag, tag_mask, posting.param),
	     .kind = VS_TAGGED_RECEIVE, .tag = tag, .mask = tag_mask, BYTES);
}

VS_EXPORT ucp_tag_message_h ucp_tag_probe_nb(ucp_worker_h worker, ucp_tag_t tag, ucp_tag_t tag_mask,
					     int remove, ucp_tag_recv_info_t *info)
{
	ucp_tag_message_h message = VS_UCX(ucp_tag_probe_nb)(worker, tag, tag_mask, remove, info);
	struct vs_poll_queue *queue = message ? NULL : on_worker(worker).queue;

	if (queue)
		vs_count_empty_probe(queue, VS_UCP_TAG_PROBE, tag, tag_mask, VS_CALLER);
	if (message && remove) {
		probed.message = message;
		probed.tag = info->sender_tag;
	}
	return message;
}

VS_EXPORT ucs_status_ptr_t ucp_tag_msg_recv_nbx(ucp_worker_h worker, void *buffer, size_t count,
						ucp_tag_message_h message,
						const ucp_request_param_t *param)
{
	ucp_tag_t mask = message == probed.message ? FULL_MASK : 0;

	probed.message = NULL;
	POST(on_worker(worker), TAG_MSG_RECV, vs_ucp_received_tag,
	     VS_UCX(ucp_tag_msg_recv_nbx)(worker, buffer, count, message, posting.param),
	     .kind = VS_TAGGED_RECEIVE, .tag = probed.tag & mask, .mask = mask, BYTES);
}

VS_EXPORT ucs_status_ptr_t ucp_am_send_nbx(ucp_ep_h ep, unsigned id, const void *header,
					   size_t header_length, const void *buffer, size_t count,
					   const ucp_request_param_t *param)
{
	POST(on_ep(ep), AM_SEND, vs_ucp_sent,
	     VS_UCX(ucp_am_send_nbx)(ep, id, header, header_length, buffer, count, posting.param),
	     .kind = VS_ACTIVE_MESSAGE, .tag = id, BYTES);
}

VS_EXPORT ucs_status_ptr_t ucp_am_recv_data_nbx(ucp_worker_h worker, void *data_desc, void *buffer,
						size_t count, const ucp_request_param_t *param)
{
	POST(on_worker(worker), AM_RECV_DATA, vs_ucp_received_bytes,
	     VS_UCX(ucp_am_recv_data_nbx)(worker, data_desc, buffer, count, posting.param),
	     .kind = VS_ACTIVE_DATA, BYTES);
}

VS_EXPORT ucs_status_ptr_t ucp_stream_send_nbx(ucp_ep_h ep, const void *buffer, size_t count,
					       const ucp_request_param_t *param)
{
	POST(on_ep(ep), STREAM_SEND, vs_ucp_sent,
	     VS_UCX(ucp_stream_send_nbx)(ep, buffer, count, posting.param), .kind = VS_STREAM_SEND,
	     BYTES);
}

VS_EXPORT ucs_status_ptr_t ucp_stream_recv_nbx(ucp_ep_h ep, void *buffer, size_t count,
					       size_t *length, const ucp_request_param_t *param)
{
	POST(on_ep(ep), STREAM_RECV, vs_ucp_received_bytes,
	     VS_UCX(ucp_stream_recv_nbx)(ep, buffer, count, length, posting.param),
	     .kind = VS_STREAM_RECEIVE, BYTES);
}

VS_EXPORT ucs_status_ptr_t ucp_put_nbx(ucp_ep_h ep, const void *buffer, size_t count,
				       uint64_t remote_addr, ucp_rkey_h rkey,
				       const ucp_request_param_t *param)
{
	POST(on_ep(ep), PUT, vs_ucp_sent,
	     VS_UCX(ucp_put_nbx)(ep, buffer, count, remote_addr, rkey, posting.param),
	     .kind = VS_REMOTE_WRITE, BYTES);
}

VS_EXPORT ucs_status_ptr_t ucp_get_nbx(ucp_ep_h ep, void *buffer, size_t count,
				       uint64_t remote_addr, ucp_rkey_h rkey,
				       const ucp_request_param_t *param)
{
	POST(on_ep(ep), GET, vs_ucp_sent,
	     VS_UCX(ucp_get_nbx)(ep, buffer, count, remote_addr, rkey, posting.param),
	     .kind = VS_REMOTE_READ, BYTES);
}

VS_EXPORT ucs_status_ptr_t ucp_atomic_op_nbx(ucp_ep_h ep, ucp_atomic_op_t opcode,
					     const void *buffer, size_t count, uint64_t remote_addr,
					     ucp_rkey_h rkey, const ucp_request_param_t *param)
{
	POST(on_ep(ep), ATOMIC_OP, vs_ucp_sent,
	     VS_UCX(ucp_atomic_op_nbx)(ep, opcode, buffer, count, remote_addr, rkey, posting.param),
	     .kind = VS_REMOTE_ATOMIC, BYTES);
}

VS_EXPORT ucs_status_ptr_t ucp_ep_flush_nbx(ucp_ep_h ep, const ucp_request_param_t *param)
{
	POST(on_ep(ep), EP_FLUSH, vs_ucp_sent, VS_UCX(ucp_ep_flush_nbx)(ep, posting.param),
	     .kind = VS_FLUSH);
}

VS_EXPORT ucs_status_ptr_t ucp_worker_flush_nbx(ucp_worker_h worker,
						const ucp_request_param_t *param)
{
	POST(on_worker(worker), WORKER_FLUSH, vs_ucp_sent,
	     VS_UCX(ucp_worker_flush_nbx)(worker, posting.param), .kind = VS_FLUSH);
}

static ucs_status_ptr_t close_ep(struct target target, ucp_ep_h ep,
				 const ucp_request_param_t *param)
{
	POST(target, EP_CLOSE, vs_ucp_sent, VS_UCX(ucp_ep_close_nbx)(ep, posting.param),
	     .kind = VS_CLOSE_PEER);
}

VS_EXPORT ucs_status_ptr_t ucp_ep_close_nbx(ucp_ep_h ep, const ucp_request_param_t *param)
{
	struct vs_ucp_ep *record = vs_ucp_ep_of(ep);
	struct target target = on_ep(ep);
	ucs_status_ptr_t result;

	if (record)
		record->id = 0;
	result = close_ep(target, ep, param);
	if (record && vs_enter()) {
		VS_EMIT(ucp_closed, .object = target.peer);
		vs_leave();
	}
	return result;
}

/* The two older calls that block, and start no request that a hook would see. */
#define FLUSH(target, name, call) \
	struct vs_operation *operation = open_operation( \
		target, (struct vs_ev_ucp_post){ .function = VS_UCP_##name, .kind = VS_FLUSH }, \
		true, VS_CALLER, VS_FRAME); \
	ucs_status_t status = call; \
\
	if (operation) \
		vs_ucp_finish(operation, status, NULL, VS_CALLER); \
	return status

VS_EXPORT ucs_status_t ucp_ep_flush(ucp_ep_h ep)
{
	FLUSH(on_ep(ep), EP_FLUSH, VS_UCX(ucp_ep_flush)(ep));
}

VS_EXPORT ucs_status_t ucp_worker_flush(ucp_worker_h worker)
{
	FLUSH(on_worker(worker), WORKER_FLUSH, VS_UCX(ucp_worker_flush)(worker));
}
