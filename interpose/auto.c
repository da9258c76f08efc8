#include "interpose/auto.h"

#include "base/clock.h"
#include "interpose/libc.h"
#include "interpose/resolve.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>

#define DEATH_MS 100
#define PRELOADS "LD_PRELOAD="

/* The job's own tools must not start in the recorder. The caller frees the list. */
static char **environment_without_preloads(void)
{
	size_t count = 0, kept = 0;
	char **settings;

	while (environ && environ[count])
		count++;
	settings = calloc(count + 1, sizeof(*settings));
	for (size_t i = 0; settings && i < count; i++)
		if (strncmp(environ[i], PRELOADS, strlen(PRELOADS)) != 0)
			settings[kept++] = environ[i];
	return settings;
}

/* The program is that of this library's installation. Returns 0 if it did not start. */
static pid_t start_program(int output, bool may_speak)
{
	const char *own = vs_own_path(), *slash = strrchr(own, '/');
	char program[PATH_MAX], **settings = environment_without_preloads();
	char *words[] = { program, "record", VS_AUTO_OPTION, NULL };
	posix_spawn_file_actions_t files;
	pid_t child = 0;

	snprintf(program, sizeof(program), "%.*s../../bin/verbscope",
		 slash ? (int)(slash + 1 - own) : 0, own);
	posix_spawn_file_actions_init(&files);
	if (!settings || posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO) ||
	    (!may_speak &&
	     posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0)) ||
	    posix_spawn(&child, program, &files, NULL, words, settings))
		child = 0;
	posix_spawn_file_actions_destroy(&files);
	free(settings);
	return child;
}

static bool speaks_or_ends_in_time(int input)
{
	struct pollfd source = { .fd = input, .events = POLLIN };
	uint64_t deadline = vs_now() + vs_auto_wait_ns();

	for (uint64_t now; (now = vs_now()) < deadline;)
		if (poll(&source, 1, (int)((deadline - now) / VS_MS) + 1) > 0)
			return true;
	return false;
}

static bool hear(pid_t child, int input, bool may_speak, struct vs_auto_answer *answer)
{
	bool is_whole;

	if (!speaks_or_ends_in_time(input)) {
		VS_LIBC(kill)(child, SIGKILL);
		/* One that is stuck in the kernel is left behind. */
		poll(NULL, 0, DEATH_MS);
		VS_LIBC(waitpid)(child, NULL, WNOHANG);
		if (may_speak)
			dprintf(STDERR_FILENO,
				"verbscope: no recorder started in time (" VS_ENV_AUTO_WAIT
				")\nverbscope: the job runs unrecorded (" VS_ENV_AUTO ")\n");
		return false;
	}
	is_whole = read(input, answer, sizeof(*answer)) == sizeof(*answer);
	while (VS_LIBC(waitpid)(child, NULL, 0) < 0 && errno == EINTR)
		;
	return is_whole;
}

bool vs_ask_for_recorder(const struct vs_launch *launch, struct vs_auto_answer *answer)
{
	/* Whatever keeps one rank from being recorded usually keeps all. */
	bool may_speak = launch->rank == 0, has_recorder;
	pid_t child;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return false;
	child = start_program(ends[1], may_speak);
	close(ends[1]);
	has_recorder = child && hear(child, ends[0], may_speak, answer);
	close(ends[0]);
	return has_recorder;
}
