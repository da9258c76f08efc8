#include "record/job/stacks.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "record/lttng/scratch.h"
#include "record/lttng/tracing.h"
#include "record/support.h"

#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_FRAMES 64
#define STOP_WAIT_NS (2 * VS_SECOND)

struct thread {
	pid_t id;
	char state;
	bool on_futex, fragile, in_handler;
	uint64_t frames[MAX_FRAMES];
	uint16_t depth, exact_frames;
};

/*
 * Calls that are not restarted after a stop, as signal(7) lists them;
 * sockets with a timeout too.
 */
static const long fragile_calls[] = {
#ifdef SYS_epoll_wait
	SYS_epoll_wait,
#endif
#ifdef SYS_epoll_pwait2
	SYS_epoll_pwait2,
#endif
	SYS_epoll_pwait,  SYS_rt_sigtimedwait, SYS_semop,   SYS_semtimedop, SYS_io_getevents,
	SYS_accept,	  SYS_accept4,	       SYS_connect, SYS_recvfrom,   SYS_recvmsg,
	SYS_recvmmsg,	  SYS_sendto,	       SYS_sendmsg,
};

static void read_thread_file(const struct thread *thread, const char *name, char *text, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", thread->id, thread->id, name);
	*text = '\0';
	vs_read_small_file(path, text, size);
}

/*
 * For a thread that sleeps in a call, the file has its number first and
 * the program counter last.
 */
static void read_system_call(struct thread *thread)
{
	char text[256], *end;
	long call;

	read_thread_file(thread, "syscall", text, sizeof(text));
	call = strtol(text, &end, 10);
	if (end == text || !strchr(text, ' ')) {
		read_thread_file(thread, "wchan", text, sizeof(text));
		thread->on_futex = thread->state == 'S' && strstr(text, "futex");
		return;
	}
	thread->on_futex = call == SYS_futex;
	for (size_t i = 0; i < VS_COUNT(fragile_calls); i++)
		thread->fragile |= call == fragile_calls[i];
	thread->frames[0] = strtoull(strrchr(text, ' '), NULL, 16);
	thread->depth = thread->frames[0] != 0;
}

/* Returns the signal that the thread was about to take, 0 if none, or -1 if it did not stop. */
static int stop_thread(pid_t id)
{
	uint64_t deadline = vs_now() + STOP_WAIT_NS;

	if (ptrace(PTRACE_SEIZE, id, NULL, NULL) || ptrace(PTRACE_INTERRUPT, id, NULL, NULL))
		return -1;
	while (vs_now() < deadline) {
		siginfo_t info = { 0 };

		/* Only a look: if it has ended, its status is for its parent to take. */
		if (waitid(P_PID, (id_t)id, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL))
			break;
		if (info.si_pid && info.si_code != CLD_TRAPPED)
			break;
		if (info.si_pid)
			return info.si_status >> 8 ? 0 : info.si_status;
		vs_sleep(VS_MS / 10);
	}
	return -1;
}

static int add_frame(Dwfl_Frame *frame, void *argument)
{
	struct thread *thread = argument;
	bool exact;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, &exact) || !pc)
		return DWARF_CB_ABORT;
	/* The handler's own frames end with the kernel's, and that and the next are exact. */
	if (thread->in_handler && exact && thread->depth && ++thread->exact_frames == 2)
		thread->depth = 0;
	/* A return address may already belong to the next line. */
	thread->frames[thread->depth++] = exact ? pc : pc - 1;
	return thread->depth < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* A thread may enter the handler at any time, so this follows each look at it. */
static void see_past_handler(struct thread *thread, const struct vs_stack_rules *rules)
{
	if (rules->page && rules->page->held == thread->id)
		*thread = (struct thread){ thread->id, (char)rules->page->held_state,
					   .in_handler = true };
}

/* A rank that was stopped before stays stopped when it is detached. */
static void unwind(Dwfl *process, struct thread *thread, const struct vs_stack_rules *rules)
{
	long signal = stop_thread(thread->id);

	if (signal < 0)
		return;
	see_past_handler(thread, rules);
	thread->depth = 0;
	dwfl_getthread_frames(process, thread->id, add_frame, thread);
	syscall(SYS_ptrace, (long)PTRACE_DETACH, (long)thread->id, 0L, signal);
}

