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
	VS_KIND_ACCESS, /* to a window */
	VS_KIND_EPOCH,	/* opens, flushes or closes one, and is not collective */
	VS_KIND_ATTACH,
	VS_KIND_FILE, /* not collective */
	VS_KIND_OPAQUE,
	VS_KIND_LOCAL, /* recorded only if it fails or crashes */
	VS_KIND_CONVERTER,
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
	/* the rest, by their subject */
	VS_IS_GROUP,
	VS_IS_SPAWN,
	VS_IS_SESSION,
	VS_IS_BUFFER,
	VS_IS_GENERALIZED,
	VS_IS_PARTITIONED,
	VS_IS_RMA,
	VS_IS_IO,
	VS_IS_ANYTIME, /* allowed before MPI_Init and after MPI_Finalize */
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

/* The function behind a symbol of any binding, such as PMPI_Bcast or mpi_bcast_f08ts_; or -1. */
int vs_mpi_function_named(const char *symbol);

static inline bool vs_mpi_takes(const struct vs_mpi_info *info, char letter)
{
	return strchr(info->arguments, letter) != NULL;
}

/* A call that looks for something and returns at once if it is not there. */
static inline bool vs_mpi_polls(const struct vs_mpi_info *info)
{
	return info->kind == VS_KIND_TEST || vs_mpi_takes(info, 'f');
}

/* What has members and numbered collectives. All three are called `comm`, and share their ids. */
enum vs_comm_type { VS_COMMUNICATOR, VS_WINDOW, VS_FILE };

/* That of its argument N or F. */
static inline enum vs_comm_type vs_mpi_subject(const struct vs_mpi_info *info)
{
	return info->variety == VS_IS_RMA  ? VS_WINDOW
	       : info->variety == VS_IS_IO ? VS_FILE
					   : VS_COMMUNICATOR;
}

/* That of its argument m. */
static inline enum vs_comm_type vs_mpi_acts_on(const struct vs_mpi_info *info)
{
	return vs_mpi_subject(info) && !vs_mpi_takes(info, 'N') ? vs_mpi_subject(info)
								: VS_COMMUNICATOR;
}

/* A call that may wait for another rank. */
bool vs_mpi_blocks(const struct vs_mpi_info *info);

#endif
