/* What each recorded MPI call is, from mpi_calls.def. Shared by the hooks and the model. */
#ifndef VS_TRACEPOINTS_MPI_CALLS_H
#define VS_TRACEPOINTS_MPI_CALLS_H

#include "tracepoints/events.h"

#include <string.h>

/* The highest `list` of an `mpi_wait`. */
#define VS_WAIT_LISTS 8

enum vs_mpi_kind {
	VS_KIND_INIT,
	VS_KIND_FINALIZE,
	VS_KIND_ABORT,
	VS_KIND_MESSAGE,
	VS_KIND_MESSAGE_INIT,
	VS_KIND_PROBE,
	VS_KIND_START,
	VS_KIND_WAIT,
	VS_KIND_TEST,
	VS_KIND_CANCEL,
	VS_KIND_REQUEST_FREE,
	VS_KIND_COLLECTIVE,
	VS_KIND_COLLECTIVE_INIT,
	VS_KIND_COMM_FREE,
	VS_KIND_OPAQUE,
};

enum vs_mpi_variety {
	/* sends */
	VS_IS_STANDARD = VS_SEND_STANDARD,
	VS_IS_SYNCHRONOUS = VS_SEND_SYNCHRONOUS,
	VS_IS_BUFFERED = VS_SEND_BUFFERED,
	VS_IS_READY = VS_SEND_READY,
	/* waits and tests */
	VS_IS_ALL,
	VS_IS_ANY,
	VS_IS_SOME,
	/* collectives, by the way their data flows */
	VS_IS_BARRIER,
	VS_IS_BCAST,
	VS_IS_GATHER,
	VS_IS_SCATTER,
	VS_IS_ALLGATHER,
	VS_IS_ALLTOALL,
	VS_IS_REDUCE,
	VS_IS_NEIGHBOR,
	/* calls that are not modelled */
	VS_IS_GROUP,
	VS_IS_SPAWN,
	VS_IS_SESSION,
	VS_IS_BUFFER,
	VS_IS_GENERALIZED,
	VS_IS_PARTITIONED,
	VS_IS_RMA,
	VS_IS_IO,
	VS_IS_NONE,
};

struct vs_mpi_info {
	const char *name;
	enum vs_mpi_kind kind;
	enum vs_mpi_variety variety;
	const char *arguments;
};

/* A number from a later release, or from a damaged trace, gives a call that is not modelled. */
const struct vs_mpi_info *vs_mpi_info(unsigned function);

static inline bool vs_mpi_takes(const struct vs_mpi_info *info, char letter)
{
	return strchr(info->arguments, letter) != NULL;
}

/* A call that looks for something and returns at once if it is not there. */
static inline bool vs_mpi_polls(const struct vs_mpi_info *info)
{
	return info->kind == VS_KIND_TEST || vs_mpi_takes(info, 'f');
}

/* A call that may wait for another rank. */
bool vs_mpi_blocks(const struct vs_mpi_info *info);

#endif
