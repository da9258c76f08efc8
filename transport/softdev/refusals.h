/*
 * Exports that only say EOPNOTSUPP, each in its own way. They ignore their arguments, so they take
 * the real name only in the symbol table.
 */
#ifndef VS_SOFTDEV_REFUSALS_H
#define VS_SOFTDEV_REFUSALS_H

#include "transport/softdev/api.h"

#define VS_REFUSE(name, result) \
	VS_EXPORT long vs_refuse_##name(void) __asm__(#name); \
	long vs_refuse_##name(void) \
	{ \
		errno = EOPNOTSUPP; \
		return result; \
	}

#define VS_RETURNS_ERRNO(name) VS_REFUSE(name, EOPNOTSUPP)
#define VS_RETURNS_NULL(name) VS_REFUSE(name, 0)
#define VS_RETURNS_MINUS_ONE(name) VS_REFUSE(name, -1)

#endif
