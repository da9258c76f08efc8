#include "record/lttng/tracing.h"

#include "journal/page.h"
#include "record/job/command.h"
#include "record/job/environment.h"
#include "record/lttng/recovery.h"
#include "record/lttng/scratch.h"
#include "record/support.h"
#include "tracepoints/provider.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The daemons hold about this many descriptors, and more for each rank. */
#define BASE_FILES 80
#define RANK_FILES 20
#define APP_SOCKET_SECONDS "60"

static const struct vs_provider *provider;

void vs_emit(enum vs_event_id id, struct vs_head *event)
{
	event->tid = (uint32_t)gettid();
	if (provider)
		provider->emit(id, event);
}

/* Ranks look for it before they look for the pages. */
static int mark_detached(const char *scratch)
{
	char path[PATH_MAX];
	FILE *file = fopen(vs_path(path, scratch, VS_DETACHED_RECORDER), "we");

	return !file || fprintf(file, "%d\n", getpid()) < 0 || fclose(file);
}

static int furnish_scratch(const struct vs_recording *recording)
{
	const char *scratch = recording->scratch;
	char path[PATH_MAX];

	if ((recording->detached && mark_detached(scratch)) ||
	    symlink(recording->output.identity.run, vs_path(path, scratch, VS_SCRATCH_RUN)) ||
	    mkdir(vs_path(path, scratch, VS_SCRATCH_PAGES), 0700))
		return vs_fail(-errno, "cannot write to %s", scratch);
	return 0;
}

int vs_prepare_recording(struct vs_recording *recording)
{
	char programs[PATH_MAX];
	int error = vs_find_programs(programs)
			    ?: vs_claim_part(&recording->output, recording->detached);

	recording->socket = recording->lock = -1;
	if (!error) {
		vs_clear_stale_scratch();
		vs_clear_if_stale(recording->scratch);
		recording->lock = vs_create_scratch(recording->scratch, recording->ranks,
						    recording->output.part, programs);
		error = MIN(recording->lock, 0);
	}
	if (error)
		*recording->scratch = '\0';
	else
		error = furnish_scratch(recording);
	if (error)
		vs_abandon_recording(recording);
	return error;
}

/* In a session of its own, so that what ends the recorder's process group leaves it to finish. */
static _Noreturn void become_collector(const struct vs_recording *recording, int socket,
				       const struct vs_record_options *options)
{
	char path[PATH_MAX], size[24], ranks[16];

	setsid();
	dup2(socket, STDIN_FILENO);
	dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
	/* If the user closed it, what stands in for it would be closed by exec. */
	fcntl(STDERR_FILENO, F_SETFD, 0);
	closefrom(STDERR_FILENO + 1);
	setenv("LD_PRELOAD", vs_program_in(path, recording->scratch, VS_SHIM), 1);
	setenv(VS_ENV_BUFFERS, vs_path(path, recording->scratch, VS_SCRATCH_BUFFERS), 1);
	setenv("LTTNG_APP_SOCKET_TIMEOUT", APP_SOCKET_SECONDS, 1);
	/* Else each of the daemons' threads reserves 64 MiB, which counts against `ulimit -v`. */
	setenv("MALLOC_ARENA_MAX", "1", 1);
	unsetenv("LTTNG_DEBUG_NOCLONE");
	unsetenv("LTTNG_ABORT_ON_ERROR");
	snprintf(size, sizeof(size), "%" PRIu64, options->ring);
	snprintf(ranks, sizeof(ranks), "%d", recording->ranks);
	execl(vs_program_in(path, recording->scratch, VS_COLLECTOR), VS_COLLECTOR,
	      recording->scratch, size, options->lossless ? "1" : "0", ranks, NULL);
	vs_fail(-errno, "cannot run %s", path);
	_exit(EXIT_FAILURE);
}

/* The daemons inherit these, and fail obscurely where one is too low. The job keeps its own. */
static int raise_limits(int ranks)
{
	const struct {
		int resource;
		rlim_t least, wanted, unit;
		char option;
	} needs[] = {
		{ RLIMIT_NOFILE, BASE_FILES + RANK_FILES * ((rlim_t)MAX(ranks, 1) + 1), 1 << 17, 1,
		  'n' },
		{ RLIMIT_FSIZE, vs_size_buffers(ranks).total, RLIM_INFINITY, VS_KIB, 'f' },
		{ RLIMIT_AS, 256 * VS_MIB + vs_size_buffers(ranks).total * (rlim_t)MAX(ranks, 0),
		  RLIM_INFINITY, VS_KIB, 'v' },
	};
	struct rlimit limit;

	for (size_t i = 0; i < VS_COUNT(needs); i++) {
		if (getrlimit(needs[i].resource, &limit))
			continue;
		if (limit.rlim_max < needs[i].least) {
			vs_say("cannot trace under so low a limit: `ulimit -H%c` must be at least "
			       "%ju",
			       needs[i].option, (uintmax_t)(needs[i].least / needs[i].unit));
			return -ENOMEM;
		}
		limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, needs[i].wanted));
		setrlimit(needs[i].resource, &limit);
	}
	return 0;
}

