/*
 * Learns from the kernel, through userfaultfd, when pages are unmapped. Unlike a hook on free() or
 * munmap() this misses nothing and competes with no other library.
 *
 * Ranges are registered for write protection and never protected, so no fault ever comes here. A
 * thread that unmaps one sleeps until our thread has read the report, perhaps holding the
 * allocator's lock. So that thread allocates nothing, and stays until the process ends.
 */
#include "base/thread_names.h"
#include "transport/rdma/cache.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux 5.11 has it. An older one refuses it, and then nothing is watched. */
#ifndef UFFD_USER_MODE_ONLY
#define UFFD_USER_MODE_ONLY 1
#endif

static int reports = -1;
/* Held from before a report is read, which frees its thread, until it is in `gone`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct vs_range gone[VS_MAX_UNMAPPED];
static size_t gone_count;

static void note(uint64_t start, uint64_t end)
{
	if (gone_count < VS_MAX_UNMAPPED)
		gone[gone_count++] = (struct vs_range){ start, end };
	else
		gone[0] = (struct vs_range){ 0, UINTPTR_MAX };
}

static void *read_reports(void *unused)
{
	struct pollfd source = { .fd = reports, .events = POLLIN };
	struct uffd_msg report;

	pthread_setname_np(pthread_self(), VS_UNMAP_THREAD);
	while (poll(&source, 1, -1) < 0 || !(source.revents & POLLNVAL)) {
		pthread_mutex_lock(&lock);
		while (read(reports, &report, sizeof(report)) == sizeof(report))
			if (report.event == UFFD_EVENT_REMAP)
				note(report.arg.remap.from,
				     report.arg.remap.from + report.arg.remap.len);
			else
				note(report.arg.remove.start, report.arg.remove.end);
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

static bool start_reader(void)
{
	sigset_t all, before;
	pthread_t thread;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	error = pthread_create(&thread, NULL, read_reports, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!error)
		pthread_detach(thread);
	return !error;
}

/* The descriptor speaks for the parent's memory. */
static void leave_to_parent(void)
{
	close(reports);
	reports = -1;
}

static void start(void)
{
	struct uffdio_api api = { .api = UFFD_API,
				  .features = UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE |
					      UFFD_FEATURE_EVENT_REMAP };

	reports = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY);
	if (reports < 0)
		return;
	if (ioctl(reports, UFFDIO_API, &api) || !start_reader())
		leave_to_parent();
	else
		pthread_atfork(NULL, NULL, leave_to_parent);
}

static struct uffdio_range span(struct vs_range range)
{
	return (struct uffdio_range){ range.start, range.end - range.start };
}

bool vs_watch(struct vs_range range)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start);
	return reports >= 0 && !ioctl(reports, UFFDIO_REGISTER,
				      &(struct uffdio_register){ .range = span(range),
								 .mode = UFFDIO_REGISTER_MODE_WP });
}

void vs_unwatch(struct vs_range range)
{
	struct uffdio_range pages = span(range);

	ioctl(reports, UFFDIO_UNREGISTER, &pages);
}

/*
 * Addresses can be mapped anew before the report on their old pages has been read. Until then the
 * kernel refuses this request, which otherwise changes nothing.
 */
bool vs_is_settled(struct vs_range range)
{
	struct uffdio_writeprotect probe = { .range = { range.start, (uint64_t)getpagesize() },
					     .mode = UFFDIO_WRITEPROTECT_MODE_DONTWAKE };

	return !ioctl(reports, UFFDIO_WRITEPROTECT, &probe);
}

size_t vs_take_unmapped(struct vs_range ranges[VS_MAX_UNMAPPED])
{
	size_t count;

	pthread_mutex_lock(&lock);
	count = gone_count;
	memcpy(ranges, gone, count * sizeof(*gone));
	gone_count = 0;
	pthread_mutex_unlock(&lock);
	return count;
}
