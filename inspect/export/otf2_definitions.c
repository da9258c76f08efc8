/* An archive's definitions. Each must come after those that it names. */
#include "inspect/export/otf2.h"
#include "replay/model/names.h"

#define MACHINE 0
#define ALL_RANKS 0
#define MPI_IO 0

struct definer {
	struct vs_otf2 *otf2;
	OTF2_GlobalDefWriter *writer;
	size_t strings; /* those that are defined */
	/* Of uint32_t: nodes by their names, and so on. */
	struct vs_map hosts, processes, groups;
	uint32_t process_count;
};

#define DEFINE(d, what, ...) OTF2_GlobalDefWriter_Write##what((d)->writer, __VA_ARGS__)

static OTF2_StringRef string(struct definer *d, const char *text)
{
	OTF2_StringRef ref = vs_otf2_string(d->otf2, text);

	if (ref == d->strings)
		DEFINE(d, String, (OTF2_StringRef)d->strings++, vs_printable(&d->otf2->pool, text));
	return ref;
}

static void define_words(struct definer *d)
{
	static const struct {
		const char *name, *meaning;
		OTF2_Type type;
	} attributes[VS_ATTRIBUTES] = {
		[VS_A_SITE] = { "site", "The program's source line", OTF2_TYPE_STRING },
		[VS_A_RESULT] = { "detail", "An opcode, a state, or how it ended",
				  OTF2_TYPE_STRING },
		[VS_A_QP] = { "qp", "The number of the queue pair", OTF2_TYPE_UINT32 },
		[VS_A_BYTES] = { "bytes", "The size of the message", OTF2_TYPE_UINT64 },
		[VS_A_PEER] = { "peer", "The rank at the other end", OTF2_TYPE_UINT32 },
	};

	VS_EACH_VALUE(struct vs_otf2_string, each, d->otf2->strings)
		DEFINE(d, String, (OTF2_StringRef)d->strings++, each->text);
	DEFINE(d, Paradigm, OTF2_PARADIGM_MPI, string(d, "MPI"), OTF2_PARADIGM_CLASS_PROCESS);
	for (uint32_t i = 0; i < VS_ATTRIBUTES; i++)
		DEFINE(d, Attribute, i, string(d, attributes[i].name),
		       string(d, attributes[i].meaning), attributes[i].type);
	VS_EACH_VALUE(struct vs_otf2_region, region, d->otf2->regions)
		DEFINE(d, Region, region->ref, region->name, region->name, 0, region->role,
		       region->paradigm, OTF2_REGION_FLAG_NONE, OTF2_UNDEFINED_STRING, 0, 0);
}

