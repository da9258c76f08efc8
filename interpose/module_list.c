#include "interpose/module_list.h"

#include "base/clock.h"
#include "interpose/libc.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>

#define PATIENCE_NS VS_SECOND
#define NAP_NS (VS_MS / 20)

static atomic_uint walkers;
static _Atomic uint64_t held_until;

static bool is_held(void)
{
	return held_until && vs_now() < held_until;
}

/* Not nanosleep(), at which a thread can be cancelled. */
static void nap(void)
{
	int saved_errno = errno;

	syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = NAP_NS }, NULL);
	errno = saved_errno;
}

/* It is hidden, so it serves the preload and its copy of the unwinder, and nobody else. */
int dl_iterate_phdr(int (*callback)(struct dl_phdr_info *, size_t, void *), void *data)
{
	int result;

	for (walkers++; is_held(); walkers++) {
		walkers--;
		nap();
	}
	result = VS_LIBC(dl_iterate_phdr)(callback, data);
	walkers--;
	return result;
}

void vs_hold_walks(void)
{
	held_until = vs_now() + PATIENCE_NS;
	while (walkers && is_held())
		nap();
}

void vs_allow_walks(void)
{
	held_until = 0;
}

void vs_forget_walks(void)
{
	held_until = 0;
	walkers = 0;
}
