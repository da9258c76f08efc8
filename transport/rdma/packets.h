/*
 * The protocol on a connection.
 *
 *   short message   eager ->
 *   long, or        request-to-send ->
 *   synchronous     <- clear-to-send      which grants one piece of the receiver's buffer
 *                   RDMA writes ->        or data packets, where either end could not register
 *                   finish ->             and again from clear-to-send, until all is there
 *
 *   a fetch-and-add add ->                where a device has no atomics
 *                   <- added
 *
 * Every packet but `credits` and `disconnect` takes a credit, and every packet returns those that
 * are owed.
 */
#ifndef VS_TRANSPORT_RDMA_PACKETS_H
#define VS_TRANSPORT_RDMA_PACKETS_H

#include "transport/rdma/net.h"

struct vs_header {
	uint8_t step; /* enum vs_step */
	uint8_t is_registered;
	uint16_t credits;
	union {
		struct vs_envelope envelope; /* of eager and request-to-send */
		struct {
			uint64_t to; /* the name that its reader gave the transfer */
			uint64_t offset, bytes;
		};
	};
};

/* The payload of clear-to-send. That of request-to-send is just the sender's name. */
struct vs_grant {
	uint64_t receiver, length, base;
	uint32_t rkey;
};

/* sender.c: queues the transfer to post that step, and posts what the link can. */
void vs_schedule(struct vs_link *link, struct vs_transfer *transfer, enum vs_step step);
void vs_pump(struct vs_link *link);
void vs_send_completed(struct vs_slot *slot);
/* Each has one buffer, and the last is signaled. */
void vs_post(struct vs_slot *slot, struct ibv_send_wr *requests, uint32_t count);
void vs_ask_to_add(struct vs_link *link, struct vs_access *access);

/* accesses.c: posts one work request of the link's first access. */
void vs_advance_access(struct vs_link *link);
/* The slot is free again, and `was` is a copy from before. */
void vs_access_completed(const struct vs_slot *slot, const struct vs_slot *was);

/* receiver.c */
void vs_take_packet(struct vs_link *link, char *buffer);

/* loopback.c: messages of a rank to itself, which need no device. */
void vs_loop_send(struct vs_transfer *transfer);
void vs_loop_receive(struct vs_transfer *transfer, const struct vs_arrival *arrival);
void vs_loop_cancel(struct vs_transfer *send);

#endif
