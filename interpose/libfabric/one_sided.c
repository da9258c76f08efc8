/* The posts of reads, writes and atomics. */
#include "interpose/libfabric/posts.h"

#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>

#define RMA(call, name, way, ...) \
	VS_FI_POST(VS_RMA_TABLE, fi_ops_rma, call, name, .kind = VS_REMOTE_##way, __VA_ARGS__)
#define ATOMIC(call, name, ...) \
	VS_FI_POST(VS_ATOMIC_TABLE, fi_ops_atomic, call, name, .kind = VS_REMOTE_ATOMIC, \
		   __VA_ARGS__)

static ssize_t rma_read(struct fid_ep *fid, void *buf, size_t len, void *desc, fi_addr_t address,
			uint64_t offset, uint64_t key, void *context)
{
	RMA(read(fid, buf, len, desc, address, offset, key, context), READ, READ,
	    .address = address, .context = context, .bytes = len);
}

static ssize_t rma_readv(struct fid_ep *fid, const struct iovec *iov, void **desc, size_t count,
			 fi_addr_t address, uint64_t offset, uint64_t key, void *context)
{
	RMA(readv(fid, iov, desc, count, address, offset, key, context), READV, READ,
	    .address = address, .context = context, .bytes = vs_fi_bytes_in(iov, count));
}

static ssize_t rma_readmsg(struct fid_ep *fid, const struct fi_msg_rma *msg, uint64_t flags)
{
	RMA(readmsg(fid, msg, flags), READMSG, READ, VS_FI_DESCRIBED(msg),
	    .bytes = vs_fi_bytes_in(msg->msg_iov, msg->iov_count));
}

static ssize_t rma_write(struct fid_ep *fid, const void *buf, size_t len, void *desc,
			 fi_addr_t address, uint64_t offset, uint64_t key, void *context)
{
	RMA(write(fid, buf, len, desc, address, offset, key, context), WRITE, WRITE,
	    .address = address, .context = context, .bytes = len);
}

static ssize_t rma_writev(struct fid_ep *fid, const struct iovec *iov, void **desc, size_t count,
			  fi_addr_t address, uint64_t offset, uint64_t key, void *context)
{
	RMA(writev(fid, iov, desc, count, address, offset, key, context), WRITEV, WRITE,
	    .address = address, .context = context, .bytes = vs_fi_bytes_in(iov, count));
}

static ssize_t rma_writemsg(struct fid_ep *fid, const struct fi_msg_rma *msg, uint64_t flags)
{
	RMA(writemsg(fid, msg, flags), WRITEMSG, WRITE, VS_FI_DESCRIBED(msg),
	    .bytes = vs_fi_bytes_in(msg->msg_iov, msg->iov_count));
}

static ssize_t rma_inject(struct fid_ep *fid, const void *buf, size_t len, fi_addr_t address,
			  uint64_t offset, uint64_t key)
{
	RMA(inject(fid, buf, len, address, offset, key), INJECT_WRITE, WRITE, .address = address,
	    .is_inject = true, .bytes = len);
}

static ssize_t rma_writedata(struct fid_ep *fid, const void *buf, size_t len, void *desc,
			     uint64_t data, fi_addr_t address, uint64_t offset, uint64_t key,
			     void *context)
{
	RMA(writedata(fid, buf, len, desc, data, address, offset, key, context), WRITEDATA, WRITE,
	    .address = address, .context = context, .bytes = len);
}

static ssize_t rma_injectdata(struct fid_ep *fid, const void *buf, size_t len, uint64_t data,
			      fi_addr_t address, uint64_t offset, uint64_t key)
{
	RMA(injectdata(fid, buf, len, data, address, offset, key), INJECT_WRITEDATA, WRITE,
	    .address = address, .is_inject = true, .bytes = len);
}

static const struct fi_ops_rma rma_table = {
	.read = rma_read,
	.readv = rma_readv,
	.readmsg = rma_readmsg,
	.write = rma_write,
	.writev = rma_writev,
	.writemsg = rma_writemsg,
	.inject = rma_inject,
	.writedata = rma_writedata,
	.injectdata = rma_injectdata,
};
const struct vs_fi_hooks vs_fi_rma_hooks = VS_FI_HOOKS(rma_table, injectdata);

/* By enum fi_datatype, to which later versions have added 128-bit integers and short floats. */
static size_t bytes_of(size_t count, enum fi_datatype type)
{
	static const uint8_t sizes[] = {
		1,  1,	2, 2, 4, 4, 8, 8, 4, 8, 8, 16, sizeof(long double), 2 * sizeof(long double),
		16, 16, 2, 2, 1, 1
	};

	return (size_t)type < VS_COUNT(sizes) ? count * sizes[type] : (size_t)VS_NO_SIZE;
}

static size_t bytes_in(const struct fi_ioc *iov, size_t count, enum fi_datatype type)
{
	size_t elements = 0;

	for (size_t i = 0; iov && i < count; i++)
		elements += iov[i].count;
	return bytes_of(elements, type);
}

static ssize_t atomic_write(struct fid_ep *fid, const void *buf, size_t count, void *desc,
			    fi_addr_t address, uint64_t offset, uint64_t key, enum fi_datatype type,
			    enum fi_op op, void *context)
{
	ATOMIC(write(fid, buf, count, desc, address, offset, key, type, op, context), ATOMIC,
	       .address = address, .context = context, .bytes = bytes_of(count, type));
}

static ssize_t atomic_writev(struct fid_ep *fid, const struct fi_ioc *iov, void **desc,
			     size_t count, fi_addr_t address, uint64_t offset, uint64_t key,
			     enum fi_datatype type, enum fi_op op, void *context)
{
	ATOMIC(writev(fid, iov, desc, count, address, offset, key, type, op, context), ATOMICV,
	       .address = address, .context = context, .bytes = bytes_in(iov, count, type));
}

static ssize_t atomic_writemsg(struct fid_ep *fid, const struct fi_msg_atomic *msg, uint64_t flags)
{
	ATOMIC(writemsg(fid, msg, flags), ATOMICMSG, VS_FI_DESCRIBED(msg),
	       .bytes = bytes_in(msg->msg_iov, msg->iov_count, msg->datatype));
}

static ssize_t atomic_inject(struct fid_ep *fid, const void *buf, size_t count, fi_addr_t address,
			     uint64_t offset, uint64_t key, enum fi_datatype type, enum fi_op op)
{
	ATOMIC(inject(fid, buf, count, address, offset, key, type, op), INJECT_ATOMIC,
	       .address = address, .is_inject = true, .bytes = bytes_of(count, type));
}

static ssize_t atomic_readwrite(struct fid_ep *fid, const void *buf, size_t count, void *desc,
				void *old, void *old_desc, fi_addr_t address, uint64_t offset,
				uint64_t key, enum fi_datatype type, enum fi_op op, void *context)
{
	ATOMIC(readwrite(fid, buf, count, desc, old, old_desc, address, offset, key, type, op,
			 context),
	       FETCH_ATOMIC, .address = address, .context = context, .bytes = bytes_of(count, type),
	       .fetches = true);
}

static ssize_t atomic_readwritev(struct fid_ep *fid, const struct fi_ioc *iov, void **desc,
				 size_t count, struct fi_ioc *olds, void **old_desc,
				 size_t old_count, fi_addr_t address, uint64_t offset, uint64_t key,
				 enum fi_datatype type, enum fi_op op, void *context)
{
	ATOMIC(readwritev(fid, iov, desc, count, olds, old_desc, old_count, address, offset, key,
			  type, op, context),
	       FETCH_ATOMICV, .address = address, .context = context,
	       .bytes = bytes_in(olds, old_count, type), .fetches = true);
}

static ssize_t atomic_readwritemsg(struct fid_ep *fid, const struct fi_msg_atomic *msg,
				   struct fi_ioc *olds, void **old_desc, size_t old_count,
				   uint64_t flags)
{
	ATOMIC(readwritemsg(fid, msg, olds, old_desc, old_count, flags), FETCH_ATOMICMSG,
	       VS_FI_DESCRIBED(msg), .bytes = bytes_in(olds, old_count, msg->datatype),
	       .fetches = true);
}

static ssize_t atomic_compwrite(struct fid_ep *fid, const void *buf, size_t count, void *desc,
				const void *compare, void *compare_desc, void *old, void *old_desc,
				fi_addr_t address, uint64_t offset, uint64_t key,
				enum fi_datatype type, enum fi_op op, void *context)
{
	ATOMIC(compwrite(fid, buf, count, desc, compare, compare_desc, old, old_desc, address,
			 offset, key, type, op, context),
	       COMPARE_ATOMIC, .address = address, .context = context,
	       .bytes = bytes_of(count, type), .fetches = true);
}

static ssize_t atomic_compwritev(struct fid_ep *fid, const struct fi_ioc *iov, void **desc,
				 size_t count, const struct fi_ioc *compares, void **compare_desc,
				 size_t compare_count, struct fi_ioc *olds, void **old_desc,
				 size_t old_count, fi_addr_t address, uint64_t offset, uint64_t key,
				 enum fi_datatype type, enum fi_op op, void *context)
{
	ATOMIC(compwritev(fid, iov, desc, count, compares, compare_desc, compare_count, olds,
			  old_desc, old_count, address, offset, key, type, op, context),
	       COMPARE_ATOMICV, .address = address, .context = context,
	       .bytes = bytes_in(olds, old_count, type), .fetches = true);
}

static ssize_t atomic_compwritemsg(struct fid_ep *fid, const struct fi_msg_atomic *msg,
				   const struct fi_ioc *compares, void **compare_desc,
				   size_t compare_count, struct fi_ioc *olds, void **old_desc,
				   size_t old_count, uint64_t flags)
{
	ATOMIC(compwritemsg(fid, msg, compares, compare_desc, compare_count, olds, old_desc,
			    old_count, flags),
	       COMPARE_ATOMICMSG, VS_FI_DESCRIBED(msg),
	       .bytes = bytes_in(olds, old_count, msg->datatype), .fetches = true);
}

static const struct fi_ops_atomic atomic_table = {
	.write = atomic_write,
	.writev = atomic_writev,
	.writemsg = atomic_writemsg,
	.inject = atomic_inject,
	.readwrite = atomic_readwrite,
	.readwritev = atomic_readwritev,
	.readwritemsg = atomic_readwritemsg,
	.compwrite = atomic_compwrite,
	.compwritev = atomic_compwritev,
	.compwritemsg = atomic_compwritemsg,
};
const struct vs_fi_hooks vs_fi_atomic_hooks = VS_FI_HOOKS(atomic_table, compwritevalid);
