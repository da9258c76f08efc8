/*
 * Notes on the status page where each thread began. From outside, a library's progress thread looks
 * just like a thread of the program that waits for input.
 */
#include "base/kernel.h"
#include "interpose/libc.h"
#include "interpose/status.h"

#include <errno.h>
#include <sys/syscall.h>

typedef void *start_fn(void *argument);

/* Not from the heap: a thread that frees gets an arena, which counts against `ulimit -v`. */
static struct start {
	atomic_bool taken;
	bool in_call;
	start_fn *routine;
	void *argument;
} starts[VS_MAX_ORIGINS];

static VS_THREAD_LOCAL bool began_in_call;

static struct start *take_start(void)
{
	for (struct start *start = starts; start < starts + VS_MAX_ORIGINS; start++)
		if (!start->taken && !atomic_exchange(&start->taken, true))
			return start;
	return NULL;
}

/* The line of an ended thread that had this number, or else any that no live thread has. */
static struct vs_thread_origin *take_line(struct vs_page *page, int32_t tid)
{
	static atomic_uint next;

	for (unsigned i = 0; i < VS_MAX_ORIGINS; i++)
		if (page->origins[i].tid == tid)
			return &page->origins[i];
	for (unsigned tries = 0; tries < VS_MAX_ORIGINS; tries++) {
		struct vs_thread_origin *line = &page->origins[next++ % VS_MAX_ORIGINS];
		int32_t owner = line->tid;

		if ((!owner || (syscall(SYS_tgkill, getpid(), owner, 0) && errno == ESRCH)) &&
		    atomic_compare_exchange_strong(&line->tid, &owner, tid))
			return line;
	}
	return NULL;
}

static void *begin(void *data)
{
	struct start *start = data;
	start_fn *routine = start->routine;
	void *argument = start->argument;
	int saved_errno = errno;
	struct vs_thread_origin *line = take_line(vs_page, vs_thread_id());

	began_in_call = start->in_call;
	start->taken = false;
	if (line) {
		line->in_call = began_in_call;
		line->routine = (uintptr_t)routine;
	}
	errno = saved_errno;
	/* A tail call, so that the thread's stack has no frame of ours. */
	return routine(argument);
}

VS_EXPORT int pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attr,
			     start_fn *routine, void *restrict arg)
{
	struct start *start = vs_expects_recorder() ? take_start() : NULL;
	int error;

	if (!start)
		return VS_LIBC(pthread_create)(thread, attr, routine, arg);
	start->routine = routine;
	start->argument = arg;
	start->in_call = began_in_call || vs_self.busy || vs_self.status->waiting > 0;
	error = VS_LIBC(pthread_create)(thread, attr, begin, start);
	if (error)
		start->taken = false;
	return error;
}
