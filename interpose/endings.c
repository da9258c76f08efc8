#include "interpose/endings.h"

#include "interpose/agent.h"
#include "interpose/libc.h"
#include "interpose/mlx5/readings.h"
#include "interpose/mpi/call.h"
#include "interpose/process.h"
#include "interpose/resolve.h"
#include "interpose/sites.h"
#include "interpose/ucx/library.h"

#include <string.h>

#define PMI_ABORT "cmd=abort"
#define PMI_EXIT_CODE "exitcode="
#define PMIX_ERROR (-1)

static int launcher_socket = -1;
static atomic_bool exit_recorded;

static void record_ending(enum vs_ending how, int code, const void *caller)
{
	if (!vs_enter_if_attached())
		return;
	vs_ucx_capture();
	if (code)
		vs_mlx5_before_failure();
	VS_EMIT(process_exit, .how = how, .code = code, .mpi_error = vs_mpi_fatal_error(how, code),
		.site = caller ? vs_last_stack(caller) : 0);
	if (code && vs_has_a_device)
		vs_agent_last_look();
	if (how == VS_ENDING_EXIT)
		exit_recorded = true;
	vs_leave();
}

/* The return from main, and the C library's own calls of exit, pass no hook. */
static void at_exit(int status, void *unused)
{
	if (!exit_recorded)
		record_ending(VS_ENDING_EXIT, status, NULL);
}

void vs_endings_start(int pmi_fd)
{
	static bool registered;

	launcher_socket = pmi_fd;
	exit_recorded = false;
	if (!registered)
		registered = !on_exit(at_exit, NULL);
}

static bool will_end_process(int signal)
{
	static const int harmless[] = { SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP,
					SIGTTIN, SIGTTOU, SIGURG,  SIGWINCH };
	struct sigaction action;
	sigset_t blocked;

	if (signal <= 0 || signal >= NSIG)
		return false;
	for (size_t i = 0; i < VS_COUNT(harmless); i++)
		if (signal == harmless[i])
			return false;
	if (sigaction(signal, NULL, &action) || action.sa_handler != SIG_DFL)
		return false;
	/* A crash handler raises its own signal, still blocked. Others may be meant for sigwait. */
	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	return !sigismember(&blocked, signal) || signal == SIGSEGV || signal == SIGBUS ||
	       signal == SIGFPE || signal == SIGILL || signal == SIGABRT;
}

void vs_record_raise(int signal, const void *caller)
{
	if (vs_recording() && will_end_process(signal))
		record_ending(VS_ENDING_RAISE, signal, caller);
}

VS_EXPORT void exit(int status)
{
	record_ending(VS_ENDING_EXIT, status, VS_CALLER);
	VS_LIBC(exit)(status);
	__builtin_unreachable();
}

VS_EXPORT void _exit(int status)
{
	record_ending(VS_ENDING_EXIT, status, VS_CALLER);
	VS_LIBC(_exit)(status);
	__builtin_unreachable();
}

VS_EXPORT void _Exit(int status)
{
	record_ending(VS_ENDING_EXIT, status, VS_CALLER);
	VS_LIBC(_exit)(status);
	__builtin_unreachable();
}

VS_EXPORT void abort(void)
{
	record_ending(VS_ENDING_ABORT, SIGABRT, VS_CALLER);
	VS_LIBC(abort)();
	__builtin_unreachable();
}

VS_EXPORT void __assert_fail(const char *assertion, const char *file, unsigned line,
			     const char *function)
{
	record_ending(VS_ENDING_ABORT, SIGABRT, VS_CALLER);
	VS_LIBC(__assert_fail)(assertion, file, line, function);
	__builtin_unreachable();
}

VS_EXPORT int raise(int sig)
{
	vs_record_raise(sig, VS_CALLER);
	return VS_LIBC(raise)(sig);
}

/* PMI-1 sends "cmd=abort exitcode=N". The launcher may kill us before we get as far as exit. */
static void watch_pmi(const char *line, size_t length, const void *caller)
{
	char text[64] = "";
	const char *code;

	if (length < strlen(PMI_ABORT) || memcmp(line, PMI_ABORT, strlen(PMI_ABORT)) != 0)
		return;
	memcpy(text, line, length < sizeof(text) ? length : sizeof(text) - 1);
	code = strstr(text, PMI_EXIT_CODE);
	record_ending(VS_ENDING_ABORT_JOB,
		      code ? (int)strtol(code + strlen(PMI_EXIT_CODE), NULL, 10) : 1, caller);
}

VS_EXPORT ssize_t write(int fd, const void *buf, size_t n)
{
	if (fd == launcher_socket && fd >= 0 && buf)
		watch_pmi(buf, n, VS_CALLER);
	return VS_LIBC(write)(fd, buf, n);
}

VS_EXPORT int PMIx_Abort(int status, const char *message, void *processes, size_t count)
{
	static struct vs_symbol symbol = { .name = "PMIx_Abort" };
	__typeof__(&PMIx_Abort) real = vs_resolve(&symbol);

	record_ending(VS_ENDING_ABORT_JOB, status, VS_CALLER);
	return real ? real(status, message, processes, count) : PMIX_ERROR;
}
