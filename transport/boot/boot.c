#include "transport/boot/boot.h"

#include "base/clock.h"
#include "base/environment.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAIN_TRIES 200
#define DRAIN_US 1000

struct vs_boot vs_boot = { .size = 1 };
VS_THREAD_LOCAL const char *vs_call_name;

void vs_boot_start(void)
{
	struct vs_launch launch;

	vs_read_launch(&launch);
	vs_boot.rank = launch.rank < 0 ? 0 : launch.rank;
	if (launch.pmi_fd >= 0 && launch.ranks > 0) {
		vs_boot.size = launch.ranks;
		vs_start_pmi(launch.pmi_fd);
	} else if (getenv("PMIX_NAMESPACE")) {
		vs_start_pmix();
	} else if (launch.ranks > 1 || getenv("PMI_PORT")) {
		VS_DIE("the launcher offers neither PMI_FD nor PMIx, so the ranks cannot find each "
		       "other; use verbscope-mpirun, srun --mpi=pmi2 or srun --mpi=pmix");
	} else {
		vs_boot.rank = 0;
		vs_boot.job = vs_mix(vs_read_clock(CLOCK_REALTIME), (uint64_t)getpid() << 32);
	}
	vs_boot.universe = MAX(vs_boot.universe, vs_boot.size);
}

void vs_boot_finish(void)
{
	if (vs_boot.launcher)
		vs_boot.launcher->finish();
	vs_boot.launcher = NULL;
}

void vs_complain(const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	dprintf(STDERR_FILENO, "verbscope-mpi: rank %d%s%s: %s\n", vs_boot.rank,
		vs_call_name ? " in " : "", vs_call_name ?: "", text);
}

static bool is_unread(int fd)
{
	struct stat status;
	int bytes = 0;

	return !fstat(fd, &status) && S_ISFIFO(status.st_mode) && !ioctl(fd, FIONREAD, &bytes) &&
	       bytes;
}

/* A launcher that is told to abort drops the output that it has not read yet. */
void vs_end_job(int status)
{
	const struct vs_launcher *launcher = vs_boot.launcher;

	fflush(stdout);
	vs_boot.launcher = NULL;
	for (int i = 0; launcher && i < DRAIN_TRIES; i++)
		if (is_unread(STDOUT_FILENO) || is_unread(STDERR_FILENO))
			usleep(DRAIN_US);
	if (launcher)
		launcher->abort(status);
	_exit(status);
}

static void *needed(void *memory, size_t count, size_t size)
{
	if (!memory)
		VS_DIE("no memory for %zu times %zu bytes", count, size);
	return memory;
}

void *vs_new(size_t count, size_t size)
{
	return needed(calloc(count ?: 1, size ?: 1), count, size);
}

void *vs_resize(void *old, size_t count, size_t size)
{
	return needed(reallocarray(old, count ?: 1, size ?: 1), count, size);
}

char *vs_command_of(const struct vs_program *program)
{
	char *command;

	if (asprintf(&command, "%s%s%s", program->path ?: "", program->path ? "/" : "",
		     program->command) < 0)
		VS_DIE("no memory for a command");
	return command;
}
