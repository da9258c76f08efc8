#include "record/lttng/tails.h"

#include "format/sums.h"
#include "record/lttng/scratch.h"
#include "record/lttng/streams.h"
#include "record/support.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUFFERS VS_SCRATCH_BUFFERS "/" VS_PROCESSES
#define TRACES VS_SCRATCH_PART "/" VS_PROCESSES
#define LINKED "linked"	      /* the buffers of the process that is being finished */
#define EXTRACTED "extracted" /* the packets that lttng-crash found in them */
/* Files are written under this name first, because the trace may be read at any time. */
#define DRAFT ".draft"

static const char *const buffer_files[] = { VS_METADATA, VS_SETUP_CHANNEL "_0",
					    VS_TRAFFIC_CHANNEL "_0" };
#define BUFFER_FILES (sizeof(buffer_files) / sizeof(*buffer_files))

/* SCRATCH/PLACE/PROCESS/FILE, where `file` may be empty. */
static char *locate(char path[PATH_MAX], const struct vs_sweeper *sweeper, const char *place,
		    const char *process, const char *file)
{
	if (sweeper->stand_in && !strcmp(place, TRACES))
		snprintf(path, PATH_MAX, "%s/" VS_PROCESSES "/%s/%s", sweeper->stand_in, process,
			 file);
	else
		snprintf(path, PATH_MAX, "%s/%s/%s/%s", sweeper->scratch, place, process, file);
	return path;
}

static void complain(struct vs_sweeper *sweeper, int error, const char *what)
{
	if (error && !sweeper->complained)
		vs_fail(error, "the trace is incomplete: %s", what);
	sweeper->complained |= error != 0;
}

/* The daemon writes metadata bit by bit, and readers refuse a declaration that is cut. */
static bool ends_whole(int metadata, off_t size)
{
	static const char ending[] = "\n};\n\n";
	char found[sizeof(ending)] = "";
	off_t length = (off_t)strlen(ending);

	return pread(metadata, found, (size_t)length, size - length) == length &&
	       !strcmp(found, ending);
}

/* Copies the packets numbered `*next` and up, or metadata if `next` is NULL. */
static int copy_content(int to, int from, uint64_t *next)
{
	off_t size = lseek(from, 0, SEEK_END), offset = 0;
	struct vs_packet packet;
	int error = 0;

	if (!next)
		return ends_whole(from, size) ? vs_copy_bytes(to, from, 0, size) : 0;
	while (!error && vs_read_packet(from, offset, size, &packet)) {
		off_t length = (off_t)(packet.packet_size / 8);

		if (packet.seq_num >= *next) {
			error = vs_copy_bytes(to, from, offset, length);
			*next = packet.seq_num + 1;
		}
		offset += length;
	}
	return error;
}

