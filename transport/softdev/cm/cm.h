/*
 * The connection manager. protocol.c and requests.c stand for the kernel's half and run under the
 * adapter's lock. The rest is the library's half: it calls public verbs, outside that lock and
 * where librdmacm does, so that a tracer sees the same calls.
 */
#ifndef VS_SOFTDEV_CM_H
#define VS_SOFTDEV_CM_H

#include "transport/softdev/management.h"
#include "transport/softdev/queue.h"

#include <uthash.h>

#define VS_ACK_TIMEOUT 17
#define VS_MAX_RETRY 7

/* Reasons of the InfiniBand CM. */
enum { VS_REJ_NO_SERVICE = 8, VS_REJ_CONSUMER = 28, VS_REJ_VENDOR_OPTION = 35 };

enum vs_id_state {
	VS_IDLE,
	VS_BOUND,
	VS_LISTENING,
	VS_ADDRESSED,
	VS_ROUTED,
	VS_REQUEST_SENT,
	VS_REQUEST_RECEIVED,
	VS_REPLY_SENT,
	VS_REPLY_RECEIVED,
	VS_ESTABLISHED,
	VS_DISCONNECT_SENT,
	VS_DISCONNECT_RECEIVED,
	VS_CLOSED,
};

enum vs_message_type { VS_REQUEST, VS_REPLY, VS_READY, VS_REJECT, VS_DISCONNECT, VS_GONE };

union vs_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* What one end offers. */
struct vs_terms {
	uint32_t qpn, psn;
	uint8_t responder_resources, initiator_depth, flow_control, retry, rnr_retry, srq;
	uint8_t mtu, timeout;
};

struct vs_message {
	enum vs_message_type type;
	vs_node_id node;
	uint32_t from, to; /* serial numbers; `to` is 0 until the passive end has answered */
	enum rdma_port_space space;
	union vs_address source, destination;
	struct vs_terms terms;
	int reason;
	uint8_t length, data[UINT8_MAX];
};

struct vs_channel {
	struct rdma_event_channel channel;
	struct vs_queue events;
};

struct vs_id {
	struct rdma_cm_id id;
	enum vs_id_state state;
	uint32_t serial, peer_serial;
	vs_node_id peer;
	struct vs_terms mine, theirs;
	uint64_t deadline;
	uint16_t port; /* that it holds, or 0 */
	bool synchronous, passive, v6_only;
	struct vs_id *listener;	 /* until its request is reported */
	unsigned unacknowledged; /* events; under events.c's lock */
	struct ibv_sa_path_rec path;
	struct ibv_qp_init_attr *qp_for_requests;
	UT_hash_handle hh;
};

struct vs_cm {
	struct ibv_context *context;
	struct ibv_pd *pd; /* for those who name none */
	struct vs_local_port port;
	struct vs_id *ids;
	struct vs_held *held;
};

extern struct vs_cm vs_cm;

static inline struct vs_id *vs_id_of(struct rdma_cm_id *id)
{
	return VS_CONTAINER(id, struct vs_id, id);
}

static inline bool vs_is_datagram(const struct vs_id *id)
{
	return id->id.ps == RDMA_PS_UDP;
}

/* Unlocks, and returns in librdmacm's way: 0, or -1 with `error` in errno. */
static inline int vs_unlock_with(int error)
{
	vs_soft_unlock();
	return rdma_seterrno(error);
}

/* id.c. Opens the device once; returns 0 or -1. */
int vs_start_cm(void);
/* These need the lock. */
struct vs_id *vs_new_id(struct rdma_event_channel *channel, void *context, enum rdma_port_space ps);
void vs_attach_to_device(struct vs_id *id);

/* address.c */
socklen_t vs_address_size(const struct sockaddr *address);
bool vs_accepts(const struct vs_id *listener, const union vs_address *destination);
/* Needs the lock. */
void vs_find_path(struct vs_id *id);

/* protocol.c. All need the lock. */
extern const struct vs_manager vs_protocol;
/* How much private data fits; the peer is told that it got as much, except on iWARP. */
uint8_t vs_room_for_data(const struct vs_id *id, enum vs_message_type type);
void vs_tell_peer(struct vs_id *id, enum vs_message_type type, int reason, const void *data,
		  uint8_t length);
void vs_set_state(struct vs_id *id, enum vs_id_state state);
void vs_establish_iwarp(struct vs_id *id, const struct vs_message *reply);
void vs_close_iwarp(struct vs_id *id);

/* requests.c. All need the lock. */
void vs_take_connect_request(const struct vs_message *request);
void vs_retry_held_requests(uint64_t now);
void vs_drop_held_request(uint32_t from);

/* events.c. These two need the lock; `message` may be NULL. */
void vs_report(struct vs_id *id, enum rdma_cm_event_type type, int status,
	       const struct vs_message *message);
void vs_discard_events(struct vs_id *id);
void vs_await_acknowledgements(struct vs_id *id);
/* For a synchronous id, waits for the outcome of the call just made. Returns 0 or -1. */
int vs_finish_call(struct vs_id *id);

/* qp.c. They do nothing for an id without a QP. Both return 0 or -1. */
int vs_connect_qp(struct vs_id *id);
int vs_move_qp(struct vs_id *id, enum ibv_qp_state state);

/* connect.c. Answers a reply for the program's QP. Returns 0 or -1. */
int vs_confirm(struct vs_id *id);

#endif
