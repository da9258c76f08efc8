/* Hooks on the calls that start an operation. They read lengths and tags, and never a buffer. */
#ifndef VS_INTERPOSE_LIBFABRIC_POSTS_H
#define VS_INTERPOSE_LIBFABRIC_POSTS_H

#include "interpose/libfabric/posting.h"

extern const struct vs_fi_hooks vs_fi_msg_hooks, vs_fi_tagged_hooks; /* messages.c */
extern const struct vs_fi_hooks vs_fi_rma_hooks, vs_fi_atomic_hooks; /* one_sided.c */

/* The body of a hook with `fid` in scope. `call` is made in its `table`; the rest describe it. */
#define VS_FI_POST(table, type, call, name, ...) \
	struct vs_fi_endpoint *endpoint = vs_fi_record_of(&fid->fid); \
	struct vs_fi_posting posting = { .function = VS_FI_##name, __VA_ARGS__ }; \
	ssize_t result; \
\
	vs_fi_begin_post(&posting, endpoint, VS_CALLER, VS_FRAME); \
	result = VS_FI_CALL(VS_FI_REAL(endpoint, table, type)->call); \
	if (posting.operation) \
		vs_fi_end_post(&posting, result, VS_CALLER); \
	return result

/* What the calls that take a struct of a message have in common. */
#define VS_FI_DESCRIBED(msg) \
	.address = (msg)->addr, .context = (msg)->context, .flags = flags, .has_flags = true

static inline size_t vs_fi_bytes_in(const struct iovec *iov, size_t count)
{
	size_t bytes = 0;

	for (size_t i = 0; iov && i < count; i++)
		bytes += iov[i].iov_len;
	return bytes;
}

#endif
