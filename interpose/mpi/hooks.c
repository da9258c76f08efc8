/*
 * MPI_X and PMPI_X for every row of mpi_calls.def, as Fortran bindings call either. A few
 * signatures serve them all: on the supported ABIs, words that the caller did not pass are read and
 * passed on without harm.
 */
#include "interpose/mpi/local.h"
#include "interpose/mpi/repeats.h"

#if !defined(__x86_64__) && !defined(__aarch64__)
#error "The MPI hooks know the calling conventions of x86-64 and AArch64 only"
#endif

/* Apart, so that a repeated test does not pay for the array. */
static __attribute__((noinline)) int call_test(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,
					       uintptr_t e, struct vs_mpi_hook *hook,
					       const void *caller, const void *frame)
{
	uintptr_t words[VS_MPI_WORDS] = { a, b, c, d, e };

	return vs_mpi_call(hook, words, caller, frame);
}

VS_INLINE int test(struct vs_mpi_hook *hook, const char *letters, uintptr_t *w, const void *caller,
		   const void *frame)
{
	struct vs_call *call = vs_begin_repeat(hook, letters, w, caller, frame);

	if (__builtin_expect(!call, 0))
		return call_test(w[0], w[1], w[2], w[3], w[4], hook, caller, frame);
	return vs_repeat(call, hook, letters, w);
}

#define DESCRIBE(symbol, row, is_large, is_profiling) \
	static struct vs_mpi_hook hook = { .real.name = #symbol, \
					   .function = VS_MPI_##row, \
					   .large = (is_large), \
					   .profiling = (is_profiling) }

#define GENERAL_HOOK(symbol, letters, ...) \
	VS_EXPORT int symbol(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
			     uintptr_t f, uintptr_t g, uintptr_t h, uintptr_t i, uintptr_t j, \
			     uintptr_t k, uintptr_t l, uintptr_t m) \
	{ \
		DESCRIBE(symbol, __VA_ARGS__); \
		uintptr_t words[VS_MPI_WORDS] = { a, b, c, d, e, f, g, h, i, j, k, l, m }; \
\
		return vs_mpi_call(&hook, words, VS_CALLER, VS_FRAME); \
	}

/* With more parameters, a tail call could write to stack slots that the caller never set aside. */
#define TEST_HOOK(symbol, letters, ...) \
	VS_EXPORT int symbol(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e) \
	{ \
		DESCRIBE(symbol, __VA_ARGS__); \
		uintptr_t words[VS_TEST_WORDS] = { a, b, c, d, e }; \
\
		return test(&hook, letters, words, VS_CALLER, VS_FRAME); \
	}

#define LOCAL_HOOK(symbol, letters, row, ...) \
	VS_EXPORT int symbol(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
			     uintptr_t f, uintptr_t g, uintptr_t h, uintptr_t i, uintptr_t j) \
	{ \
		DESCRIBE(symbol, row, __VA_ARGS__); \
		uintptr_t words[VS_LOCAL_WORDS] = { a, b, c, d, e, f, g, h, i, j }; \
\
		return (vs_has_local_steps(VS_MPI_##row) ? vs_local_steps : vs_local_call)( \
			&hook, words, VS_CALLER, VS_FRAME); \
	}

/* GENERAL_HOOK, unless the kind has its own. */
#define HOOK(kind, ...) SECOND_OF(FOR_##kind, GENERAL_HOOK, )(__VA_ARGS__)
#define FOR_TEST , TEST_HOOK
#define FOR_LOCAL , LOCAL_HOOK
#define FOR_CONVERTER , NO_HOOK
#define NO_HOOK(...)
#define SECOND_OF(...) SECOND(__VA_ARGS__)
#define SECOND(first, second, ...) second

/* Open MPI 4 has the persistent collectives as an extension. */
#define EXTENSION(kind, ...) SECOND_OF(EXTENDS_##kind, NO_HOOK, )(__VA_ARGS__)
#define EXTENDS_COLLECTIVE_INIT , GENERAL_HOOK

#define VS_MPI(name, kind, variety, letters) \
	EXTENSION(kind, MPIX_##name, letters, name, false, false) \
	EXTENSION(kind, PMPIX_##name, letters, name, false, true) \
	HOOK(kind, MPI_##name, letters, name, false, false) \
	HOOK(kind, PMPI_##name, letters, name, false, true)
#define VS_MPI_C(name, kind, variety, letters) \
	VS_MPI(name, kind, variety, letters) \
	HOOK(kind, MPI_##name##_c, letters, name, true, false) \
	HOOK(kind, PMPI_##name##_c, letters, name, true, true)
#include "tracepoints/mpi_calls.def"
