/*
 * The forms of UCP's calls from before 1.10, which Open MPI and MPICH still use. The library makes
 * each into the present form, and so reaches that one's hook; unless it was linked with -Bsymbolic,
 * as Ubuntu links it. Only then is the same done here.
 */
#include "interpose/process.h"
#include "interpose/ucx/library.h"

#define CALLBACK UCP_OP_ATTR_FIELD_CALLBACK
#define DATATYPE UCP_OP_ATTR_FIELD_DATATYPE
#define FLAGS UCP_OP_ATTR_FIELD_FLAGS
#define OWN_REQUEST UCP_OP_ATTR_FIELD_REQUEST
#define ALWAYS_A_REQUEST UCP_OP_ATTR_FLAG_NO_IMM_CMPL

/* An older callback lacks only the last argument of the present one. */
#define PARAM(mask, callback, ...) \
	(&(ucp_request_param_t){ \
		.op_attr_mask = (mask), .cb.send = (void *)(callback), __VA_ARGS__ })

#define PASS_ON(function, ...) \
	do { \
		if (VS_LIKELY(!vs_ucx.binds_itself)) \
			return VS_UCX(function)(__VA_ARGS__); \
	} while (0)

static ucs_status_t let_go(ucs_status_ptr_t request)
{
	ucs_status_t status = UCS_PTR_STATUS(request);

	if (UCS_PTR_IS_PTR(request))
		ucp_request_free(request);
	return status;
}

VS_EXPORT ucs_status_ptr_t ucp_tag_send_nb(ucp_ep_h ep, const void *buffer, size_t count,
					   ucp_datatype_t datatype, ucp_tag_t tag,
					   ucp_send_callback_t cb)
{
	PASS_ON(ucp_tag_send_nb, ep, buffer, count, datatype, tag, cb);
	return ucp_tag_send_nbx(ep, buffer, count, tag,
				PARAM(CALLBACK | DATATYPE, cb, .datatype = datatype));
}

VS_EXPORT ucs_status_t ucp_tag_send_nbr(ucp_ep_h ep, const void *buffer, size_t count,
					ucp_datatype_t datatype, ucp_tag_t tag, void *req)
{
	ucs_status_ptr_t request;

	PASS_ON(ucp_tag_send_nbr, ep, buffer, count, datatype, tag, req);
	request = ucp_tag_send_nbx(ep, buffer, count, tag,
				   PARAM(DATATYPE | OWN_REQUEST | UCP_OP_ATTR_FLAG_FAST_CMPL, NULL,
					 .datatype = datatype, .request = req));
	return UCS_PTR_STATUS(request);
}

VS_EXPORT ucs_status_ptr_t ucp_tag_send_sync_nb(ucp_ep_h ep, const void *buffer, size_t count,
						ucp_datatype_t datatype, ucp_tag_t tag,
						ucp_send_callback_t cb)
{
	PASS_ON(ucp_tag_send_sync_nb, ep, buffer, count, datatype, tag, cb);
	return ucp_tag_send_sync_nbx(
		ep, buffer, count, tag,
		PARAM(CALLBACK | DATATYPE | ALWAYS_A_REQUEST, cb, .datatype = datatype));
}

VS_EXPORT ucs_status_ptr_t ucp_tag_recv_nb(ucp_worker_h worker, void *buffer, size_t count,
					   ucp_datatype_t datatype, ucp_tag_t tag,
					   ucp_tag_t tag_mask, ucp_tag_recv_callback_t cb)
{
	PASS_ON(ucp_tag_recv_nb, worker, buffer, count, datatype, tag, tag_mask, cb);
	return ucp_tag_recv_nbx(
		worker, buffer, count, tag, tag_mask,
		PARAM(CALLBACK | DATATYPE | ALWAYS_A_REQUEST, cb, .datatype = datatype));
}

VS_EXPORT ucs_status_t ucp_tag_recv_nbr(ucp_worker_h worker, void *buffer, size_t count,
					ucp_datatype_t datatype, ucp_tag_t tag, ucp_tag_t tag_mask,
					void *req)
{
	ucs_status_ptr_t request;

	PASS_ON(ucp_tag_recv_nbr, worker, buffer, count, datatype, tag, tag_mask, req);
	request = ucp_tag_recv_nbx(worker, buffer, count, tag, tag_mask,
				   PARAM(DATATYPE | OWN_REQUEST | ALWAYS_A_REQUEST, NULL,
					 .datatype = datatype, .request = req));
	return UCS_PTR_IS_ERR(request) ? UCS_PTR_STATUS(request) : UCS_OK;
}

VS_EXPORT ucs_status_ptr_t ucp_tag_msg_recv_nb(ucp_worker_h worker, void *buffer, size_t count,
					       ucp_datatype_t datatype, ucp_tag_message_h message,
					       ucp_tag_recv_callback_t cb)
{
	PASS_ON(ucp_tag_msg_recv_nb, worker, buffer, count, datatype, message, cb);
	return ucp_tag_msg_recv_nbx(
		worker, buffer, count, message,
		PARAM(CALLBACK | DATATYPE | ALWAYS_A_REQUEST, cb, .datatype = datatype));
}

