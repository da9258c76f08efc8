#include "record/job/tasks.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "record/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STOP_WAIT_NS (2 * VS_SECOND)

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

bool vs_read_task(pid_t id, struct vs_task *task)
{
	char text[16384];

	read_file(id, "status", text, sizeof(text));
	*task = (struct vs_task){
		.state = *value_of(text, "\nState:\t"),
		.catches_alarm =
			strtoull(value_of(text, "\nSigCgt:"), NULL, 16) >> (SIGALRM - 1) & 1,
		.sleeps = strtoull(value_of(text, "\nvoluntary_ctxt_switches:"), NULL, 10),
	};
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
	return true;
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

long vs_await_stop(pid_t id, uint64_t deadline)
{
	do {
		siginfo_t info = { 0 };

		/* Only a look: if it has ended, its status is for its parent to take. */
		if (waitid(P_PID, (id_t)id, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL))
			break;
		if (info.si_pid && info.si_code != CLD_TRAPPED)
			break;
		if (info.si_pid)
			return info.si_status >> 8 ? 0 : info.si_status;
		vs_sleep(VS_MS / 10);
	} while (vs_now() < deadline);
	return -1;
}

long vs_stop_task(pid_t id)
{
	return vs_interrupt_task(id) ? vs_await_stop(id, vs_now() + STOP_WAIT_NS) : -1;
}

void vs_resume_task(pid_t id, long signal)
{
	syscall(SYS_ptrace, (long)PTRACE_DETACH, (long)id, 0L, signal);
}
