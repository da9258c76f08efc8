/* The library's own accesses to memory that a rank has exposed. */
#include "transport/mpi/library.h"

#include <errno.h>
#include <unistd.h>

void *vs_new_pages(size_t bytes)
{
	void *pages = vs_allocate(bytes, NULL, (size_t)getpagesize());

	if (!pages)
		VS_DIE("no memory for %zu bytes", bytes);
	return memset(pages, 0, bytes);
}

int vs_expose(struct vs_span *span, const struct vs_comm *comm, struct ibv_mr **region)
{
	if (!span->bytes || comm->group->size == 1)
		return MPI_SUCCESS;
	*region = vs_net_expose((void *)span->address, span->bytes);
	if (!*region)
		return vs_fail(MPI_ERR_NO_MEM, "cannot register %lu bytes at 0x%lx: %m%s",
			       span->bytes, span->address,
			       errno == ENOMEM ? "; raise `ulimit -l`" : "");
	span->rkey = (*region)->rkey;
	return MPI_SUCCESS;
}

static void copy_here(struct vs_access *access)
{
	char *data = access->data;

	for (const struct vs_span *span = access->spans; span < access->spans + access->span_count;
	     data += span++->bytes)
		if (access->verb == VS_RMA_WRITE)
			memmove((void *)span->address, data, span->bytes);
		else
			memmove(data, (void *)span->address, span->bytes);
}

/* A device's atomics are atomic only among themselves, so those on our own words go through it too.
 */
void vs_submit(struct vs_access *access, bool has_atomics)
{
	bool is_copy = access->verb == VS_RMA_WRITE || access->verb == VS_RMA_READ;

	access->is_by_peer = !is_copy && !has_atomics;
	if (access->span_count && (access->peer != vs_boot.rank || (!is_copy && has_atomics))) {
		vs_net_access(access);
		return;
	}
	if (is_copy)
		copy_here(access);
	else
		*(uint64_t *)access->data = __atomic_fetch_add((uint64_t *)access->spans->address,
							       access->operand, __ATOMIC_SEQ_CST);
	access->done(access);
}

static void done(struct vs_access *access)
{
	((struct vs_remote *)access)->is_done = true;
	vs_wake_waiters();
}

void vs_start_remote(struct vs_remote *remote, struct vs_access access, bool has_atomics)
{
	remote->access = access;
	remote->access.done = done;
	remote->old = 0;
	remote->is_done = false;
	vs_submit(&remote->access, has_atomics);
}

void vs_start_copy(struct vs_remote *remote, int peer, enum vs_rma_step verb, void *data,
		   struct vs_span span)
{
	remote->span = span;
	vs_start_remote(
		remote,
		(struct vs_access){ peer, verb, data, &remote->span, .span_count = span.bytes > 0 },
		true);
}

void vs_start_add(struct vs_remote *remote, int peer, struct vs_span word, uint64_t amount,
		  bool has_atomics)
{
	remote->span = word;
	vs_start_remote(remote,
			(struct vs_access){ peer, VS_RMA_ADD, (char *)&remote->old, &remote->span,
					    1, .operand = amount },
			has_atomics);
}

uint64_t vs_await_remote(struct vs_remote *remote)
{
	VS_WAIT_UNTIL(remote->is_done);
	return remote->old;
}