static void emit_module(Dwfl_Module *module, pid_t pid)
{
	const unsigned char *bits;
	char build_id[129] = "";
	Dwarf_Addr start, end, bias, where;
	void **emitted;
	const char *path = dwfl_module_info(module, &emitted, &start, &end, NULL, NULL, NULL, NULL);
	int length;

	if (*emitted || !dwfl_module_getelf(module, &bias))
		return;
	*emitted = module;
	length = dwfl_module_build_id(module, &bits, &where);
	for (size_t i = 0; (int)i < length && 2 * i + 2 < sizeof(build_id); i++)
		snprintf(build_id + 2 * i, 3, "%02x", bits[i]);
	VS_EMIT(module, .pid = (uint32_t)pid, .bias = bias, .start = start, .end = end,
		.path = path, .build_id = build_id);
}

static void emit_thread(Dwfl *process, pid_t pid, const struct thread *thread)
{
	for (unsigned i = 0; process && i < thread->depth; i++) {
		Dwfl_Module *module = dwfl_addrmodule(process, thread->frames[i]);

		if (module)
			emit_module(module, pid);
	}
	VS_EMIT(thread_state, .pid = (uint32_t)pid, .thread = (uint32_t)thread->id,
		.state = (uint8_t)thread->state, .on_futex = thread->on_futex,
		.frames = thread->frames, .frames_len = process ? thread->depth : 0);
}

/* Unwinding needs none, and the standard search may go out to the network. */
static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			 const char *file, const char *link, GElf_Word checksum, char **found)
{
	return -1;
}

static int find_page(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
		     void *found)
{
	*(bool *)found |= strstr(name, "/" VS_SCRATCH_PAGES "/") != NULL;
	return DWARF_CB_OK;
}

/* A rank in a pid namespace of its own gives a number that is another process's here. */
static bool maps_status_page(Dwfl *process)
{
	bool found = false;

	dwfl_getmodules(process, find_page, &found, 0);
	return found;
}

static Dwfl *open_process(pid_t pid)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_linux_proc_find_elf,
						  .find_debuginfo = no_debug_file };
	Dwfl *process = dwfl_begin(&callbacks);

	if (process && !dwfl_linux_proc_report(process, pid) &&
	    !dwfl_report_end(process, NULL, NULL) && maps_status_page(process) &&
	    !dwfl_linux_proc_attach(process, pid, true))
		return process;
	dwfl_end(process);
	return NULL;
}

static bool may_stop(const struct thread *thread, const struct vs_stack_rules *rules)
{
	return vs_now() < rules->deadline && !strchr("DZX", thread->state) &&
	       !(thread->fragile && rules->unnoticed);
}

static int is_thread(const struct dirent *entry)
{
	return vs_pid_named(entry->d_name) != 0;
}

void vs_emit_threads(pid_t pid, const struct vs_stack_rules *rules)
{
	char path[32];
	struct dirent **names = NULL;
	struct vs_proc_stat stat;
	struct thread *threads;
	Dwfl *process;
	int count;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	count = scandir(path, &names, is_thread, versionsort);
	threads = count > 0 ? calloc((size_t)count, sizeof(*threads)) : NULL;
	/* All states first: to stop one thread may make others wait for it. */
	for (int i = 0; i < count; i++) {
		if (threads && !vs_read_proc_stat(vs_pid_named(names[i]->d_name), &stat)) {
			threads[i].id = vs_pid_named(names[i]->d_name);
			threads[i].state = stat.state;
			read_system_call(&threads[i]);
			see_past_handler(&threads[i], rules);
		}
		free(names[i]);
	}
	free(names);
	process = threads && vs_now() < rules->deadline ? open_process(pid) : NULL;
	for (int i = 0; threads && i < count; i++) {
		if (!threads[i].id)
			continue;
		if (process && may_stop(&threads[i], rules))
			unwind(process, &threads[i], rules);
		emit_thread(process, pid, &threads[i]);
	}
	dwfl_end(process);
	free(threads);
}
