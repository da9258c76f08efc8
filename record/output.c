#include "record/output.h"

#include "format/documents.h"
#include "record/identify.h"
#include "record/support.h"
#include "tracepoints/events.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PART_PREFIX "host-"
/* After so many free names, a host is taken to have no further part. */
#define MISSING_PARTS 3
#define MAX_NAMESAKES 1000

/* The manifest appears whole and only once, so whoever made it has named the run. */
static int create_manifest(const struct vs_output *output)
{
	time_t now = time(NULL);
	char date[32], path[PATH_MAX];
	json_t *manifest;
	struct tm utc;

	strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
	manifest = json_pack("{s:i, s:s, s:s, s:I}", "format", VS_FORMAT, "verbscope", VS_VERSION,
			     "created", date, "ring", (json_int_t)output->ring);
	vs_add_identity(manifest, &output->identity);
	return vs_create_document(vs_path(path, output->trace, VS_MANIFEST), manifest);
}

/* Takes the run's identity from the manifest, if another recorder of this job made that. */
static int join_run(struct vs_output *output)
{
	char path[PATH_MAX];
	json_t *manifest = vs_load_document(vs_path(path, output->trace, VS_MANIFEST), NULL);
	struct vs_identity theirs;

	vs_read_identity(&theirs, manifest);
	json_decref(manifest);
	if (!vs_same_job(&theirs, &output->identity))
		return -EEXIST;
	memcpy(output->identity.run, theirs.run, sizeof(theirs.run));
	return 0;
}

/* Whether it holds anything but drafts, and what is called `but`. */
static int check_empty(const char *path, const char *but)
{
	DIR *folder = opendir(path);
	const char *name;

	if (!folder)
		return errno == ENOTDIR ? -EEXIST : -errno;
	do
		name = vs_next_name(folder);
	while (name && (vs_is_draft(name) || !strcmp(name, but)));
	closedir(folder);
	return name ? -EEXIST : 0;
}

static int claim_run(struct vs_output *output, const char *path)
{
	int error;

	output->made_folder = !mkdir(path, 0700);
	if ((!output->made_folder && errno != EEXIST) || !realpath(path, output->trace))
		return -errno;
	error = check_empty(output->trace, "") ?: create_manifest(output);
	output->made_manifest = !error;
	return error == -EEXIST ? join_run(output) : error;
}

int vs_refuse_to_overwrite(const char *path)
{
	vs_say("%s already exists, and verbscope never overwrites; remove it or choose another -o",
	       path);
	return -EEXIST;
}

static int explain_claim(struct vs_output *output, const char *path, int error)
{
	if (error == -EEXIST)
		vs_refuse_to_overwrite(path);
	else if (error)
		vs_fail(error, "cannot write the trace to %s", path);
	if (error)
		vs_abandon_output(output);
	return error;
}

int vs_claim_trace(struct vs_output *output, const char *path, uint64_t ring, const char *run)
{
	int error = vs_identify_run(output, ring, run);

	if (error)
		return error;
	error = claim_run(output, path);
	/* Another rank may just be taking back its claim. */
	if (error == -EEXIST && output->identity.launched) {
		vs_sleep(100 * VS_MS);
		error = claim_run(output, path);
	}
	return explain_claim(output, path, error);
}

static void name_part(char name[VS_PART_SIZE], const char *host, int serial)
{
	int length = snprintf(name, VS_PART_SIZE, PART_PREFIX "%s", host);

	for (char *letter = name; *letter; letter++)
		if (*letter == '/' || *letter <= ' ' || *letter > '~')
			*letter = '_';
	if (serial > 1)
		snprintf(name + length, VS_PART_SIZE - (size_t)length, "+%d", serial);
}

/* Launches can have one name, and the manifest tells them apart only on the host that wrote it. */
static bool had_another_launcher(const struct vs_output *output, const struct vs_identity *own)
{
	struct vs_heartbeat heartbeat;
	char part[VS_PART_SIZE];
	bool had;

	name_part(part, output->host, 1);
	had = vs_read_heartbeat(&heartbeat, output->trace, part) &&
	      (!vs_same_job(&heartbeat.identity, own) || heartbeat.identity.server != own->server);
	vs_clear_heartbeat(&heartbeat);
	return had;
}

