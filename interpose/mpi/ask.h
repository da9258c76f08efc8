/* Questions to the library. They go to PMPI_ names, so that other tools do not count them. */
#ifndef VS_INTERPOSE_MPI_ASK_H
#define VS_INTERPOSE_MPI_ASK_H

#include "interpose/resolve.h"

#include <stdint.h>

/* MPI_Type_get_contents_c has the most. */
#define VS_QUESTION_WORDS 9

static inline int vs_ask(struct vs_symbol *symbol, const uintptr_t *w)
{
	int (*real)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
		    uintptr_t, uintptr_t) = vs_resolve(symbol);

	return real ? real(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8]) : -1;
}

/* True if the call succeeded. Pointers are passed with AT(). */
#define ASK(function, ...) \
	({ \
		static struct vs_symbol symbol = { .name = "PMPI_" #function }; \
		!vs_ask(&symbol, (const uintptr_t[VS_QUESTION_WORDS]){ __VA_ARGS__ }); \
	})
#define AT(pointer) ((uintptr_t)(pointer))

#endif
