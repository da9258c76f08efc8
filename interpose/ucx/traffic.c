/*
 * Hooks in the table of a UCT interface: every post, arrival and completion, on any transport. Of a
 * message, only the first word of UCP's own header is read.
 */
#include "interpose/messaging/operations.h"
#include "interpose/mlx5/errors.h"
#include "interpose/ucx/interfaces.h"

/* The same in every version that is hooked. */
static const uint8_t steps[UCT_AM_ID_MAX] = {
	[1] = VS_UCP_WIREUP, [2] = VS_UCP_EAGER, [3] = VS_UCP_EAGER,	  [4] = VS_UCP_EAGER_MORE,
	[6] = VS_UCP_EAGER,  [7] = VS_UCP_EAGER, [8] = VS_UCP_SYNC_ACK,	  [9] = VS_UCP_RTS,
	[10] = VS_UCP_ATS,   [11] = VS_UCP_RTR,	 [12] = VS_UCP_RNDV_DATA, [16] = VS_UCP_ATP,
};

/* A transport may do the work of one slot through another. That inner post is not recorded. */
static VS_THREAD_LOCAL uct_ep_h posting_to;

struct post {
	const struct vs_uct_iface *iface;
	uct_ep_h ep, outer;
	struct vs_operation *operation; /* that stands in for the caller's completion, or NULL */
	uint32_t generation;
	uct_completion_t *completion; /* for the real call */
	struct vs_ev_uct_post event;
	uct_pack_callback_t pack;
	void *pack_argument;
};

VS_INLINE enum vs_ucp_step step_of(const struct vs_uct_iface *iface, unsigned am)
{
	return iface->worker && am < UCT_AM_ID_MAX ? steps[am] : VS_UCP_NO_STEP;
}

VS_INLINE uint64_t header_in(enum vs_ucp_step step, const void *message, size_t length)
{
	uint64_t header = 0;

	if (step > VS_UCP_WIREUP && length >= sizeof(header))
		memcpy(&header, message, sizeof(header));
	return header;
}

/* A long transfer is progress though nothing completes. A keep-alive is none. */
VS_INLINE void note_movement(const struct vs_uct_iface *iface, enum vs_ucp_step step)
{
	struct vs_poll_queue *queue = VS_PEEK(iface->queue);

	if (queue && step != VS_UCP_WIREUP)
		vs_end_polls(queue);
	if (step == VS_UCP_RNDV_DATA || step == VS_UCP_EAGER_MORE ||
	    (queue && !queue->is_library && step != VS_UCP_WIREUP))
		vs_note_progress();
}

ucs_status_t vs_uct_arrived(void *arg, void *data, size_t length, unsigned flags)
{
	const struct vs_am_handler *handler = arg;
	const struct vs_uct_iface *iface = handler->iface;
	uint8_t am = (uint8_t)(handler - iface->handlers);
	enum vs_ucp_step step = step_of(iface, am);

	/* `self` delivers within the post, and the handler may answer. */
	posting_to = NULL;
	if (vs_enter()) {
		VS_EMIT_FAST(uct_arrival, .iface = iface->id, .am = am, .step = step,
			     .header = header_in(step, data, length), .bytes = length);
		note_movement(iface, step);
		vs_leave_messaging();
	}
	return VS_PEEK(handler->callback)(VS_PEEK(handler->argument), data, length, flags);
}

/* Does to the caller's completion what the transport has done to ours. */
static void completed(uct_completion_t *own)
{
	struct vs_operation *operation =
		(struct vs_operation *)((char *)own - offsetof(struct vs_operation, room));
	uct_completion_t *completion = operation->data;
	ucs_status_t status = own->status;

	posting_to = NULL;
	if (vs_enter()) {
		/* UCX fails the operations of a QP before it calls the error handler. */
		if (VS_UNLIKELY(status != UCS_OK))
			vs_mlx5_record_errors();
		VS_EMIT_FAST(uct_done, .op = operation->number, .status = status);
		if (status == UCS_OK && operation->post.bytes)
			vs_note_progress();
		vs_put_operation(operation);
		vs_leave_messaging();
	} else {
		vs_retire_operation(operation);
	}
	uct_completion_update_status(completion, status);
	if (!--completion->count)
		completion->func(completion);
}

_Static_assert(sizeof(uct_completion_t) <= sizeof(((struct vs_operation *)NULL)->room),
	       "a completion must fit");

