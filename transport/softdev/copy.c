#include "transport/softdev/copy.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

#define SMALLEST_PAGE 4096

static struct sigaction earlier_segv, earlier_bus;
static sigjmp_buf escape;
static volatile pthread_t copier;

static void on_fault(int number, siginfo_t *info, void *context)
{
	struct sigaction *earlier = number == SIGSEGV ? &earlier_segv : &earlier_bus;
	struct sigaction action = *earlier;
	bool is_fault = info->si_code > 0;

	if (is_fault && copier == pthread_self()) {
		pthread_sigmask(SIG_SETMASK, &((ucontext_t *)context)->uc_sigmask, NULL);
		copier = 0;
		siglongjmp(escape, 1);
	}
	if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
		/* A fault happens again on return, and then takes its usual course. */
		sigaction(number, &action, NULL);
		if (!is_fault)
			raise(number);
		return;
	}
	if (action.sa_flags & SA_RESETHAND)
		earlier->sa_handler = SIG_DFL;
	if (action.sa_flags & SA_SIGINFO)
		action.sa_sigaction(number, info, context);
	else
		action.sa_handler(number);
}

static void guard(int number, struct sigaction *earlier)
{
	struct sigaction action;

	sigaction(number, NULL, earlier);
	action = *earlier;
	action.sa_sigaction = on_fault;
	action.sa_flags = (int)(action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO | SA_ONSTACK;
	sigaction(number, &action, NULL);
}

void vs_guard_copies(void)
{
	static bool guarded;

	copier = 0;
	if (guarded)
		return;
	guarded = true;
	guard(SIGSEGV, &earlier_segv);
	guard(SIGBUS, &earlier_bus);
}

static void set_copier(pthread_t thread)
{
	atomic_signal_fence(memory_order_seq_cst);
	copier = thread;
	atomic_signal_fence(memory_order_seq_cst);
}

static __attribute__((noinline)) void copy_in_order(char *to, const char *from, size_t size)
{
	size_t last = size >= sizeof(uint64_t) ? sizeof(uint64_t) : 1;

	if (size > last)
		memcpy(to, from, size - last);
	/* The loads of earlier copies too, as a QP's reads take effect in order. */
	atomic_thread_fence(memory_order_acq_rel);
	if (last == 1)
		to[size - 1] = from[size - 1];
	else
		memcpy(to + size - last, from + size - last, sizeof(uint64_t));
}

static bool try_copy(void *to, const void *from, size_t size)
{
	if (sigsetjmp(escape, 0))
		return false;
	set_copier(pthread_self());
	copy_in_order(to, from, size);
	set_copier(0);
	return true;
}

static void copy(char *to, const char *from, size_t size, bool loading)
{
	if (!size || try_copy(to, from, size))
		return;
	for (size_t done = 0, step; done < size; done += step) {
		uintptr_t at = (uintptr_t)(loading ? from : to) + done;

		step = MIN(size - done, SMALLEST_PAGE - at % SMALLEST_PAGE);
		if (!try_copy(to + done, from + done, step) && loading)
			memset(to + done, 0, step);
	}
}

void vs_load(void *to, const void *region, size_t size)
{
	copy(to, region, size, true);
}

uint32_t vs_load_word(const uint32_t *word)
{
	uint32_t value;

	if (sigsetjmp(escape, 0))
		return 0;
	set_copier(pthread_self());
	value = __atomic_load_n(word, __ATOMIC_ACQUIRE);
	set_copier(0);
	return value;
}

void vs_store(void *region, const void *from, size_t size)
{
	copy(region, from, size, false);
}

static __attribute__((noinline)) uint64_t update(uint64_t *word, uint64_t operand,
						 const uint64_t *swap)
{
	if (!swap)
		return __atomic_fetch_add(word, operand, __ATOMIC_SEQ_CST);
	__atomic_compare_exchange_n(word, &operand, *swap, false, __ATOMIC_SEQ_CST,
				    __ATOMIC_SEQ_CST);
	return operand;
}

uint64_t vs_update(uint64_t *word, uint64_t operand, const uint64_t *swap)
{
	uint64_t old;

	if (sigsetjmp(escape, 0))
		return 0;
	set_copier(pthread_self());
	old = update(word, operand, swap);
	set_copier(0);
	return old;
}

static uint64_t masked_result(uint64_t old, bool swaps, const uint64_t operands[4])
{
	uint64_t operand = operands[0], swap = operands[1], mask = operands[2];

	if (!swaps)
		return ((old & ~mask) + (operand & ~mask)) ^ ((old ^ operand) & mask);
	return (old ^ operand) & mask ? old : old ^ ((old ^ swap) & operands[3]);
}

static __attribute__((noinline)) uint64_t update_masked(void *word, size_t size, bool swaps,
							const uint64_t operands[4])
{
	uint64_t wide = 0;
	uint32_t narrow = 0;

	if (size == sizeof(wide)) {
		while (!atomic_compare_exchange_weak((_Atomic uint64_t *)word, &wide,
						     masked_result(wide, swaps, operands)))
			;
		return wide;
	}
	while (!atomic_compare_exchange_weak((_Atomic uint32_t *)word, &narrow,
					     (uint32_t)masked_result(narrow, swaps, operands)))
		;
	return narrow;
}

uint64_t vs_update_masked(void *word, size_t size, bool swaps, const uint64_t operands[4])
{
	uint64_t old;

	if (sigsetjmp(escape, 0))
		return 0;
	set_copier(pthread_self());
	old = update_masked(word, size, swaps, operands);
	set_copier(0);
	return old;
}
