#include "record/output.h"

#include "record/support.h"
#include "tracepoints/clock.h"
#include "tracepoints/layout.h"
#include "tracepoints/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFT_PREFIX "." VS_MANIFEST "."
#define MEETING_NS (10 * VS_SECOND)

static bool inside_launcher(const struct vs_output *output)
{
	return output->launch.rank >= 0;
}

int vs_recorders(const struct vs_output *output)
{
	return inside_launcher(output) ? output->launch.ranks : 1;
}

static int name_run(struct vs_output *output)
{
	uint64_t random[2];

	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		return -errno;
	snprintf(output->run, sizeof(output->run), "%016" PRIx64 "%016" PRIx64, random[0],
		 random[1]);
	return 0;
}

/* What all recorders of one job have in common, and those of another job do not. */
static json_t *describe_launch(const struct vs_launch *launch)
{
	pid_t launcher = launch->launcher;
	struct vs_proc_stat stat = { 0 };
	json_t *name = json_string(launch->job);

	if (!launcher && !*launch->job)
		launcher = getppid();
	if (launcher)
		vs_read_proc_stat(launcher, &stat);
	return json_pack("{s:o?, s:i, s:i, s:I}", "job", name, "ranks", launch->ranks, "launcher",
			 launcher, "launcher_started", (json_int_t)stat.started);
}

static json_t *describe_run(const struct vs_output *output)
{
	time_t now = time(NULL);
	char date[32];
	struct tm utc;

	strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
	return json_pack("{s:i, s:s, s:s, s:s, s:o*}", "format", VS_FORMAT, "run", output->run,
			 "verbscope", VS_VERSION, "created", date, "launch",
			 inside_launcher(output) ? describe_launch(&output->launch) : NULL);
}

static int write_new_file(const char *path, const json_t *content)
{
	FILE *file = fopen(path, "wxe");
	bool failed;
	int error;

	if (!file)
		return -errno;
	failed = json_dumpf(content, file, JSON_INDENT(2)) || fputc('\n', file) == EOF;
	if (!fclose(file) && !failed)
		return 0;
	error = errno ? -errno : -EIO;
	remove(path);
	return error;
}

/* The manifest appears whole and only once, so whoever made it has named the run. */
static int create_manifest(const struct vs_output *output)
{
	char name[NAME_MAX], draft[PATH_MAX], path[PATH_MAX];
	json_t *manifest = describe_run(output);
	int error;

	snprintf(name, sizeof(name), DRAFT_PREFIX "%s", output->run);
	vs_path(path, output->trace, VS_MANIFEST);
	error = write_new_file(vs_path(draft, output->trace, name), manifest);
	/* Some file systems have no hard links. */
	if (!error && link(draft, path))
		error = errno == EEXIST ? -EEXIST : write_new_file(path, manifest);
	remove(draft);
	json_decref(manifest);
	return error;
}

/* Takes the run's identity from the manifest, if another recorder of this job made that. */
static int join_run(struct vs_output *output)
{
	char path[PATH_MAX];
	json_t *manifest = json_load_file(vs_path(path, output->trace, VS_MANIFEST), 0, NULL);
	json_t *launch = describe_launch(&output->launch);
	const char *run = json_string_value(json_object_get(manifest, "run"));
	bool same = run && json_equal(launch, json_object_get(manifest, "launch"));

	if (same)
		snprintf(output->run, sizeof(output->run), "%s", run);
	json_decref(launch);
	json_decref(manifest);
	return same ? 0 : -EEXIST;
}

static int check_empty(const char *path)
{
	DIR *folder = opendir(path);
	const char *name;

	if (!folder)
		return errno == ENOTDIR ? -EEXIST : -errno;
	do
		name = vs_next_name(folder);
	while (name && !strncmp(name, DRAFT_PREFIX, strlen(DRAFT_PREFIX)));
	closedir(folder);
	return name ? -EEXIST : 0;
}

static int claim_run(struct vs_output *output, const char *path)
{
	int error = name_run(output);

	if (error)
		return error;
	output->made_folder = !mkdir(path, 0777);
	if ((!output->made_folder && errno != EEXIST) || !realpath(path, output->trace))
		return -errno;
	error = check_empty(output->trace);
	if (!error)
		error = create_manifest(output);
	output->made_manifest = !error;
	return error == -EEXIST && inside_launcher(output) ? join_run(output) : error;
}

static int claim_part(struct vs_output *output)
{
	char name[NAME_MAX] = "job", path[PATH_MAX];

	if (inside_launcher(output))
		snprintf(name, sizeof(name), "rank-%d", output->launch.rank);
	if (mkdir(vs_path(path, output->trace, name), 0777))
		return -errno;
	memcpy(output->part, path, sizeof(path));
	if (inside_launcher(output)) {
		output->barrier = open(output->trace, O_RDONLY | O_CLOEXEC);
		flock(output->barrier, LOCK_SH | LOCK_NB);
	}
	return 0;
}

int vs_claim_output(struct vs_output *output, const char *path)
{
	int error;

	*output = (struct vs_output){ .barrier = -1 };
	vs_read_launch(&output->launch);
	gethostname(output->host, sizeof(output->host) - 1);
	error = claim_run(output, path);
	if (!error)
		error = claim_part(output);
	if (error == -EEXIST)
		vs_say("%s already exists, and record never overwrites; remove it or choose "
		       "another -o",
		       path);
	else if (error)
		vs_fail(error, "cannot write the trace to %s", path);
	if (error)
		vs_abandon_output(output);
	return error;
}

/* Whether a recorder other than this one has a part in the trace. */
static bool is_shared(const struct vs_output *output)
{
	DIR *folder = opendir(output->trace);
	const char *name;

	do
		name = vs_next_name(folder);
	while (name && !strcmp(name, VS_MANIFEST));
	vs_close_folder(folder);
	return name != NULL;
}

void vs_abandon_output(struct vs_output *output)
{
	char path[PATH_MAX];
	bool took_part = output->made_manifest || *output->part;

	if (*output->part)
		vs_remove_tree(output->part);
	if (took_part && !is_shared(output))
		remove(vs_path(path, output->trace, VS_MANIFEST));
	if (output->made_folder)
		rmdir(output->trace);
	if (output->barrier >= 0)
		close(output->barrier);
	output->barrier = -1;
	output->made_folder = output->made_manifest = false;
	*output->part = '\0';
}

void vs_meet_other_recorders(struct vs_output *output)
{
	uint64_t deadline = vs_now() + MEETING_NS;

	if (output->barrier < 0)
		return;
	flock(output->barrier, LOCK_UN);
	while (flock(output->barrier, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK &&
	       vs_now() < deadline)
		vs_sleep(10 * VS_MS);
	close(output->barrier);
	output->barrier = -1;
}
