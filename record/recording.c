#include "record/recording.h"

#include "record/scratch.h"
#include "record/support.h"
#include "record/tails.h"
#include "tracepoints/environment.h"
#include "tracepoints/layout.h"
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

#define PRELOAD "libverbscope-preload.so"
#define SHIM "libverbscope-shim.so"
#define COLLECTOR "verbscope-collector"

/* Hundreds of ranks register at once, and one that gives up after LTTng's 3 s goes untraced. */
#define REGISTER_MS "120000"
#define APP_SOCKET_SECONDS "60"

static const struct vs_provider *provider;

void vs_emit(enum vs_event_id id, struct vs_head *event)
{
	event->tid = (uint32_t)gettid();
	if (provider)
		provider->emit(id, event);
}

static int find_programs(char programs[PATH_MAX])
{
	static const char *const needed[] = { PRELOAD, VS_PROVIDER_LIBRARY, SHIM, COLLECTOR };
	char path[PATH_MAX];

	if (!vs_find_prefix(path))
		return vs_fail(-errno, VS_NO_PREFIX);
	vs_path(programs, path, VS_PRIVATE_DIR);
	for (size_t i = 0; i < VS_COUNT(needed); i++)
		if (access(vs_path(path, programs, needed[i]), R_OK))
			return vs_fail(-errno, "the installation is incomplete: %s", path);
	return 0;
}

int vs_prepare_recording(struct vs_recording *recording, const struct vs_record_options *options)
{
	int error;

	*recording = (struct vs_recording){ .output.barrier = -1,
					    .lossless = options->lossless,
					    .socket = -1 };
	error = find_programs(recording->programs);
	if (!error)
		error = vs_claim_output(&recording->output, options->output);
	if (!error)
		error = vs_create_scratch(recording->scratch, recording->output.part,
					  recording->programs);
	if (error) {
		*recording->scratch = '\0';
		vs_abandon_output(&recording->output);
		return error;
	}
	/* The loader splits LD_PRELOAD at spaces and colons, and expands what follows a dollar. */
	if (strpbrk(recording->programs, " :$"))
		vs_path(recording->programs, recording->scratch, VS_SCRATCH_PROGRAMS);
	vs_path(recording->preload, recording->programs, PRELOAD);
	return 0;
}

/* For all that talk to the private daemon. */
static void set_lttng_environment(const struct vs_recording *recording)
{
	static const char *const foreign[] = { "LTTNG_UST_CLOCK_PLUGIN", "LTTNG_UST_GETCPU_PLUGIN",
					       "LTTNG_UST_APP_PATH",	 "LTTNG_UST_CTL_PATH",
					       "LTTNG_RUNDIR",		 VS_ENV_LOSSLESS };

	for (size_t i = 0; i < VS_COUNT(foreign); i++)
		unsetenv(foreign[i]);
	setenv("LTTNG_HOME", recording->scratch, 1);
	setenv("LTTNG_UST_REGISTER_TIMEOUT", REGISTER_MS, 1);
	if (recording->lossless)
		setenv(VS_ENV_LOSSLESS, "1", 1);
}

static void append_to(const char *variable, const char *item)
{
	const char *old = getenv(variable);
	char *list;

	if (!old || !*old) {
		setenv(variable, item, 1);
	} else if (!strstr(old, item) && asprintf(&list, "%s:%s", old, item) >= 0) {
		setenv(variable, list, 1);
		free(list);
	}
}

/*
 * After the user's own tools, so that they see the program's calls, and we see theirs. But before a
 * preloaded verbs library, such as the software device's, which would pass no call on.
 */
static void add_preload(const char *preload)
{
	const char *old = getenv("LD_PRELOAD"), *at = old;
	char *list;

	while (at && *at) {
		size_t length = strcspn(at, ": ");

		if (memmem(at, length, "libibverbs.so", strlen("libibverbs.so")) ||
		    memmem(at, length, "librdmacm.so", strlen("librdmacm.so")))
			break;
		at += length + (at[length] != '\0');
	}
	if (!at || !*at) {
		append_to("LD_PRELOAD", preload);
	} else if (!strstr(old, preload) &&
		   asprintf(&list, "%.*s%s:%s", (int)(at - old), old, preload, at) >= 0) {
		setenv("LD_PRELOAD", list, 1);
		free(list);
	}
}

void vs_set_job_environment(const struct vs_recording *recording)
{
	char path[PATH_MAX];

	set_lttng_environment(recording);
	setenv(VS_ENV_PAGES, vs_path(path, recording->scratch, VS_SCRATCH_PAGES), 1);
	setenv(VS_ENV_RUN, recording->output.run, 1);
	add_preload(recording->preload);
	/* A program built with ASan refuses to start behind any preload. */
	append_to("ASAN_OPTIONS", "verify_asan_link_order=0");
}

