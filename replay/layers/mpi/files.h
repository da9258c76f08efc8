/* Calls on files. Those that are collective are collectives like any other. */
#ifndef VS_REPLAY_LAYERS_MPI_FILES_H
#define VS_REPLAY_LAYERS_MPI_FILES_H

#include "replay/layers/mpi/mpi.h"

static inline bool vs_is_read(const struct vs_ev_mpi_io *io)
{
	return vs_mpi_takes(vs_mpi_info(io->function), 'B');
}

/* `request` is that of a nonblocking call, or NULL. */
void vs_start_io(const struct vs_ev_mpi_io *io, const struct vs_mark *at, struct vs_op *request);
/* "writes 512 bytes at offset 8, on the file from ...". */
const char *vs_io_details(struct vs_pool *pool, const struct vs_process *process,
			  const struct vs_ev_mpi_io *io);

#endif
