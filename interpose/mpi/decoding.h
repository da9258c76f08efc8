/* Works out a datatype's shape by asking the library how it was made. The work is bounded. */
#ifndef VS_INTERPOSE_MPI_DECODING_H
#define VS_INTERPOSE_MPI_DECODING_H

#include "interpose/mpi/recipes.h"
#include "interpose/mpi/shapes.h"

/* -1 if the library refuses the handle. */
int64_t vs_ask_type_size(uintptr_t type);
/* The handle must be valid, and `shape` zeroed. Returns how the type was made. */
enum vs_combiner vs_decode_type(uintptr_t type, struct vs_shape *shape);

#endif
