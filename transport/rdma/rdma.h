/*
 * Ordered messages between the ranks of a job, over verbs. Matching is the caller's business, and
 * so is locking. Any failure of the transport ends the job.
 */
#ifndef VS_TRANSPORT_RDMA_RDMA_H
#define VS_TRANSPORT_RDMA_RDMA_H

#include <stdbool.h>
#include <stdint.h>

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

struct vs_upcalls {
	/* `data` is valid during the call, and only for a message without a `sender`. */
	void (*arrived)(const struct vs_arrival *arrival, const void *data);
	/* Forgets an announced message, unless it has been matched. Returns its number, or 0. */
	uint32_t (*withdraw)(int peer, uint64_t sender);
};

/* Both are collective, and come between vs_boot_start() and vs_boot_finish(). */
void vs_net_start(const struct vs_upcalls *upcalls);
void vs_net_stop(void);

void vs_net_send(struct vs_transfer *transfer);
/* Takes as many bytes of an announced message as the transfer's envelope says. */
void vs_net_receive(struct vs_transfer *transfer, const struct vs_arrival *arrival);
void vs_net_cancel(struct vs_transfer *send);
void vs_net_poll(void);
/* Gives up the registrations that no message is using. */
void vs_net_before_fork(void);

#endif
