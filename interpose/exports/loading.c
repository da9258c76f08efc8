/*
 * Keeps the shown names up to date as modules are loaded. That must happen after they are mapped
 * and before their users are bound, and the only code that the loader runs then is the resolver of
 * an indirect function.
 */
#include "base/linkage.h"
#include "interpose/exports/names.h"

#include <stddef.h>

typedef void (*procedure)(void);

/* Runs as the preload is relocated: before the program is, and before any constructor. */
static __attribute__((used)) procedure resolve_start(void)
{
	vs_names_start();
	return vs_names_start;
}

void vs_start_names_early(void) __attribute__((ifunc("resolve_start")));

/* The first try fails in a program that has its own copy of _r_debug, which is then still empty. */
__attribute__((constructor)) static void start(void)
{
	vs_start_names_early();
}

/*
 * The toolchain's start files give every library weak references to these two names, which are
 * bound as it is loaded. They still resolve to what they would have, which is nearly always NULL.
 * One is not enough: a program built for gprof defines the first, and only GCC adds the second.
 */
#define ON_EACH_LOAD(label, name) \
	static __attribute__((used)) procedure resolve_##label(void) \
	{ \
		vs_names_update(); \
		return (procedure)vs_name_next(#name); \
	} \
	VS_EXPORT void vs_dormant_##label(void) __attribute__((ifunc("resolve_" #label))); \
	VS_DORMANT(vs_dormant_##label, name)

ON_EACH_LOAD(profiling, __gmon_start__);
ON_EACH_LOAD(transactions, _ITM_deregisterTMCloneTable);
