/*
 * What only a launcher knows: how a rank ended, and whether the launcher itself killed it. These
 * hooks write that into the rank's status page. They are async-signal-safe and never attach.
 */
#include "base/clock.h"
#include "base/procfs.h"
#include "interpose/endings.h"
#include "interpose/libc.h"
#include "interpose/process.h"
#include "interpose/sites.h"
#include "interpose/status.h"

#include <errno.h>

struct interruptions {
	int saved_errno, cancel_state;
};

/* Opening a page is a cancellation point, where the thread would lose the status it has reaped. */
static struct interruptions hold_interruptions(void)
{
	struct interruptions held = { .saved_errno = errno };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &held.cancel_state);
	return held;
}

static void allow_interruptions(struct interruptions held)
{
	pthread_setcancelstate(held.cancel_state, NULL);
	errno = held.saved_errno;
}

static void note_status(pid_t child, int status, const void *caller)
{
	struct interruptions held;
	struct vs_page *page;
	int32_t unknown = -1;

	if (!vs_expects_recorder() || (!WIFEXITED(status) && !WIFSIGNALED(status)))
		return;
	held = hold_interruptions();
	page = vs_page_get("", child);
	if (page) {
		if (page->status == unknown)
			page->reaped_ns = vs_now();
		atomic_compare_exchange_strong(&page->status, &unknown, status);
		vs_page_put(page);
	}
	if (WIFSIGNALED(status) && vs_fork_safety && vs_enter_if_attached()) {
		vs_emit_as(vs_self.tid, vs_self.call,
			   VS_EVENT(child_killed, .pid = (uint32_t)child,
				    .signal = WTERMSIG(status), .site = vs_stack(caller)));
		vs_leave();
	}
	allow_interruptions(held);
}

static pid_t reaped(pid_t child, const int *status, const void *caller)
{
	if (child > 0)
		note_status(child, *status, caller);
	return child;
}

VS_EXPORT pid_t wait(int *stat_loc)
{
	int own, *status = stat_loc ? stat_loc : &own;

	return reaped(VS_LIBC(wait)(status), status, VS_CALLER);
}

VS_EXPORT pid_t waitpid(pid_t pid, int *stat_loc, int options)
{
	int own, *status = stat_loc ? stat_loc : &own;

	return reaped(VS_LIBC(waitpid)(pid, status, options), status, VS_CALLER);
}

VS_EXPORT pid_t wait3(int *stat_loc, int options, struct rusage *usage)
{
	int own, *status = stat_loc ? stat_loc : &own;

	return reaped(VS_LIBC(wait3)(status, options, usage), status, VS_CALLER);
}

VS_EXPORT pid_t wait4(pid_t pid, int *stat_loc, int options, struct rusage *usage)
{
	int own, *status = stat_loc ? stat_loc : &own;

	return reaped(VS_LIBC(wait4)(pid, status, options, usage), status, VS_CALLER);
}

VS_EXPORT int waitid(idtype_t idtype, id_t id, siginfo_t *infop, int options)
{
	siginfo_t own, *info = infop ? infop : &own;
	int result = VS_LIBC(waitid)(idtype, id, info, options);

	if (result || info->si_pid <= 0)
		return result;
	if (info->si_code == CLD_EXITED)
		note_status(info->si_pid, W_EXITCODE(info->si_status, 0), VS_CALLER);
	else if (info->si_code == CLD_KILLED)
		note_status(info->si_pid, info->si_status, VS_CALLER);
	else if (info->si_code == CLD_DUMPED)
		note_status(info->si_pid, info->si_status | WCOREFLAG, VS_CALLER);
	return result;
}

/* Signals that are sent to end a process, unlike SIGUSR1 and its kin, which are sent to tell it. */
static bool is_fatal(int signal)
{
	return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP ||
	       signal == SIGQUIT || signal == SIGABRT || signal == SIGSEGV || signal == SIGBUS ||
	       signal == SIGXCPU;
}

static void mark_signalled(struct vs_page *page, int signal)
{
	struct vs_proc_stat stat;
	int32_t none = 0;

	/* A rank that is on its way out was not ended by this signal. */
	if (page->pid == getpid() || page->status != -1 || vs_read_proc_stat(page->pid, &stat) ||
	    stat.exiting || stat.state == 'Z' || stat.state == 'X')
		return;
	if (!atomic_compare_exchange_strong(&page->signal, &none, signal))
		return;
	page->signal_from = getpid();
	page->signal_ns = vs_now();
	page->signal_state = (uint8_t)stat.state;
}

/* `target` is as for kill(). */
static void note_signal(pid_t target, int signal, const void *caller)
{
	struct interruptions held;
	struct vs_page *page;

	if (!vs_expects_recorder() || !signal || target == -1 || target == INT32_MIN)
		return;
	if (!target)
		target = -getpgrp();
	if (target == getpid() || target == -getpgrp())
		vs_record_raise(signal, caller);
	if (!is_fatal(signal))
		return;
	held = hold_interruptions();
	page = target > 0 ? vs_page_get("", target) : vs_page_get(VS_PAGE_GROUP_PREFIX, -target);
	if (page) {
		mark_signalled(page, signal);
		vs_page_put(page);
	}
	allow_interruptions(held);
}

VS_EXPORT int kill(pid_t pid, int sig)
{
	note_signal(pid, sig, VS_CALLER);
	return VS_LIBC(kill)(pid, sig);
}

VS_EXPORT int killpg(pid_t pgrp, int sig)
{
	if (pgrp >= 0)
		note_signal(-pgrp, sig, VS_CALLER);
	return VS_LIBC(killpg)(pgrp, sig);
}
