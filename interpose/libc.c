#include "interpose/libc.h"

#include <errno.h>

void *_Atomic vs_libc[VS_LIBC_COUNT];

void *vs_libc_find(enum vs_libc_function function)
{
#define NAME(name) #name,
	static const char *const names[] = { VS_LIBC_FUNCTIONS(NAME) };
	int saved_errno = errno;

	vs_libc[function] = dlsym(RTLD_NEXT, names[function]);
	errno = saved_errno;
	return vs_libc[function];
}

__attribute__((constructor)) static void find_all(void)
{
	for (int function = 0; function < VS_LIBC_COUNT; function++)
		vs_libc_get(function);
}
