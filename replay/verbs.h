/* The verbs half of the model: devices, queues, connections, and the work requests in flight. */
#ifndef VS_REPLAY_VERBS_H
#define VS_REPLAY_VERBS_H

#include "replay/job.h"

#include <netinet/in.h>

#define VS_PSN_MASK 0xffffffU

struct vs_gid {
	char text[INET6_ADDRSTRLEN];
	uint16_t index;
	enum vs_gid_type type;
};

struct vs_port {
	uint8_t number, lmc, link_layer, state;
	uint16_t lid;
	VS_ARRAY(struct vs_gid) gids;
};

struct vs_device {
	char *name;
	struct vs_map ports;
};

/* Where packets are sent. */
struct vs_address {
	uint16_t dlid;
	uint8_t sgid_index;
	bool is_global;
	char dgid[INET6_ADDRSTRLEN], sgid[INET6_ADDRSTRLEN];
};

struct vs_wqe {
	struct vs_mark at;
	uint32_t number;
	uint64_t wr_id, bytes;
	uint8_t opcode;
	bool signaled;
	uint32_t ordinal; /* among its connection's messages; for a datagram, the sender's QPN */
	struct vs_wqe *prev, *next;
};

/* Oldest first. */
struct vs_wqes {
	struct vs_wqe *list;
	size_t count;
};

struct vs_cq {
	struct vs_polling polling;
};

/* One stay of a QP in RTR and beyond. It is kept after the QP has been reset or destroyed. */
struct vs_connection {
	struct vs_qp *qp;
	const struct vs_port *port; /* or NULL */
	struct vs_mark rtr, rts;
	int64_t until;
	struct vs_address address;
	uint32_t dest_qpn, rq_psn, sq_psn, pkey;
	uint16_t mtu;
	uint8_t max_rd_atomic, max_dest_rd_atomic;
	struct vs_connection *peer; /* which names this one, as this one names it */

	uint32_t messages, received; /* those that take a receive */
	uint64_t confirmed;	     /* sends known to have succeeded */
	struct vs_wqes undelivered;
	uint32_t delivered; /* the number of the latest send that the peer has polled, or 0 */
	/* Of the sends not known to have succeeded; brought up to date by vs_review_sends(). */
	struct vs_wqe oldest, longest, first_read;
	struct vs_mark failed; /* its first error completion that is not a flush */
	uint8_t status;
};

/* The datagrams that one QP sent to one place. */
struct vs_route {
	struct vs_wqe first;
	struct vs_address address;
	uint32_t qpn, qkey;
};

struct vs_qp {
	uint32_t id, qpn, send_cq, recv_cq, srq;
	const struct vs_device *device; /* or NULL */
	uint8_t type, state, port;
	bool signals_all;
	uint32_t qkey, pkey;
	struct vs_mark created, qkey_set, found_in_error;
	int64_t destroyed;
	struct vs_connection *connection; /* the present one, or NULL */
	VS_ARRAY(struct vs_connection *) connections;
	struct vs_wqes sends, receives;
	struct vs_wqes inbox; /* datagrams on their way here */
	uint64_t received;
	struct vs_map routes;
	struct vs_qp *same_qpn; /* the job's previous QP with this number */
};

/* Something that verbs reported as failed. */
struct vs_trouble {
	struct vs_mark at;
	const char *call;
	char text[120];
	uint32_t qp;
};

struct vs_verbs_process {
	struct vs_map devices, cqs, qps, srqs, addresses, qps_by_qpn;
	uint64_t posts, completions, flushes;
	struct vs_trouble first_error;	/* an error completion or a fatal asynchronous event */
	struct vs_trouble last_failure; /* any failure, unless something has succeeded since */
};

struct vs_verbs_job {
	struct vs_map by_qpn;
	VS_ARRAY(struct vs_connection *) connections;
};

const struct vs_port *vs_port_of(const struct vs_qp *qp);
const struct vs_gid *vs_find_gid(const struct vs_port *port, const char *gid);
/* Whether packets sent to `address` arrive at `port`. True where the trace cannot tell. */
bool vs_reaches(const struct vs_address *address, const struct vs_port *port);
/* The job's QPs with this number, latest first, linked by `same_qpn`. */
struct vs_qp *vs_qps_numbered(const struct vs_job *job, uint32_t qpn);
void vs_review_sends(struct vs_qp *qp);

/* For the rest of replay/. */
void vs_verbs_apply(struct vs_thread *thread, const struct vs_event *event,
		    const struct vs_mark *at);
void vs_verbs_note_gap(struct vs_process *process);
void vs_verbs_process_free(struct vs_verbs_process *verbs);
void vs_verbs_job_free(struct vs_verbs_job *verbs);
VS_PRINTF(4)
void vs_note_failure(const struct vs_mark *at, const char *call, uint32_t qp, const char *format,
		     ...);

void vs_post_send(const struct vs_ev_post_send *post, const struct vs_mark *at);
void vs_post_receive(const struct vs_ev_post_recv *post, const struct vs_mark *at);
void vs_take_back_posts(const struct vs_ev_post_failed *failed, const struct vs_mark *at);
void vs_complete_wqe(const struct vs_ev_completion *completion, const struct vs_mark *at);
void vs_wqes_clear(struct vs_wqes *wqes);

void vs_create_qp(const struct vs_ev_qp_create *create, const struct vs_mark *at);
void vs_modify_qp(const struct vs_ev_qp_modify *modify, const struct vs_mark *at);
void vs_destroy_qp(struct vs_qp *qp, int64_t time);
void vs_qp_free(void *qp);

/* From the address fields that several events share. */
#define VS_ADDRESS_OF(event) \
	vs_make_address((event)->dlid, (event)->is_global, (event)->dgid, (event)->sgid_index, \
			(event)->sgid)
struct vs_address vs_make_address(uint16_t dlid, bool is_global, const char *dgid,
				  uint8_t sgid_index, const char *sgid);

#endif
