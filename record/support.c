#include "record/support.h"

#include "base/printable.h"
#include "base/procfs.h"
#include "tracepoints/events.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

__attribute__((format(printf, 2, 0))) static void say(int error, const char *format, va_list list)
{
	char text[2 * PATH_MAX], safe[VS_ESCAPE_SIZE * sizeof(text)];

	vsnprintf(text, sizeof(text), format, list);
	vs_copy_printable(safe, text);
	dprintf(STDERR_FILENO, "verbscope: %s%s%s\n", safe, error ? ": " : "",
		error ? strerror(-error) : "");
}

void vs_say(const char *format, ...)
{
	va_list list;

	va_start(list, format);
	say(0, format, list);
	va_end(list);
}

int vs_fail(int error, const char *format, ...)
{
	va_list list;

	va_start(list, format);
	say(error, format, list);
	va_end(list);
	return error;
}

pid_t vs_pid_named(const char *name)
{
	char *end;
	long number = strtol(name, &end, 10);

	return *end || number < 0 || number > INT_MAX ? 0 : (pid_t)number;
}

uint64_t vs_hash_text(uint64_t hash, const char *text)
{
	for (; *text; text++)
		hash = (hash ^ (uint8_t)*text) * UINT64_C(0x100000001b3);
	return hash;
}

void vs_sleep(uint64_t ns)
{
	struct timespec span = { (time_t)(ns / VS_SECOND), (long)(ns % VS_SECOND) };

	nanosleep(&span, NULL);
}

void vs_close_from(int first)
{
	DIR *folder;

	/* The list needs a descriptor, and there may be none left. */
	close(first);
	folder = opendir("/proc/self/fd");
	for (const char *name; (name = vs_next_name(folder));) {
		int fd = (int)strtol(name, NULL, 10);

		if (fd > first && fd != dirfd(folder))
			close(fd);
	}
	vs_close_folder(folder);
}

static bool thread_lives(pid_t id)
{
	struct vs_proc_stat stat;

	return id && !vs_read_proc_stat(id, &stat) && stat.state != 'Z' && !stat.exiting;
}

pid_t vs_live_thread(pid_t pid)
{
	const char *name;
	char path[32];
	DIR *threads;
	pid_t id = 0;

	if (thread_lives(pid))
		return pid;
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	threads = opendir(path);
	while (!id && (name = vs_next_name(threads)))
		id = thread_lives(vs_pid_named(name)) ? vs_pid_named(name) : 0;
	vs_close_folder(threads);
	return id;
}

bool vs_lives(pid_t pid)
{
	return vs_live_thread(pid) != 0;
}

int vs_wait_for(pid_t child)
{
	int status;

	while (waitpid(child, &status, 0) < 0)
		if (errno != EINTR)
			return -1;
	return status;
}

int vs_exit_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

void vs_fill_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

void vs_unbind(void)
{
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	sched_setaffinity(0, sizeof(all), &all);
}
