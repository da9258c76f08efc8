#include "interpose/verbs/pinning.h"

#include "base/procfs.h"
#include "interpose/verbs/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static uint32_t count_mappings(void)
{
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	uint32_t lines = 0;
	char text[2048];

	if (fd < 0)
		return 0;
	for (ssize_t length; (length = read(fd, text, sizeof(text))) > 0;)
		while (length--)
			lines += text[length] == '\n';
	close(fd);
	return lines;
}

void vs_describe_limits(struct vs_ev_mr_reg *event)
{
	/* A registration cache evicts and retries at once, and counting takes milliseconds. */
	static _Atomic uint64_t next_count_ns;
	struct rlimit memlock = { RLIM_INFINITY, RLIM_INFINITY };
	char most[16];
	int held;

	getrlimit(RLIMIT_MEMLOCK, &memlock);
	event->memlock = memlock.rlim_cur;
	if ((event->error != ENOMEM && event->error != EAGAIN) || vs_coarse_now() < next_count_ns)
		return;
	next_count_ns = vs_coarse_now() + VS_SECOND;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &held);
	event->mappings = count_mappings();
	if (!vs_read_small_file("/proc/sys/vm/max_map_count", most, sizeof(most)))
		event->max_mappings = (uint32_t)strtoul(most, NULL, 10);
	pthread_setcancelstate(held, NULL);
}

void vs_learn_fork_safety(void)
{
	static const enum vs_fork_safety safeties[] = { [IBV_FORK_DISABLED] = VS_FORK_DISABLED,
							[IBV_FORK_ENABLED] = VS_FORK_ENABLED,
							[IBV_FORK_UNNEEDED] = VS_FORK_UNNEEDED };
	static atomic_flag asked = ATOMIC_FLAG_INIT;
	unsigned status;
	int held;

	if (atomic_flag_test_and_set(&asked))
		return;
	held = vs_objects_hold();
	status = VS_REAL(ibv_is_fork_initialized)();
	vs_objects_release(held);
	if (status < VS_COUNT(safeties))
		vs_fork_safety = safeties[status];
}
