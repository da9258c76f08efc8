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
	return vs_text(pool, "rank %d", comm->members[member]);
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
	if (comm->builtin)
		return comm->builtin;
	line = vs_site_of(&comm->made).line;
	return vs_text(pool, "the %s from %s", vs_comm_noun(comm->type),
		       vs_join(pool, vs_call_name(pool, &comm->made), " at ", line));
}