static int start_collector(struct vs_recording *recording, const struct vs_record_options *options)
{
	int ends[2], status;
	char ready;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return vs_fail(-errno, "cannot start the collector");
	recording->socket = ends[0];
	recording->collector = fork();
	if (!recording->collector)
		become_collector(recording, ends[1], options);
	if (recording->collector < 0)
		vs_fail(-errno, "cannot start the collector");
	close(ends[1]);
	if (read(recording->socket, &ready, 1) == 1)
		return 0;
	status = recording->collector < 0 ? 0 : vs_wait_for(recording->collector);
	recording->collector = 0;
	/* If it exited, it has said why. */
	if (WIFSIGNALED(status))
		vs_say("the collector died as it started: %s", strsignal(WTERMSIG(status)));
	return -ECHILD;
}

static int load_provider(const struct vs_recording *recording)
{
	char path[PATH_MAX];
	void *library =
		dlopen(vs_program_in(path, recording->scratch, VS_PROVIDER_LIBRARY), RTLD_NOW);

	provider = library ? dlsym(library, VS_PROVIDER_SYMBOL) : NULL;
	if (provider)
		return 0;
	vs_say("cannot load the tracer: %s", dlerror());
	return -ELIBACC;
}

static bool buffer_holds(const char *path, const char *text)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t size;
	void *bytes;
	bool found;

	if (fd < 0)
		return false;
	size = (size_t)lseek(fd, 0, SEEK_END);
	bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	if (bytes == MAP_FAILED)
		return false;
	found = memmem(bytes, size, text, strlen(text));
	munmap(bytes, size);
	return found;
}

/* LTTng-UST names it by uid, and root of one user namespace is not root of another. */
static bool wait_page_is_foreign(char path[PATH_MAX])
{
	struct stat page;

	snprintf(path, PATH_MAX, "/dev/shm/lttng-ust-wait-8-%u", getuid());
	return !stat(path, &page) && page.st_uid != getuid();
}

/* Our first event must lie in the one buffer of its channel, where it would survive a kill. */
static int prove_tracing(const struct vs_recording *recording)
{
	char all[PATH_MAX], ours[PATH_MAX], path[PATH_MAX];
	DIR *processes =
		opendir(vs_path(all, recording->scratch, VS_SCRATCH_BUFFERS "/" VS_PROCESSES));
	const char *name = vs_next_name(processes);
	bool proven = name && provider->enabled() && *vs_path(ours, all, name) &&
		      buffer_holds(vs_path(path, ours, VS_SETUP_CHANNEL "_0"),
				   recording->output.identity.run) &&
		      access(vs_path(path, ours, VS_SETUP_CHANNEL "_1"), F_OK);

	vs_close_folder(processes);
	if (proven)
		return 0;
	if (wait_page_is_foreign(path))
		vs_say("LTTng cannot trace while %s belongs to another user; have it removed, or "
		       "give the container its own /dev/shm",
		       path);
	else
		vs_say("LTTng started, but a test event did not reach its buffers in %s; "
		       "verbscope needs lttng-tools and LTTng-UST 2.13, and room there",
		       recording->scratch);
	return -EIO;
}

bool vs_ask_collector(const struct vs_recording *recording, enum vs_errand errand)
{
	return send(recording->socket, &(char){ (char)errand }, 1, MSG_NOSIGNAL | MSG_DONTWAIT) ==
	       1;
}

bool vs_is_tracing(void)
{
	return provider && provider->enabled();
}

/* So that our own metadata is on the disk before the job can fill that. */
static int await_sweep(const struct vs_recording *recording)
{
	char byte;

	if (vs_ask_collector(recording, VS_SWEEP) && read(recording->socket, &byte, 1) == 1)
		return 0;
	vs_say("the collector died as it started");
	return -ECHILD;
}

int vs_start_recording(struct vs_recording *recording, const struct vs_record_options *options)
{
	const struct vs_output *output = &recording->output;
	char command[4096] = "";
	int error;

	vs_set_lttng_environment(recording->scratch, options->lossless);
	error = raise_limits(recording->ranks) ?: start_collector(recording, options) ?: load_provider(recording);
	if (!error) {
		if (options->command)
			vs_quote_command(command, sizeof(command), options->command);
		VS_EMIT(record_start, .format = VS_FORMAT, .run = output->identity.run,
			.host = output->host, .command = command, .rank = output->launch.rank,
			.ring = options->ring);
		error = prove_tracing(recording) ?: await_sweep(recording);
	}
	if (error)
		vs_abandon_recording(recording);
	return error;
}

void vs_finish_recording(struct vs_recording *recording)
{
	provider = NULL;
	if (recording->socket >= 0)
		close(recording->socket);
	if (recording->collector)
		vs_wait_for(recording->collector);
	/* A collector that was killed took the daemons with it, and left its work to us. */
	if (*recording->scratch && !access(recording->scratch, F_OK))
		vs_finish_part(&(struct vs_sweeper){ .scratch = recording->scratch });
	if (recording->lock >= 0)
		close(recording->lock);
	recording->socket = recording->lock = -1;
	recording->collector = 0;
	*recording->scratch = '\0';
}

void vs_abandon_recording(struct vs_recording *recording)
{
	vs_finish_recording(recording);
	vs_abandon_output(&recording->output);
}
