#include "record/job/parent.h"

#include "base/clock.h"
#include "record/job/descendants.h"
#include "record/support.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE_NS (3 * VS_SECOND)
/* A job may answer SIGTERM with a checkpoint, and Slurm gives it 30 s for that. */
#define SCHEDULER_GRACE_NS (25 * VS_SECOND)

int vs_take_signals(struct vs_parent *parent)
{
	static const int users[] = { SIGTERM, SIGINT,  SIGHUP,	SIGQUIT,
				     SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };
	static const int own[] = { SIGCHLD, SIGCONT, SIGIO, SIGPIPE, SIGXFSZ };
	struct sigaction action;
	sigset_t taken;

	sigemptyset(&taken);
	for (size_t i = 0; i < VS_COUNT(own); i++)
		sigaddset(&taken, own[i]);
	/* What we were told to ignore, as by nohup, stays ignored. */
	for (size_t i = 0; i < VS_COUNT(users); i++)
		if (!sigaction(users[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&taken, users[i]);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &parent->before.on_child);
	sigprocmask(SIG_BLOCK, &taken, &parent->before.blocked);
	parent->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	return parent->signals < 0 ? vs_fail(-errno, "cannot watch for signals") : 0;
}

void vs_become_parent(struct vs_parent *parent)
{
	vs_start_witness(&parent->witness);
	vs_adopt_orphans();
}

static bool job_has_had(const struct vs_parent *parent, int signal)
{
	return vs_group_had(&parent->witness, signal) && getpgid(parent->job.pid) == getpgrp();
}

static void handle_signal(struct vs_parent *parent, const struct signalfd_siginfo *info)
{
	int signal = (int)info->ssi_signo;

	switch (signal) {
	case SIGTERM:
	case SIGINT:
	case SIGHUP:
		parent->stop_signal = parent->stop_signal ?: signal;
		parent->stop_ns = parent->stop_ns ?: vs_now();
		break;
	case SIGQUIT:
	case SIGUSR1:
	case SIGUSR2:
	case SIGALRM:
	case SIGXCPU:
		/* Meant for the job. One from the kernel is the terminal's, or about ourselves. */
		if (parent->job.pid && !job_has_had(parent, signal) && info->ssi_code <= SI_USER &&
		    parent->job.status < 0)
			kill(parent->job.pid, signal);
		break;
	case SIGCONT:
		parent->resumed_ns = vs_now();
		break;
	default:
		break;
	}
}

void vs_read_signals(struct vs_parent *parent)
{
	struct signalfd_siginfo info;

	while (read(parent->signals, &info, sizeof(info)) == sizeof(info))
		handle_signal(parent, &info);
}

void vs_reap_children(struct vs_parent *parent)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		if (WIFSTOPPED(status))
			continue;
		if (pid == parent->job.pid)
			parent->job.status = status;
		if (pid == parent->witness.pid)
			parent->witness.pid = -1;
		parent->reaped(parent->data, pid, status);
	}
}

int vs_start_job(struct vs_parent *parent, const struct vs_record_options *options, bool traced)
{
	int error;

	if (!traced && !options->best_effort) {
		vs_cancel_job(&parent->job);
		return VS_RECORD_FAILED;
	}
	if (!traced)
		vs_say("running the job untraced (--best-effort)");
	error = vs_release_job(&parent->job, traced);
	if (!error)
		return 0;
	vs_fail(error, "cannot run %s", options->command[0]);
	return error == -ENOENT ? VS_RECORD_NOT_FOUND : VS_RECORD_CANNOT_RUN;
}

static pid_t spared(const struct vs_parent *parent)
{
	return parent->spared ? *parent->spared : 0;
}

/* Returns whether they all went before the deadline. */
static bool outlast_descendants(struct vs_parent *parent, int signal, uint64_t span)
{
	uint64_t deadline = vs_now() + span;

	while (vs_signal_descendants(spared(parent), signal)) {
		if (vs_now() >= deadline)
			return false;
		parent->pass_time(parent->data, deadline);
	}
	return true;
}

void vs_end_descendants(struct vs_parent *parent, const struct vs_record_options *options,
			int signal)
{
	bool shared = parent->stop_signal && vs_group_had(&parent->witness, parent->stop_signal);
	uint64_t grace = signal == SIGTERM ? SCHEDULER_GRACE_NS : GRACE_NS;

	vs_end_witness(&parent->witness);
	vs_terminate_descendants(spared(parent), shared ? parent->stop_signal : 0);
	if (outlast_descendants(parent, 0, options->has_grace ? options->grace_ns : grace))
		return;
	parent->killing = true;
	if (!outlast_descendants(parent, SIGKILL, VS_DEATH_NS))
		vs_say("some processes of the job are stuck in the kernel, and outlived SIGKILL");
}
