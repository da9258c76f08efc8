/* Whether `record` would work here. It is tried for real, so its own checks decide. */
#include "base/procfs.h"
#include "base/search_paths.h"
#include "inspect/doctor/checkup.h"
#include "inspect/doctor/subprocess.h"
#include "record/job/environment.h"
#include "record/lttng/daemon.h"
#include "record/lttng/tracing.h"
#include "record/support.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "verbscope: "
#define SCRATCH_LINE "scratch: "
/* From this level of Yama on, a process may not trace even its descendants. */
#define YAMA_ADMIN_ONLY 2

static const struct vs_problem failures[] = {
	[VS_NO_INSTALLATION] = { "installation", "verbscope's own files are missing",
				 "install verbscope again; bin/ and lib/ must stay side by side",
				 true },
	[VS_NO_SCRATCH] = { "scratch", "there is no room for the buffers",
			    "set " VS_ENV_SCRATCH " to a local folder that has a short path and "
			    "room for 256 KiB a rank",
			    true },
	[VS_LOW_LIMIT] = { "recording-limit", "a hard limit is too low for LTTng's daemons",
			   "have it raised in /etc/security/limits.conf, or for the scheduler's "
			   "daemon",
			   true },
	[VS_NO_LTTNG] = { "lttng", "LTTng does not work",
			  "install lttng-tools and LTTng-UST 2.13, with lttng-sessiond on PATH; "
			  "only recording needs them",
			  true },
};

struct vs_problem vs_trial_problem(struct vs_pool *pool, const struct vs_card *card)
{
	struct vs_problem problem = failures[card->trial < VS_COUNT(failures) ? card->trial : 0];

	if (problem.kind)
		problem.text = vs_text(pool, "cannot record: %s", problem.text);
	return problem;
}

static bool make_trial_folder(char folder[PATH_MAX])
{
	const char *places[] = { getenv("TMPDIR") ?: "/tmp", "/tmp", "/dev/shm", "." };

	for (size_t i = 0; i < VS_COUNT(places); i++)
		if (mkdtemp(vs_path(folder, places[i], "verbscope.doctor.XXXXXX")))
			return true;
	vs_fail(-errno, "cannot make a folder in $TMPDIR, /tmp or /dev/shm");
	return false;
}

static enum vs_trial record_into(const char *folder, int ranks)
{
	static struct vs_recording recording;
	int error;

	recording = (struct vs_recording){ .ranks = ranks, .socket = -1, .lock = -1 };
	if (vs_claim_trace(&recording.output, folder, 0, NULL) || vs_prepare_recording(&recording))
		return VS_NO_SCRATCH;
	dprintf(STDERR_FILENO, SCRATCH_LINE "%s\n", recording.scratch);
	error = vs_start_recording(&recording, &(struct vs_record_options){ 0 });
	if (error)
		return error == -ENOMEM ? VS_LOW_LIMIT : VS_NO_LTTNG;
	vs_abandon_recording(&recording);
	return VS_RECORDED;
}

/* It is over in a moment, and must get to its end to leave nothing behind. */
static int try_recording(const void *ranks)
{
	char folder[PATH_MAX];
	enum vs_trial trial;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	if (vs_find_programs(folder))
		return VS_NO_INSTALLATION;
	if (!make_trial_folder(folder))
		return VS_NO_SCRATCH;
	trial = record_into(folder, *(const int *)ranks);
	vs_remove_tree(folder);
	return (int)trial;
}

static int ask_version(const void *unused)
{
	char path[PATH_MAX];
	bool is_bundled = vs_find_bundled(VS_BUNDLED_LTTNG "/" VS_SESSION_DAEMON, path);

	execlp(is_bundled ? path : VS_SESSION_DAEMON, VS_SESSION_DAEMON, "--version", NULL);
	return EXIT_FAILURE;
}

static json_t *lttng_version(void)
{
	struct vs_answer answer = vs_run_in_child(ask_version, NULL, STDOUT_FILENO);
	json_t *version;

	answer.bytes[strcspn(answer.bytes, "\n")] = '\0';
	version = vs_json_text(answer.status ? NULL : answer.bytes);
	free(answer.bytes);
	return version;
}

static void check_ptrace(struct vs_checkup *checkup)
{
	char scope[8] = "";

	vs_read_small_file("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof(scope));
	if (strtol(scope, NULL, 10) >= YAMA_ADMIN_ONLY + !geteuid())
		VS_WARN(checkup, "ptrace",
			"kernel.yama.ptrace_scope forbids ptrace, so a capture has no stacks",
			"have it set to 1: sysctl kernel.yama.ptrace_scope=1");
}

void vs_check_recording(struct vs_checkup *checkup, int ranks)
{
	struct vs_answer answer = vs_run_in_child(try_recording, &ranks, STDERR_FILENO);
	const char *scratch = NULL, *words = NULL;
	struct vs_pool *pool = &checkup->pool;
	struct vs_problem problem;
	char *rest;

	checkup->card.trial = answer.status < 0 ? VS_NO_LTTNG : (uint8_t)answer.status;
	for (char *line = strtok_r(answer.bytes, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		if (!strncmp(line, SCRATCH_LINE, strlen(SCRATCH_LINE)))
			scratch = dirname(line + strlen(SCRATCH_LINE));
		else
			words = vs_join(pool, words, "; ",
					line + (strncmp(line, PREFIX, strlen(PREFIX))
							? 0
							: strlen(PREFIX)));
	problem = vs_trial_problem(pool, &checkup->card);
	if (words)
		problem.text = vs_text(pool, "cannot record: %s", words);
	vs_add_problem(checkup, problem);
	check_ptrace(checkup);
	json_object_set_new(checkup->document, "recording",
			    json_pack("{s:b, s:i, s:o, s:o}", "works", !problem.kind, "ranks",
				      ranks < 1 ? 1 : ranks, "lttng", lttng_version(), "scratch",
				      vs_json_text(scratch)));
	free(answer.bytes);
}
