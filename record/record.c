#include "record/record.h"

#include "record/descendants.h"
#include "record/losses.h"
#include "record/scratch.h"
#include "record/support.h"
#include "record/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Else our own files would take their numbers, and get our messages. The job finds them closed. */
static void fill_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

static void give_up_recording(struct vs_recording *recording)
{
	vs_finish_recording(recording);
	vs_abandon_output(&recording->output);
}

/* Returns 0 once the command runs, or else the status to exit with. */
static int start(struct vs_watch *watch, const struct vs_signal_state *signals, bool *traced)
{
	const struct vs_record_options *options = watch->options;
	char pages[PATH_MAX];
	int error;

	*traced = !vs_prepare_recording(&watch->recording, options);
	if (!*traced && !options->best_effort)
		return VS_RECORD_FAILED;
	if (vs_fork_job(&watch->job, options->command, &watch->recording, signals))
		return VS_RECORD_FAILED;
	*traced = *traced && !vs_start_recording(&watch->recording, options);
	if (!*traced && !options->best_effort) {
		vs_cancel_job(&watch->job);
		return VS_RECORD_FAILED;
	}
	if (!*traced)
		vs_say("running the job untraced (--best-effort)");
	vs_path(pages, watch->recording.scratch, VS_SCRATCH_PAGES);
	vs_open_ranks(&watch->ranks, *traced ? pages : NULL);
	error = vs_release_job(&watch->job, *traced);
	if (!error)
		return 0;
	vs_close_ranks(&watch->ranks);
	vs_fail(error, "cannot run %s", options->command[0]);
	return error == -ENOENT ? VS_RECORD_NOT_FOUND : VS_RECORD_CANNOT_RUN;
}

/* As a shell gives it. */
static int exit_status(int status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int vs_record(const struct vs_record_options *options)
{
	struct vs_watch watch = { .options = options,
				  .watchdog.limit_ns = options->hang_timeout_ns };
	struct vs_signal_state signals;
	bool traced, ended;
	int failure;

	fill_standard_descriptors();
	watch.signals = vs_take_signals(&signals);
	if (watch.signals < 0) {
		vs_fail(watch.signals, "cannot watch for signals");
		return VS_RECORD_FAILED;
	}
	vs_start_witness(&watch.witness);
	vs_adopt_orphans();
	failure = start(&watch, &signals, &traced);
	if (failure) {
		vs_end_witness(&watch.witness);
		give_up_recording(&watch.recording);
		return failure;
	}
	ended = vs_watch_job(&watch);
	vs_end_witness(&watch.witness);
	VS_EMIT(record_end, .status = watch.job.status);
	vs_finish_recording(&watch.recording);
	if (traced)
		vs_report_losses(&watch.recording.output, &watch.ranks, options);
	vs_close_ranks(&watch.ranks);
	return ended ? VS_RECORD_ENDED_JOB : exit_status(watch.job.status);
}
