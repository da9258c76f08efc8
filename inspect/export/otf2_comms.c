/* Numbers communicators, windows and files for the archive, each from 0, as they are made. */
#include "inspect/export/otf2.h"
#include "replay/layers/mpi/names.h"

#define FIRST_SWEEP 1024

struct numbered {
	struct vs_comm *comm;
	uint32_t ref;
};

static void free_numbered(void *numbered)
{
	vs_comm_put(((struct numbered *)numbered)->comm);
	free(numbered);
}

/* No event can name one that only we still hold. */
static void sweep(struct vs_otf2 *otf2)
{
	if (vs_map_count(&otf2->numbered) < otf2->sweep_at)
		return;
	VS_EACH_VALUE(struct numbered, each, otf2->numbered)
		if (each->comm->refs == 1)
			free_numbered(vs_map_take(&otf2->numbered, VS_KEY(each->comm->id)));
	otf2->sweep_at = FIRST_SWEEP + 2 * vs_map_count(&otf2->numbered);
}

uint32_t vs_otf2_ref(const struct vs_otf2 *otf2, const struct vs_comm *comm)
{
	const struct numbered *numbered = vs_map_get(&otf2->numbered, VS_KEY(comm->id));

	return numbered ? numbered->ref : OTF2_UNDEFINED_UINT32;
}

static OTF2_CommRef add_comm(struct vs_otf2 *otf2, struct vs_comm *comm, const char *name)
{
	struct vs_otf2_comm head = { vs_otf2_string(otf2, name), comm->size, comm->first_group,
				     comm->world, comm->worlds ? vs_comm_get(comm) : NULL };

	vs_spool_write(&otf2->spool, &otf2->comms, &head, sizeof(head));
	vs_spool_write(&otf2->spool, &otf2->comms, comm->members,
		       (size_t)comm->size * sizeof(*comm->members));
	return otf2->counts[VS_COMMUNICATOR]++;
}

/* OTF2 gives it its members by a communicator. One is made up if the trace lacks that. */
static uint32_t add_object(struct vs_otf2 *otf2, struct vs_comm *comm, const struct vs_event *event)
{
	const struct vs_comm *parent =
		vs_comm_numbered(otf2->job->joined.at.process, event->as.mpi_comm.parent);
	const char *name = vs_comm_name(&otf2->pool, comm);
	struct vs_otf2_object object = {
		.type = comm->type,
		.name = vs_otf2_string(otf2, name),
		.is_older = event->time < otf2->window.from || event->first_seq,
	};

	object.comm = parent && parent->type == VS_COMMUNICATOR && parent->size == comm->size
			      ? vs_otf2_ref(otf2, parent)
			      : add_comm(otf2, comm, vs_text(&otf2->pool, "the ranks of %s", name));
	vs_spool_write(&otf2->spool, &otf2->objects, &object, sizeof(object));
	return otf2->counts[comm->type]++;
}

void vs_otf2_note_comm(void *data, const struct vs_event *event)
{
	struct vs_otf2 *otf2 = data;
	struct vs_comm *comm =
		event->id == VS_EV_mpi_comm
			? vs_comm_numbered(otf2->job->joined.at.process, event->as.mpi_comm.comm)
			: NULL;
	struct numbered numbered = { comm, 0 };

	if (!comm || vs_map_get(&otf2->numbered, VS_KEY(comm->id)))
		return;
	numbered.ref = comm->type == VS_COMMUNICATOR
			       ? add_comm(otf2, comm, vs_comm_name(&otf2->pool, comm))
			       : add_object(otf2, comm, event);
	vs_comm_get(comm);
	vs_map_put(&otf2->numbered, VS_KEY(comm->id), vs_copy(&numbered, 1, sizeof(numbered)));
	sweep(otf2);
	vs_pool_clear(&otf2->pool);
}

void vs_otf2_forget_comms(struct vs_otf2 *otf2)
{
	vs_map_clear(&otf2->numbered, free_numbered);
	vs_spooled_clear(&otf2->comms);
	vs_spooled_clear(&otf2->objects);
}
