#include "interpose/mpi/comms.h"

#include <stdlib.h>

static struct vs_comm *comms;
static struct vs_comm null_comm = { .rank = -1, .references = 1 };
static _Atomic uint32_t last_id = VS_SELF_ID;

static void free_channels(struct vs_channel *channel)
{
	if (!channel)
		return;
	for (int i = 0; i < VS_CHANNEL_BRANCHES; i++)
		free_channels(channel->branches[i]);
	free(channel);
}

void vs_comm_free(struct vs_comm *comm)
{
	free_channels(comm->channels);
	free(comm->local.runs);
	free(comm->remote.runs);
	free(comm);
}

/* These two are for when the requests are locked. */
static void unlist(struct vs_comm *comm)
{
	HASH_DEL(comms, comm);
	comm->is_listed = false;
	vs_comm_put_locked(comm);
}

static void replace(struct vs_comm **cached, struct vs_comm *comm)
{
	if (comm)
		comm->references++;
	vs_comm_put_locked(*cached);
	*cached = comm;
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
		comm->id = handle == vs_abi.comm_world ? VS_WORLD_ID : VS_SELF_ID;
	else
		comm->id = ++last_id;
	comm->lineage = comm->id <= VS_SELF_ID ? comm->id : 0;
	return comm;
}

static void describe(struct vs_comm *comm, struct vs_ev_mpi_comm *event)
{
	event->comm = comm->id;
	event->rank = comm->rank;
	comm->lineage = comm->lineage ?: event->lineage;
	event->members = comm->local.runs;
	event->members_len = comm->local.length;
	event->remote = comm->remote.runs;
	event->remote_len = comm->remote.length;
	event->foreign = comm->rank < 0 || comm->local.foreign || comm->remote.foreign;
	event->in_parent = comm->local.in_parent && (!comm->remote.size || comm->remote.in_parent);
	event->remote_size = comm->remote.size;
	vs_emit_as(vs_self.tid, vs_self.call, VS_EV_mpi_comm, &event->head);
}

/* With the requests locked. Takes over the caller's reference. */
static void list(struct vs_comm *comm)
{
	struct vs_comm *former;

	VS_HASH_FIND(comms, &comm->key, former);
	if (former)
		unlist(former);
	VS_HASH_ADD(comms, comm);
	comm->is_listed = comm->hh.tbl != NULL;
}

struct vs_comm *vs_comm_look_up(struct vs_comm **cached, uintptr_t handle,
				enum vs_mpi_function function, uint32_t site)
{
	struct vs_comm *comm;
	bool alone;

	if (vs_is_null_comm(handle))
		return &null_comm;
	alone = vs_lock_requests();
	VS_HASH_FIND(comms, &handle, comm);
	if (!comm) {
		/* The handle may be invalid, so the library is not asked about it. */
		comm = new_comm(handle);
		if (comm) {
			describe(comm,
				 &(struct vs_ev_mpi_comm){ .function = function, .site = site });
			list(comm);
		}
	}
	replace(cached, comm);
	vs_unlock_requests(alone);
	return comm ?: &null_comm;
}

struct vs_comm *vs_comm_borrow_again(struct vs_comm_cache *cache, struct vs_comm *comm)
{
	bool alone = vs_lock_requests();

	replace(&cache->each[vs_scatter(comm->key) % VS_CACHED_COMMS], comm);
	vs_unlock_requests(alone);
	return comm;
}

void vs_comm_cache_clear(struct vs_comm_cache *cache)
{
	bool alone = vs_lock_requests();

	for (size_t i = 0; i < VS_CACHED_COMMS; i++)
		replace(&cache->each[i], NULL);
	vs_unlock_requests(alone);
}

/* Nothing is freed, since another thread may have been changing the table at the fork. */
void vs_comms_disown(void)
{
	comms = NULL;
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
		to->in_parent = false;
	}
}

static void add(struct vs_comm *comm, struct vs_ev_mpi_comm *event)
{
	bool alone;

	describe(comm, event);
	alone = vs_lock_requests();
	list(comm);
	vs_unlock_requests(alone);
}

void vs_comm_created(uintptr_t handle, const struct vs_comm *parent, struct vs_ev_mpi_comm *event)
{
	struct vs_comm *comm = vs_is_null_comm(handle) ? NULL : new_comm(handle);

	if (!comm)
		return;
	comm->rank = vs_comm_members(handle, parent, &comm->local, &comm->remote);
	add(comm, event);
}

void vs_comm_created_as(uintptr_t handle, const struct vs_comm *model, struct vs_ev_mpi_comm *event)
{
	struct vs_comm *comm = vs_is_null_comm(handle) ? NULL : new_comm(handle);

	if (!comm)
		return;
	comm->rank = model->rank;
	copy_members(&comm->local, &model->local);
	copy_members(&comm->remote, &model->remote);
	add(comm, event);
}

void vs_comm_duplicated(uintptr_t handle, const struct vs_comm *parent,
			struct vs_ev_mpi_comm *event)
{
	int32_t local[] = { 0, parent->local.size, 1 };
	int32_t remote[] = { parent->local.size, parent->remote.size, 1 };
	const struct vs_comm same_ranks = {
		.rank = parent->rank,
		.local = { local, VS_COUNT(local), local[1], true, true },
		.remote = { remote, remote[1] ? VS_COUNT(remote) : 0, remote[1], true, true },
	};

	vs_comm_created_as(handle,
			   parent->local.foreign || parent->remote.foreign ? &same_ranks : parent,
			   event);
}

uint32_t vs_comm_id(uintptr_t handle)
{
	bool alone = vs_lock_requests();
	struct vs_comm *comm;
	uint32_t id;

	VS_HASH_FIND(comms, &handle, comm);
	id = comm ? comm->id : 0;
	vs_unlock_requests(alone);
	return id;
}

void vs_comm_freed(struct vs_comm *comm)
{
	bool alone;

	VS_EMIT(mpi_comm_free, .comm = comm->id);
	alone = vs_lock_requests();
	/* Another thread may have been given the same handle by now. */
	if (comm->is_listed)
		unlist(comm);
	vs_unlock_requests(alone);
}

struct vs_channel *vs_comm_channel(struct vs_comm *comm, int peer)
{
	struct vs_channel *_Atomic *link = &comm->channels;

	for (unsigned digits = (unsigned)peer;; digits /= VS_CHANNEL_BRANCHES) {
		struct vs_channel *channel = *link;

		if (!channel) {
			struct vs_channel *made = calloc(1, sizeof(*made));

			if (!made)
				return NULL;
			made->peer = peer;
			if (atomic_compare_exchange_strong(link, &channel, made))
				return made;
			free(made);
		}
		if (channel->peer == peer)
			return channel;
		link = &channel->branches[digits % VS_CHANNEL_BRANCHES];
	}
}
