#include "record/stacks/stops.h"

#include "base/aarch64.h"
#include "base/clock.h"
#include "base/kernel.h"
#include "base/units.h"
#include "record/support.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * Calls that are not restarted after a stop, as signal(7) lists them;
 * sockets with a timeout too.
 */
static const long fragile_calls[] = {
#ifdef SYS_epoll_wait
	SYS_epoll_wait,
#endif
	SYS_epoll_pwait, SYS_rt_sigtimedwait, SYS_semop,	SYS_semtimedop, SYS_io_getevents,
	SYS_accept,	 SYS_accept4,	      SYS_connect,	SYS_recvfrom,	SYS_recvmsg,
	SYS_recvmmsg,	 SYS_sendto,	      SYS_sendmsg,	SYS_sendmmsg,	SYS_sendfile,
	SYS_splice,	 SYS_io_uring_enter,  SYS_epoll_pwait2,
};

static bool is_transfer(long number)
{
	return number == SYS_read || number == SYS_readv || number == SYS_write ||
	       number == SYS_writev;
}

/* A stop also cuts short a write to a pipe or terminal, once part of it has been taken. */
static bool is_fragile_transfer(pid_t id, const struct vs_system_call *call)
{
	char path[64];
	struct stat file;

	if (call->number == SYS_write || call->number == SYS_writev)
		return true;
	if (!is_transfer(call->number))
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

bool vs_is_fragile(pid_t id, const struct vs_system_call *call)
{
	return is_fragile_call(call->number) || is_fragile_transfer(id, call);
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

/*
 * The kernel has decided against a restart before the thread stops, so we step it back ourselves.
 * The result has replaced the first argument, so that works only for the call that was seen before.
 */
static void restart_call(pid_t id, const struct vs_system_call *before, long signal)
{
	struct user_regs_struct own;
	struct iovec registers = { &own, sizeof(own) };
	struct vs_system_call call, broken_off;
	struct vs_task task;

	if (!before)
		return;
	broken_off = *before;
	broken_off.arguments[0] = (uint64_t)-EINTR;
	if (!(is_fragile_call(before->number) || is_transfer(before->number)) ||
	    !vs_read_stopped_call(id, &call) || memcmp(&call, &broken_off, sizeof(call)) != 0)
		return;
	/* A handler that is due must still break the call off. */
	if (!vs_read_task(id, &task) ||
	    task.handled & (task.pending | (signal ? 1ULL << (signal - 1) : 0)) ||
	    ptrace(PTRACE_GETREGSET, id, (void *)NT_PRSTATUS, &registers))
		return;
	own.regs[0] = before->arguments[0];
	own.pc -= sizeof(VS_SVC);
	ptrace(PTRACE_SETREGSET, id, (void *)NT_PRSTATUS, &registers);
}
#else
bool vs_read_stopped_call(pid_t id, struct vs_system_call *call)
{
	return vs_read_system_call(id, call);
}

static void restart_call(pid_t id, const struct vs_system_call *before, long signal)
{
	enum { RESTART_UNLESS_HANDLED = 514 }; /* the kernel's ERESTARTNOHAND */
	struct user_regs_struct registers;

	if (ptrace(PTRACE_GETREGS, id, NULL, &registers) || (long)registers.rax != -EINTR ||
	    !(is_fragile_call((long)registers.orig_rax) || is_transfer((long)registers.orig_rax)))
		return;
	registers.rax = (unsigned long)-RESTART_UNLESS_HANDLED;
	ptrace(PTRACE_SETREGS, id, NULL, &registers);
}
#endif

bool vs_read_registers(pid_t id, struct vs_registers *registers, uint64_t *pc)
{
	struct user_regs_struct own;

	if (ptrace(PTRACE_GETREGSET, id, (void *)NT_PRSTATUS, &(struct iovec){ &own, sizeof(own) }))
		return false;
#ifdef __aarch64__
	*registers = (struct vs_registers){ UINT32_MAX, { [VS_STACK_POINTER] = own.sp } };
	memcpy(registers->values, own.regs, sizeof(own.regs));
	*pc = own.pc;
#else
	*registers = (struct vs_registers){ UINT16_MAX,
					    { own.rax, own.rdx, own.rcx, own.rbx, own.rsi, own.rdi,
					      own.rbp, own.rsp, own.r8, own.r9, own.r10, own.r11,
					      own.r12, own.r13, own.r14, own.r15 } };
	*pc = own.rip;
#endif
	return true;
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

void vs_resume_task(pid_t id, const struct vs_system_call *before, long signal)
{
	restart_call(id, before, signal);
	syscall(SYS_ptrace, (long)PTRACE_DETACH, (long)id, 0L, signal);
}