static OTF2_SystemTreeNodeRef host_node(struct definer *d, const char *host)
{
	OTF2_StringRef name = string(d, host);
	uint32_t *node = vs_map_ensure(&d->hosts, VS_KEY(name), sizeof(*node));

	if (!*node) {
		*node = (uint32_t)vs_map_count(&d->hosts);
		DEFINE(d, SystemTreeNode, *node, name, string(d, "node"), MACHINE);
		DEFINE(d, SystemTreeNodeDomain, *node, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
	}
	return *node;
}

static const char *process_name(struct vs_pool *pool, const struct vs_location *location)
{
	return location->process ? location->process->name
				 : vs_text(pool, "rank %d (not seen)", location->world_rank);
}

static OTF2_LocationGroupRef define_process(struct definer *d, const struct vs_location *location)
{
	const struct vs_process *process = location->process;
	const uint32_t *known = process ? vs_map_get(&d->processes, VS_KEY(process->number)) : NULL;
	OTF2_SystemTreeNodeRef node;

	if (known)
		return *known;
	node = host_node(d, process ? process->host : "unknown");
	DEFINE(d, LocationGroup, d->process_count,
	       string(d, process_name(&d->otf2->pool, location)), OTF2_LOCATION_GROUP_TYPE_PROCESS,
	       node, OTF2_UNDEFINED_LOCATION_GROUP);
	if (process)
		vs_map_put(&d->processes, VS_KEY(process->number),
			   vs_copy(&d->process_count, 1, sizeof(d->process_count)));
	return d->process_count++;
}

static void define_locations(struct definer *d)
{
	struct vs_otf2 *otf2 = d->otf2;

	DEFINE(d, SystemTreeNode, MACHINE, string(d, "job"), string(d, "machine"),
	       OTF2_UNDEFINED_SYSTEM_TREE_NODE);
	DEFINE(d, SystemTreeNodeDomain, MACHINE, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
	for (size_t i = 0; i < otf2->ordered.len; i++) {
		const struct vs_location *location = otf2->ordered.at[i];
		OTF2_LocationGroupRef group = define_process(d, location);
		const char *name = process_name(&otf2->pool, location);

		if (location->process && location->tid != location->process->pid)
			name = vs_text(&otf2->pool, "%s, thread %u", name, location->tid);
		DEFINE(d, Location, i, string(d, name), OTF2_LOCATION_TYPE_CPU_THREAD,
		       location->events, group);
		vs_pool_clear(&otf2->pool);
	}
}

/* The location of a world's rank 0; or for NULL, the number of all worlds' ranks. */
static uint32_t first_location(const struct vs_job *job, const struct vs_world *world)
{
	uint32_t count = 0;

	for (size_t i = 0;
	     i < vs_mpi_job(job)->worlds.len && vs_mpi_job(job)->worlds.at[i] != world; i++)
		count += (uint32_t)vs_mpi_job(job)->worlds.at[i]->size;
	return count;
}

static OTF2_GroupRef group_of(struct definer *d, const uint64_t *members, int32_t count)
{
	uint32_t *group = vs_map_ensure(
		&d->groups, VS_KEY(vs_digest(members, (size_t)count * sizeof(*members)), count),
		sizeof(*group));

	if (!*group) {
		*group = (uint32_t)(vs_map_count(&d->otf2->groups) + vs_map_count(&d->groups));
		DEFINE(d, Group, *group, 0, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
		       OTF2_GROUP_FLAG_NONE, (uint32_t)count, members);
	}
	return *group;
}

static uint64_t location_of(const struct vs_job *job, const struct vs_comm *comm, int member)
{
	const struct vs_world *world = vs_world_of(comm, member);

	return world ? first_location(job, world) + (uint64_t)comm->members[member]
		     : OTF2_UNDEFINED_UINT64;
}

static void define_comm(struct definer *d, OTF2_CommRef ref, const struct vs_otf2_comm *comm)
{
	VS_FREED uint64_t *members = vs_alloc((size_t)comm->size + 1, sizeof(*members));
	uint32_t first = first_location(d->otf2->job, comm->world);
	OTF2_GroupRef group;

	for (int32_t i = 0, rank = 0; i < comm->size; i++) {
		vs_spool_read(&d->otf2->spool, &d->otf2->comms, &rank, sizeof(rank));
		members[i] = comm->spanning ? location_of(d->otf2->job, comm->spanning, i)
					    : first + (uint64_t)rank;
	}
	vs_comm_put(comm->spanning);
	group = group_of(d, members, comm->first_group);
	if (comm->first_group == comm->size)
		DEFINE(d, Comm, ref, comm->name, group, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
	else
		DEFINE(d, InterComm, ref, comm->name, group,
		       group_of(d, members + comm->first_group, comm->size - comm->first_group),
		       OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

static void define_epoch_group(struct definer *d, const struct vs_otf2_group *group)
{
	VS_FREED uint64_t *members = vs_alloc(group->size + 1, sizeof(*members));

	for (uint32_t i = 0; i < group->size; i++) {
		const struct vs_mpi_process *member = vs_mpi(group->members[i]);

		members[i] = first_location(d->otf2->job, member->world) + (uint64_t)member->rank;
	}
	DEFINE(d, Group, VS_OTF2_FIRST_GROUP + group->index, 0, OTF2_GROUP_TYPE_COMM_GROUP,
	       OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, group->size, members);
}

static void define_comms(struct definer *d)
{
	struct vs_otf2 *otf2 = d->otf2;
	uint32_t ranks = first_location(otf2->job, NULL);
	uint64_t *members = vs_alloc(ranks + 1, sizeof(*members));
	struct vs_otf2_comm comm;

	for (uint32_t i = 0; i < ranks; i++)
		members[i] = i;
	if (ranks)
		DEFINE(d, Group, ALL_RANKS, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
		       OTF2_GROUP_FLAG_NONE, ranks, members);
	VS_EACH_VALUE(struct vs_otf2_group, group, otf2->groups)
		define_epoch_group(d, group);
	vs_spool_rewind(&otf2->spool, &otf2->comms);
	for (OTF2_CommRef ref = 0; vs_spool_read(&otf2->spool, &otf2->comms, &comm, sizeof(comm));
	     ref++)
		define_comm(d, ref, &comm);
	free(members);
}

/* Neither a file's name nor its mode is recorded, so each opening is a file of its own. */
static void define_file(struct definer *d, OTF2_IoHandleRef ref, const struct vs_otf2_object *file)
{
	if (!ref)
		DEFINE(d, IoParadigm, MPI_IO, string(d, "MPI-IO"), string(d, "MPI I/O"),
		       OTF2_IO_PARADIGM_CLASS_PARALLEL, OTF2_IO_PARADIGM_FLAG_NONE, 0, NULL, NULL,
		       NULL);
	DEFINE(d, IoRegularFile, ref, file->name, MACHINE);
	DEFINE(d, IoHandle, ref, file->name, ref, MPI_IO,
	       file->is_older ? OTF2_IO_HANDLE_FLAG_PRE_CREATED : OTF2_IO_HANDLE_FLAG_NONE,
	       file->comm, OTF2_UNDEFINED_IO_HANDLE);
	if (file->is_older)
		DEFINE(d, IoPreCreatedHandleState, ref, OTF2_IO_ACCESS_MODE_READ_WRITE,
		       OTF2_IO_STATUS_FLAG_NONE);
}

static void define_objects(struct definer *d)
{
	struct vs_otf2 *otf2 = d->otf2;
	struct vs_otf2_object object;
	uint32_t windows = 0, files = 0;

	vs_spool_rewind(&otf2->spool, &otf2->objects);
	while (vs_spool_read(&otf2->spool, &otf2->objects, &object, sizeof(object))) {
		if (object.type == VS_FILE)
			define_file(d, files++, &object);
		else
			DEFINE(d, RmaWin, windows++, object.name, object.comm,
			       object.is_older ? OTF2_RMA_WIN_FLAG_NONE
					       : OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
	}
}

void vs_otf2_write_definitions(struct vs_otf2 *otf2, OTF2_GlobalDefWriter *writer)
{
	struct definer d = { .otf2 = otf2, .writer = writer };

	DEFINE(&d, ClockProperties, VS_SECOND, (uint64_t)otf2->window.from,
	       (uint64_t)(otf2->end - otf2->window.from) + 1, OTF2_UNDEFINED_TIMESTAMP);
	define_words(&d);
	define_locations(&d);
	define_comms(&d);
	define_objects(&d);
	vs_map_clear(&d.hosts, free);
	vs_map_clear(&d.processes, free);
	vs_map_clear(&d.groups, free);
}
