#include "record/auto.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "journal/page.h"
#include "record/host.h"
#include "record/identify.h"
#include "record/lttng/recovery.h"
#include "record/lttng/scratch.h"
#include "record/space.h"
#include "record/support.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOOK_NS (10 * VS_MS)
#define NAME_SIZE 200

/* "" outside a scheduler. */
static const char *scheduler_job(void)
{
	return getenv("SLURM_JOB_ID") ?: getenv("PBS_JOBID") ?: getenv("LSB_JOBID") ?: "";
}

/* In the scratch folder: says that the recorder is one of these, and whose. */
static char *mark_path(char path[PATH_MAX], const char *scratch)
{
	char name[32];

	snprintf(name, sizeof(name), VS_SCRATCH_AUTO "%jx",
		 (uintmax_t)vs_hash_text(0, scheduler_job()));
	return vs_path(path, scratch, name);
}

static const char *without(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) ? text : text + strlen(start);
}

/* JOB.STEP for a step of Slurm, and else JOB-LAUNCH. It is the same on every host. */
static void name_trace(char name[NAME_SIZE], const struct vs_identity *identity)
{
	const char *step = without(identity->job, "slurm."), *job = scheduler_job();
	const char *dash = *job ? "-" : "";

	if (step != identity->job)
		snprintf(name, NAME_SIZE, "%s", without(step, "pmix."));
	else if (*identity->job)
		snprintf(name, NAME_SIZE, "%.64s%s%s", job, dash, identity->job);
	else /* Nothing tells which launchers on other hosts belong with this one. */
		snprintf(name, NAME_SIZE, "%.64s%s%s.%jd", job, dash, identity->host,
			 (intmax_t)identity->launcher);
	for (char *letter = name; *letter; letter++)
		if (!isalnum((unsigned char)*letter) && (letter == name || !strchr(".-", *letter)))
			*letter = '_';
}

/* Its parent is open to all users, so another may have put something in its place. */
static int claim_folder(const char *folder)
{
	struct stat status;

	if (*folder != '/') {
		vs_say(VS_ENV_AUTO " needs a folder's full path, or off; not '%s'", folder);
		return -EINVAL;
	}
	if ((mkdir(folder, 0700) && errno != EEXIST) || lstat(folder, &status))
		return vs_fail(-errno, "cannot make %s", folder);
	if (status.st_uid == geteuid())
		return 0;
	vs_say("%s belongs to another user", folder);
	return -EPERM;
}

/* Those whose scratch folder has gone. */
static void take_down_signposts(void)
{
	DIR *folder = opendir(VS_SIGNPOST_FOLDER);
	struct stat link;

	for (const char *name; (name = vs_next_name(folder));)
		if (without(name, VS_SIGNPOST_PREFIX) != name &&
		    !fstatat(dirfd(folder), name, &link, AT_SYMLINK_NOFOLLOW) &&
		    link.st_uid == geteuid() && faccessat(dirfd(folder), name, F_OK, 0) &&
		    errno == ENOENT)
			unlinkat(dirfd(folder), name, 0);
	vs_close_folder(folder);
}

static vs_part_fn *callers_after_part;

static void after_part(const char *part)
{
	take_down_signposts();
	callers_after_part(part);
}

static int claim_trace(struct vs_output *output, const char *folder, uint64_t space)
{
	uint64_t ranks = (uint64_t)MAX(output->identity.ranks, 1);
	bool fits = space == VS_ANY_SPACE || output->ring <= space / ranks;
	bool may_begin = fits && !vs_is_full(folder, space);
	char name[NAME_SIZE], path[PATH_MAX];
	int error;

	name_trace(name, &output->identity);
	error = vs_claim_free_trace(output, vs_path(path, folder, name), may_begin);
	if (error == -EDQUOT && !may_begin)
		vs_say("traces may take %" PRIu64 " MiB in %s, %s; %s, or raise " VS_ENV_AUTO_SPACE,
		       space / VS_MIB, folder,
		       fits ? "and have used that up" : "which is less than this job's rings",
		       fits ? "remove some" : "name another folder in " VS_ENV_AUTO);
	if (!error && output->made_manifest)
		vs_measure_folder(folder, space);
	return error;
}

static int join(const struct vs_record_options *options, uint64_t space,
		struct vs_auto_answer *answer)
{
	static struct vs_output output;
	char scratch[PATH_MAX] = "", path[PATH_MAX];
	int error = claim_folder(options->output) ?: vs_identify_run(&output, options->ring, NULL);

	error = error ?: claim_trace(&output, options->output, space);
	if (error)
		return error;
	error = vs_reach_recorder(options, &output, -1, scratch);
	if (error < 0)
		return error;
	mkdir(mark_path(path, scratch), 0700);
	snprintf(answer->run, sizeof(answer->run), "%s", output.identity.run);
	snprintf(answer->pages, sizeof(answer->pages), "%.200s/" VS_SCRATCH_PAGES, scratch);
	return 0;
}

bool vs_record_auto(const struct vs_record_options *options, uint64_t space)
{
	struct vs_record_options own = *options;
	struct vs_auto_answer answer = { 0 };

	callers_after_part = options->after_part;
	own.after_part = after_part;
	vs_fill_standard_descriptors();
	return !join(&own, space, &answer) && write(STDOUT_FILENO, &answer, sizeof(answer)) > 0;
}

static bool has_live_rank(const char *scratch)
{
	char path[PATH_MAX];
	DIR *pages = opendir(vs_path(path, scratch, VS_SCRATCH_PAGES));
	const char *name;

	do
		name = vs_next_name(pages);
	while (name && !vs_lives(vs_pid_named(name)));
	vs_close_folder(pages);
	return name;
}

static bool is_in_use(const char *scratch)
{
	int lock = vs_lock_scratch(scratch, LOCK_EX | LOCK_NB);

	if (lock >= 0)
		close(lock);
	return lock == -EWOULDBLOCK;
}

static void await_recorder(const char *scratch)
{
	uint64_t deadline = vs_now() + vs_auto_wait_ns();
	char path[PATH_MAX], text[16] = "";

	if (access(mark_path(path, scratch), F_OK))
		return;
	vs_read_small_file(vs_path(path, scratch, VS_DETACHED_RECORDER), text, sizeof(text));
	/* It writes the source lines after it has removed the folder. */
	while (vs_lives((pid_t)strtol(text, NULL, 10)) || is_in_use(scratch)) {
		if (has_live_rank(scratch))
			return;
		if (vs_now() >= deadline)
			break;
		vs_sleep(LOOK_NS);
	}
	/* A host's epilogues run one after another, and only one may wait in vain. */
	rmdir(mark_path(path, scratch));
	vs_clear_if_stale(scratch);
}

void vs_await_auto_recorders(void)
{
	/* As long again for a recovery, which a file system that does not answer would keep. */
	alarm((unsigned)(2 * vs_auto_wait_ns() / VS_SECOND) + 1);
	vs_visit_scratch_folders(await_recorder);
	take_down_signposts();
}
