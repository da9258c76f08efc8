#include "interpose/mpi/meetings.h"

#include "interpose/mpi/ask.h"

#include <ctype.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>

/* MPI_MAX_PORT_NAME and MPI_MAX_STRINGTAG_LEN are at most this. */
#define LONGEST_NAME 1024

/* Arguments that have no letter. */
enum { SPAWN_COUNT = 2, COMMANDS = 0, SPAWN_COUNTS = 3, SOCKET = 0, PEER_COMM = 2, PEER = 3 };

static atomic_bool knows_other_worlds;

static uint64_t digest_of(const char *text, size_t length)
{
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	return vs_mix_text(text, length);
}

static uint64_t digest_of_name(const struct vs_call *call)
{
	const char *name = vs_pointer(call, 'P');

	return name ? digest_of(name, strnlen(name, LONGEST_NAME)) : 0;
}

/* ---- Groups. The call is the one collective of a communicator that stands for its group. ---- */

static uintptr_t handle_of_stand_in(const struct vs_call *call)
{
	return ~(uintptr_t)call;
}

static const struct vs_comm *parent_of_group(struct vs_call *call)
{
	return vs_has(call, 'm') ? vs_comm_borrow(&call->comms, vs_comm_handle(call),
						  call->hook->function, call->site)
				 : NULL;
}

static struct vs_ev_mpi_comm group_event(struct vs_call *call)
{
	const struct vs_comm *parent = parent_of_group(call);
	struct vs_ev_mpi_comm event = { VS_CALL_FIELDS(call), .tag = vs_int(call, 'g') };

	if (vs_has(call, 'P'))
		event.tag = (int32_t)(digest_of_name(call) & INT32_MAX);
	if (parent)
		event.parent = parent->id;
	return event;
}

/* A process that is outside the group, or that has no group to give, makes the call alone. */
static void open_on_group(struct vs_call *call, uintptr_t group)
{
	struct vs_ev_mpi_comm event = group_event(call);
	int32_t alone[] = { vs_page->rank, 1, 1 };
	struct vs_comm model = { .rank = -1 };

	if (vs_library_is_open() && vs_looks_like_group(group))
		model.rank = vs_group_members(group, parent_of_group(call), &model.local);
	if (model.rank < 0) {
		free(model.local.runs);
		model = (struct vs_comm){ .local = { alone, VS_COUNT(alone), .size = 1 } };
	}
	event.is_group = true;
	vs_comm_created_as(handle_of_stand_in(call), &model, &event);
	if (model.local.runs != alone)
		free(model.local.runs);
	call->work.comm = vs_comm_borrow(&call->comms, handle_of_stand_in(call),
					 call->hook->function, call->site);
	vs_collective_steps.open(call);
}

static void open_group(struct vs_call *call)
{
	open_on_group(call, vs_handle(vs_word(call, 'R')));
}

static void finish_group(struct vs_call *call, enum vs_mpi_error error)
{
	struct vs_ev_mpi_comm event;

	vs_comm_freed(call->work.comm);
	if (error || !vs_pointer(call, 'N'))
		return;
	event = group_event(call);
	vs_comm_created(vs_handle_at(vs_pointer(call, 'N'), 0), parent_of_group(call), &event);
}

/* ---- Meetings ---- */

static uint64_t digest_of_end(int (*get_name)(int, struct sockaddr *, socklen_t *), int socket)
{
	struct sockaddr_in6 six = { 0 };
	struct sockaddr_in four;
	socklen_t size = sizeof(six);

	if (get_name(socket, (struct sockaddr *)&six, &size))
		return 0;
	memcpy(&four, &six, sizeof(four));
	if (six.sin6_family == AF_INET)
		return vs_mix(four.sin_port, four.sin_addr.s_addr);
	return six.sin6_family == AF_INET6 ? vs_mix(six.sin6_port, six.sin6_addr.s6_addr32[3]) : 0;
}

static int own_end(int socket, struct sockaddr *name, socklen_t *size)
{
	return getsockname(socket, name, size);
}

static int far_end(int socket, struct sockaddr *name, socklen_t *size)
{
	return getpeername(socket, name, size);
}

/* As Open MPI names this process to those that it spawns. */
static uint64_t digest_of_self(void)
{
	const char *job = getenv("PMIX_NAMESPACE"), *rank = getenv("PMIX_RANK");
	char name[LONGEST_NAME];

	if (!job || !rank)
		return 0;
	snprintf(name, sizeof(name), "%s.%s", job, rank);
	return digest_of(name, strlen(name));
}

static uint32_t count_to_spawn(const struct vs_call *call)
{
	const int *counts = (const int *)call->words[SPAWN_COUNTS];
	uint32_t sum = 0;

	if (call->hook->function == VS_MPI_Comm_spawn)
		return (uint32_t)call->words[SPAWN_COUNT];
	for (int i = 0; counts && i < (int)call->words[COMMANDS]; i++)
		sum += (uint32_t)counts[i];
	return sum;
}

