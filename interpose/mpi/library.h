/*
 * The job's MPI library: which ABI it has, what its constants mean, and the few questions that we
 * ask it. A handle is kept in a word, of which MPICH's ABI uses only the low 32 bits.
 */
#ifndef VS_INTERPOSE_MPI_LIBRARY_H
#define VS_INTERPOSE_MPI_LIBRARY_H

#include "tracepoints/events.h"

#define VS_MPI_UNDEFINED (-32766)
#define VS_LARGEST_STATUS 32
#define VS_MPI_OPS (VS_END_OF_mpi_op - VS_OP_NULL)

struct vs_abi {
	enum vs_mpi_abi name;
	size_t handle_size, status_size;
	size_t status_source; /* offset of MPI_SOURCE, which MPI_TAG and MPI_ERROR follow */
	int any_source, any_tag, proc_null, root;
	int tag_ub_key, thread_multiple;
	uintptr_t comm_null, comm_world, comm_self, request_null, type_null, type_byte;
	uintptr_t window_null, file_null, group_null;
	int lock_exclusive, mode_no_check;
	uintptr_t status_ignore, in_place;
	uintptr_t ops[VS_MPI_OPS]; /* from VS_OP_NULL on */
};

/* An MPI_Status, in the schema's encoding. */
struct vs_status {
	int source, tag;
	int64_t bytes;
};

/* World ranks as runs of first, count and stride. The caller frees `runs`. */
struct vs_members {
	int32_t *runs;
	uint16_t length;
	int size;
	bool foreign;
	bool in_parent; /* as in the event */
};

struct vs_comm;

extern struct vs_abi vs_abi;

/* Fills in vs_abi. With VS_ABI_UNKNOWN, nothing else here may be used. */
void vs_abi_detect(void);

static inline uintptr_t vs_handle(uintptr_t word)
{
	return vs_abi.handle_size == sizeof(uint32_t) ? (uint32_t)word : word;
}

static inline uintptr_t vs_handle_at(const void *array, size_t index)
{
	return vs_abi.handle_size == sizeof(uint32_t) ? ((const uint32_t *)array)[index]
						      : ((const uintptr_t *)array)[index];
}

/* Of a communicator, a window or a file. */
static inline bool vs_is_null_comm(uintptr_t handle)
{
	return handle == vs_abi.comm_null || handle == vs_abi.window_null ||
	       handle == vs_abi.file_null;
}

int vs_abi_rank(int rank);
int vs_abi_tag(int tag);
bool vs_abi_is_thread_multiple(int level);
enum vs_mpi_op vs_abi_op(uintptr_t op);
enum vs_mpi_error vs_abi_error(int code);
enum vs_mpi_error vs_status_error(const void *status);

/* Counts successful initialisations, less finalisations. Outside them the library is not asked. */
void vs_library_opened(bool world, int change);
bool vs_library_is_open(void);
/* Of the world that MPI_Init has opened, or with `by_session` of a session's. */
void vs_library_describe(struct vs_ev_mpi_init *event, char **version);

void vs_status_read(const void *status, struct vs_status *read);
bool vs_status_cancelled(const void *status);
/* Asking about anything else would raise the error in our call, not in the program's. */
bool vs_looks_like_group(uintptr_t group);
/* These two return our rank in it, or -1. `parent` may be NULL. */
int vs_group_members(uintptr_t group, const struct vs_comm *parent, struct vs_members *members);
/* Of a communicator that the library has just made. */
int vs_comm_members(uintptr_t comm, const struct vs_comm *parent, struct vs_members *local,
		    struct vs_members *remote);

#endif
