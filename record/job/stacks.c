#include "record/job/stacks.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "record/job/tasks.h"
#include "record/lttng/scratch.h"
#include "record/lttng/tracing.h"
#include "record/support.h"

#include <elfutils/libdwfl.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <unistd.h>

#define MAX_FRAMES 64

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

/* A stop also cuts short a write to a pipe or terminal, once part of it has been taken. */
static bool is_fragile_transfer(pid_t id, const struct vs_system_call *call)
{
	char path[64];
	struct stat file;

	if (call->number == SYS_write || call->number == SYS_writev)
		return true;
	if (call->number != SYS_read && call->number != SYS_readv)
		return false;
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", id, (int)call->arguments[0]);
	return !stat(path, &file) && S_ISSOCK(file.st_mode);
}

static bool is_fragile_call(long number)
{
	for (size_t i = 0; i < VS_COUNT(fragile_calls); i++)
		if (number == fragile_calls[i])
			return true;
	return false;
}

/*
 * Has the kernel make a call again that our stop has broken off. libfabric hands that EINTR to the
 * program, which would then fail by our doing, and be blamed.
 */
static void restart_call(pid_t id)
{
#if defined(__x86_64__)
	enum { RESTART_UNLESS_HANDLED = 514 }; /* the kernel's ERESTARTNOHAND */
	struct user_regs_struct registers;

	if (ptrace(PTRACE_GETREGS, id, NULL, &registers) || (long)registers.rax != -EINTR ||
	    !is_fragile_call((long)registers.orig_rax))
		return;
	registers.rax = (unsigned long)-RESTART_UNLESS_HANDLED;
	ptrace(PTRACE_SETREGS, id, NULL, &registers);
#endif
}

static void read_system_call(struct thread *thread)
{
	struct vs_system_call call;
	char path[32], text[256] = "";

	if (!vs_read_system_call(thread->id, &call)) {
		snprintf(path, sizeof(path), "/proc/%d/wchan", thread->id);
		vs_read_small_file(path, text, sizeof(text));
		thread->on_futex = thread->state == 'S' && strstr(text, "futex");
		return;
	}
	thread->on_futex = call.number == SYS_futex;
	thread->fragile = is_fragile_call(call.number) || is_fragile_transfer(thread->id, &call);
	thread->frames[0] = call.pc;
	thread->depth = call.pc != 0;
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

static void unwind(Dwfl *process, struct thread *thread, const struct vs_stack_rules *rules)
{
	long signal = vs_stop_task(thread->id);

	if (signal < 0)
		return;
	see_past_handler(thread, rules);
	thread->depth = 0;
	dwfl_getthread_frames(process, thread->id, add_frame, thread);
	restart_call(thread->id);
	vs_resume_task(thread->id, signal);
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
