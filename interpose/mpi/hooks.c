/*
 * MPI_X and PMPI_X for every row of mpi_calls.def, as Fortran bindings call either. All have one
 * signature: on the supported ABIs, words that the caller did not pass are read and passed on
 * without harm.
 */
#include "interpose/mpi/call.h"

#if !defined(__x86_64__) && !defined(__aarch64__)
#error "The MPI hooks know the calling conventions of x86-64 and AArch64 only"
#endif

#define HOOK(symbol, row, is_large, is_profiling) \
	VS_EXPORT int symbol(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
			     uintptr_t f, uintptr_t g, uintptr_t h, uintptr_t i, uintptr_t j, \
			     uintptr_t k, uintptr_t l, uintptr_t m) \
	{ \
		static struct vs_mpi_hook hook = { .real.name = #symbol, \
						   .function = VS_MPI_##row, \
						   .large = (is_large), \
						   .profiling = (is_profiling) }; \
		uintptr_t words[VS_MPI_WORDS] = { a, b, c, d, e, f, g, h, i, j, k, l, m }; \
\
		return vs_mpi_call(&hook, words, VS_CALLER); \
	}

#define VS_MPI(name, ...) HOOK(MPI_##name, name, false, false) HOOK(PMPI_##name, name, false, true)
#define VS_MPI_C(name, ...) \
	VS_MPI(name, __VA_ARGS__) \
	HOOK(MPI_##name##_c, name, true, false) HOOK(PMPI_##name##_c, name, true, true)
#include "tracepoints/mpi_calls.def"
