/* The communicators of this process, with the counters that number their traffic. */
#ifndef VS_INTERPOSE_MPI_COMMS_H
#define VS_INTERPOSE_MPI_COMMS_H

#include "interpose/hash.h"
#include "interpose/mpi/library.h"

#include <stdatomic.h>

enum vs_direction { VS_SENT, VS_RECEIVED };

struct vs_comm {
	uintptr_t key; /* its handle */
	uint32_t id;
	uint64_t lineage; /* as in its event */
	int rank;	  /* -1, with no members, if its creation was not seen */
	struct vs_members local, remote;
	_Atomic uint32_t collectives;
	_Atomic unsigned references;
	struct vs_channel *channels;
	UT_hash_handle hh;
};

/* Never NULL: MPI_COMM_NULL has the id 0. An unknown handle is described as foreign. */
struct vs_comm *vs_comm_get(uintptr_t handle, enum vs_mpi_function function, uint32_t site);
struct vs_comm *vs_comm_hold(struct vs_comm *comm);
/* Accepts NULL. */
void vs_comm_put(struct vs_comm *comm);

/*
 * Completes and emits `event`. With `model`, it has the same members and
 * the library is not asked.
 */
void vs_comm_created(uintptr_t handle, const struct vs_comm *model, struct vs_ev_mpi_comm *event);
void vs_comm_freed(struct vs_comm *comm);

/* The next `channel_seq`, or 0 if `peer` is no rank. */
uint32_t vs_comm_count_message(struct vs_comm *comm, int peer, enum vs_direction direction);

#endif
