/*
 * Ordered messages and one-sided accesses between processes, over verbs. Matching is the caller's
 * business, and so is locking. Any failure of the transport ends the job.
 *
 * A peer is a rank of this job, or above those a process of another job, numbered as we met them.
 */
#ifndef VS_TRANSPORT_RDMA_RDMA_H
#define VS_TRANSPORT_RDMA_RDMA_H

#include "tracepoints/protocol.h"

#include <stdbool.h>
#include <stdint.h>

/* What a process publishes about itself. */
struct vs_card {
	uint8_t address[16]; /* its GID; or for librdmacm its IP address, as IPv6 */
	uint32_t eager;
	uint32_t endpoint; /* its datagram QP, or the port on which it listens */
	uint16_t credits, lid;
	uint8_t mtu, uses_cm;
	uint8_t reads; /* and atomics, that it takes at once from one peer */
};

/* A process, as any job can name it. */
struct vs_contact {
	uint64_t job;
	int32_t rank;
	struct vs_card card;
};

struct vs_envelope {
	uint64_t context;
	int32_t source, tag;
	uint64_t bytes;
};

/* A message that has come, or been announced. */
struct vs_arrival {
	struct vs_envelope envelope;
	int peer;
	uint32_t number; /* among those from that peer */
	uint64_t sender; /* names it until vs_net_receive(); 0 if its data came with it */
};

/* One end of a message. It starts out zeroed, and must stay in place until `done` is called. */
struct vs_transfer {
	int peer;
	struct vs_envelope envelope;
	char *data;
	bool is_synchronous;
	bool was_cancelled;
	void (*done)(struct vs_transfer *transfer);

	/* The rest is the transport's. */
	bool is_queued;
	uint8_t step; /* what it has to post next */
	uint32_t number, rkey, writes;
	uint64_t partner;		  /* the other end's name for it */
	uint64_t moved, granted, length;  /* so far; once the present grant is used; in all */
	uint64_t copy_until, remote_base; /* where byte 0 would be at the receiver */
	struct vs_region *region;
	struct vs_transfer *prev, *next;
};

/* Bytes of a peer. */
struct vs_span {
	uint64_t address, bytes;
	uint32_t rkey;
};

/* Like a transfer. The accesses to one peer are posted in order. */
struct vs_access {
	int peer;
	enum vs_rma_step verb;
	char *data;		     /* the bytes of all spans in a row; or an atomic's old value */
	const struct vs_span *spans; /* none is empty */
	size_t span_count;
	uint64_t operand, expected;
	bool is_by_peer; /* an addition that the peer's processor does, in vs_net_poll() */
	void (*done)(struct vs_access *access);

	/* The rest is the transport's. */
	size_t span;
	uint64_t in_span, moved;
	unsigned outstanding;
	struct vs_access *prev, *next; /* `prev` is NULL once all is posted */
};

struct vs_upcalls {
	/* `data` is valid during the call, and only for a message without a `sender`. */
	void (*arrived)(const struct vs_arrival *arrival, const void *data);
	/* Forgets an announced message, unless it has been matched. Returns its number, or 0. */
	uint32_t (*withdraw)(int peer, uint64_t sender);
};

/* Both come between vs_boot_start() and vs_boot_finish(). The first is collective. */
void vs_net_start(const struct vs_upcalls *upcalls);
void vs_net_stop(bool is_collective);

/* How many peers are known. */
int vs_net_peers(void);
/* A peer, as a trace has it. */
int vs_net_label(int peer);
/* `with_card` may ask the launcher, and has a job of one rank open its device. */
struct vs_contact vs_net_contact(int peer, bool with_card);
/* One of another job needs its card. */
int vs_net_meet(const struct vs_contact *contact);
/* An order on which all processes agree. */
bool vs_net_precedes(int peer, int other);
/* Call it until it is true. The peer, which does the same, may then end without us. */
bool vs_net_disconnect(int peer);
/* The same for all peers of other jobs, and perhaps of this one. It waits for all sends. */
void vs_net_disconnect_all(bool with_own_job);

void vs_net_send(struct vs_transfer *transfer);
/* Takes as many bytes of an announced message as the transfer's envelope says. */
void vs_net_receive(struct vs_transfer *transfer, const struct vs_arrival *arrival);
void vs_net_cancel(struct vs_transfer *send);
void vs_net_poll(void);

/* Opens memory to the peers. Returns NULL, with errno set, if it cannot be registered. */
struct ibv_mr *vs_net_expose(void *start, size_t bytes);
void vs_net_conceal(struct ibv_mr *region);
bool vs_net_has_atomics(void);
/* It needs no call at the peer, once a message has passed between the two. */
void vs_net_access(struct vs_access *access);
/* Traces a step that is no work request. */
void vs_net_trace(enum vs_rma_step step, int peer, struct vs_span span);

/* Gives up the registrations that no message is using. */
void vs_net_before_fork(void);

#endif