/* Puts the copy in `trace` under `name`, unless it comes out empty or there is no `source`. */
static int publish(const char *source, const char *trace, const char *name, uint64_t *next)
{
	char draft[PATH_MAX], path[PATH_MAX];
	int from = open(source, O_RDONLY | O_CLOEXEC), to, error;
	bool empty;

	if (from < 0)
		return errno == ENOENT ? 0 : -errno;
	to = open(vs_path(draft, trace, DRAFT), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	error = to < 0 ? -errno : copy_content(to, from, next);
	empty = to < 0 || !lseek(to, 0, SEEK_CUR);
	if (to >= 0 && close(to) && !error)
		error = -errno;
	if (!error && !empty && rename(draft, vs_path(path, trace, name)))
		error = -errno;
	remove(draft);
	close(from);
	return error;
}

/*
 * The consumer writes metadata only when a process ends, and in packets, on which babeltrace spins
 * for ever if one is cut. The plain copy among the buffers takes its place.
 */
static void refresh_metadata(struct vs_sweeper *sweeper, const char *process)
{
	char source[PATH_MAX], trace[PATH_MAX];
	struct stat ours, theirs;

	if (!stat(locate(source, sweeper, BUFFERS, process, VS_METADATA), &ours) &&
	    !stat(locate(trace, sweeper, TRACES, process, VS_METADATA), &theirs) &&
	    ours.st_size != theirs.st_size)
		publish(source, locate(trace, sweeper, TRACES, process, ""), VS_METADATA, NULL);
}

static off_t size_of(const char *path)
{
	struct stat file;

	return stat(path, &file) ? 0 : file.st_size;
}

/* No event can be read without it, so on a full disk the end of the traffic makes way. */
static void finish_metadata(struct vs_sweeper *sweeper, const char *process)
{
	char source[PATH_MAX], trace[PATH_MAX], path[PATH_MAX];
	off_t size = size_of(vs_path(source, sweeper->scratch, LINKED "/" VS_METADATA));
	int error = publish(source, locate(trace, sweeper, TRACES, process, ""), VS_METADATA, NULL);

	complain(sweeper, error, "cannot write its metadata");
	if (!error || size_of(vs_path(path, trace, VS_METADATA)) == size || sweeper->stand_in)
		return;
	remove(path);
	vs_path(path, trace, VS_TRAFFIC_CHANNEL "_0");
	if (!truncate(path, MAX(size_of(path) - 2 * size, 0)))
		publish(source, trace, VS_METADATA, NULL);
}

/* Returns whether the channel has any events. */
static bool add_tail(struct vs_sweeper *sweeper, const char *process, const char *channel)
{
	char trace[PATH_MAX], source[PATH_MAX], name[NAME_MAX];
	struct vs_stream_survey written;

	locate(trace, sweeper, TRACES, process, "");
	written = vs_survey_stream(trace, channel, !sweeper->stand_in);
	snprintf(name, sizeof(name), EXTRACTED "/%s_0", channel);
	vs_path(source, sweeper->scratch, name);
	snprintf(name, sizeof(name), "%s_0_tail", channel);
	complain(sweeper, publish(source, trace, name, &written.end), "cannot write its end");
	return written.has_events || vs_survey_stream(trace, channel, false).has_events;
}

static void complete_trace(struct vs_sweeper *sweeper, const char *process)
{
	char trace[PATH_MAX], path[PATH_MAX];
	bool has_events = false;

	locate(trace, sweeper, TRACES, process, "");
	if (chmod(trace, 0700) && errno == ENOENT)
		return;
	/* It would not agree with a mended stream, and readers do without. */
	vs_remove_tree(vs_path(path, trace, "index"));
	finish_metadata(sweeper, process);
	for (int i = 0; i < VS_CHANNELS; i++)
		has_events |= add_tail(sweeper, process, vs_channels[i]);
	/* Either kind of folder would make babeltrace2 refuse the whole trace. */
	if (!has_events || !size_of(vs_path(path, trace, VS_METADATA)))
		vs_remove_tree(trace);
	else if (!sweeper->stand_in)
		complain(sweeper, vs_write_sums(trace), "cannot write its checksums");
}

/* Returns its wait status, or a negative errno. It insists on making the folder `packets`. */
static int run_lttng_crash(char *buffers, char *packets)
{
	char *arguments[] = { "lttng-crash", "--extract", packets, buffers, NULL };
	posix_spawn_file_actions_t files;
	pid_t child;
	int error;

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
	error = -posix_spawnp(&child, arguments[0], &files, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&files);
	return error ? error : vs_wait_for(child);
}

/*
 * Links the buffers into `folder` without the shim's marks, which a daemon that is going down may
 * yet put on. False if some were never made, so that no event can be in any.
 */
static bool link_buffers(struct vs_sweeper *sweeper, const char *process, const char *folder)
{
	char marked[PATH_MAX + sizeof(VS_DONE)], path[PATH_MAX], linked[PATH_MAX];
	bool whole = true;

	mkdir(folder, 0700);
	for (size_t i = 0; i < BUFFER_FILES; i++) {
		locate(path, sweeper, BUFFERS, process, buffer_files[i]);
		snprintf(marked, sizeof(marked), "%s" VS_DONE, path);
		vs_path(linked, folder, buffer_files[i]);
		if (link(path, linked) && link(marked, linked) && errno != ENOENT)
			complain(sweeper, -errno, "cannot reach the last events");
		whole &= size_of(linked) > 0;
	}
	return whole;
}

static void finish_process(struct vs_sweeper *sweeper, const char *process)
{
	char buffers[PATH_MAX], linked[PATH_MAX], packets[PATH_MAX];
	int status = 0;

	/* A collector that was killed may have left them. */
	vs_remove_tree(vs_path(linked, sweeper->scratch, LINKED));
	vs_remove_tree(vs_path(packets, sweeper->scratch, EXTRACTED));
	if (link_buffers(sweeper, process, linked))
		status = run_lttng_crash(linked, packets);
	if (status)
		complain(sweeper, status < 0 ? status : -EIO,
			 "lttng-crash did not recover the last events");
	complete_trace(sweeper, process);
	if (!sweeper->stand_in)
		vs_remove_tree(locate(buffers, sweeper, BUFFERS, process, ""));
	vs_remove_tree(linked);
	vs_remove_tree(packets);
}

/* Each file is marked once its daemon is done with it. Some may never have been made. */
static bool is_done(const struct vs_sweeper *sweeper, const char *process)
{
	char path[PATH_MAX];

	if (access(locate(path, sweeper, BUFFERS, process, VS_METADATA VS_DONE), F_OK))
		return false;
	for (size_t i = 0; i < BUFFER_FILES; i++)
		if (!access(locate(path, sweeper, BUFFERS, process, buffer_files[i]), F_OK))
			return false;
	return true;
}

static void sweep(struct vs_sweeper *sweeper, bool all)
{
	char path[PATH_MAX];
	DIR *processes = opendir(vs_path(path, sweeper->scratch, BUFFERS));

	for (const char *process; (process = vs_next_name(processes));) {
		if (all || is_done(sweeper, process))
			finish_process(sweeper, process);
		else
			refresh_metadata(sweeper, process);
	}
	vs_close_folder(processes);
}

void vs_sweep(struct vs_sweeper *sweeper)
{
	sweep(sweeper, false);
}

void vs_sweep_all(struct vs_sweeper *sweeper)
{
	char path[PATH_MAX];

	sweep(sweeper, true);
	/* LTTng makes these with a mode of its own. */
	chmod(locate(path, sweeper, TRACES, "", ""), 0700);
	chmod(locate(path, sweeper, TRACES, "..", ""), 0700);
}
