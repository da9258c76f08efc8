/*
 * The datatypes that calls use. Each is decoded at its first use, and types of one shape share an
 * id. An attribute on a derived type tells when it is gone, by whatever path it was freed.
 */
#ifndef VS_INTERPOSE_MPI_TYPES_H
#define VS_INTERPOSE_MPI_TYPES_H

#include "interpose/hash.h"
#include "interpose/mpi/library.h"
#include "interpose/polling.h"
#include "interpose/self.h"

#define VS_CACHED_TYPES 16

/* `id` is 0 if the type is not described. `size` is -1 if it is null or plainly invalid. */
struct vs_type_use {
	uint32_t id;
	int64_t size;
};

struct vs_cached_type {
	uintptr_t handle;
	uint64_t era;
	struct vs_type_use use;
};

extern VS_THREAD_LOCAL struct vs_cached_type vs_cached_types[VS_CACHED_TYPES];
/* Rises whenever a handle loses its meaning. */
extern _Atomic uint64_t vs_type_era;

struct vs_type_use vs_look_up_type(uintptr_t handle, struct vs_cached_type *cached);

/* Describes the type in the trace, unless it has done so before. Not with the requests locked. */
static inline struct vs_type_use vs_use_type(uintptr_t handle)
{
	struct vs_cached_type *cached = &vs_cached_types[vs_scatter(handle) % VS_CACHED_TYPES];

	if (VS_LIKELY(cached->handle == handle && cached->era == VS_PEEK(vs_type_era)))
		return cached->use;
	return vs_look_up_type(handle, cached);
}

/*
 * Before MPI_Type_free, and after MPI_Type_commit or MPI_Type_dup has succeeded; outside
 * vs_enter(). `place` is the call's pointer to the handle.
 */
void vs_type_freeing(const void *place);
void vs_type_committed(const void *place);
/* Likewise after MPI_Type_get_contents. MPICH gives the handles of the parts, and not copies. */
void vs_type_contents_given(uintptr_t type, const void *parts);

/* When the library has closed, and in the child of a fork. */
void vs_types_disown(void);

#endif
