#include "record/job/tasks.h"

#include "base/procfs.h"
#include "base/units.h"
#include "record/support.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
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
	uint64_t caught;

	read_file(id, "status", text, sizeof(text));
	caught = signals_of(text, "\nSigCgt:");
	*task = (struct vs_task){
		.state = *value_of(text, "\nState:\t"),
		.catches_alarm = caught >> (SIGALRM - 1) & 1,
		.handled = caught & ~signals_of(text, "\nSigBlk:"),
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
