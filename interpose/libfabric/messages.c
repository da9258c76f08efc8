/* The posts of messages, with a tag and without. */
#include "interpose/libfabric/posts.h"

#include <rdma/fi_tagged.h>

#define PLAIN(call, name, way, ...) \
	VS_FI_POST(VS_MSG_TABLE, fi_ops_msg, call, name, .kind = VS_PLAIN_##way, __VA_ARGS__)
#define TAGGED(call, name, way, ...) \
	VS_FI_POST(VS_TAGGED_TABLE, fi_ops_tagged, call, name, .kind = VS_TAGGED_##way, __VA_ARGS__)

static ssize_t msg_recv(struct fid_ep *fid, void *buf, size_t len, void *desc, fi_addr_t address,
			void *context)
{
	PLAIN(recv(fid, buf, len, desc, address, context), RECV, RECEIVE, .address = address,
	      .context = context, .bytes = len);
}

static ssize_t msg_recvv(struct fid_ep *fid, const struct iovec *iov, void **desc, size_t count,
			 fi_addr_t address, void *context)
{
	PLAIN(recvv(fid, iov, desc, count, address, context), RECVV, RECEIVE, .address = address,
	      .context = context, .bytes = vs_fi_bytes_in(iov, count));
}

static ssize_t msg_recvmsg(struct fid_ep *fid, const struct fi_msg *msg, uint64_t flags)
{
	PLAIN(recvmsg(fid, msg, flags), RECVMSG, RECEIVE, VS_FI_DESCRIBED(msg),
	      .bytes = vs_fi_bytes_in(msg->msg_iov, msg->iov_count));
}

static ssize_t msg_send(struct fid_ep *fid, const void *buf, size_t len, void *desc,
			fi_addr_t address, void *context)
{
	PLAIN(send(fid, buf, len, desc, address, context), SEND, SEND, .address = address,
	      .context = context, .bytes = len);
}

static ssize_t msg_sendv(struct fid_ep *fid, const struct iovec *iov, void **desc, size_t count,
			 fi_addr_t address, void *context)
{
	PLAIN(sendv(fid, iov, desc, count, address, context), SENDV, SEND, .address = address,
	      .context = context, .bytes = vs_fi_bytes_in(iov, count));
}

static ssize_t msg_sendmsg(struct fid_ep *fid, const struct fi_msg *msg, uint64_t flags)
{
	PLAIN(sendmsg(fid, msg, flags), SENDMSG, SEND, VS_FI_DESCRIBED(msg),
	      .bytes = vs_fi_bytes_in(msg->msg_iov, msg->iov_count));
}

static ssize_t msg_inject(struct fid_ep *fid, const void *buf, size_t len, fi_addr_t address)
{
	PLAIN(inject(fid, buf, len, address), INJECT, SEND, .address = address, .is_inject = true,
	      .bytes = len);
}

static ssize_t msg_senddata(struct fid_ep *fid, const void *buf, size_t len, void *desc,
			    uint64_t data, fi_addr_t address, void *context)
{
	PLAIN(senddata(fid, buf, len, desc, data, address, context), SENDDATA, SEND,
	      .address = address, .context = context, .bytes = len);
}

static ssize_t msg_injectdata(struct fid_ep *fid, const void *buf, size_t len, uint64_t data,
			      fi_addr_t address)
{
	PLAIN(injectdata(fid, buf, len, data, address), INJECTDATA, SEND, .address = address,
	      .is_inject = true, .bytes = len);
}

static const struct fi_ops_msg msg_table = {
	.recv = msg_recv,
	.recvv = msg_recvv,
	.recvmsg = msg_recvmsg,
	.send = msg_send,
	.sendv = msg_sendv,
	.sendmsg = msg_sendmsg,
	.inject = msg_inject,
	.senddata = msg_senddata,
	.injectdata = msg_injectdata,
};
const struct vs_fi_hooks vs_fi_msg_hooks = VS_FI_HOOKS(msg_table, injectdata);

static ssize_t tagged_recv(struct fid_ep *fid, void *buf, size_t len, void *desc, fi_addr_t address,
			   uint64_t tag, uint64_t ignore, void *context)
{
	TAGGED(recv(fid, buf, len, desc, address, tag, ignore, context), TRECV, RECEIVE,
	       .address = address, .context = context, .bytes = len, .tag = tag, .ignore = ignore);
}

static ssize_t tagged_recvv(struct fid_ep *fid, const struct iovec *iov, void **desc, size_t count,
			    fi_addr_t address, uint64_t tag, uint64_t ignore, void *context)
{
	TAGGED(recvv(fid, iov, desc, count, address, tag, ignore, context), TRECVV, RECEIVE,
	       .address = address, .context = context, .bytes = vs_fi_bytes_in(iov, count),
	       .tag = tag, .ignore = ignore);
}

static ssize_t tagged_recvmsg(struct fid_ep *fid, const struct fi_msg_tagged *msg, uint64_t flags)
{
	TAGGED(recvmsg(fid, msg, flags), TRECVMSG, RECEIVE, VS_FI_DESCRIBED(msg),
	       .bytes = vs_fi_bytes_in(msg->msg_iov, msg->iov_count), .tag = msg->tag,
	       .ignore = msg->ignore);
}

static ssize_t tagged_send(struct fid_ep *fid, const void *buf, size_t len, void *desc,
			   fi_addr_t address, uint64_t tag, void *context)
{
	TAGGED(send(fid, buf, len, desc, address, tag, context), TSEND, SEND, .address = address,
	       .context = context, .bytes = len, .tag = tag);
}

static ssize_t tagged_sendv(struct fid_ep *fid, const struct iovec *iov, void **desc, size_t count,
			    fi_addr_t address, uint64_t tag, void *context)
{
	TAGGED(sendv(fid, iov, desc, count, address, tag, context), TSENDV, SEND,
	       .address = address, .context = context, .bytes = vs_fi_bytes_in(iov, count),
	       .tag = tag);
}

static ssize_t tagged_sendmsg(struct fid_ep *fid, const struct fi_msg_tagged *msg, uint64_t flags)
{
	TAGGED(sendmsg(fid, msg, flags), TSENDMSG, SEND, VS_FI_DESCRIBED(msg),
	       .bytes = vs_fi_bytes_in(msg->msg_iov, msg->iov_count), .tag = msg->tag);
}

static ssize_t tagged_inject(struct fid_ep *fid, const void *buf, size_t len, fi_addr_t address,
			     uint64_t tag)
{
	TAGGED(inject(fid, buf, len, address, tag), TINJECT, SEND, .address = address,
	       .is_inject = true, .bytes = len, .tag = tag);
}

static ssize_t tagged_senddata(struct fid_ep *fid, const void *buf, size_t len, void *desc,
			       uint64_t data, fi_addr_t address, uint64_t tag, void *context)
{
	TAGGED(senddata(fid, buf, len, desc, data, address, tag, context), TSENDDATA, SEND,
	       .address = address, .context = context, .bytes = len, .tag = tag);
}

static ssize_t tagged_injectdata(struct fid_ep *fid, const void *buf, size_t len, uint64_t data,
				 fi_addr_t address, uint64_t tag)
{
	TAGGED(injectdata(fid, buf, len, data, address, tag), TINJECTDATA, SEND, .address = address,
	       .is_inject = true, .bytes = len, .tag = tag);
}

static const struct fi_ops_tagged tagged_table = {
	.recv = tagged_recv,
	.recvv = tagged_recvv,
	.recvmsg = tagged_recvmsg,
	.send = tagged_send,
	.sendv = tagged_sendv,
	.sendmsg = tagged_sendmsg,
	.inject = tagged_inject,
	.senddata = tagged_senddata,
	.injectdata = tagged_injectdata,
};
const struct vs_fi_hooks vs_fi_tagged_hooks = VS_FI_HOOKS(tagged_table, injectdata);
