/* MPI-IO in OTF2's terms. How much a call really moved is not recorded, only what it asked for. */
#include "inspect/export/otf2.h"
#include "replay/layers/mpi/files.h"

static struct vs_otf2_record record_of(const struct vs_otf2 *otf2, enum vs_record_kind kind,
				       const struct vs_comm *file)
{
	return (struct vs_otf2_record){ .kind = kind, .comm = vs_otf2_ref(otf2, file) };
}

static bool ends_with(const struct vs_mpi_info *info, const char *end)
{
	return !strcmp(strrchr(info->name, '_') ?: "", end);
}

/* A file has at most one split collective at a time. */
static struct vs_key split_key(const struct vs_otf2 *otf2, const struct vs_comm *file)
{
	return VS_KEY(vs_otf2_ref(otf2, file), VS_R_IO_DONE);
}

static void complete_later(struct vs_otf2 *otf2, struct vs_lane *lane, struct vs_key key,
			   struct vs_otf2_record record)
{
	record.kind = VS_R_IO_DONE;
	free(vs_map_put(vs_otf2_requests(otf2, lane), key, vs_copy(&record, 1, sizeof(record))));
}

static void start_io(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_comm *file,
		     const struct vs_ev_mpi_io *io)
{
	const struct vs_call *call = &vs_mpi_thread(vs_thread_of(lane->process, lane->tid))->call;
	const struct vs_mpi_info *info = vs_mpi_info(io->function);
	struct vs_otf2_record record = record_of(otf2, VS_R_IO, file);
	bool is_split = ends_with(info, "_begin"), goes_on = is_split || vs_mpi_takes(info, 'q');

	record.bytes = (uint64_t)io->bytes;
	record.request = io->head.seq;
	record.operation =
		vs_is_read(io) ? OTF2_IO_OPERATION_MODE_READ : OTF2_IO_OPERATION_MODE_WRITE;
	record.tag = (goes_on ? OTF2_IO_OPERATION_FLAG_NON_BLOCKING : 0) |
		     (info->kind == VS_KIND_COLLECTIVE ? OTF2_IO_OPERATION_FLAG_COLLECTIVE : 0);
	vs_otf2_add(otf2, lane, record);
	record.kind = goes_on ? VS_R_IO_ISSUED : VS_R_IO_DONE;
	vs_otf2_add_at_return(otf2, lane, record);
	if (is_split)
		complete_later(otf2, lane, split_key(otf2, file), record);
	else if (goes_on && call->ops.len)
		complete_later(otf2, lane, VS_KEY(call->ops.at[0]->id), record);
}

static void follow_collective(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_op *op)
{
	VS_FREED struct vs_otf2_record *split = NULL;

	if (op->at.function == VS_MPI_File_close)
		vs_otf2_add_at_return(otf2, lane, record_of(otf2, VS_R_FILE_CLOSED, op->comm));
	if (ends_with(vs_mpi_info(op->at.function), "_end"))
		split = vs_map_take(vs_otf2_requests(otf2, lane), split_key(otf2, op->comm));
	if (split)
		vs_otf2_add_at_return(otf2, lane, *split);
}

static const struct vs_comm *file_of(const struct vs_lane *lane, uint32_t id)
{
	const struct vs_comm *comm = vs_comm_numbered(lane->process, id);

	return comm && comm->type == VS_FILE ? comm : NULL;
}

void vs_otf2_follow_files(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_event *event)
{
	const struct vs_op *op = vs_joined_op(otf2->job);
	const union vs_payload *as = &event->as;

	if (event->id == VS_EV_mpi_comm && !event->first_seq && file_of(lane, as->mpi_comm.comm))
		vs_otf2_add(otf2, lane,
			    record_of(otf2, VS_R_FILE_OPENED, file_of(lane, as->mpi_comm.comm)));
	else if (event->id == VS_EV_mpi_io && as->mpi_io.bytes >= 0 &&
		 file_of(lane, as->mpi_io.comm))
		start_io(otf2, lane, file_of(lane, as->mpi_io.comm), &as->mpi_io);
	else if (event->id == VS_EV_mpi_collective && op && op->comm && op->comm->type == VS_FILE)
		follow_collective(otf2, lane, op);
}