int vs_claim_free_trace(struct vs_output *output, const char *path, bool may_begin)
{
	const struct vs_identity own = output->identity;
	char name[PATH_MAX + 16];
	int error = -EEXIST;

	for (int serial = 1; error == -EEXIST && serial <= MAX_NAMESAKES; serial++) {
		snprintf(name, sizeof(name), serial > 1 ? "%s+%d" : "%s", path, serial);
		if (!may_begin && access(name, F_OK))
			return -EDQUOT;
		output->identity = own;
		error = claim_run(output, name);
		if (!error && had_another_launcher(output, &own))
			error = -EEXIST;
	}
	return explain_claim(output, path, error);
}

int vs_claim_part(struct vs_output *output, bool by_host)
{
	char name[VS_PART_SIZE] = "job", path[PATH_MAX];
	int error = -EEXIST;

	for (int serial = 1; error == -EEXIST && (by_host || serial == 1); serial++) {
		if (by_host)
			name_part(name, output->host, serial);
		error = mkdir(vs_path(path, output->trace, name), 0700) ? -errno : 0;
	}
	if (error == -EEXIST)
		return vs_refuse_to_overwrite(output->trace);
	if (error)
		return vs_fail(error, "cannot write the trace to %s", output->trace);
	memcpy(output->part, path, sizeof(path));
	mkdir(vs_path(path, output->trace, VS_HOSTS), 0700);
	/* An earlier recorder, none of whose ranks could be run, has taken it back. */
	if (access(vs_path(path, output->trace, VS_MANIFEST), F_OK))
		create_manifest(output);
	return 0;
}

static bool lists_member(const char *trace, const char *part, int rank)
{
	struct vs_heartbeat heartbeat;
	const json_t *member;
	bool lists = false;
	size_t i;

	vs_read_heartbeat(&heartbeat, trace, part);
	json_array_foreach(heartbeat.members, i, member)
		lists |= json_integer_value(member) == rank;
	vs_clear_heartbeat(&heartbeat);
	return lists;
}

/* Its parts are numbered in turn, but one may have been taken back. */
static bool had_member_here(const struct vs_output *output, int rank)
{
	char name[VS_PART_SIZE], path[PATH_MAX];

	for (int serial = 1, missing = 0; missing < MISSING_PARTS; serial++) {
		name_part(name, output->host, serial);
		if (access(vs_path(path, output->trace, name), F_OK))
			missing++;
		else if (lists_member(output->trace, name, rank))
			return true;
	}
	return false;
}

bool vs_had_member(const struct vs_output *output, int rank)
{
	json_t *parts, *part;
	bool had = false;
	size_t i;

	/* A job's name keeps a later one out. Without one, other hosts must be asked. */
	if (*output->identity.job)
		return had_member_here(output, rank);
	parts = vs_list_heartbeats(output->trace);
	json_array_foreach(parts, i, part)
		had |= lists_member(output->trace, json_string_value(part), rank);
	json_decref(parts);
	return had;
}

void vs_abandon_output(struct vs_output *output)
{
	char path[PATH_MAX];
	bool took_part = output->made_manifest || *output->part;

	if (*output->part) {
		remove(vs_heartbeat_path(path, output->trace, basename(output->part)));
		vs_remove_tree(output->part);
	}
	if (took_part && !rmdir(vs_path(path, output->trace, VS_HOSTS)))
		remove(vs_path(path, output->trace, VS_ORDERS));
	if (took_part && !check_empty(output->trace, VS_MANIFEST))
		remove(vs_path(path, output->trace, VS_MANIFEST));
	/* The other ranks of a launch may be about to use it. */
	if (output->made_folder && (!output->identity.launched || output->identity.ranks == 1))
		rmdir(output->trace);
	output->made_folder = output->made_manifest = false;
	*output->part = '\0';
}
