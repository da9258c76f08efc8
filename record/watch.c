#include "record/watch.h"

#include "record/capture.h"
#include "record/descendants.h"
#include "record/support.h"
#include "tracepoints/clock.h"
#include "tracepoints/procfs.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_NS (100 * VS_MS)
#define GRACE_NS (3 * VS_SECOND)
/* A job may answer SIGTERM with a checkpoint, and Slurm gives it 30 s for that. */
#define SCHEDULER_GRACE_NS (25 * VS_SECOND)
/* For processes that were killed to be gone. One that is stuck in the kernel may never be. */
#define DEATH_NS (20 * VS_SECOND)
/* For ranks that are still there when the command has ended. */
#define LINGER_NS VS_SECOND

int vs_take_signals(struct vs_signal_state *before)
{
	static const int users[] = { SIGTERM, SIGINT,  SIGHUP,	SIGQUIT,
				     SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };
	static const int own[] = { SIGCHLD, SIGCONT, SIGIO, SIGPIPE, SIGXFSZ };
	struct sigaction action;
	sigset_t taken;
	int fd;

	sigemptyset(&taken);
	for (size_t i = 0; i < VS_COUNT(own); i++)
		sigaddset(&taken, own[i]);
	/* What we were told to ignore, as by nohup, stays ignored. */
	for (size_t i = 0; i < VS_COUNT(users); i++)
		if (!sigaction(users[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&taken, users[i]);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &before->on_child);
	sigprocmask(SIG_BLOCK, &taken, &before->blocked);
	fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

static bool job_has_had(const struct vs_watch *watch, int signal)
{
	return vs_group_had(&watch->witness, signal) && getpgid(watch->job.pid) == getpgrp();
}

static void handle_signal(struct vs_watch *watch, const struct signalfd_siginfo *info)
{
	int signal = (int)info->ssi_signo;

	switch (signal) {
	case SIGTERM:
	case SIGINT:
	case SIGHUP:
		if (!watch->stop_signal)
			watch->stop_signal = signal;
		break;
	case SIGQUIT:
	case SIGUSR1:
	case SIGUSR2:
	case SIGALRM:
	case SIGXCPU:
		/* Meant for the job. One from the kernel is the terminal's, or about ourselves. */
		if (!job_has_had(watch, signal) && info->ssi_code <= SI_USER &&
		    watch->job.status < 0)
			kill(watch->job.pid, signal);
		break;
	case SIGCONT:
		/* The job was suspended along with us, and could not have got on. */
		watch->watchdog.progress_ns = vs_now();
		break;
	default:
		break;
	}
}

static void reap_children(struct vs_watch *watch)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		if (WIFSTOPPED(status))
			continue;
		if (pid == watch->job.pid)
			watch->job.status = status;
		if (pid == watch->witness.pid)
			watch->witness.pid = -1;
		if (pid == watch->recording.collector) {
			watch->recording.collector = 0;
			vs_say("the collector has died, so the trace stops here; the job runs on");
		}
		vs_note_status(&watch->ranks, pid, status);
	}
}

/* Sleeps until something happens, for one tick at most, and not past `deadline`. */
static void await_news(struct vs_watch *watch, uint64_t deadline)
{
	struct pollfd sources[] = { { .fd = watch->signals, .events = POLLIN },
				    { .fd = watch->ranks.epoll, .events = POLLIN } };
	uint64_t now = vs_now(), span = deadline > now ? MIN(deadline - now, TICK_NS) : 0;
	struct signalfd_siginfo info;

	ppoll(sources, VS_COUNT(sources), &(struct timespec){ .tv_nsec = (long)span }, NULL);
	while (read(watch->signals, &info, sizeof(info)) == sizeof(info))
		handle_signal(watch, &info);
	vs_find_ranks(&watch->ranks);
}

static void take_stock(struct vs_watch *watch)
{
	vs_check_ranks(&watch->ranks, false);
	reap_children(watch);
	vs_check_ranks(&watch->ranks, false);
}

/* Returns whether they all went before the deadline. */
static bool outlast_descendants(struct vs_watch *watch, int signal, uint64_t span)
{
	uint64_t deadline = vs_now() + span;

	while (vs_signal_descendants(watch->recording.collector, signal)) {
		if (vs_now() >= deadline)
			return false;
		await_news(watch, deadline);
		take_stock(watch);
	}
	return true;
}

static uint64_t grace(const struct vs_watch *watch, enum vs_trigger trigger)
{
	if (watch->options->has_grace)
		return watch->options->grace_ns;
	return trigger == VS_TRIGGER_SIGNAL && watch->stop_signal == SIGTERM ? SCHEDULER_GRACE_NS
									     : GRACE_NS;
}

