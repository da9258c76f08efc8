#include "interpose/mpi/sharing.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Far longer than a processor keeps a store to itself. */
#define PAUSE_NS VS_MS

struct vs_sharing vs_sharing;

static bool has_a_thread;

/* Not nanosleep(), where a thread that is cancelled would keep the lock. */
static void pause_briefly(void)
{
	struct timespec left = { .tv_nsec = PAUSE_NS };

	while (syscall(SYS_nanosleep, &left, &left) && errno == EINTR)
		;
}

static void fence_all_threads(void)
{
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) ||
	    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0))
		pause_briefly();
}

void vs_sharing_join(void)
{
	static VS_THREAD_LOCAL bool has_joined;

	if (!has_joined && has_a_thread && !vs_sharing.is_shared) {
		vs_sharing.is_shared = true;
		fence_all_threads();
		while (vs_sharing.is_at_work)
			pause_briefly();
	}
	has_joined = has_a_thread = true;
}

void vs_sharing_disown(void)
{
	vs_sharing.is_at_work = vs_sharing.is_read = false;
	vs_sharing.is_shared = has_a_thread;
}
