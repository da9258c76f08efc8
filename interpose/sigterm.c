#include "interpose/sigterm.h"

#include "base/aarch64.h"
#include "base/clock.h"
#include "base/kernel.h"
#include "interpose/libc.h"
#include "interpose/process.h"
#include "interpose/status.h"

#include <errno.h>
#include <poll.h>

/* For the recorder to get the same signal, and then for its capture. */
#define NOTICE_NS (300 * VS_MS)
#define CAPTURE_NS (20 * VS_SECOND)
#define LOOK_MS 5

/* A thread that slept is about to repeat its system call, or has got -EINTR from it. */
static char state_before(const ucontext_t *context)
{
#if defined(__x86_64__)
	const greg_t *registers = context->uc_mcontext.gregs;

	/* The instruction `syscall` leaves its return address in rcx. */
	return (uint64_t)(registers[REG_RCX] - registers[REG_RIP]) == 2 ||
			       (registers[REG_RCX] == registers[REG_RIP] &&
				registers[REG_RAX] == -EINTR)
		       ? 'S'
		       : 'R';
#else
	const uint32_t *next = (const uint32_t *)context->uc_mcontext.pc;

	return *next == VS_SVC || ((int64_t)context->uc_mcontext.regs[0] == -EINTR &&
				   next[-1] == VS_SVC)
		       ? 'S'
		       : 'R';
#endif
}

static void await_capture(const ucontext_t *context)
{
	uint64_t start = vs_now();
	/* One from inside the job is a launcher's clean-up, which the recorder does not get. */
	uint64_t notice = vs_page->signal ? 0 : NOTICE_NS;

	vs_page->held_state = (uint8_t)state_before(context);
	vs_page->held = vs_thread_id();
	while (vs_page->hold != VS_LET_GO &&
	       vs_now() - start < (vs_page->hold == VS_HOLD ? CAPTURE_NS : notice))
		poll(NULL, 0, LOOK_MS);
}

static void on_sigterm(int signal, siginfo_t *info, void *context)
{
	static atomic_flag is_ending = ATOMIC_FLAG_INIT;
	struct sigaction present;

	/* A program that learnt of this handler after all may call it from its own. */
	if (VS_LIBC(sigaction)(SIGTERM, NULL, &present) || present.sa_sigaction != on_sigterm)
		return;
	if (present.sa_flags & SA_SIGINFO && vs_page->pid == getpid() && info->si_pid != getpid()) {
		/* A launcher passes its own on too. The first tells where the rank was. */
		if (atomic_flag_test_and_set(&is_ending))
			return;
		vs_page->held_by = info->si_pid;
		await_capture(context);
	}
	VS_LIBC(sigaction)(SIGTERM, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	VS_LIBC(raise)(SIGTERM);
}

void vs_sigterm_start(void)
{
	struct sigaction action;

	if (VS_LIBC(sigaction)(SIGTERM, NULL, &action) || action.sa_handler != SIG_DFL)
		return;
	action =
		(struct sigaction){ .sa_sigaction = on_sigterm,
				    .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_NODEFER };
	VS_LIBC(sigaction)(SIGTERM, &action, NULL);
}

VS_EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
	int result = VS_LIBC(sigaction)(sig, act, oact);

	if (!result && oact && oact->sa_sigaction == on_sigterm)
		*oact = (struct sigaction){ .sa_handler = SIG_DFL };
	return result;
}

VS_EXPORT sighandler_t signal(int sig, sighandler_t handler)
{
	const struct sigaction before = { .sa_handler = VS_LIBC(signal)(sig, handler) };

	return before.sa_sigaction == on_sigterm ? SIG_DFL : before.sa_handler;
}
