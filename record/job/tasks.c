#include "record/job/tasks.h"

#include "base/aarch64.h"
#include "base/clock.h"
#include "base/procfs.h"
#include "record/support.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static void read_file(pid_t id, const char *name, char *text, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", id, id, name);
	*text = '\0';
	vs_read_small_file(path, text, size);
}

static const char *value_of(const char *text, const char *key)
{
	const char *line = strstr(text, key);

	return line ? line + strlen(key) : "";
}

static uint64_t signals_of(const char *text, const char *key)
{
	return strtoull(value_of(text, key), NULL, 16);
}

bool vs_read_task(pid_t id, struct vs_task *task)
{
	char text[16384];

	read_file(id, "status", text, sizeof(text));
	*task = (struct vs_task){
		.state = *value_of(text, "\nState:\t"),
		.catches_alarm = signals_of(text, "\nSigCgt:") >> (SIGALRM - 1) & 1,
		.handled = signals_of(text, "\nSigCgt:") & ~signals_of(text, "\nSigBlk:"),
		.pending = signals_of(text, "\nSigPnd:") | signals_of(text, "\nShdPnd:"),
		.sleeps = strtoull(value_of(text, "\nvoluntary_ctxt_switches:"), NULL, 10),
		.user = (uid_t)strtoul(value_of(text, "\nUid:"), NULL, 10),
		.tracer = (pid_t)strtol(value_of(text, "\nTracerPid:"), NULL, 10),
		.inner_id = id,
	};
	for (char *at = (char *)value_of(text, "\nNSpid:"); *at == '\t';)
		task->inner_id = (pid_t)strtol(at + 1, &at, 10);
	return !strchr("ZX", task->state);
}

/* The number, the arguments if it is in a call, the stack pointer and the program counter. */
bool vs_read_system_call(pid_t id, struct vs_system_call *call)
{
	char text[256], *at;

	read_file(id, "syscall", text, sizeof(text));
	*call = (struct vs_system_call){ .number = strtol(text, &at, 10) };
	if (at == text || *at != ' ')
		return false;
	call->pc = strtoull(strrchr(text, ' '), NULL, 16);
	for (size_t i = 0; call->number >= 0 && i < VS_COUNT(call->arguments); i++)
		call->arguments[i] = strtoull(at, &at, 16);
	call->sp = strtoull(at, NULL, 16);
	return true;
}

#ifdef __aarch64__
static bool has_svc_at(pid_t id, uint64_t address)
{
	return (uint32_t)ptrace(PTRACE_PEEKTEXT, id, (void *)address, NULL) == VS_SVC;
}

/* The kernel forgets a call before the thread stops, but its registers still show it. */
bool vs_read_stopped_call(pid_t id, struct vs_system_call *call)
{
	struct user_regs_struct own;

	if (ptrace(PTRACE_GETREGSET, id, (void *)NT_PRSTATUS, &(struct iovec){ &own, sizeof(own) }))
		return false;
	*call = (struct vs_system_call){ .number = -1, .sp = own.sp, .pc = own.pc };
	if (has_svc_at(id, own.pc - sizeof(VS_SVC)) || has_svc_at(id, own.pc)) {
		call->number = (long)own.regs[VS_CALL_NUMBER_REGISTER];
		memcpy(call->arguments, own.regs, sizeof(call->arguments));
	}
	return true;
}
#else
bool vs_read_stopped_call(pid_t id, struct vs_system_call *call)
{
	return vs_read_system_call(id, call);
}
#endif

const char *vs_read_kernel_function(pid_t id, char function[VS_KERNEL_FUNCTION_SIZE])
{
	read_file(id, "wchan", function, VS_KERNEL_FUNCTION_SIZE);
	if (*function == '0')
		*function = '\0';
	return function;
}

bool vs_read_run_time(pid_t id, uint64_t *ns)
{
	char text[128];

	read_file(id, "schedstat", text, sizeof(text));
	*ns = strtoull(text, NULL, 10);
	return *ns;
}

uint64_t vs_read_bytes_moved(pid_t id)
{
	char text[512];

	read_file(id, "io", text, sizeof(text));
	return strtoull(value_of(text, "rchar:"), NULL, 10) +
	       strtoull(value_of(text, "wchar:"), NULL, 10);
}

bool vs_is_sleep(long number)
{
	return number == SYS_nanosleep || number == SYS_clock_nanosleep ||
	       number == SYS_restart_syscall;
}

bool vs_interrupt_task(pid_t id)
{
	return !ptrace(PTRACE_SEIZE, id, NULL, NULL) && !ptrace(PTRACE_INTERRUPT, id, NULL, NULL);
}

long vs_check_stop(pid_t id)
{
	siginfo_t info = { 0 };

	/* Only a look: if it has ended, its status is for its parent to take. */
	if (waitid(P_PID, (id_t)id, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) ||
	    (info.si_pid && info.si_code != CLD_TRAPPED))
		return VS_NEVER_STOPS;
	if (!info.si_pid)
		return VS_NOT_STOPPED_YET;
	return info.si_status >> 8 ? 0 : info.si_status;
}

long vs_await_stop(pid_t id, uint64_t deadline)
{
	long signal;

	while ((signal = vs_check_stop(id)) == VS_NOT_STOPPED_YET && vs_now() < deadline)
		vs_sleep(VS_MS / 10);
	return signal;
}

void vs_resume_task(pid_t id, long signal)
{
	syscall(SYS_ptrace, (long)PTRACE_DETACH, (long)id, 0L, signal);
}
