/* The datatypes that calls use. */
#ifndef VS_INTERPOSE_MPI_TYPES_H
#define VS_INTERPOSE_MPI_TYPES_H

#include "interpose/mpi/library.h"

/* `id` is 0, and `size` -1, for a type that is null or plainly invalid. */
struct vs_type_use {
	uint32_t id;
	int64_t size;
};

/* Describes the type in the trace, unless it has done so before. */
struct vs_type_use vs_use_type(uintptr_t handle);

#endif
