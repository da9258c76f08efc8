#include "record/job/descendants.h"

#include "base/procfs.h"
#include "record/support.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utarray.h>

struct process {
	pid_t pid, parent;
	uint64_t started;
};

static const UT_icd process_icd = { .sz = sizeof(struct process) };

/* A shell leaves us these when it execs the recorder, as after `2> >(tee log)`. */
static UT_array inherited;

static int by_pid(const void *left, const void *right)
{
	return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

static const struct process *find(const UT_array *processes, pid_t pid)
{
	const struct process key = { .pid = pid };

	return utarray_len(processes) ? utarray_find(processes, &key, by_pid) : NULL;
}

/* Of `parent` alone, unless that is 0. Sorted by pid. */
static void list_processes(UT_array *processes, pid_t parent)
{
	DIR *proc = opendir("/proc");
	struct vs_proc_stat stat;

	utarray_init(processes, &process_icd);
	for (const char *name; (name = vs_next_name(proc));) {
		struct process process = { .pid = vs_pid_named(name) };

		if (!process.pid || vs_read_proc_stat(process.pid, &stat) ||
		    (parent && stat.parent != parent))
			continue;
		process.parent = stat.parent;
		process.started = stat.started;
		utarray_push_back(processes, &process);
	}
	vs_close_folder(proc);
	if (utarray_len(processes))
		utarray_sort(processes, by_pid);
}

void vs_adopt_orphans(void)
{
	siginfo_t info;

	if (!waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT))
		list_processes(&inherited, getpid());
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static bool is_of_job(const UT_array *all, const struct process *process, pid_t spared)
{
	pid_t self = getpid();

	/* The list is not of one moment, so it could even hold a cycle. */
	for (unsigned steps = utarray_len(all); process && steps; steps--) {
		if (process->parent == self) {
			const struct process *old = find(&inherited, process->pid);

			return process->pid != spared && !(old && old->started == process->started);
		}
		process = find(all, process->parent);
	}
	return false;
}

static bool ignores(pid_t pid, int signal)
{
	char path[32], text[16384] = "";
	const char *line;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	vs_read_small_file(path, text, sizeof(text));
	line = strstr(text, "\nSigIgn:");
	return line && strtoull(strchr(line, ':') + 1, NULL, 16) >> (signal - 1) & 1;
}

static bool terminate(pid_t pid, int had)
{
	if (!had || getpgid(pid) != getpgrp() || ignores(pid, had))
		kill(pid, SIGTERM);
	/* A stopped process would hold the signal until it is killed. */
	return !kill(pid, SIGCONT);
}

static bool deliver(pid_t pid, int signal)
{
	return !kill(pid, signal);
}

/* Returns for how many `act` succeeded. */
static unsigned act_on_job(pid_t spared, bool (*act)(pid_t pid, int signal), int signal)
{
	const struct process *process = NULL;
	struct vs_proc_stat now;
	unsigned count = 0;
	UT_array all;

	list_processes(&all, 0);
	while ((process = utarray_next(&all, process))) {
		/* Its number may have passed to another process while we listed the rest. */
		if (!is_of_job(&all, process, spared) || vs_read_proc_stat(process->pid, &now) ||
		    now.started != process->started)
			continue;
		count += act(process->pid, signal);
	}
	utarray_done(&all);
	return count;
}

unsigned vs_signal_descendants(pid_t spared, int signal)
{
	return act_on_job(spared, deliver, signal);
}

void vs_terminate_descendants(pid_t spared, int had)
{
	act_on_job(spared, terminate, had);
}

static bool stems_from(const UT_array *all, const struct process *process, pid_t root)
{
	for (unsigned steps = utarray_len(all); process && steps; steps--) {
		if (process->pid == root)
			return true;
		process = find(all, process->parent);
	}
	return false;
}

pid_t vs_find_in_family(pid_t root, bool (*matches)(pid_t pid, const void *data), const void *data)
{
	const struct process *process = NULL;
	pid_t found = 0;
	UT_array all;

	list_processes(&all, 0);
	while (!found && (process = utarray_next(&all, process)))
		if (stems_from(&all, process, root) && matches(process->pid, data))
			found = process->pid;
	utarray_done(&all);
	return found;
}