VS_INLINE void begin(struct post *post, uct_ep_h ep, uct_completion_t *completion,
		     struct vs_ev_uct_post event)
{
	*post = (struct post){ .iface = vs_uct_iface_of(ep->iface),
			       .ep = ep,
			       .outer = posting_to,
			       .completion = completion,
			       .event = event };
	/* The hook was reached through its table. */
	if (!post->iface)
		__builtin_unreachable();
	posting_to = ep;
	if (!completion || post->outer == ep || !vs_enter())
		return;
	post->operation = vs_take_operation();
	vs_leave();
	if (!post->operation)
		return;
	post->operation->data = completion;
	post->operation->post.bytes = (int64_t)event.bytes;
	post->generation = VS_PEEK(post->operation->generation);
	post->completion = (uct_completion_t *)post->operation->room;
	*post->completion = (uct_completion_t){ completed, 1, UCS_OK };
}

/* A flush is asked for again and again until it has nothing to do. */
static __attribute__((noinline)) void emit_refusal(const struct post *post, struct vs_uct_ep *ep,
						   ucs_status_t status, const void *caller)
{
	if (status != UCS_ERR_NO_RESOURCE)
		vs_emit_uct_error(post->iface, post->ep, post->event.function, status, caller);
	else if (ep && post->event.function != VS_UCT_FLUSH && !VS_PEEK(ep->is_full)) {
		VS_POKE(ep->is_full, true);
		VS_EMIT(uct_full, .function = post->event.function, .ep = VS_PEEK(ep->id));
	}
}

VS_INLINE void end(struct post *post, ucs_status_t status, const void *caller)
{
	struct vs_operation *operation = post->operation;
	struct vs_uct_ep *ep;

	posting_to = post->outer;
	if (post->outer == post->ep || !vs_enter())
		return;
	ep = vs_handle_find(&vs_uct_ep_kind, post->ep);
	if (operation && VS_PEEK(operation->generation) == post->generation) {
		if (status == UCS_INPROGRESS)
			post->event.op = operation->number;
		else
			vs_put_operation(operation);
	}
	if (VS_UNLIKELY(UCS_STATUS_IS_ERR(status))) {
		emit_refusal(post, ep, status, caller);
	} else if (post->event.function != VS_UCT_FLUSH || post->event.op) {
		if (VS_LIKELY(ep)) {
			post->event.ep = VS_PEEK(ep->id);
			VS_POKE(ep->is_full, false);
		}
		vs_announce();
		vs_emit_uct_post(vs_self.tid, vs_self.call, &post->event);
	}
	vs_leave_messaging();
}

VS_INLINE void describe_message(struct post *post, uint8_t am, const void *header, size_t length)
{
	post->event.am = am;
	post->event.step = step_of(post->iface, am);
	post->event.header = header_in(post->event.step, header, length);
}

static size_t pack(void *dest, void *arg)
{
	struct post *post = arg;
	size_t length = post->pack(dest, post->pack_argument);

	describe_message(post, post->event.am, dest, length);
	return length;
}

static size_t bytes_in(const uct_iov_t *iov, size_t count)
{
	size_t bytes = 0;

	for (size_t i = 0; i < count; i++)
		bytes += iov[i].length * iov[i].count;
	return bytes;
}

/* The bodies of hooks with `ep` in scope. `call` may use `post`, and `real` for its table. */
#define BEGIN(name, completion, ...) \
	struct post post; \