static void end_job(struct vs_watch *watch, enum vs_trigger trigger)
{
	bool shared;

	/*
	 * A signal to the whole process group is killing ranks at this moment. Their ends are its
	 * effect, and must not come before it in the trace.
	 */
	if (trigger != VS_TRIGGER_SIGNAL)
		vs_check_ranks(&watch->ranks, true);
	vs_capture(&watch->ranks, trigger, false);
	VS_EMIT(job_ending, .trigger = trigger, .signal = watch->stop_signal);
	if (trigger == VS_TRIGGER_TIMEOUT)
		vs_meet_other_recorders(&watch->recording.output);
	shared = trigger == VS_TRIGGER_SIGNAL && vs_group_had(&watch->witness, watch->stop_signal);
	vs_terminate_descendants(watch->recording.collector, shared ? watch->stop_signal : 0);
	if (outlast_descendants(watch, 0, grace(watch, trigger)))
		return;
	watch->ranks.killing = true;
	if (!outlast_descendants(watch, SIGKILL, DEATH_NS))
		vs_say("some processes of the job are stuck in the kernel, and outlived SIGKILL");
}

static double seconds(uint64_t ns)
{
	return (double)ns / (double)VS_SECOND;
}

/* Returns whether the job should be ended. */
static bool check_for_hang(struct vs_watch *watch)
{
	struct vs_watchdog *watchdog = &watch->watchdog;

	if (!watchdog->limit_ns || !vs_job_hangs(watchdog, &watch->ranks, vs_now()))
		return false;
	if (vs_sees_all_ranks(&watch->ranks, vs_recorders(&watch->recording.output))) {
		if (!watchdog->barked)
			return true;
		/* The missing ranks were only slow to start, and get the whole time. */
		watchdog->progress_ns = vs_now();
		watchdog->barked = false;
		return false;
	}
	if (watchdog->barked)
		return false;
	watchdog->barked = true;
	vs_capture(&watch->ranks, VS_TRIGGER_HANG, true);
	vs_say("no progress for %g s, but not every rank is seen from here: "
	       "captured the state and left the job running",
	       seconds(watchdog->limit_ns));
	return false;
}

/* Returns true, with the reason, if the job is to be ended; false if it ended by itself. */
static bool await_end(struct vs_watch *watch, enum vs_trigger *trigger)
{
	uint64_t timeout = watch->options->timeout_ns;
	uint64_t deadline = timeout ? vs_now() + timeout : UINT64_MAX;

	for (;;) {
		await_news(watch, deadline);
		if (watch->stop_signal) {
			vs_say("ending the job on SIG%s", sigabbrev_np(watch->stop_signal));
			*trigger = VS_TRIGGER_SIGNAL;
			return true;
		}
		take_stock(watch);
		if (watch->job.status >= 0)
			return false;
		if (check_for_hang(watch)) {
			vs_say("ending the job: no progress for %g s (--hang-timeout)",
			       seconds(watch->watchdog.limit_ns));
			*trigger = VS_TRIGGER_HANG;
			return true;
		}
		if (vs_now() >= deadline) {
			vs_say("ending the job after %g s (--timeout)", seconds(timeout));
			*trigger = VS_TRIGGER_TIMEOUT;
			return true;
		}
	}
}

static bool any_rank_dying(const struct vs_ranks *ranks)
{
	struct vs_proc_stat stat;

	for (const struct vs_rank *rank = ranks->current; rank; rank = rank->hh.next)
		if (!rank->ended_ns && !vs_read_proc_stat(rank->pid, &stat) && stat.exiting)
			return true;
	return false;
}

/* A launcher may return just before its ranks are gone. Those that go on are left alone. */
static void await_last_ranks(struct vs_watch *watch)
{
	uint64_t start = vs_now();

	vs_find_ranks(&watch->ranks);
	take_stock(watch);
	while (watch->ranks.current &&
	       vs_now() - start < (any_rank_dying(&watch->ranks) ? DEATH_NS : LINGER_NS)) {
		await_news(watch, UINT64_MAX);
		take_stock(watch);
	}
	vs_check_ranks(&watch->ranks, true);
}

bool vs_watch_job(struct vs_watch *watch)
{
	enum vs_trigger trigger;
	bool ending = await_end(watch, &trigger);

	if (ending)
		end_job(watch, trigger);
	await_last_ranks(watch);
	return ending;
}
