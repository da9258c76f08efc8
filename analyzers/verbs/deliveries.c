#include "analyzers/verbs/deliveries.h"

static const struct vs_wqes *messages_to(const struct vs_connection *to)
{
	return to->peer ? &to->peer->undelivered : &to->qp->inbox;
}

static bool has_arrived(const struct vs_connection *to, const struct vs_wqe *message)
{
	return to->peer && to->peer->acknowledged &&
	       vs_no_later(message->number, to->peer->acknowledged);
}

/* How many of the SRQ's receives the messages sent before this one have taken. */
static size_t taken_before(const struct vs_srq *srq, const struct vs_wqe *message)
{
	size_t taken = 0;

	VS_EACH(qp, srq->qps) {
		const struct vs_connection *to = vs_last_connection(*qp);

		for (const struct vs_wqe *other = to ? messages_to(to)->list : NULL;
		     other && taken <= srq->queue.open.count; other = other->next)
			taken += has_arrived(to, other) || other->at.time < message->at.time;
	}
	return taken;
}

static const struct vs_wqe *shared_receive(const struct vs_connection *to,
					   const struct vs_wqe *message)
{
	const struct vs_wqe *receive = to->qp->srq->queue.open.list;

	for (size_t taken = taken_before(to->qp->srq, message); receive && taken; taken--)
		receive = receive->next;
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
	if (to->failed.receive.at.process && message == messages_to(to)->list &&
	    (to->qp->srq || vs_has_gaps(to->rtr.process)))
		receive = &to->failed.receive;
	else if (message && to->qp->srq)
		receive = shared_receive(to, message);
	*delivery = (struct vs_delivery){ message, receive,
					  to->qp->srq && receive != &to->failed.receive };
	return message;
}

static void add_entry(struct vs_entries *entries, struct vs_entries one)
{
	one.count += entries->count;
	one.any_solicited |= entries->any_solicited;
	if (entries->first && (entries->is_certain || !one.is_certain)) {
		entries->count = one.count;
		entries->any_solicited = one.any_solicited;
	} else {
		*entries = one;
	}
}

static void add_sends(const struct vs_connection *from, struct vs_entries *entries)
{
	bool is_clear = from->peer || from->qp->type != IBV_QPT_RC;
	const struct vs_wqes *sends =
		from->qp->connection ? &from->qp->sends.open : &from->stranded;

	VS_EACH_WQE(send, *sends) {
		bool arrived = from->delivered && vs_no_later(send->number, from->delivered);

		/* The completion of an earlier one may be among the lost events. */
		if (send->signaled && (arrived || is_clear) &&
		    send->at.time >= from->rtr.process->intact_since)
			add_entry(entries,
				  (struct vs_entries){ 1, send, from->qp, .is_certain = arrived });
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
	if (entries->first)
		vs_cite(finding, &entries->first->at, "ibv_post_send",
			vs_join(finding->pool,
				entries->from
					? vs_send_text(finding->pool, entries->from, entries->first)
					: "a datagram",
				"; ", remark));
}
