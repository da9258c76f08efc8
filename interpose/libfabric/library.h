/* The libfabric that the job has loaded: its version, its errors, and its calls to itself. */
#ifndef VS_INTERPOSE_LIBFABRIC_LIBRARY_H
#define VS_INTERPOSE_LIBFABRIC_LIBRARY_H

#include "interpose/process.h"

/*
 * Providers open fabrics of their own, and do the work of one call through another. Only the
 * outermost is recorded.
 */
extern VS_THREAD_LOCAL bool vs_fi_is_nested;

/* Makes a real call. */
#define VS_FI_CALL(call) \
	({ \
		bool was_nested = vs_fi_is_nested; \
		__typeof__(call) returned; \
\
		vs_fi_is_nested = true; \
		returned = call; \
		vs_fi_is_nested = was_nested; \
		returned; \
	})

/* vs_enter() for a call that the program has made. */
static inline bool vs_fi_enter(void)
{
	return !vs_fi_is_nested && vs_enter();
}

/* The rest is for use after vs_enter(). */

/* Whether this version can be hooked. Emits `fi_library` the first time. */
bool vs_fi_examine(void);
/* Emits it again: some operations will be missing, or misplaced. `why` goes on from its name. */
void vs_fi_note_partial(const char *why);

/* `code` has either sign. */
const char *vs_fi_error_text(int code);
enum vs_op_failure vs_fi_failure(int code);
/* An error that belongs to no recorded operation. */
void vs_fi_emit_error(enum vs_fi_function function, uint32_t endpoint, uint32_t peer, int code,
		      const void *caller);

#endif
