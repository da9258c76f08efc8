#include "inspect/report/ends.h"

#include "replay/layers/verbs/names.h"
#include "replay/model/describe.h"
#include "replay/model/names.h"
#include "replay/symbols/sites.h"
#include "tracepoints/schema.h"

#include <inttypes.h>
#include <string.h>

static void add(struct vs_entries *column, const char *label, const char *value)
{
	VS_PUSH(column->all, (struct vs_entry){ label, value, NULL });
}

/* Of the latest entry. */
static void clash(struct vs_entries *column, bool is_so, const char *text)
{
	if (is_so)
		column->all.at[column->all.len - 1].clash = text;
}

/* "`what` at 0.412000 s (connect.c:88)", or NULL if it did not happen. */
static const char *deed(struct vs_pool *pool, const char *what, const struct vs_mark *at)
{
	const char *text, *line;

	if (!at->process)
		return NULL;
	text = vs_join(pool, what, " ", vs_text(pool, "at %.6f s", (double)at->time / 1e9));
	line = vs_site_of(at).line;
	return line ? vs_text(pool, "%s (%s)", text, line) : text;
}

static const char *own_address(struct vs_pool *pool, const struct vs_port *port,
			       const struct vs_connection *here)
{
	return vs_join(pool, port && port->lid ? vs_text(pool, "LID %u", port->lid) : NULL, ", ",
		       here && here->address.is_global && *here->address.sgid
			       ? vs_text(pool, "GID %s (index %u)", here->address.sgid,
					 here->address.sgid_index)
			       : NULL);
}

static void list_place(struct vs_entries *column, const struct vs_qp *qp)
{
	const struct vs_port *port = vs_port_of(qp);
	struct vs_pool *pool = column->pool;

	add(column, "Host", qp->created.process->host);
	add(column, "Device",
	    qp->device ? vs_text(pool, "%s, port %u", qp->device->name, qp->port) : NULL);
	add(column, "Port went down", port ? deed(pool, NULL, &port->down) : NULL);
	add(column, "QP", vs_text(pool, "0x%x, %s", qp->qpn, vs_qp_type_name(qp->type)));
}

static void list_attributes(struct vs_entries *column, const struct vs_qp *qp,
			    const struct vs_connection *here, const struct vs_connection *there)
{
	bool has = here && here->has_attributes, sends = has && here->rts.process;
	bool both = has && there && there->has_attributes;
	struct vs_pool *pool = column->pool;

	add(column, "Sends to QP", has ? vs_text(pool, "0x%x", here->dest_qpn) : NULL);
	clash(column, both && here->dest_qpn != there->qp->qpn, "not the other end's QP");
	add(column, "Address", own_address(pool, vs_port_of(qp), here));
	add(column, "Sends to address", has ? vs_address_text(pool, &here->address) : NULL);
	clash(column, both && !vs_reaches(&here->address, there->port), "not the other end's port");
	add(column, "First PSN sent", sends ? vs_text(pool, "0x%x", here->sq_psn) : NULL);
	add(column, "First PSN expected", has ? vs_text(pool, "0x%x", here->rq_psn) : NULL);
	clash(column, both && there->rts.process && (here->rq_psn ^ there->sq_psn) & VS_PSN_MASK,
	      "not what the other end sends");
	add(column, "Path MTU", has ? vs_text(pool, "%u", here->mtu) : NULL);
	clash(column, both && here->mtu != there->mtu, "the ends differ");
	add(column, "P_Key", has && here->pkey ? vs_text(pool, "0x%x", here->pkey) : NULL);
	add(column, "Reads it may issue / serve",
	    sends ? vs_text(pool, "%u / %u", here->max_rd_atomic, here->max_dest_rd_atomic) : NULL);
	add(column, "timeout / retry_cnt / rnr_retry",
	    sends ? vs_text(pool, "%u / %u / %u", here->timeout, here->retry_cnt, here->rnr_retry)
		  : NULL);
}

static const char *queue_text(struct vs_pool *pool, const struct vs_queue *queue)
{
	return vs_text(pool, "%" PRIu64 " posted in all; capacity %u", queue->accepted,
		       queue->size);
}

static void list_traffic(struct vs_entries *column, const struct vs_qp *qp)
{
	const char *unseen =
		vs_is_driven_directly(qp) ? "unseen: they go straight to its rings" : NULL;
	struct vs_pool *pool = column->pool;

	add(column, "Sends", unseen ?: queue_text(pool, &qp->sends));
	add(column, "Receives",
	    unseen
		    ?: qp->srq ? vs_text(pool, "on an SRQ: %s", queue_text(pool, &qp->srq->queue))
			       : queue_text(pool, &qp->receives));
	add(column, "Messages received",
	    vs_text(pool, "%s%" PRIu64, unseen ? "at least " : "", qp->received));
}

static void list_history(struct vs_entries *column, const struct vs_qp *qp,
			 const struct vs_connection *here)
{
	static const char *const closings[] = { "destroyed", "reset", "set to ERR",
						"disconnected" };
	static const struct vs_connection none;
	struct vs_pool *pool = column->pool;

	here = here ?: &none;
	list_traffic(column, qp);
	add(column, "Created", deed(pool, NULL, &qp->created));
	add(column, "Ready to receive", deed(pool, NULL, &here->rtr) ?: "never");
	add(column, "Ready to send", deed(pool, NULL, &here->rts));
	add(column, "First error",
	    here->failed.at.process
		    ? deed(pool, vs_wc_status_name(here->failed.status), &here->failed.at)
		    : deed(pool, here->broke_sign, &here->broke));
	add(column, "Closed", deed(pool, closings[here->closing], &here->closed));
	add(column, "Last known state",
	    qp->destroyed == VS_NEVER ? vs_qp_state_name(qp->state) : "destroyed");
}

void vs_list_end(struct vs_entries *column, const struct vs_qp *qp,
		 const struct vs_connection *here, const struct vs_connection *there)
{
	list_place(column, qp);
	list_attributes(column, qp, here, there);
	list_history(column, qp, here);
}

static const char *by(struct vs_pool *pool, const char *what, const struct vs_mark *at)
{
	return at->process
		       ? deed(pool,
			      vs_join(pool, what, " ", vs_text(pool, "by %s", at->process->name)),
			      at)
		       : NULL;
}

static const char *outcome_of(struct vs_pool *pool, const struct vs_attempt *attempt)
{
	if (attempt->type < 0)
		return vs_text(pool, "%s failed: %s", attempt->outcome_call,
			       strerror(attempt->status));
	return vs_text(pool, "%s, status %d,", vs_cm_event_name(attempt->type), attempt->status);
}

void vs_list_attempt(struct vs_entries *column, const struct vs_attempt *attempt)
{
	static const char *const answers[] = { NULL, "accepted", "rejected", "discarded" };
	struct vs_pool *pool = column->pool;

	add(column, "Host", attempt->dialed.process->host);
	add(column, "Connects to", attempt->destination.text);
	add(column, "QP", attempt->qp ? vs_text(pool, "0x%x", attempt->qp->qpn) : NULL);
	add(column, "Asked", deed(pool, attempt->call, &attempt->dialed));
	add(column, "Request fetched", by(pool, NULL, &attempt->requested) ?: "never");
	add(column, "Answer", by(pool, answers[attempt->answer], &attempt->answered) ?: "none");
	add(column, "Given up", deed(pool, NULL, &attempt->abandoned));
	add(column, "Outcome",
	    attempt->outcome.process ? deed(pool, outcome_of(pool, attempt), &attempt->outcome)
				     : "none seen");
}