\
	begin(&post, ep, completion, \
	      (struct vs_ev_uct_post){ .function = VS_UCT_##name, __VA_ARGS__ })
#define END(call) \
	do { \
		ucs_status_t status = post.iface->real.call; \
\
		end(&post, status, VS_CALLER); \
		return status; \
	} while (0)
#define END_PACKED(call) \
	do { \
		ssize_t length = post.iface->real.call; \
\
		post.event.bytes = (uint64_t)length; \
		end(&post, length < 0 ? (ucs_status_t)length : UCS_OK, VS_CALLER); \
		return length; \
	} while (0)

static ucs_status_t ep_am_short(uct_ep_h ep, uint8_t id, uint64_t header, const void *payload,
				unsigned length)
{
	BEGIN(AM_SHORT, NULL, .bytes = sizeof(header) + length);
	describe_message(&post, id, &header, sizeof(header));
	END(ep_am_short(ep, id, header, payload, length));
}

static ucs_status_t ep_am_short_iov(uct_ep_h ep, uint8_t id, const uct_iov_t *iov, size_t iovcnt)
{
	BEGIN(AM_SHORT_IOV, NULL, .bytes = bytes_in(iov, iovcnt));
	describe_message(&post, id, iovcnt ? iov->buffer : NULL, iovcnt ? iov->length : 0);
	END(ep_am_short_iov(ep, id, iov, iovcnt));
}

static ssize_t ep_am_bcopy(uct_ep_h ep, uint8_t id, uct_pack_callback_t pack_cb, void *arg,
			   unsigned flags)
{
	BEGIN(AM_BCOPY, NULL, .am = id);
	post.pack = pack_cb;
	post.pack_argument = arg;
	END_PACKED(ep_am_bcopy(ep, id, pack, &post, flags));
}

static ucs_status_t ep_am_zcopy(uct_ep_h ep, uint8_t id, const void *header, unsigned header_length,
				const uct_iov_t *iov, size_t iovcnt, unsigned flags,
				uct_completion_t *comp)
{
	BEGIN(AM_ZCOPY, comp, .bytes = header_length + bytes_in(iov, iovcnt));
	describe_message(&post, id, header, header_length);
	END(ep_am_zcopy(ep, id, header, header_length, iov, iovcnt, flags, post.completion));
}

static ucs_status_t ep_put_short(uct_ep_h ep, const void *buffer, unsigned length, uint64_t address,
				 uct_rkey_t rkey)
{
	BEGIN(PUT_SHORT, NULL, .bytes = length);
	END(ep_put_short(ep, buffer, length, address, rkey));
}

static ssize_t ep_put_bcopy(uct_ep_h ep, uct_pack_callback_t pack_cb, void *arg, uint64_t address,
			    uct_rkey_t rkey)
{
	BEGIN(PUT_BCOPY, NULL);
	END_PACKED(ep_put_bcopy(ep, pack_cb, arg, address, rkey));
}

static ucs_status_t ep_put_zcopy(uct_ep_h ep, const uct_iov_t *iov, size_t iovcnt, uint64_t address,
				 uct_rkey_t rkey, uct_completion_t *comp)
{
	BEGIN(PUT_ZCOPY, comp, .bytes = bytes_in(iov, iovcnt));
	END(ep_put_zcopy(ep, iov, iovcnt, address, rkey, post.completion));
}

static ucs_status_t ep_get_short(uct_ep_h ep, void *buffer, unsigned length, uint64_t address,
				 uct_rkey_t rkey)
{
	BEGIN(GET_SHORT, NULL, .bytes = length);
	END(ep_get_short(ep, buffer, length, address, rkey));
}

static ucs_status_t ep_get_bcopy(uct_ep_h ep, uct_unpack_callback_t unpack_cb, void *arg,
				 size_t length, uint64_t address, uct_rkey_t rkey,
				 uct_completion_t *comp)
{
	BEGIN(GET_BCOPY, comp, .bytes = length);
	END(ep_get_bcopy(ep, unpack_cb, arg, length, address, rkey, post.completion));
}

static ucs_status_t ep_get_zcopy(uct_ep_h ep, const uct_iov_t *iov, size_t iovcnt, uint64_t address,
				 uct_rkey_t rkey, uct_completion_t *comp)
{
	BEGIN(GET_ZCOPY, comp, .bytes = bytes_in(iov, iovcnt));
	END(ep_get_zcopy(ep, iov, iovcnt, address, rkey, post.completion));
}

#define ATOMICS(bits) \
	static ucs_status_t ep_atomic_cswap##bits( \
		uct_ep_h ep, uint##bits##_t compare, uint##bits##_t swap, uint64_t address, \
		uct_rkey_t rkey, uint##bits##_t *result, uct_completion_t *comp) \
	{ \
		BEGIN(ATOMIC_CSWAP##bits, comp, .bytes = sizeof(swap)); \
		END(ep_atomic_cswap##bits(ep, compare, swap, address, rkey, result, \
					  post.completion)); \
	} \
	static ucs_status_t ep_atomic##bits##_post(uct_ep_h ep, unsigned opcode, \
						   uint##bits##_t value, uint64_t address, \
						   uct_rkey_t rkey) \
	{ \
		BEGIN(ATOMIC##bits##_POST, NULL, .bytes = sizeof(value)); \
		END(ep_atomic##bits##_post(ep, opcode, value, address, rkey)); \
	} \
	static ucs_status_t ep_atomic##bits##_fetch( \
		uct_ep_h ep, unsigned opcode, uint##bits##_t value, uint##bits##_t *result, \
		uint64_t address, uct_rkey_t rkey, uct_completion_t *comp) \
	{ \
		BEGIN(ATOMIC##bits##_FETCH, comp, .bytes = sizeof(value)); \
		END(ep_atomic##bits##_fetch(ep, opcode, value, result, address, rkey, \
					    post.completion)); \
	}

ATOMICS(32)
ATOMICS(64)

/* Where the adapter matches tags. Such a message has no arrival, only its receive's completion. */
static ucs_status_t ep_tag_eager_short(uct_ep_h ep, uct_tag_t tag, const void *data, size_t length)
{
	BEGIN(TAG_EAGER_SHORT, NULL, .header = tag, .bytes = length);
	END(ep_tag_eager_short(ep, tag, data, length));
}

static ssize_t ep_tag_eager_bcopy(uct_ep_h ep, uct_tag_t tag, uint64_t imm,
				  uct_pack_callback_t pack_cb, void *arg, unsigned flags)
{
	BEGIN(TAG_EAGER_BCOPY, NULL, .header = tag);
	END_PACKED(ep_tag_eager_bcopy(ep, tag, imm, pack_cb, arg, flags));
}

static ucs_status_t ep_tag_eager_zcopy(uct_ep_h ep, uct_tag_t tag, uint64_t imm,
				       const uct_iov_t *iov, size_t iovcnt, unsigned flags,
				       uct_completion_t *comp)
{
	BEGIN(TAG_EAGER_ZCOPY, comp, .header = tag, .bytes = bytes_in(iov, iovcnt));
	END(ep_tag_eager_zcopy(ep, tag, imm, iov, iovcnt, flags, post.completion));
}

/* It keeps the caller's completion: one that is cancelled would never give ours back. */
static ucs_status_ptr_t ep_tag_rndv_zcopy(uct_ep_h ep, uct_tag_t tag, const void *header,
					  unsigned header_length, const uct_iov_t *iov,
					  size_t iovcnt, unsigned flags, uct_completion_t *comp)
{
	ucs_status_ptr_t result;

	BEGIN(TAG_RNDV_ZCOPY, NULL, .header = tag, .bytes = bytes_in(iov, iovcnt));
	result = post.iface->real.ep_tag_rndv_zcopy(ep, tag, header, header_length, iov, iovcnt,
						    flags, comp);
	end(&post, UCS_PTR_STATUS(result), VS_CALLER);
	return result;
}

static ucs_status_t ep_tag_rndv_request(uct_ep_h ep, uct_tag_t tag, const void *header,
					unsigned header_length, unsigned flags)
{
	BEGIN(TAG_RNDV_REQUEST, NULL, .header = tag, .bytes = header_length);
	END(ep_tag_rndv_request(ep, tag, header, header_length, flags));
}

static ucs_status_t ep_flush(uct_ep_h ep, unsigned flags, uct_completion_t *comp)
{
	BEGIN(FLUSH, comp);
	END(ep_flush(ep, flags, post.completion));
}

#define PATCH(slot) table->slot = table->slot ? (slot) : NULL

void vs_patch_uct_posts(uct_iface_ops_t *table)
{
	PATCH(ep_am_short);
	PATCH(ep_am_short_iov);
	PATCH(ep_am_bcopy);
	PATCH(ep_am_zcopy);
	PATCH(ep_put_short);
	PATCH(ep_put_bcopy);
	PATCH(ep_put_zcopy);
	PATCH(ep_get_short);
	PATCH(ep_get_bcopy);
	PATCH(ep_get_zcopy);
	PATCH(ep_atomic_cswap32);
	PATCH(ep_atomic32_post);
	PATCH(ep_atomic32_fetch);
	PATCH(ep_atomic_cswap64);
	PATCH(ep_atomic64_post);
	PATCH(ep_atomic64_fetch);
	PATCH(ep_tag_eager_short);
	PATCH(ep_tag_eager_bcopy);
	PATCH(ep_tag_eager_zcopy);
	PATCH(ep_tag_rndv_zcopy);
	PATCH(ep_tag_rndv_request);
	PATCH(ep_flush);
}
