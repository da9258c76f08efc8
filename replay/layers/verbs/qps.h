/* Queue pairs and their connections, and which two connections are each other's ends. */
#ifndef VS_REPLAY_LAYERS_VERBS_QPS_H
#define VS_REPLAY_LAYERS_VERBS_QPS_H

#include "replay/layers/verbs/queues.h"

#define VS_PSN_MASK 0xffffffU

/* A process's own act that ended a connection. */
enum vs_closing { VS_DESTROYED, VS_RESET, VS_SET_TO_ERROR, VS_DISCONNECTED };

/* The first error completion that is not a flush. */
struct vs_failure {
	struct vs_mark at;
	uint8_t status;
	const char *syndrome; /* in words, if the device's own entry was read */
	uint32_t vendor_err;
	uint64_t wr_id;
	bool of_receive;
	struct vs_wqe receive; /* that one, if it is known */
};

/* One stay of a QP in RTR and beyond. It is kept after the QP has been reset or destroyed. */
struct vs_connection {
	size_t number; /* its place in the job's `connections` */
	struct vs_qp *qp;
	const struct vs_port *port; /* or NULL */
	struct vs_mark rtr, rts;
	uint8_t via; /* enum vs_interface, of the move to RTR */
	int64_t until;
	struct vs_address address;
	uint32_t dest_qpn, rq_psn, sq_psn, pkey;
	uint16_t mtu;
	uint8_t max_rd_atomic, max_dest_rd_atomic, timeout, retry_cnt, rnr_retry;
	bool has_attributes;		   /* not so for UD, or on iWARP */
	struct vs_connection *peer;	   /* which names this one, as this one names it */
	struct vs_connection *former_peer; /* before the peer's QP was reset and connected anew */
	const struct vs_attempt *attempt;  /* of the connection manager that made it, or NULL */

	uint32_t messages, received; /* those that take a receive */
	uint64_t confirmed;	     /* sends known to have succeeded */
	struct vs_wqes undelivered;  /* messages that the peer has not polled */
	/* The numbers of the latest sends that the peer has polled, and acknowledged; or 0. */
	uint32_t delivered, acknowledged;
	struct vs_wqe dropped; /* UC: the first send that the peer's keys did not allow */
	/* Requests that did not succeed. Those still open are added when the trace ends. */
	struct vs_wqes stranded, unfilled;

	struct vs_failure failed;
	/* The first sign of an error state that the process had not asked for. */
	struct vs_mark broke;
	const char *broke_call, *broke_sign;
	bool is_fatal; /* the device has shown that no request of the QP's own led to that state */
	struct vs_mark closed;
	enum vs_closing closing;
};

/* The datagrams that one QP sent to one place. */
struct vs_route {
	struct vs_wqe first;
	struct vs_address address;
	uint32_t qpn, qkey;
};

/* The datagrams that a QP has polled from one sender since its process last got on. */
#define VS_ECHO_KINDS 16
struct vs_echo {
	struct vs_mark first_polled, latest_polled;
	struct vs_key kinds[VS_ECHO_KINDS]; /* the first few, by where they end and their length */
	size_t kind_count;
	uint64_t count;
	/* Those that came after a silence and had come before, as a timer would send them. */
	uint64_t repeats;
	struct vs_wqe repeat; /* the latest */
};

/* Requests that would have completed, and went with a reset or the QP's destruction. */
struct vs_discarded {
	struct vs_mark at;
	enum vs_closing how;
	size_t sends, receives;
	struct vs_mark send, receive; /* the first of each */
};

struct vs_qp {
	uint32_t id, qpn;
	const struct vs_device *device; /* or NULL */
	const struct vs_pd *pd;		/* or NULL */
	struct vs_cq *send_cq, *recv_cq;
	struct vs_srq *srq; /* or NULL */
	uint8_t type, state, port;
	bool signals_all;
	bool is_adopted;	     /* it had a life before the trace saw it */
	bool posts_unseen;	     /* the program has its rings */
	uint8_t made_via, moved_via; /* enum vs_interface; the second of its latest transition */
	uint32_t qkey, pkey, access, max_inline;
	struct vs_mark created, qkey_set, access_set, state_set;
	int64_t destroyed;
	struct vs_discarded discarded; /* the latest time */
	/* It learnt that the connection is over, in a way that does not change the QP's state. */
	struct vs_mark disconnected;
	const char *disconnected_in;
	struct vs_mark closed; /* the latest time, whether or not it was connected */
	enum vs_closing closing;
	struct vs_connection *connection; /* the present one, or NULL */
	VS_ARRAY(struct vs_connection *) connections;
	struct vs_queue sends, receives;
	const struct vs_thread *sender; /* of its latest send, or NULL */
	struct vs_wqe untimely; /* a send that was accepted in a state which cannot carry it */
	uint8_t untimely_state;
	/* It has posted again after an unsignaled send and a completion, so it expects none. */
	bool goes_on_unsignaled;
	int64_t first_unsignaled;

	uint64_t received;
	struct vs_wqes inbox;	 /* datagrams on their way here */
	struct vs_wqe unwelcome; /* UD, UC: the first message that found no receive posted */
	struct vs_map routes, echoes;
	struct vs_qp *same_qpn, *same_qpn_on_host; /* see addresses.h */
};

/* Whether it belongs to the process's runtime, and not to the program itself. */
bool vs_is_library_qp(const struct vs_qp *qp);
/* The program has its rings, and has posted nothing through verbs. */
static inline bool vs_is_driven_directly(const struct vs_qp *qp)
{
	return qp->posts_unseen && !qp->sends.accepted;
}
const struct vs_port *vs_port_of(const struct vs_qp *qp);
/* Its own receive queue, or its SRQ's. */
struct vs_queue *vs_receive_queue(const struct vs_qp *qp);
/* Its latest connection, open or closed, or NULL if it never had one. */
const struct vs_connection *vs_last_connection(const struct vs_qp *qp);
/* How long its device keeps trying to send; 0 for ever. */
int64_t vs_retry_span(const struct vs_connection *connection);

/* For the rest of the layer. */
void vs_create_qp(const struct vs_ev_qp_create *create, const struct vs_mark *at);
void vs_modify_qp(const struct vs_ev_qp_modify *modify, const struct vs_mark *at);
/* A new connection without attributes, which becomes the QP's present one. */
struct vs_connection *vs_connect_qp(struct vs_qp *qp, const struct vs_mark *at);
void vs_close_qp(struct vs_qp *qp, enum vs_closing how, const struct vs_mark *at);
/* The device has put it in the error state, as `call` and `sign` showed. */
void vs_break_qp(struct vs_qp *qp, const struct vs_mark *at, const char *call, const char *sign);
/* It has a fatal event, or a flush before which no error of its own can lie unseen. */
void vs_note_fatal(const struct vs_qp *qp);
/* A query has shown this state. */
void vs_find_qp_in(struct vs_qp *qp, uint8_t state, const struct vs_mark *at);
/* An error completion that the program took from the ring itself. */
void vs_fail_unseen(struct vs_qp *qp, const struct vs_failure *failure);
void vs_finish_qp(struct vs_qp *qp);
void vs_qp_free(void *qp);

#endif
