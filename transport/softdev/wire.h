/*
 * Frames between nodes, over one ring for each sender and receiver. A frame stands for a run of
 * InfiniBand packets and takes as many sequence numbers. All calls need the adapter's lock.
 */
#ifndef VS_SOFTDEV_WIRE_H
#define VS_SOFTDEV_WIRE_H

#include "transport/softdev/fabric.h"

#include <stddef.h>

#define VS_MAX_MTU 4096U

enum vs_frame_type {
	/* Requests. */
	VS_SEND,
	VS_WRITE,
	VS_READ,
	VS_COMPARE_SWAP,
	VS_FETCH_ADD,
	/* Responses. */
	VS_DATA, /* of a read or an atomic operation */
	VS_ACK,
	VS_NAK_SEQUENCE,
	VS_NAK_RNR,   /* `code` is the timer */
	VS_NAK_FATAL, /* `code` is the status for the requester */
	/* For the connection manager of the node whose id is `key`. */
	VS_MANAGEMENT,
};

enum {
	VS_WITH_IMM = 1,
	VS_SOLICITED = 2,
	VS_WITH_GRH = 4,
	VS_UC = 8,
	VS_UD = 16,
	VS_MASKED = 32, /* an atomic operation of mlx5, on 4 or 8 bytes */
};

struct vs_header {
	uint8_t type, flags;
	uint8_t mtu;  /* the sender's, as enum ibv_mtu */
	uint8_t code; /* reads and atomics under way, in such a request; a datagram's SL */
	uint32_t qpn, psn;
	uint32_t size;		/* of this frame's payload */
	uint32_t offset, total; /* of the message */
	uint32_t imm;
	uint32_t key; /* rkey or Q_Key */
	union {
		uint64_t address;
		struct {
			uint32_t source_qpn, flow;
		};
	};
};

/* This process's end of the two links with one slot. */
struct vs_peer;

/* Returns 0 or a negative errno. */
int vs_open_wire(void);

/* NULL if the node is gone. To send to NULL is to lose the frame. */
struct vs_peer *vs_peer_of(vs_node_id id);
int vs_peer_rank(const struct vs_peer *peer);
/* The largest payload: constant for a peer, and a multiple of every MTU. */
uint32_t vs_frame_limit(const struct vs_peer *peer);

/* Where to put the next frame's payload, or NULL while the ring is full. It commits to nothing. */
void *vs_claim(struct vs_peer *peer, uint32_t size);
/* Sends what was claimed. Returns a mark for vs_has_answered(). */
uint32_t vs_send(struct vs_peer *peer, const struct vs_header *header);
/* Sends now or when there is room and a path, ahead of all later frames. */
void vs_send_surely(struct vs_peer *peer, const struct vs_header *header, const void *payload);
/* Whether the peer has left a full ring untouched for so long that datagrams should be dropped. */
bool vs_is_stalled(struct vs_peer *peer);

/* Counts responses that wait for room, so that the peer does not take them for lost. */
void vs_owe(struct vs_peer *peer, int change);
/*
 * False while frames up to `mark` may still get an answer: unlike an adapter, a process can be
 * kept from running. If true, all answers have been delivered.
 */
bool vs_has_answered(struct vs_peer *peer, uint32_t mark);
/* Whether a node that has died may have left frames that were not yet delivered. */
bool vs_has_unread(vs_node_id id);
/* Wakes the last peer sent to, if it has stopped polling and has frames waiting. */
void vs_nudge(void);

/* Hands arrivals to vs_deliver(), and sends what was put off. Returns whether anything moved. */
bool vs_run_wire(void);
bool vs_wire_has_backlog(void);
/* Tells peers of what was sent and consumed. Due before the lock is released. */
void vs_flush_wire(void);

#endif
