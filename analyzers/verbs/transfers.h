/*
 * What went wrong on each connection, before anyone asks why. The analyzers of verbs take turns at
 * these; the first that can explain one has it.
 */
#ifndef VS_ANALYZERS_VERBS_TRANSFERS_H
#define VS_ANALYZERS_VERBS_TRANSFERS_H

#include "analyzers/core/state.h"
#include "analyzers/core/verdict.h"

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
	const struct vs_connection *connection;
	enum vs_symptom symptom;
	const struct vs_wqe *send; /* the first suspect, or NULL */
	struct vs_wqe unseen;	   /* stands in for a failed send whose post was lost */
	int64_t time;		   /* at which it showed; the state's `deadline` if it never did */
	bool felt;		   /* an error was reported, or the job is in trouble */
	bool explained;
};

/* One analyzer's look at one transfer. */
struct vs_check {
	const struct vs_state *state;
	struct vs_verdict *verdict;
	struct vs_pool *pool;
	struct vs_transfer *transfer;
	const struct vs_wqe *send; /* the suspect in hand */
};

/* Steps on to the next transfer that has a suspect and no explanation. */
bool vs_next_check(struct vs_check *check);
#define VS_EACH_CHECK(check, in, to) \
	for (struct vs_check(check) = { .state = (in), .verdict = (to), .pool = &(to)->pool }; \
	     vs_next_check(&(check));)

struct vs_transfer *vs_transfer_of(const struct vs_state *state,
				   const struct vs_connection *connection);
/* The next send that may be the one which came to harm; the first for NULL. */
const struct vs_wqe *vs_next_suspect(const struct vs_transfer *transfer,
				     const struct vs_wqe *after);
#define VS_EACH_SUSPECT(check) \
	for ((check)->send = (check)->transfer->send; (check)->send; \
	     (check)->send = vs_next_suspect((check)->transfer, (check)->send))

/* Marks the transfer as explained, and cites the send and whatever errors both ends saw. */
void vs_explain(struct vs_finding *finding, const struct vs_check *check);
/* A finding that showed at `time`. One that never did comes after all that did, and is `likely`. */
struct vs_finding *vs_find_lapse(const struct vs_state *state, struct vs_verdict *verdict,
				 const char *kind, const char *reason, int64_t time);

/* Whether the process's end of the connection could still take packets at `time`. */
bool vs_was_open(const struct vs_state *state, const struct vs_connection *connection,
		 int64_t time);
/* Whether its process closed it before any rank gave up. */
bool vs_was_closed(const struct vs_state *state, const struct vs_connection *connection);
/* The QP's connection, unless it has none or that was closed in this sense. */
const struct vs_connection *vs_open_connection(const struct vs_state *state,
					       const struct vs_qp *qp);
/* Whether the act was only clean-up, after an error or on the way to a death before `transfer`. */
bool vs_was_clean_up(const struct vs_state *state, const struct vs_mark *act, int64_t transfer);
/* Whether the process is held up, and looks to this CQ for its release. */
bool vs_waits_on(const struct vs_state *state, const struct vs_process *process,
		 const struct vs_cq *cq);

#endif
