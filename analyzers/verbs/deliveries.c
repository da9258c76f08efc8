#include "analyzers/verbs/deliveries.h"

#include "replay/model/hosts.h"

#include <fnmatch.h>
#include <string.h>

#define TIMEOUTS "@(completer_retry_err|local_ack_timeout_err)"
/* More than a slow peer brings about, and than one request's seven retries. */
#define MANY_TIMEOUTS 16

static const struct vs_wqes *messages_to(const struct vs_connection *to)
{
	return to->peer ? &to->peer->undelivered : &to->qp->inbox;
}

static bool has_arrived(const struct vs_connection *to, const struct vs_wqe *message)
{
	return to->peer && to->peer->acknowledged &&
	       vs_no_later(message->number, to->peer->acknowledged);
}

/* What the sender's own device refused meets no receive, nor does what was behind it. */
static bool never_left(const struct vs_connection *from, const struct vs_wqe *message)
{
	const struct vs_transfer *transfer = from ? vs_transfer_of(from) : NULL;

	return transfer && transfer->symptom == VS_LOCAL_ERROR && transfer->send &&
	       transfer->send->at.process && vs_no_later(transfer->send->number, message->number);
}

/* What is left of the SRQ's receives when the messages sent before this one have taken theirs. */
static const struct vs_wqe *shared_receive(const struct vs_srq *srq, const struct vs_wqe *message)
{
	const struct vs_wqe *receive = srq->queue.open.list;

	VS_EACH(qp, srq->qps) {
		const struct vs_connection *to = vs_last_connection(*qp);

		for (const struct vs_wqe *other = to ? messages_to(to)->list : NULL;
		     other && receive; other = other->next)
			if (has_arrived(to, other) || other->at.time < message->at.time)
				receive = receive->next;
	}
	return receive;
}

bool vs_next_delivery(const struct vs_connection *to, struct vs_delivery *delivery)
{
	const struct vs_wqe *message = delivery->message, *receive = delivery->receive;

	do {
		receive = !message				      ? to->unfilled.list
			  : receive && receive != &to->failed.receive ? receive->next
								      : NULL;
		message = message ? message->next : messages_to(to)->list;
	} while (message && has_arrived(to, message));
	if (message && never_left(to->peer, message))
		message = NULL;
	if (to->failed.receive.at.process && message == messages_to(to)->list &&
	    (to->qp->srq || vs_has_gaps(to->rtr.process)))
		receive = &to->failed.receive;
	else if (message && to->qp->srq)
		receive = shared_receive(to->qp->srq, message);
	*delivery = (struct vs_delivery){ message, receive,
					  to->qp->srq && receive != &to->failed.receive };
	return message;
}

static void add_entry(struct vs_entries *entries, struct vs_entries one)
{
	bool any_solicited = one.any_solicited || entries->any_solicited;
	uint64_t count = entries->count + 1;

	if (!entries->first || (one.is_certain && !entries->is_certain))
		*entries = one;
	entries->count = count;
	entries->any_solicited = any_solicited;
}

static void add_sends(const struct vs_connection *from, struct vs_entries *entries)
{
	bool is_clear = from->peer || from->qp->type != IBV_QPT_RC;
	const struct vs_wqes *sends =
		from->qp->connection ? &from->qp->sends.open : &from->stranded;
	/* A send that has arrived then need not have got its acknowledgement. */
	bool loses_packets = vs_keeps_resending(from);

	VS_EACH_WQE(send, *sends) {
		bool arrived = from->delivered && vs_no_later(send->number, from->delivered);

		/* The completion of an earlier one may be among the lost events. */
		if (send->signaled && (arrived || is_clear) &&
		    send->at.time >= from->rtr.process->intact_since)
			add_entry(entries,
				  (struct vs_entries){ 1, send, from->qp,
						       .is_certain = arrived && !loses_packets });
	}
}

static void add_messages(const struct vs_connection *to, struct vs_entries *entries)
{
	bool is_clear = !to->qp->unwelcome.at.process;
	size_t room = to->qp->connection || to->qp->srq ? vs_receive_queue(to->qp)->open.count
							: to->unfilled.count;

	/* A gap may have hidden receives, but a message that has arrived has found one. */
	for (const struct vs_wqe *message = messages_to(to)->list;
	     message && (room || (vs_has_gaps(to->rtr.process) && has_arrived(to, message)));
	     message = message->next, room -= room > 0)
		if (is_clear || has_arrived(to, message))
			add_entry(entries,
				  (struct vs_entries){ 1, message, to->peer ? to->peer->qp : NULL,
						       true, has_arrived(to, message),
						       message->flags & IBV_SEND_SOLICITED });
}

struct vs_entries vs_unpolled(const struct vs_cq *cq)
{
	struct vs_entries entries = { 0 };

	VS_EACH(qp, cq->qps) {
		const struct vs_connection *connection = vs_open_connection(*qp);

		if (!connection || vs_is_out_of_view(cq))
			continue;
		if ((*qp)->recv_cq == cq)
			add_messages(connection, &entries);
		if ((*qp)->send_cq == cq)
			add_sends(connection, &entries);
	}
	return entries;
}

void vs_cite_entry(struct vs_node *finding, const struct vs_entries *entries, const char *remark)
{
	const char *what = entries->from
				   ? vs_send_text(finding->pool, entries->from, entries->first)
				   : "a datagram";

	VS_CITE(finding, &entries->first->at, "ibv_post_send", "%s; %s", what, remark);
}

bool vs_keeps_resending(const struct vs_connection *end)
{
	if (!end || !end->port || !end->rtr.process->part)
		return false;
	VS_EACH_VALUE(struct vs_counter, counter, end->rtr.process->part->counters)
		if (counter->rise >= MANY_TIMEOUTS && counter->port == end->port->number &&
		    !strcmp(counter->device, end->port->device->name) &&
		    !fnmatch(TIMEOUTS, counter->name, FNM_EXTMATCH))
			return true;
	return false;
}
