#include "interpose/mpi/library.h"

#include "interpose/mpi/ask.h"
#include "interpose/mpi/sessions.h"
#include "interpose/mpi/types.h"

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
	if (openings <= 0)
		vs_types_disown();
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

static void describe_world(uintptr_t group, void *data)
{
	struct vs_ev_mpi_init *event = data;

	ASK(Group_rank, group, AT(&event->rank));
	ASK(Group_size, group, AT(&event->ranks));
}

void vs_library_describe(struct vs_ev_mpi_init *event, char **version)
{
	int level = 0, found = 0, *tag_ub = NULL;

	event->library = *version = get_version();
	event->abi = vs_abi.name;
	if (vs_abi.name == VS_ABI_UNKNOWN)
		return;
	if (event->by_session) {
		vs_with_session_world(describe_world, event);
		/* Each session has a level of its own. */
		event->thread_multiple = true;
		return;
	}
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

/* The ranks of a group, and what each is in other groups: -1 until it has been found in one. */
struct translation {
	uintptr_t group;
	int size, found, offset;
	int *ranks, *answers, *results;
};

static void look_in(uintptr_t other, void *data)
{
	struct translation *t = data;

	if (!ASK(Group_translate_ranks, t->group, (uintptr_t)t->size, AT(t->ranks), other,
		 AT(t->answers)))
		return;
	for (int i = 0; i < t->size; i++) {
		if (t->answers[i] < 0 || t->results[i] >= 0)
			continue;
		t->results[i] = t->offset + t->answers[i];
		t->found++;
	}
}

static void look_in_comm(uintptr_t comm, bool is_remote, struct translation *t)
{
	uintptr_t group = 0;

	if (is_remote ? !ASK(Comm_remote_group, comm, AT(&group))
		      : !ASK(Comm_group, comm, AT(&group)))
		return;
	look_in(vs_handle_at(&group, 0), t);
	ASK(Group_free, AT(&group));
}

/* Into ranks of `parent`, or with NULL of the world. */
static void translate(struct translation *t, const struct vs_comm *parent)
{
	for (int i = 0; i < t->size; i++) {
		t->ranks[i] = i;
		t->results[i] = -1;
	}
	if (parent)
		look_in_comm(parent->key, false, t);
	else if (world_openings > 0)
		look_in_comm(vs_abi.comm_world, false, t);
	else
		vs_with_session_world(look_in, t);
	if (!parent || !parent->remote.size)
		return;
	t->offset = parent->local.size;
	look_in_comm(parent->key, true, t);
}

static void list_members(uintptr_t group, const struct vs_comm *parent, struct vs_members *members)
{
	struct translation t = { .group = group };

	free(members->runs);
	*members = (struct vs_members){ .foreign = true };
	if (!ASK(Group_size, group, AT(&t.size)) || t.size <= 0)
		return;
	members->size = t.size;
	t.ranks = calloc(3 * (size_t)t.size, sizeof(*t.ranks));
	if (!t.ranks)
		return;
	t.answers = t.ranks + t.size;
	t.results = t.answers + t.size;
	translate(&t, parent);
	members->foreign = t.found < t.size;
	fold_into_runs(t.results, members);
	members->in_parent = parent && !members->foreign;
	members->foreign |= parent != NULL;
	free(t.ranks);
}

/* Nothing but its parent can tell who the members of another world are. */
static bool can_tell_strangers(const struct vs_comm *parent)
{
	return parent && parent->rank >= 0 && (parent->local.foreign || parent->remote.foreign);
}

bool vs_looks_like_group(uintptr_t group)
{
	enum { MPICH_KIND = 0x3c000000, MPICH_STORAGE_SHIFT = 30 };

	if (vs_abi.name == VS_ABI_MPICH)
		return group >> MPICH_STORAGE_SHIFT && (group & MPICH_KIND) == vs_abi.group_null;
	return group && group != vs_abi.group_null;
}

int vs_group_members(uintptr_t group, const struct vs_comm *parent, struct vs_members *members)
{
	int rank = -1;

	if (!ASK(Group_rank, group, AT(&rank)) || rank < 0)
		return -1;
	list_members(group, NULL, members);
	if (members->foreign && can_tell_strangers(parent))
		list_members(group, parent, members);
	return rank;
}

static void list_groups(uintptr_t comm, const struct vs_comm *parent, struct vs_members *local,
			struct vs_members *remote)
{
	uintptr_t group = 0;
	int inter = 0;

	if (ASK(Comm_group, comm, AT(&group))) {
		list_members(vs_handle_at(&group, 0), parent, local);
		ASK(Group_free, AT(&group));
	}
	ASK(Comm_test_inter, comm, AT(&inter));
	if (inter && ASK(Comm_remote_group, comm, AT(&group))) {
		list_members(vs_handle_at(&group, 0), parent, remote);
		ASK(Group_free, AT(&group));
	}
}

int vs_comm_members(uintptr_t comm, const struct vs_comm *parent, struct vs_members *local,
		    struct vs_members *remote)
{
	int rank = -1;

	ASK(Comm_rank, comm, AT(&rank));
	list_groups(comm, NULL, local, remote);
	if ((local->foreign || remote->foreign) && can_tell_strangers(parent))
		list_groups(comm, parent, local, remote);
	return rank;
}
