/*
 * The next definitions of the C library's functions that we hook. They are looked up at start-up,
 * because their hooks run in signal handlers and after vfork, where dlsym must not.
 */
#ifndef VS_INTERPOSE_LIBC_H
#define VS_INTERPOSE_LIBC_H

#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* <assert.h> declares it only without NDEBUG. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
_Noreturn void __assert_fail(const char *assertion, const char *file, unsigned line,
			     const char *function);

/* clang-format off */
#define VS_LIBC_FUNCTIONS(X) \
	X(free) X(realloc) X(malloc_usable_size) X(munmap) X(mremap) X(madvise) X(dlvsym) \
	X(exit) X(_exit) X(abort) X(__assert_fail) X(raise) X(write) X(sigaction) X(signal) \
	X(kill) X(killpg) X(wait) X(waitpid) X(wait3) X(wait4) X(waitid) X(pthread_create) \
	X(dl_iterate_phdr)

enum vs_libc_function {
#define VS_NUMBER(name) VS_LIBC_##name,
	VS_LIBC_FUNCTIONS(VS_NUMBER)
#undef VS_NUMBER
	VS_LIBC_COUNT
};
/* clang-format on */

extern void *_Atomic vs_libc[VS_LIBC_COUNT];

void *vs_libc_find(enum vs_libc_function function);

static inline void *vs_libc_get(enum vs_libc_function function)
{
	void *address = vs_libc[function];

	return address ? address : vs_libc_find(function);
}

#define VS_LIBC(name) ((__typeof__(&(name)))vs_libc_get(VS_LIBC_##name))

#endif
