/* Strings that live as long as their pool, so that sentences can be nested without bookkeeping. */
#ifndef VS_BASE_TEXT_H
#define VS_BASE_TEXT_H

#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>

#define VS_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

/* Starts out zeroed. */
struct vs_pool {
	VS_ARRAY(char *) strings;
};

void vs_pool_clear(struct vs_pool *pool);

VS_PRINTF(2) const char *vs_text(struct vs_pool *pool, const char *format, ...);
__attribute__((format(printf, 2, 0))) const char *vs_vtext(struct vs_pool *pool, const char *format,
							   va_list arguments);
/* `list`, `separator` and `item`, or just one of the two where the other is NULL. */
const char *vs_join(struct vs_pool *pool, const char *list, const char *separator,
		    const char *item);
/* NULL is the same as "". */
bool vs_same_text(const char *a, const char *b);
/* "1 byte", "2 bytes". */
const char *vs_counted(struct vs_pool *pool, int64_t count, const char *noun);
/* "4.2 s". */
const char *vs_duration(struct vs_pool *pool, int64_t ns);
/* Valid UTF-8 with nothing that a terminal acts on; all else is written as \xNN. */
const char *vs_printable(struct vs_pool *pool, const char *text);

#endif
