/* What the parts of the transport share. */
#ifndef VS_TRANSPORT_RDMA_NET_H
#define VS_TRANSPORT_RDMA_NET_H

#include "base/clock.h"
#include "base/units.h"
#include "transport/boot/boot.h"
#include "transport/rdma/rdma.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#define uthash_fatal(message) VS_DIE("%s", message)
#include <uthash.h>

/* Datagram receives that the CQ has room for. */
#define VS_HELLOS 64
/* 4.096 us times 2 to this power, for each of eight tries. */
#define VS_ACK_TIMEOUT 16
#define VS_RETRIES 7
#define VS_RNR_TIMER 12
/* A send queue has this many places more, for writes that share a slot and a completion. */
#define VS_CHAINED 192

struct vs_settings {
	char device[IBV_SYSFS_NAME_MAX]; /* or "" */
	int port, gid_index;		 /* or -1 */
	bool uses_cm;
	uint32_t eager, receives, sends, credits;
	uint64_t cache;
};

/* The way to one peer. It is made at the first message, in either direction. */
struct vs_link {
	int peer;
	int label; /* `peer`, as a trace has it */
	struct vs_name {
		uint64_t job;
		int64_t rank;
	} name;
	char title[48]; /* for messages */
	enum vs_link_state state;
	struct ibv_qp *qp;
	uint32_t qpn;
	UT_hash_handle by_name, by_qpn;
	struct vs_transfer *queue;  /* those that have something to post */
	struct vs_access *accesses; /* the same */
	uint32_t credits, owed;	    /* packets that we may send; that the peer may, once it knows */
	uint32_t most_credits;
	uint32_t room, depth; /* in the send queue */
	uint32_t max_inline;
	uint32_t sent, received; /* messages */
	bool must_speak;	 /* the peer waits for a first packet */
	bool is_pumping, is_starved, is_stalled;
	struct vs_link *prev, *next; /* among those that wait for a slot */

	/* For disconnect.c. */
	uint32_t announced; /* long messages that we send or have matched, and that have yet to end
			     */
	uint32_t disconnects_sent, disconnects_heard;
	bool is_used; /* since our last one */
	bool must_disconnect;

	/* The connector's. */
	struct vs_card card;
	uint64_t due; /* of its `tick`, or 0 */
	struct vs_link *prev_due, *next_due;
	uint32_t tries, refusals, peer_tries;
	struct ibv_ah *ah;
	struct rdma_cm_id *id;
};

/* Every signaled send request holds one until it completes, which bounds the CQ. */
struct vs_slot {
	char *buffer;
	struct vs_link *link; /* NULL for a datagram */
	struct vs_transfer *writer;
	struct vs_access *access;
	struct vs_region *region;
	uint32_t requests; /* that its completion stands for */
	/* What was read into the buffer from `address` on: `bytes` of the spans, that go to
	 * `copy_to`. */
	char *copy_to;
	const struct vs_span *spans;
	uint64_t address, bytes;
	struct vs_slot *next;
};

/* One way of making connections. */
struct vs_connector {
	void (*start)(struct vs_card *card);
	/* Takes a link that has its peer's card a step towards vs_link_up(). */
	void (*tick)(struct vs_link *link);
	void (*release)(struct vs_link *link);
	void (*stop)(void);
};
extern const struct vs_connector vs_by_numbers, vs_by_cm;

extern struct vs_net {
	struct vs_settings settings;
	const struct vs_upcalls *upcalls;
	const struct vs_connector *connector;
	struct vs_card card;
	bool is_closing, is_iwarp;

	struct ibv_context *context;
	struct ibv_device_attr device;
	struct ibv_port_attr port;
	union ibv_gid gid;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	struct rdma_event_channel *channel; /* or NULL */

	uint32_t lkey; /* of all the transport's own buffers */
	struct vs_slot *free_slots;
	uint32_t busy_slots;
} vs_net;

/* The low bits of a wr_id. Above them is a slot's or a buffer's address. */
enum vs_work { VS_WORK_SEND, VS_WORK_PACKET, VS_WORK_HELLO, VS_WORK_MASK = 3 };

/* settings.c */
void vs_read_settings(struct vs_settings *settings);

/* net.c: the device, unless it is open. */
void vs_open_net(void);

/* device.c */
void vs_open_device(void);
void vs_close_device(void);
/* As both ends of the link work it out. */
uint32_t vs_credits_for(const struct vs_link *link, const struct vs_card *card);

/* buffers.c */
#define VS_HELLO_BYTES 128
void vs_make_buffers(void);
void vs_free_buffers(void);
char *vs_hello_buffer(unsigned number);
/* Hands a receive buffer back. It is posted with the next batch, or by vs_refill(). */
void vs_recycle(char *buffer);
void vs_refill(void);
struct vs_slot *vs_take_slot(struct vs_link *link);
void vs_return_slot(struct vs_slot *slot);

/* peers.c */
struct vs_link *vs_link_to(int peer);
/* NULL for a rank that this job does not have. */
struct vs_link *vs_link_named(uint64_t job, int rank);
/* One that is in no table. */
struct vs_link *vs_new_link(int peer, struct vs_name name);
void vs_free_links(void);
/* What a request to connect has of its addressee, lest it reach a later owner of the address. */
uint32_t vs_digest_of(uint64_t job, int64_t rank);

/* links.c */
void vs_set_state(struct vs_link *link, enum vs_link_state state);
/* Checks the peer's card against ours, and keeps it. */
void vs_take_card(struct vs_link *link, const struct vs_card *card);
/* From the launcher, unless the link has it. */
void vs_fetch_card(struct vs_link *link);
void vs_dial(struct vs_link *link);
/* Makes the link's QP: through its id, if it has one. */
void vs_make_qp(struct vs_link *link);
/* After the connector has destroyed it. */
void vs_forget_qp(struct vs_link *link);
struct vs_link *vs_link_of_qp(uint32_t qpn);
/* How many reads and atomics may be under way on it. */
uint8_t vs_reads_to(const struct vs_link *link);
void vs_link_up(struct vs_link *link);
/* Has the connector's `tick` called after a while that grows with the link's tries. */
void vs_retry_later(struct vs_link *link);
void vs_forget_retry(struct vs_link *link);
void vs_run_retries(uint64_t now);

/* The connectors' inputs. */
void vs_take_hello(char *buffer);
void vs_take_cm_events(void);

/* failures.c */
void vs_take_async_events(void);
/* `link` may be NULL. */
__attribute__((noreturn)) void vs_fail_link(const struct vs_link *link, const char *what);
__attribute__((noreturn)) void vs_fail_work(const struct ibv_wc *completion);
/* End the job if a call of verbs returned an errno value, or NULL. */
void vs_check(const char *call, int result);
void *vs_need(const char *call, void *object);
#define VS_CHECK(function, ...) vs_check(#function, function(__VA_ARGS__))
#define VS_NEED(function, ...) vs_need(#function, function(__VA_ARGS__))

/* All that a peer may do on this device. */
static inline unsigned vs_remote_rights(void)
{
	return IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
	       (vs_net_has_atomics() ? IBV_ACCESS_REMOTE_ATOMIC : 0);
}

#endif
