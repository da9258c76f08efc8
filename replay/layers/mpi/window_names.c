/* Accesses and epochs in words. */
#include "replay/layers/mpi/names.h"
#include "tracepoints/schema.h"

#include <inttypes.h>

static const char *place_text(struct vs_pool *pool, const struct vs_rma *access)
{
	const struct vs_window_member *target = &access->comm->window->members[access->target];
	struct vs_data place;

	if (!vs_rma_place(access, &place))
		return vs_text(pool, "displacement %" PRId64, access->displacement);
	if (!target->unit)
		return vs_text(pool, "address 0x%" PRIx64, place.address);
	return vs_text(pool, "byte %" PRId64, (int64_t)place.address);
}

const char *vs_rma_details(struct vs_pool *pool, const struct vs_rma *access)
{
	const char *text;

	if (!access)
		return "on an unknown window";
	text = vs_data_text(pool, &access->remote)
		       ?: access->bytes < 0 ? "data"
					    : vs_counted(pool, access->bytes, "byte");
	text = vs_text(
		pool, "%s %s %s of %s", text,
		access->effect == VS_RMA_READS || access->effect == VS_RMA_FETCHES ? "from" : "to",
		place_text(pool, access), vs_member_name(pool, access->comm, access->target));
	text = vs_join(pool, text, ", ", access->op ? vs_mpi_op_name(access->op) : NULL);
	return vs_text(pool, "%s, on %s", text, vs_comm_name(pool, access->comm));
}

const char *vs_lock_text(struct vs_pool *pool, const struct vs_comm *window, int target,
			 bool exclusive)
{
	return vs_text(pool, "%s lock on %s", exclusive ? "exclusive" : "shared",
		       target == VS_ANY ? "all ranks" : vs_member_name(pool, window, target));
}

static const char *group_text(struct vs_pool *pool, const struct vs_comm *window,
			      const struct vs_ev_mpi_epoch *epoch)
{
	VS_LOCAL_SET(ranks);

	for (size_t i = 0; i < epoch->peers_len; i++)
		vs_processes_add(&ranks, vs_member(window, epoch->peers[i]));
	if (epoch->unknown || ranks.all.len < epoch->peers_len)
		return "for an unknown group";
	return ranks.all.len ? vs_text(pool, "for %s", vs_ranks_name(pool, &ranks)) : "for no rank";
}

const char *vs_epoch_details(struct vs_pool *pool, const struct vs_process *process,
			     const struct vs_ev_mpi_epoch *epoch)
{
	const struct vs_comm *window = vs_comm_numbered(process, epoch->comm);
	const char *text = NULL;

	if (!window)
		return "on an unknown window";
	if (epoch->function == VS_MPI_Win_lock || epoch->function == VS_MPI_Win_lock_all)
		text = vs_lock_text(pool, window, epoch->target, epoch->exclusive);
	else if (vs_mpi_takes(vs_mpi_info(epoch->function), 'R'))
		text = group_text(pool, window, epoch);
	else if (epoch->target != VS_ANY)
		text = vs_member_name(pool, window, epoch->target);
	text = vs_join(pool, text, ", ", epoch->no_check ? "MPI_MODE_NOCHECK" : NULL);
	return vs_join(pool, text, ", ", vs_text(pool, "on %s", vs_comm_name(pool, window)));
}
