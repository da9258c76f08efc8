/*
 * The MPI library of a reader that a launcher has started. It is loaded when it is needed, so one
 * build works with Open MPI, with MPICH and its relatives, and with none.
 */
#ifndef VS_REPLAY_PARALLEL_LIBRARY_H
#define VS_REPLAY_PARALLEL_LIBRARY_H

#include "base/text.h"

/* An int or a pointer, by the ABI. Both are passed in a register. */
typedef uintptr_t vs_mpi_handle;

/* Room for any ABI's. */
struct vs_mpi_status {
	uint64_t words[8];
};

struct vs_mpi_library {
	const char *name;
	vs_mpi_handle world, byte;

	int (*Init_thread)(int *argc, char ***argv, int required, int *provided);
	int (*Finalize)(void);
	int (*Abort)(vs_mpi_handle comm, int status);
	int (*Comm_rank)(vs_mpi_handle comm, int *rank);
	int (*Comm_size)(vs_mpi_handle comm, int *size);
	int (*Isend)(const void *bytes, int count, vs_mpi_handle type, int to, int tag,
		     vs_mpi_handle comm, vs_mpi_handle *request);
	int (*Irecv)(void *bytes, int count, vs_mpi_handle type, int from, int tag,
		     vs_mpi_handle comm, vs_mpi_handle *request);
	int (*Iprobe)(int from, int tag, vs_mpi_handle comm, int *found,
		      struct vs_mpi_status *status);
	int (*Test)(vs_mpi_handle *request, int *is_done, struct vs_mpi_status *status);
	int (*Get_count)(const struct vs_mpi_status *status, vs_mpi_handle type, int *count);
};

/* Returns NULL, or why there is none, in a sentence of the pool's. */
const char *vs_load_mpi(struct vs_mpi_library *library, struct vs_pool *pool);

#endif