/* In a session of its own, so that what ends the recorder's process group leaves it to finish. */
static _Noreturn void become_collector(const struct vs_recording *recording, int socket,
				       uint64_t ring)
{
	char path[PATH_MAX], size[24];

	setsid();
	dup2(socket, STDIN_FILENO);
	dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
	/* If the user closed it, what stands in for it would be closed by exec. */
	fcntl(STDERR_FILENO, F_SETFD, 0);
	closefrom(STDERR_FILENO + 1);
	setenv("LD_PRELOAD", vs_path(path, recording->programs, SHIM), 1);
	setenv(VS_ENV_BUFFERS, vs_path(path, recording->scratch, VS_SCRATCH_BUFFERS), 1);
	setenv("LTTNG_APP_SOCKET_TIMEOUT", APP_SOCKET_SECONDS, 1);
	/* Else each of the daemons' threads reserves 64 MiB, which counts against `ulimit -v`. */
	setenv("MALLOC_ARENA_MAX", "1", 1);
	unsetenv("LTTNG_DEBUG_NOCLONE");
	unsetenv("LTTNG_ABORT_ON_ERROR");
	snprintf(size, sizeof(size), "%" PRIu64, ring);
	execl(vs_path(path, recording->programs, COLLECTOR), COLLECTOR, recording->scratch, size,
	      recording->lossless ? "1" : "0", NULL);
	vs_fail(-errno, "cannot run %s", path);
	_exit(EXIT_FAILURE);
}

/* The daemons inherit these, and fail obscurely where one is too low. The job keeps its own. */
static int raise_limits(void)
{
	static const struct {
		int resource;
		rlim_t least, wanted, unit;
		char option;
	} needs[] = {
		/* The daemons hold about 75 descriptors, and 20 more for each rank. */
		{ RLIMIT_NOFILE, 128, 1 << 17, 1, 'n' },
		{ RLIMIT_FSIZE, VS_PROCESS_BUFFERS, RLIM_INFINITY, VS_KIB, 'f' },
		{ RLIMIT_AS, 256 * VS_MIB, RLIM_INFINITY, VS_KIB, 'v' },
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

static int start_collector(struct vs_recording *recording, uint64_t ring)
{
	int ends[2], status;
	char ready;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return vs_fail(-errno, "cannot start the collector");
	recording->socket = ends[0];
	recording->collector = fork();
	if (!recording->collector)
		become_collector(recording, ends[1], ring);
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
	void *library = dlopen(vs_path(path, recording->programs, VS_PROVIDER_LIBRARY), RTLD_NOW);

	provider = library ? dlsym(library, VS_PROVIDER_SYMBOL) : NULL;
	if (provider)
		return 0;
	vs_say("cannot load the tracer: %s", dlerror());
	return -ELIBACC;
}

/* As one would type it, and cut where it would no longer be of use. */
static void quote_command(char *text, size_t size, char **command)
{
	FILE *line = fmemopen(text, size - 1, "w");

	for (char **word = command; line && *word; word++) {
		const char *quote = !**word || strpbrk(*word, " \t\n\"$&;|<>()*?") ? "'" : "";

		fprintf(line, "%s%s%s%s", word == command ? "" : " ", quote, *word, quote);
	}
	if (line)
		fclose(line);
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
	bool proven =
		name && provider->enabled() && *vs_path(ours, all, name) &&
		buffer_holds(vs_path(path, ours, VS_SETUP_CHANNEL "_0"), recording->output.run) &&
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

/* So that our own metadata is on the disk before the job can fill that. */
static int await_sweep(const struct vs_recording *recording)
{
	char byte = 0;

	if (send(recording->socket, &byte, 1, MSG_NOSIGNAL) == 1 &&
	    read(recording->socket, &byte, 1) == 1)
		return 0;
	vs_say("the collector died as it started");
	return -ECHILD;
}

int vs_start_recording(struct vs_recording *recording, const struct vs_record_options *options)
{
	char command[4096] = "";
	int error;

	set_lttng_environment(recording);
	error = raise_limits();
	if (!error)
		error = start_collector(recording, options->ring);
	if (!error)
		error = load_provider(recording);
	if (!error) {
		quote_command(command, sizeof(command), options->command);
		VS_EMIT(record_start, .format = VS_FORMAT, .run = recording->output.run,
			.host = recording->output.host, .command = command,
			.rank = recording->output.launch.rank, .ring = options->ring);
		error = prove_tracing(recording);
	}
	if (!error)
		error = await_sweep(recording);
	if (error) {
		vs_finish_recording(recording);
		vs_abandon_output(&recording->output);
	}
	return error;
}

void vs_finish_recording(struct vs_recording *recording)
{
	struct vs_sweeper sweeper = { .scratch = recording->scratch };

	provider = NULL;
	if (recording->socket >= 0)
		close(recording->socket);
	if (recording->collector)
		vs_wait_for(recording->collector);
	/* A collector that was killed took the daemons with it, and left its work to us. */
	if (*recording->scratch && !access(recording->scratch, F_OK)) {
		vs_sweep_all(&sweeper);
		vs_remove_tree(recording->scratch);
	}
	recording->socket = -1;
	recording->collector = 0;
	*recording->scratch = '\0';
}
