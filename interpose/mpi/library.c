#include "interpose/mpi/library.h"

#include "interpose/mpi/ask.h"

#include <stdlib.h>
#include <string.h>

#define MAX_VERSION_STRING 8192
#define MAX_VERSION_RECORDED 120
#define MAX_RUNS 4096

enum status_field { SOURCE, TAG, ERROR };

static _Atomic int openings, world_openings;

void vs_library_opened(bool world, int change)
{
	openings += change;
	if (world)
		world_openings += change;
}

bool vs_library_is_open(void)
{
	return openings > 0;
}

static char *get_version(void)
{
	char *version = calloc(1, MAX_VERSION_STRING + 1);
	int length;

	if (!version || !ASK(Get_library_version, AT(version), AT(&length)))
		return version;
	version[MAX_VERSION_RECORDED] = '\0';
	for (char *at = version; *at; at++) {
		if (*at == '\t')
			*at = ' ';
		if (*at == '\n')
			at[0] = at[1] = '\0';
	}
	return version;
}

void vs_library_describe(struct vs_ev_mpi_init *event, char **version)
{
	int level = 0, found = 0, *tag_ub = NULL;

	event->library = *version = get_version();
	event->abi = vs_abi.name;
	if (vs_abi.name == VS_ABI_UNKNOWN)
		return;
	ASK(Comm_rank, vs_abi.comm_world, AT(&event->rank));
	ASK(Comm_size, vs_abi.comm_world, AT(&event->ranks));
	ASK(Query_thread, AT(&level));
	event->thread_multiple = vs_abi_is_thread_multiple(level);
	ASK(Comm_get_attr, vs_abi.comm_world, (uintptr_t)vs_abi.tag_ub_key, AT(&tag_ub),
	    AT(&found));
	if (found && tag_ub)
		event->tag_ub = *tag_ub;
}

static int status_field(const void *status, enum status_field field)
{
	return ((const int *)((const char *)status + vs_abi.status_source))[field];
}

enum vs_mpi_error vs_status_error(const void *status)
{
	return vs_abi_error(status_field(status, ERROR));
}

/* The size of a message is a private field, but its place in the structure is part of the ABI. */
static bool read_bytes(const void *status, int64_t *bytes)
{
	enum { OPEN_MPI_COUNT = 2 };
	enum { MPICH_COUNT_LOW, MPICH_COUNT_HIGH };
	const uint32_t *words = status;

	if (vs_abi.name == VS_ABI_OPEN_MPI) {
		memcpy(bytes, (const char *)status + OPEN_MPI_COUNT * sizeof(*bytes),
		       sizeof(*bytes));
		return *bytes >= 0;
	}
	*bytes = words[MPICH_COUNT_LOW];
	return vs_abi.name == VS_ABI_MPICH && !words[MPICH_COUNT_HIGH];
}

void vs_status_read(const void *status, struct vs_status *read)
{
	int bytes = 0;

	read->source = vs_abi_rank(status_field(status, SOURCE));
	read->tag = vs_abi_tag(status_field(status, TAG));
	if (read_bytes(status, &read->bytes))
		return;
	ASK(Get_count, AT(status), vs_abi.type_byte, AT(&bytes));
	read->bytes = bytes;
	if (bytes == VS_MPI_UNDEFINED &&
	    !ASK(Get_elements_x, AT(status), vs_abi.type_byte, AT(&read->bytes)))
		read->bytes = VS_NO_SIZE;
}

bool vs_status_cancelled(const void *status)
{
	int cancelled = 0;

	return ASK(Test_cancelled, AT(status), AT(&cancelled)) && cancelled;
}

static void fold_into_runs(const int *ranks, struct vs_members *members)
{
	size_t most = members->size < MAX_RUNS ? (size_t)members->size : MAX_RUNS;
	int at = 0;

	members->runs = malloc(3 * most * sizeof(*members->runs));
	while (members->runs && at < members->size && members->length < 3 * most) {
		int32_t *run = members->runs + members->length;
		int count = 1, stride = at + 1 < members->size ? ranks[at + 1] - ranks[at] : 1;

		while (at + count < members->size &&
		       ranks[at + count] - ranks[at + count - 1] == stride)
			count++;
		run[0] = ranks[at];
		run[1] = count;
		run[2] = stride;
		members->length += 3;
		at += count;
	}
	members->foreign |= at < members->size;
}

static void translate(uintptr_t group, struct vs_members *members)
{
	int *ranks = calloc(2 * (size_t)members->size, sizeof(*ranks)), *in_world;
	uintptr_t world = 0;

	if (!ranks || !ASK(Comm_group, vs_abi.comm_world, AT(&world))) {
		free(ranks);
		return;
	}
	in_world = ranks + members->size;
	for (int i = 0; i < members->size; i++)
		ranks[i] = i;
	if (ASK(Group_translate_ranks, group, (uintptr_t)members->size, AT(ranks),
		vs_handle_at(&world, 0), AT(in_world))) {
		members->foreign = false;
		for (int i = 0; i < members->size; i++) {
			if (in_world[i] == VS_MPI_UNDEFINED) {
				in_world[i] = -1;
				members->foreign = true;
			}
		}
		fold_into_runs(in_world, members);
	}
	ASK(Group_free, AT(&world));
	free(ranks);
}

/* Frees the group whose handle is at `group`. A program that uses only sessions has no world. */
static void list_members(uintptr_t *group, struct vs_members *members)
{
	members->foreign = true;
	if (ASK(Group_size, vs_handle_at(group, 0), AT(&members->size)) && members->size > 0 &&
	    world_openings > 0)
		translate(vs_handle_at(group, 0), members);
	ASK(Group_free, AT(group));
}

int vs_comm_members(uintptr_t comm, struct vs_members *local, struct vs_members *remote)
{
	uintptr_t group = 0;
	int rank = -1, inter = 0;

	ASK(Comm_rank, comm, AT(&rank));
	if (ASK(Comm_group, comm, AT(&group)))
		list_members(&group, local);
	ASK(Comm_test_inter, comm, AT(&inter));
	if (inter && ASK(Comm_remote_group, comm, AT(&group)))
		list_members(&group, remote);
	return rank;
}
