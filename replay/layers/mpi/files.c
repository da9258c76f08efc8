#include "replay/layers/mpi/files.h"

#include "replay/layers/mpi/names.h"

#include <inttypes.h>

void vs_start_io(const struct vs_ev_mpi_io *io, const struct vs_mark *at, struct vs_op *request)
{
	struct vs_data memory = vs_data_of(at->process, io->type, io->buffer, io->count);

	vs_mpi_job(at->process->job)->file_calls++;
	if (request && io->bytes > 0) {
		struct vs_data *kept = vs_is_read(io) ? &request->received : &request->sent;

		if (!kept->type)
			*kept = vs_data_get(&memory);
	}
	if (io->bytes > 0)
		VS_NOTIFY(at->process->job, io_started, at, &memory, vs_is_read(io), request);
	vs_data_put(&memory);
}

const char *vs_io_details(struct vs_pool *pool, const struct vs_process *process,
			  const struct vs_ev_mpi_io *io)
{
	const struct vs_comm *file = vs_comm_numbered(process, io->comm);
	const char *text = NULL;

	if (io->bytes >= 0)
		text = vs_text(pool, "%s %s", vs_is_read(io) ? "reads" : "writes",
			       vs_counted(pool, io->bytes, "byte"));
	if (vs_mpi_takes(vs_mpi_info(io->function), 'a'))
		text = vs_join(pool, text, " ", vs_text(pool, "at offset %" PRId64, io->offset));
	return vs_join(pool, text, ", ",
		       file ? vs_text(pool, "on %s", vs_comm_name(pool, file)) : NULL);
}
