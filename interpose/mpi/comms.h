/* The communicators of this process, with the counters that number their traffic. */
#ifndef VS_INTERPOSE_MPI_COMMS_H
#define VS_INTERPOSE_MPI_COMMS_H

#include "interpose/hash.h"
#include "interpose/mpi/library.h"
#include "interpose/mpi/sharing.h"

#define VS_CACHED_COMMS 64
#define VS_CHANNEL_BRANCHES 8

enum { VS_WORLD_ID = 1, VS_SELF_ID };

enum vs_direction { VS_SENT, VS_RECEIVED };

/*
 * Made on first use, so that memory follows the peers that a rank talks to. They form a tree that
 * branches on the digits of the peer and is only added to, so it needs no lock.
 */
struct vs_channel {
	int peer;
	_Atomic uint32_t messages[2];
	struct vs_channel *_Atomic branches[VS_CHANNEL_BRANCHES];
};

struct vs_comm {
	uintptr_t key; /* its handle */
	uint32_t id;
	uint64_t lineage; /* as in its event */
	int rank;	  /* -1, with no members, if its creation was not seen */
	struct vs_members local, remote;
	_Atomic uint32_t collectives;
	unsigned references;   /* under the requests' lock */
	atomic_bool is_listed; /* its handle still means it */
	struct vs_channel *_Atomic channels;
	UT_hash_handle hh;
};

/* The communicators that one thread has used of late. It holds a reference to each. */
struct vs_comm_cache {
	struct vs_comm *each[VS_CACHED_COMMS];
};

struct vs_comm *vs_comm_look_up(struct vs_comm **cached, uintptr_t handle,
				enum vs_mpi_function function, uint32_t site);

/*
 * Never NULL: MPI_COMM_NULL has the id 0. An unknown handle is described as foreign. The result is
 * borrowed from the cache, until that is next used.
 */
static inline struct vs_comm *vs_comm_borrow(struct vs_comm_cache *cache, uintptr_t handle,
					     enum vs_mpi_function function, uint32_t site)
{
	struct vs_comm **cached = &cache->each[vs_scatter(handle) % VS_CACHED_COMMS];

	if (__builtin_expect(*cached && (*cached)->key == handle && VS_PEEK((*cached)->is_listed),
			     1))
		return *cached;
	return vs_comm_look_up(cached, handle, function, site);
}

/* The same for one that the caller keeps alive for now, and whose handle may be gone. */
struct vs_comm *vs_comm_borrow_again(struct vs_comm_cache *cache, struct vs_comm *comm);
void vs_comm_cache_clear(struct vs_comm_cache *cache);

void vs_comm_free(struct vs_comm *comm);

/* With the requests locked. Accepts NULL. */
static inline void vs_comm_put_locked(struct vs_comm *comm)
{
	if (comm && !--comm->references)
		vs_comm_free(comm);
}

/* 0 if it is not known. */
uint32_t vs_comm_id(uintptr_t handle);

/* These complete and emit `event`. `parent` may be NULL. Only the first asks the library. */
void vs_comm_created(uintptr_t handle, const struct vs_comm *parent, struct vs_ev_mpi_comm *event);
void vs_comm_created_as(uintptr_t handle, const struct vs_comm *model,
			struct vs_ev_mpi_comm *event);
void vs_comm_duplicated(uintptr_t handle, const struct vs_comm *parent,
			struct vs_ev_mpi_comm *event);
void vs_comm_freed(struct vs_comm *comm);
/* In the child of a fork, whose trace has none of them. */
void vs_comms_disown(void);

/* NULL without memory. */
struct vs_channel *vs_comm_channel(struct vs_comm *comm, int peer);

/* The next `channel_seq`, or 0 if `peer` is no rank. */
static inline uint32_t vs_comm_count_message(struct vs_comm *comm, int peer,
					     enum vs_direction direction)
{
	struct vs_channel *channel = comm->channels;

	if (peer < 0 || !comm->id)
		return 0;
	if (!channel || channel->peer != peer)
		channel = vs_comm_channel(comm, peer);
	return channel ? vs_shared_add(&channel->messages[direction], 1) : 0;
}

#endif
