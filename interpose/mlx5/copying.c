#include "interpose/mlx5/copying.h"

#include "base/kernel.h"

#include <sys/uio.h>
#include <unistd.h>

/*
 * A write to ourselves, since only its local side is read as the program would read it. The remote
 * side is pinned piece by piece, which is slow and fails on a device's memory.
 */
bool vs_gather(void *to, uintptr_t from, size_t size, size_t stride, size_t count)
{
	struct iovec pieces[VS_MOST_PIECES], whole = { to, size * count };

	if (count > VS_MOST_PIECES)
		return false;
	for (size_t i = 0; i < count; i++)
		pieces[i] = (struct iovec){ (void *)(from + i * stride), size };
	return process_vm_writev(vs_thread_id(), pieces, count, &whole, 1, 0) ==
	       (ssize_t)whole.iov_len;
}
