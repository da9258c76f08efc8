/* The sends and receives that wait in mailboxes, and how they are paired when the trace ends. */
#include "replay/layers/mpi/mailbox.h"

static struct vs_op *earliest_send(const struct vs_mailbox *box, const struct vs_op *receive)
{
	struct vs_op *earliest = NULL;

	if (!vs_is_wildcard_op(receive)) {
		struct vs_channel *channel =
			vs_map_get(&box->channels, VS_KEY(receive->peer, receive->tag));

		return channel ? channel->sends : NULL;
	}
	VS_EACH_VALUE(struct vs_channel, channel, box->channels)
		if (channel->sends && vs_accepts(receive, channel) &&
		    (!earliest || channel->sends->at.time < earliest->at.time))
			earliest = channel->sends;
	return earliest;
}

bool vs_message_awaits(const struct vs_op *receive)
{
	const struct vs_mailbox *box = vs_find_mailbox(receive->comm, receive->self);

	return box && earliest_send(box, receive);
}

/* Those that are known to have finished choose first, and the others in the order of posting. */
static int by_claim(const void *a, const void *b)
{
	const struct vs_op *p = *(struct vs_op *const *)a, *q = *(struct vs_op *const *)b;
	int p_class = p->done ? 0 : 1 + p->cancelling, q_class = q->done ? 0 : 1 + q->cancelling;

	return p_class != q_class ? p_class - q_class
				  : vs_posted_before(q, p) - vs_posted_before(p, q);
}

static int64_t length_of(const struct vs_op *queue)
{
	int64_t length = 0;

	for (; queue; queue = queue->next)
		length++;
	return length;
}

/* Between senders no order is known, so a wildcard leaves to named receives what they need. */
static struct vs_op *send_for(const struct vs_mailbox *box, const struct vs_op *receive)
{
	struct vs_op *spare = NULL;

	if (!vs_is_wildcard_op(receive))
		return earliest_send(box, receive);
	VS_EACH_VALUE(struct vs_channel, channel, box->channels)
		if (vs_accepts(receive, channel) && channel->spare > 0 && channel->sends &&
		    (!spare || channel->sends->at.time < spare->at.time))
			spare = channel->sends;
	return spare ?: earliest_send(box, receive);
}

/* A buffered send may stay in its buffer until the receive is done. */
static void join_at_end(struct vs_op *send, struct vs_op *receive)
{
	bool stays = vs_is_buffered(send) && !receive->done;

	vs_join_ops(vs_op_get(send), receive);
	if (stays)
		vs_add_buffered(send);
	vs_op_put(send);
}

static void finish_mailbox(struct vs_mailbox *box)
{
	VS_ARRAY(struct vs_op *) receives = { 0 };

	for (struct vs_op *op = box->wildcards; op; op = op->next)
		VS_PUSH(receives, op);
	VS_EACH_VALUE(struct vs_channel, channel, box->channels) {
		channel->spare = length_of(channel->sends) - length_of(channel->receives);
		for (struct vs_op *op = channel->receives; op; op = op->next)
			VS_PUSH(receives, op);
	}
	VS_EACH(receive, receives)
		(*receive)->is_guess = box->wildcards != NULL;
	VS_SORT(receives, by_claim);
	VS_EACH(each, receives) {
		struct vs_op *receive = *each, *send = send_for(box, receive);

		if (send && vs_is_wildcard_op(receive))
			vs_channel_of(box, send)->spare--;
		/* One sender's messages come in order, so this is no guess. */
		if (send && receive->done && receive->peer != VS_ANY)
			receive->tag = send->tag;
		if (send)
			join_at_end(send, receive);
		else if (receive->done)
			vs_dequeue(receive);
	}
	free(receives.at);
}

void vs_finish_matching(struct vs_job *job)
{
	vs_visit_mailboxes(vs_mpi_job(job)->mailboxes, false, finish_mailbox);
}

static void visit_ops(const struct vs_mailbox *box, void (*visit)(void *data, struct vs_op *op),
		      void *data)
{
	for (struct vs_op *op = box->wildcards; op; op = op->next)
		visit(data, op);
	VS_EACH_VALUE(struct vs_channel, channel, box->channels) {
		for (struct vs_op *op = channel->sends; op; op = op->next)
			visit(data, op);
		for (struct vs_op *op = channel->receives; op; op = op->next)
			visit(data, op);
	}
}

void vs_each_unmatched(const struct vs_job *job, void (*visit)(void *data, struct vs_op *op),
		       void *data)
{
	for (const struct vs_mailbox *box = vs_mpi_job(job)->mailboxes; box; box = box->newer)
		visit_ops(box, visit, data);
}

void vs_each_unmatched_at(const struct vs_comm *comm, int member,
			  void (*visit)(void *data, struct vs_op *op), void *data)
{
	if (vs_find_mailbox(comm, member))
		visit_ops(vs_find_mailbox(comm, member), visit, data);
}