VS_EXPORT ucs_status_ptr_t ucp_am_send_nb(ucp_ep_h ep, uint16_t id, const void *buffer,
					  size_t count, ucp_datatype_t datatype,
					  ucp_send_callback_t cb, unsigned flags)
{
	PASS_ON(ucp_am_send_nb, ep, id, buffer, count, datatype, cb, flags);
	return ucp_am_send_nbx(ep, id, NULL, 0, buffer, count,
			       PARAM(CALLBACK | DATATYPE | FLAGS, cb, .datatype = datatype,
				     .flags = flags | UCP_AM_SEND_FLAG_EAGER));
}

VS_EXPORT ucs_status_ptr_t ucp_stream_send_nb(ucp_ep_h ep, const void *buffer, size_t count,
					      ucp_datatype_t datatype, ucp_send_callback_t cb,
					      unsigned flags)
{
	PASS_ON(ucp_stream_send_nb, ep, buffer, count, datatype, cb, flags);
	return ucp_stream_send_nbx(
		ep, buffer, count,
		PARAM(CALLBACK | DATATYPE | FLAGS, cb, .datatype = datatype, .flags = flags));
}

VS_EXPORT ucs_status_ptr_t ucp_stream_recv_nb(ucp_ep_h ep, void *buffer, size_t count,
					      ucp_datatype_t datatype,
					      ucp_stream_recv_callback_t cb, size_t *length,
					      unsigned flags)
{
	PASS_ON(ucp_stream_recv_nb, ep, buffer, count, datatype, cb, length, flags);
	return ucp_stream_recv_nbx(
		ep, buffer, count, length,
		PARAM(CALLBACK | DATATYPE | FLAGS, cb, .datatype = datatype, .flags = flags));
}

VS_EXPORT ucs_status_ptr_t ucp_put_nb(ucp_ep_h ep, const void *buffer, size_t length,
				      uint64_t remote_addr, ucp_rkey_h rkey, ucp_send_callback_t cb)
{
	PASS_ON(ucp_put_nb, ep, buffer, length, remote_addr, rkey, cb);
	return ucp_put_nbx(ep, buffer, length, remote_addr, rkey, PARAM(CALLBACK, cb));
}

VS_EXPORT ucs_status_t ucp_put_nbi(ucp_ep_h ep, const void *buffer, size_t length,
				   uint64_t remote_addr, ucp_rkey_h rkey)
{
	PASS_ON(ucp_put_nbi, ep, buffer, length, remote_addr, rkey);
	return let_go(ucp_put_nbx(ep, buffer, length, remote_addr, rkey, PARAM(0, NULL)));
}

VS_EXPORT ucs_status_ptr_t ucp_get_nb(ucp_ep_h ep, void *buffer, size_t length,
				      uint64_t remote_addr, ucp_rkey_h rkey, ucp_send_callback_t cb)
{
	PASS_ON(ucp_get_nb, ep, buffer, length, remote_addr, rkey, cb);
	return ucp_get_nbx(ep, buffer, length, remote_addr, rkey, PARAM(CALLBACK, cb));
}

VS_EXPORT ucs_status_t ucp_get_nbi(ucp_ep_h ep, void *buffer, size_t length, uint64_t remote_addr,
				   ucp_rkey_h rkey)
{
	PASS_ON(ucp_get_nbi, ep, buffer, length, remote_addr, rkey);
	return let_go(ucp_get_nbx(ep, buffer, length, remote_addr, rkey, PARAM(0, NULL)));
}

VS_EXPORT ucs_status_ptr_t ucp_ep_flush_nb(ucp_ep_h ep, unsigned flags, ucp_send_callback_t cb)
{
	PASS_ON(ucp_ep_flush_nb, ep, flags, cb);
	return ucp_ep_flush_nbx(ep, PARAM(CALLBACK, cb));
}

VS_EXPORT ucs_status_ptr_t ucp_worker_flush_nb(ucp_worker_h worker, unsigned flags,
					       ucp_send_callback_t cb)
{
	PASS_ON(ucp_worker_flush_nb, worker, flags, cb);
	return ucp_worker_flush_nbx(worker, PARAM(CALLBACK, cb));
}

VS_EXPORT ucs_status_ptr_t ucp_ep_close_nb(ucp_ep_h ep, unsigned mode)
{
	uint32_t flags = mode == UCP_EP_CLOSE_MODE_FORCE ? UCP_EP_CLOSE_FLAG_FORCE : 0;

	PASS_ON(ucp_ep_close_nb, ep, mode);
	return ucp_ep_close_nbx(ep, PARAM(FLAGS, NULL, .flags = flags));
}

VS_EXPORT ucs_status_ptr_t ucp_disconnect_nb(ucp_ep_h ep)
{
	PASS_ON(ucp_disconnect_nb, ep);
	return ucp_ep_close_nbx(ep, PARAM(0, NULL));
}
