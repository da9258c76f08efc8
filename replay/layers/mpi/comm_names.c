/* The names of members, communicators, windows and files. */
#include "replay/layers/mpi/names.h"

const char *vs_member_name(struct vs_pool *pool, const struct vs_comm *comm, int member)
{
	if (member == VS_ANY)
		return "any rank";
	if (member == VS_PROC_NULL)
		return "MPI_PROC_NULL";
	if (!comm || member < 0 || member >= comm->size)
		return "an unknown rank";
	if (!vs_world_of(comm, member))
		return "a rank of another job";
	return vs_text(pool, "rank %d", vs_rank_of_member(comm, member));
}

const char *vs_comm_noun(enum vs_comm_type type)
{
	return type == VS_WINDOW ? "window" : type == VS_FILE ? "file" : "communicator";
}

const char *vs_comm_name(struct vs_pool *pool, const struct vs_comm *comm)
{
	const char *line;

	if (!comm)
		return "an unknown communicator";
	if (comm->builtin && comm->world && comm->world->first_rank)
		return vs_text(pool, "rank %d's %s", vs_rank_of_member(comm, 0), comm->builtin);
	if (comm->builtin)
		return comm->builtin;
	line = vs_site_of(&comm->made).line;
	if (comm->is_group)
		return vs_join(pool, "the group given", " at ", line);
	if (comm->made.in_call && vs_mpi_info(comm->made.function)->kind == VS_KIND_INIT)
		return "the communicator from MPI_Comm_get_parent";
	return vs_text(pool, "the %s from %s", vs_comm_noun(comm->type),
		       vs_join(pool, vs_call_name(pool, &comm->made), " at ", line));
}