static bool spawns(const struct vs_call *call)
{
	return call->hook->function == VS_MPI_Comm_spawn ||
	       call->hook->function == VS_MPI_Comm_spawn_multiple;
}

static uint64_t port_of(const struct vs_call *call)
{
	int socket = (int)call->words[SOCKET];

	if (call->hook->function == VS_MPI_Comm_join)
		return digest_of_end(own_end, socket) + digest_of_end(far_end, socket);
	return spawns(call) ? digest_of_self() : digest_of_name(call);
}

/*
 * What this side adds to the page's `unmet`, and the other side takes away. A call that is over
 * weighs otherwise than one in progress, lest a client that waits make up for an unseen one.
 */
static uint32_t weight_of(const struct vs_call *call, bool is_over)
{
	int socket = (int)call->words[SOCKET];

	switch (call->hook->function) {
	case VS_MPI_Comm_accept:
		return (uint32_t)vs_mix(is_over, digest_of_name(call));
	case VS_MPI_Comm_connect:
		return -(uint32_t)vs_mix(is_over, digest_of_name(call));
	case VS_MPI_Comm_join:
		return (uint32_t)(digest_of_end(own_end, socket) - digest_of_end(far_end, socket))
			       ?: 1;
	default:
		return spawns(call) ? count_to_spawn(call) : 0;
	}
}

static bool leads(const struct vs_call *call)
{
	return !vs_has(call, 'r') ||
	       (call->work.comm->rank == vs_int(call, 'r') && call->work.comm->rank >= 0);
}

static void emit_meeting(struct vs_call *call, bool has_failed)
{
	struct vs_ev_mpi_meeting event = { .function = call->hook->function,
					   .comm = call->work.comm->id,
					   .coll_seq = call->coll_seq,
					   .port = port_of(call),
					   .failed = has_failed };

	if (call->hook->function == VS_MPI_Intercomm_create) {
		/* Within one world, the result says who its members are. */
		if (!knows_other_worlds)
			return;
		event.peer_comm = vs_comm_id(vs_handle(call->words[PEER_COMM]));
		event.peer = (int)call->words[PEER];
		event.tag = vs_int(call, 'g');
	}
	vs_emit_as(vs_self.tid, vs_self.call, VS_EV_mpi_meeting, &event.head);
}

static void open_meeting(struct vs_call *call)
{
	if (vs_has(call, 'm'))
		vs_collective_steps.open(call);
	else
		open_on_group(call, vs_abi.group_null);
	if (!leads(call))
		return;
	vs_page->unmet += weight_of(call, false);
	emit_meeting(call, false);
}

static void settle_weight(struct vs_call *call, enum vs_mpi_error error, int remote_size)
{
	uint32_t weight = spawns(call) ? (uint32_t)remote_size : weight_of(call, true);

	vs_page->unmet += (error ? 0 : weight) - weight_of(call, false);
}

static void finish_meeting(struct vs_call *call, enum vs_mpi_error error)
{
	struct vs_ev_mpi_comm event = { VS_CALL_FIELDS(call), .parent = call->work.comm->id,
					.parent_seq = call->coll_seq, .tag = vs_int(call, 'g') };

	if (!error && vs_pointer(call, 'N'))
		vs_comm_created(vs_handle_at(vs_pointer(call, 'N'), 0), NULL, &event);
	if (event.foreign)
		knows_other_worlds = true;
	if (leads(call))
		settle_weight(call, error, event.remote_size);
	if (leads(call) && !event.comm)
		emit_meeting(call, true);
	if (!vs_has(call, 'm'))
		vs_comm_freed(call->work.comm);
}

/* Whoever spawned it has added one for it. */
static void count_as_spawned(void)
{
	static atomic_flag is_counted = ATOMIC_FLAG_INIT;

	vs_page->spawned = true;
	if (!atomic_flag_test_and_set(&is_counted))
		vs_page->unmet--;
}

void vs_expect_parent(void)
{
	if (vs_page->spawned)
		count_as_spawned();
}

void vs_meet_parent(const struct vs_call *call)
{
	const char *port = getenv("OMPI_PARENT_PORT"), *end = port ? strrchr(port, ':') : NULL;
	uintptr_t parent = 0;

	if (!ASK(Comm_get_parent, AT(&parent)) || vs_is_null_comm(vs_handle_at(&parent, 0)))
		return;
	count_as_spawned();
	knows_other_worlds = true;
	VS_EMIT(mpi_meeting, .function = VS_MPI_Init, .comm = VS_WORLD_ID,
		.port = end ? digest_of(port, (size_t)(end - port)) : 0);
	vs_comm_created(vs_handle_at(&parent, 0), NULL,
			&(struct vs_ev_mpi_comm){ .function = VS_MPI_Init,
						  .parent = VS_WORLD_ID,
						  .site = call->site });
}

const struct vs_steps vs_group_steps = { .open = open_group, .finish = finish_group };
const struct vs_steps vs_meeting_steps = { .open = open_meeting, .finish = finish_meeting };
