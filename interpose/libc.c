#include "interpose/libc.h"

#include "interpose/process.h"

#include <errno.h>

void *_Atomic vs_libc[VS_LIBC_COUNT];

void *vs_libc_find(enum vs_libc_function function)
{
#define NAME(name) #name,
	static const char *const names[] = { VS_LIBC_FUNCTIONS(NAME) };
	/* Volatile, as dlsym is declared never to call back into this file. */
	static VS_THREAD_LOCAL volatile bool finding_free;
	int saved_errno = errno;

	if (function == VS_LIBC_free) {
		if (finding_free)
			return NULL;
		finding_free = true;
	}
	vs_libc[function] = dlsym(RTLD_NEXT, names[function]);
	if (function == VS_LIBC_free)
		finding_free = false;
	errno = saved_errno;
	return vs_libc[function];
}

__attribute__((constructor)) static void find_all(void)
{
	for (int function = 0; function < VS_LIBC_COUNT; function++)
		vs_libc_get(function);
}
