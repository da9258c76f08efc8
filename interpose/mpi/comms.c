#include "interpose/mpi/comms.h"

#include "interpose/process.h"

#include <stdlib.h>

/* Made on first use, so that memory follows the peers that a rank talks to. */
struct vs_channel {
	uintptr_t key; /* the peer */
	uint32_t messages[2];
	UT_hash_handle hh;
};

/* 1 and 2 are kept for MPI_COMM_WORLD and MPI_COMM_SELF. */
enum { WORLD = 1, SELF };

static struct vs_comm *comms;
static struct vs_comm null_comm = { .rank = -1, .references = 1 };
static _Atomic uint32_t last_id = SELF;

struct vs_comm *vs_comm_hold(struct vs_comm *comm)
{
	comm->references++;
	return comm;
}

void vs_comm_put(struct vs_comm *comm)
{
	struct vs_channel *channel, *next;

	if (!comm || --comm->references || comm == &null_comm)
		return;
	channel = comm->channels;
	HASH_CLEAR(hh, comm->channels);
	for (; channel; channel = next) {
		next = channel->hh.next;
		free(channel);
	}
	free(comm->local.runs);
	free(comm->remote.runs);
	free(comm);
}

static struct vs_comm *new_comm(uintptr_t handle)
{
	struct vs_comm *comm = calloc(1, sizeof(*comm));

	if (!comm)
		return NULL;
	comm->key = handle;
	comm->rank = -1;
	comm->references = 1;
	if (handle == vs_abi.comm_world || handle == vs_abi.comm_self)
		comm->id = handle == vs_abi.comm_world ? WORLD : SELF;
	else
		comm->id = ++last_id;
	comm->lineage = comm->id <= SELF ? comm->id : 0;
	return comm;
}

/* Takes over the caller's reference. */
static void publish(struct vs_comm *comm, struct vs_ev_mpi_comm *event)
{
	struct vs_comm *former;

	event->comm = comm->id;
	event->rank = comm->rank;
	comm->lineage = comm->lineage ?: event->lineage;
	event->members = comm->local.runs;
	event->members_len = comm->local.length;
	event->remote = comm->remote.runs;
	event->remote_len = comm->remote.length;
	event->foreign = comm->rank < 0 || comm->local.foreign || comm->remote.foreign;
	vs_emit_as(vs_self.tid, vs_self.call, VS_EV_mpi_comm, &event->head);

	pthread_mutex_lock(&vs_mpi_lock);
	VS_HASH_FIND(comms, &comm->key, former);
	if (former)
		HASH_DEL(comms, former);
	VS_HASH_ADD(comms, comm);
	pthread_mutex_unlock(&vs_mpi_lock);
	vs_comm_put(former);
}

struct vs_comm *vs_comm_get(uintptr_t handle, enum vs_mpi_function function, uint32_t site)
{
	struct vs_comm *comm;

	if (handle == vs_abi.comm_null)
		return vs_comm_hold(&null_comm);
	pthread_mutex_lock(&vs_mpi_lock);
	VS_HASH_FIND(comms, &handle, comm);
	if (comm)
		vs_comm_hold(comm);
	pthread_mutex_unlock(&vs_mpi_lock);
	if (comm)
		return comm;
	/* The handle may be invalid, so the library is not asked about it. */
	comm = new_comm(handle);
	if (!comm)
		return vs_comm_hold(&null_comm);
	publish(vs_comm_hold(comm), &(struct vs_ev_mpi_comm){ .function = function, .site = site });
	return comm;
}

static void copy_members(struct vs_members *to, const struct vs_members *from)
{
	size_t size = from->length * sizeof(*from->runs);

	*to = *from;
	to->runs = size ? malloc(size) : NULL;
	if (to->runs) {
		memcpy(to->runs, from->runs, size);
	} else if (size) {
		to->length = 0;
		to->foreign = true;
	}
}

void vs_comm_created(uintptr_t handle, const struct vs_comm *model, struct vs_ev_mpi_comm *event)
{
	struct vs_comm *comm = handle == vs_abi.comm_null ? NULL : new_comm(handle);

	if (!comm)
		return;
	if (model) {
		comm->rank = model->rank;
		copy_members(&comm->local, &model->local);
		copy_members(&comm->remote, &model->remote);
	} else {
		comm->rank = vs_comm_members(handle, &comm->local, &comm->remote);
	}
	publish(comm, event);
}

void vs_comm_freed(struct vs_comm *comm)
{
	struct vs_comm *listed;

	VS_EMIT(mpi_comm_free, .comm = comm->id);
	pthread_mutex_lock(&vs_mpi_lock);
	/* Another thread may have been given the same handle by now. */
	VS_HASH_FIND(comms, &comm->key, listed);
	if (listed == comm)
		HASH_DEL(comms, listed);
	pthread_mutex_unlock(&vs_mpi_lock);
	if (listed == comm)
		vs_comm_put(comm);
}

uint32_t vs_comm_count_message(struct vs_comm *comm, int peer, enum vs_direction direction)
{
	uintptr_t key = (uintptr_t)peer;
	struct vs_channel *channel;
	uint32_t number = 0;

	if (peer < 0 || !comm->id)
		return 0;
	pthread_mutex_lock(&vs_mpi_lock);
	VS_HASH_FIND(comm->channels, &key, channel);
	if (!channel) {
		channel = calloc(1, sizeof(*channel));
		if (channel) {
			channel->key = key;
			VS_HASH_ADD(comm->channels, channel);
		}
	}
	if (channel)
		number = ++channel->messages[direction];
	pthread_mutex_unlock(&vs_mpi_lock);
	return number;
}
