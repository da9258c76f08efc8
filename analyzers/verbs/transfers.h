/*
 * What went wrong on each connection, before anyone asks why. Both ends share one node, to which
 * each analyzer of verbs links what it finds.
 */
#ifndef VS_ANALYZERS_VERBS_TRANSFERS_H
#define VS_ANALYZERS_VERBS_TRANSFERS_H

#include "analyzers/core/analyzer.h"
#include "replay/layers/verbs/names.h"
#include "tracepoints/schema.h"

/* Devices differ in their status codes, so these say only where to look. */
enum vs_symptom {
	VS_SILENT,	 /* sends are not known to have arrived, as unsignaled ones never are */
	VS_BROKEN,	 /* the QP is in the error state, and no error of a send was polled */
	VS_LOCAL_ERROR,	 /* the sender's device refused */
	VS_REMOTE_ERROR, /* the peer's device refused */
	VS_TIMED_OUT,	 /* no answer came */
	VS_NOT_READY,	 /* the peer had no receive */
};

struct vs_transfer {
	enum vs_symptom symptom;
	const struct vs_wqe *send; /* the first suspect, or NULL */
	struct vs_wqe unseen;	   /* stands in for a failed send whose post was lost */
	int64_t time;		   /* at which it showed; the deadline if it never did */
	bool felt;		   /* an error was reported, or the job is in trouble */
	bool is_late; /* the send was fresh when the first rank gave up, and then timed out */
};

/* One analyzer's look at one transfer. */
struct vs_check {
	struct vs_graph *graph;
	struct vs_pool *pool;
	const struct vs_transfer *transfer;
	const struct vs_process *sender;
	const struct vs_connection *here, *there; /* the sender's end, and its peer or NULL */
	const struct vs_wqe *send;		  /* the suspect in hand */
};

const struct vs_transfer *vs_transfer_of(const struct vs_connection *connection);
struct vs_check vs_check_of(struct vs_graph *graph, const struct vs_connection *sender);
/* Steps on to the next transfer that was felt and has a suspect. */
bool vs_next_check(struct vs_check *check);
#define VS_EACH_CHECK(check, in) \
	for (struct vs_check(check) = { .graph = (in) }; vs_next_check(&(check));)
/* The next send that may be the one which came to harm; the first for NULL. */
const struct vs_wqe *vs_next_suspect(const struct vs_connection *from, const struct vs_wqe *after);
#define VS_EACH_SUSPECT(check) \
	for ((check)->send = (check)->transfer->send; (check)->send; \
	     (check)->send = vs_next_suspect((check)->here, (check)->send))

/* That traffic on the connection failed or got stuck, either way. NULL for NULL. */
struct vs_node *vs_connection_node(struct vs_graph *graph, const struct vs_connection *connection);
/* The process's first error, or the lesser failure over which it gave up; NULL if it had none. */
const struct vs_trouble *vs_trouble_of(const struct vs_process *process);
struct vs_node *vs_error_node(struct vs_graph *graph, const struct vs_process *process);

/* "QP 0x12 of rank 3". */
#define VS_END_NAME(node, connection) vs_qp_name((node)->pool, (connection)->qp)
/* Its post by `call`, or where it was found. */
void vs_cite_request(struct vs_node *finding, const struct vs_wqe *request, const char *call,
		     const char *text);
void vs_cite_send(struct vs_node *finding, const struct vs_qp *qp, const struct vs_wqe *send);
/* `detail` may be NULL. */
void vs_cite_rtr(struct vs_node *finding, const struct vs_connection *end, const char *detail);
/* Its latest change of state, or its making. */
void vs_cite_state(struct vs_node *finding, const struct vs_qp *qp, const char *text);
void vs_cite_errors(struct vs_node *finding, const struct vs_connection *end);
#define VS_POST_RECV_OF(qp) ((qp)->srq ? "ibv_post_srq_recv" : "ibv_post_recv")

/* Cites the send, and makes the fault an account of the transfer. */
void vs_explain(struct vs_node *finding, const struct vs_check *check);
/* Makes the fault an account of the process's wait, or of its going no further. */
void vs_explain_wait(struct vs_node *finding, const struct vs_process *process);
/*
 * Something that the process left undone or was refused, and that showed at `time`. With VS_NEVER
 * or the process's deadline it never did, and is only `likely`.
 */
struct vs_node *vs_add_omission(struct vs_graph *graph, enum vs_kind kind,
				const struct vs_process *process, int64_t time);
/* Blames the QP's process, and places it on the QP's device and port. */
void vs_blame_qp(struct vs_node *finding, const struct vs_qp *qp);
/* The process's own `act` may only have been clean-up, after a failure or on its way out. */
void vs_may_be_clean_up(struct vs_node *finding, const struct vs_mark *act, int64_t shown);

/* As vs_has_lasted(), also for a send that only stands in for one. */
#define vs_send_has_lasted(end, send) vs_has_lasted_on((end)->rtr.process, (send)->at.time)
#define vs_deadline(end) (vs_group_of((end)->rtr.process)->deadline)
/* Whether the process's end of the connection could still take packets at `time`. */
bool vs_was_open(const struct vs_connection *end, int64_t time);
/* Whether its process closed it before any rank gave up. */
#define vs_was_closed(end) vs_is_before(&(end)->closed, vs_deadline(end) + 1)
/* The QP's connection, unless it has none or that was closed in this sense. */
const struct vs_connection *vs_open_connection(const struct vs_qp *qp);
/* Of a broken one: whether the error lies unpolled, as no flush or fatal event came first. */
bool vs_hides_error(const struct vs_connection *end);
/* Whether only its device can have put it in the error state. False for NULL. */
bool vs_broke_by_itself(const struct vs_connection *end);
/* Whether the process is held up, and looks to this CQ for its release. */
bool vs_waits_on(const struct vs_process *process, const struct vs_cq *cq);
#define vs_awaits_message(qp) vs_waits_on((qp)->created.process, (qp)->recv_cq)
/* Whether it died as UCX or libfabric found no way to a peer, and never used a QP. */
bool vs_found_no_transport(const struct vs_process *process);

#endif
