#include "record/stacks/refusals.h"

#include "base/procfs.h"
#include "record/job/tasks.h"
#include "record/lttng/tracing.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The kernel gives the files of such a process to root. */
static bool is_undumpable(pid_t pid)
{
	struct stat file;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	return geteuid() && !stat(path, &file) && !file.st_uid;
}

void vs_emit_refusal(pid_t pid)
{
	struct vs_ev_ptrace_refused event = { .pid = (uint32_t)pid };
	struct vs_task task;
	char scope[8] = "";

	if (!vs_read_task(pid, &task))
		return;
	vs_read_small_file("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof(scope));
	event.scope = (uint8_t)strtoul(scope, NULL, 10);
	event.by = (uint32_t)task.tracer;
	event.reason = task.tracer			     ? VS_PTRACE_TRACED
		       : geteuid() && task.user != geteuid() ? VS_PTRACE_OTHER_USER
		       : is_undumpable(pid)		     ? VS_PTRACE_UNDUMPABLE
		       : event.scope			     ? VS_PTRACE_YAMA
							     : VS_PTRACE_FILTERED;
	vs_emit(VS_EV_ptrace_refused, &event.head);
}
