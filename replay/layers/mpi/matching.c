/*
 * Joins sends to receives as MPI does: in the order of posting, for each communicator, pair and
 * tag. A receive's partner is certain only once it or a later one has finished, since it may yet be
 * cancelled, and once every earlier wildcard that could have taken the message has said what it
 * took. One that finished without saying so chooses at the end of the trace.
 */
#include "base/log.h"
#include "replay/layers/mpi/mpi.h"

#include <utlist.h>

/* The sends and receives without a partner that have one source and one tag. */
struct channel {
	int source, tag;
	struct vs_op *sends, *receives;
	size_t finished; /* among the receives */
	int64_t spare;	 /* for finish_mailbox(): its sends less its receives */
};

/* All that is addressed to one member of one communicator. */
struct vs_mailbox {
	struct vs_key key;
	struct vs_process *owner;	/* NULL if it is not known yet */
	struct vs_mailbox *prev, *next; /* among its owner's */
	struct vs_map channels;
	struct vs_op *wildcards;
	struct vs_map held_up; /* channels that wait for a wildcard */
};

static struct vs_key mailbox_key(const struct vs_op *op)
{
	return VS_KEY(op->comm->id, op->kind == VS_SEND ? op->peer : op->self);
}

static void set_owner(struct vs_mailbox *box, struct vs_process *owner)
{
	if (owner == box->owner)
		return;
	if (box->owner)
		DL_DELETE(vs_mpi(box->owner)->mailboxes, box);
	if (owner)
		DL_APPEND(vs_mpi(owner)->mailboxes, box);
	box->owner = owner;
}

static struct vs_mailbox *mailbox_of(const struct vs_op *op)
{
	struct vs_mailbox *box = vs_map_ensure(&vs_mpi_job(op->at.process->job)->mailboxes,
					       mailbox_key(op), sizeof(*box));

	box->key = mailbox_key(op);
	set_owner(box, vs_member(op->comm, (int)box->key.part[1]));
	return box;
}

static struct channel *channel_of(struct vs_mailbox *box, const struct vs_op *op)
{
	int source = op->kind == VS_SEND ? op->self : op->peer;
	struct channel *channel =
		vs_map_ensure(&box->channels, VS_KEY(source, op->tag), sizeof(*channel));

	channel->source = source;
	channel->tag = op->tag;
	return channel;
}

static bool is_wildcard(const struct vs_op *op)
{
	return op->kind != VS_SEND && (op->peer == VS_ANY || op->tag == VS_ANY);
}

static bool accepts(const struct vs_op *receive, const struct channel *channel)
{
	return (receive->peer == VS_ANY || receive->peer == channel->source) &&
	       (receive->tag == VS_ANY || receive->tag == channel->tag);
}

static bool posted_before(const struct vs_op *a, const struct vs_op *b)
{
	if (!a->is_restated && !b->is_restated)
		return (int32_t)(a->at.seq - b->at.seq) < 0;
	return a->at.time != b->at.time ? a->at.time < b->at.time : (int32_t)(a->id - b->id) < 0;
}

static bool is_buffered(const struct vs_op *op)
{
	return op->mode == VS_SEND_BUFFERED && op->kind == VS_SEND;
}

static void add_buffered(struct vs_op *send)
{
	vs_op_put(vs_map_put(&vs_mpi(send->at.process)->buffered, VS_KEY((uintptr_t)send),
			     vs_op_get(send)));
}

static void drop_buffered(struct vs_op *send)
{
	vs_op_put(vs_map_take(&vs_mpi(send->at.process)->buffered, VS_KEY((uintptr_t)send)));
}

/* Keeps the queue in order of posting. Nearly always that means its end. */
static void enqueue(struct vs_op **queue, struct vs_op *op)
{
	struct vs_op *after = *queue ? (*queue)->prev : NULL;

	while (after && posted_before(op, after))
		after = after == *queue ? NULL : after->prev;
	DL_APPEND_ELEM(*queue, after, op);
	op->queue = queue;
	vs_op_get(op);
}

static void dequeue(struct vs_op *op)
{
	VS_ASSERT(op->queue && op->refs);
	DL_DELETE(*op->queue, op);
	op->queue = NULL;
	if (is_buffered(op))
		drop_buffered(op);
	vs_op_put(op);
}

static void join(struct vs_op *send, struct vs_op *receive)
{
	VS_ASSERT(send->kind == VS_SEND && receive->kind != VS_SEND && send->comm == receive->comm);
	send->partner = receive->at;
	send->partner_bytes = receive->bytes;
	receive->partner = send->at;
	receive->partner_bytes = send->bytes;
	VS_NOTIFY(send->at.process->job, matched, send, receive);
	dequeue(send);
	dequeue(receive);
}

static bool wildcard_may_have_taken(const struct vs_mailbox *box, const struct channel *channel)
{
	for (const struct vs_op *op = box->wildcards; op && posted_before(op, channel->receives);
	     op = op->next)
		if (accepts(op, channel))
			return true;
	return false;
}

static void advance(struct vs_mailbox *box, struct channel *channel)
{
	struct vs_key key = VS_KEY(channel->source, channel->tag);

	vs_map_take(&box->held_up, key);
	while (channel->finished && channel->receives) {
		struct vs_op *receive = channel->receives;

		if (receive->cancelling && !receive->done)
			break;
		if (wildcard_may_have_taken(box, channel)) {
			vs_map_put(&box->held_up, key, channel);
			break;
		}
		channel->finished -= receive->done;
		if (channel->sends && !receive->took_unseen)
			join(channel->sends, receive);
		else
			dequeue(receive); /* its send is not in the trace */
	}
	if (!channel->sends && !channel->receives)
		free(vs_map_take(&box->channels, key));
}

static void settle(struct vs_job *job, struct vs_mailbox *box, struct channel *channel, bool all)
{
	if (channel)
		advance(box, channel);
	if (all) {
		struct vs_map held_up = box->held_up;

		box->held_up = (struct vs_map){ 0 };
		VS_EACH_VALUE(struct channel, other, held_up)
			advance(box, other);
		vs_map_clear(&held_up, NULL);
	}
	if (!vs_map_count(&box->channels) && !box->wildcards)
		vs_mailbox_free(vs_map_take(&vs_mpi_job(job)->mailboxes, box->key));
}

/* All that `source` has sent here has been received, so what the model still holds is stale. */
static void drop_sends(struct vs_job *job, struct vs_key key, int source)
{
	struct vs_mailbox *box = vs_map_get(&vs_mpi_job(job)->mailboxes, key);

	if (!box)
		return;
	VS_EACH_VALUE(struct channel, channel, box->channels) {
		while (channel->source == source && channel->sends)
			dequeue(channel->sends);
		advance(box, channel);
	}
	settle(job, box, NULL, false);
}

/* A send that was seen before a gap in its own process still waits at the other end. */
static bool replaces_itself(struct channel *channel, struct vs_op *send)
{
	for (struct vs_op *old = channel->sends; old; old = old->next) {
		if (old->id != send->id || old->channel_seq != send->channel_seq)
			continue;
		DL_REPLACE_ELEM(channel->sends, old, send);
		send->queue = old->queue;
		old->queue = NULL;
		drop_buffered(old);
		vs_op_get(send);
		vs_op_put(old);
		return true;
	}
	return false;
}

void vs_post_message(struct vs_op *op)
{
	struct vs_mailbox *box = mailbox_of(op);

	if (is_buffered(op))
		add_buffered(op);
	if (op->kind == VS_SEND && op->is_restated && replaces_itself(channel_of(box, op), op))
		return;
	if (is_wildcard(op))
		enqueue(&box->wildcards, op);
	else if (op->kind == VS_SEND)
		enqueue(&channel_of(box, op)->sends, op);
	else
		enqueue(&channel_of(box, op)->receives, op);
	if (op->kind == VS_SEND && vs_count_send(op))
		drop_sends(op->at.process->job, box->key, op->self);
}

void vs_received(struct vs_op *receive, int source, int tag)
{
	bool was_wildcard = is_wildcard(receive);
	struct vs_mailbox *box = mailbox_of(receive);
	struct vs_job *job = receive->at.process->job;
	struct channel *channel;
	bool has_drained;

	if (was_wildcard) {
		dequeue(receive);
		receive->peer = receive->peer == VS_ANY ? source : receive->peer;
		receive->tag = receive->tag == VS_ANY ? tag : receive->tag;
	}
	channel = channel_of(box, receive);
	if (was_wildcard)
		enqueue(&channel->receives, receive);
	channel->finished++;
	has_drained = vs_count_receive(receive);
	settle(job, box, channel, was_wildcard);
	if (has_drained)
		drop_sends(job, mailbox_key(receive), receive->peer);
}

void vs_received_something(struct vs_op *receive)
{
	if (vs_count_receive(receive))
		drop_sends(receive->at.process->job, mailbox_key(receive), receive->peer);
}

/* The event does not say on which communicator, but its number and tag nearly do. */
void vs_received_unseen(struct vs_process *process, const struct vs_ev_mpi_done *done)
{
	VS_EACH_VALUE(struct vs_handle, handle, vs_mpi(process)->handles) {
		struct vs_mailbox *box =
			handle->comm ? vs_map_get(&vs_mpi_job(process->job)->mailboxes,
						  VS_KEY(handle->comm->id, handle->self))
				     : NULL;
		struct channel *channel =
			box ? vs_map_get(
				      &box->channels,
				      VS_KEY(vs_source_of(handle->comm, handle->self, done->source),
					     done->tag))
			    : NULL;

		if (!channel || !channel->sends)
			continue;
		vs_forget_send(channel->sends);
		/* Receives are numbered as they end, which need not be as their messages were sent.
		 */
		if (channel->sends->channel_seq != done->channel_seq)
			continue;
		dequeue(channel->sends);
		settle(process->job, box, channel, false);
	}
}

void vs_withdraw_message(struct vs_op *op)
{
	struct vs_job *job = op->at.process->job;
	struct channel *channel;
	struct vs_mailbox *box;

	if (!op->queue)
		return;
	box = mailbox_of(op);
	channel = op->queue == &box->wildcards ? NULL : channel_of(box, op);
	dequeue(op);
	settle(job, box, channel, !channel);
}

static void empty_queue(struct vs_op **queue)
{
	while (*queue)
		dequeue(*queue);
}

static void free_channel(void *value)
{
	struct channel *channel = value;

	empty_queue(&channel->sends);
	empty_queue(&channel->receives);
	free(channel);
}

void vs_mailbox_free(void *mailbox)
{
	struct vs_mailbox *box = mailbox;

	set_owner(box, NULL);
	empty_queue(&box->wildcards);
	vs_map_clear(&box->channels, free_channel);
	vs_map_clear(&box->held_up, NULL);
	free(box);
}

struct receives {
	VS_ARRAY(struct vs_op *) all;
};

static void keep_outlasting(struct receives *kept, struct vs_op *queue)
{
	for (struct vs_op *op = queue; op; op = op->next)
		if (op->outlasts_gap && !op->done)
			VS_PUSH(kept->all, op);
}

void vs_empty_mailboxes(struct vs_process *process)
{
	struct vs_map *boxes = &vs_mpi_job(process->job)->mailboxes;
	struct receives kept = { 0 };

	while (vs_mpi(process)->mailboxes) {
		struct vs_mailbox *box = vs_mpi(process)->mailboxes;

		keep_outlasting(&kept, box->wildcards);
		VS_EACH_VALUE(struct channel, channel, box->channels) {
			keep_outlasting(&kept, channel->receives);
			if (channel->sends)
				vs_forget_send(channel->sends);
		}
		vs_mailbox_free(vs_map_take(boxes, box->key));
	}
	VS_EACH(op, kept.all)
		vs_post_message(*op);
	free(kept.all.at);
}

static struct vs_op *earliest_send(const struct vs_mailbox *box, const struct vs_op *receive)
{
	struct vs_op *earliest = NULL;

	if (!is_wildcard(receive)) {
		struct channel *channel =
			vs_map_get(&box->channels, VS_KEY(receive->peer, receive->tag));

		return channel ? channel->sends : NULL;
	}
	VS_EACH_VALUE(struct channel, channel, box->channels)
		if (channel->sends && accepts(receive, channel) &&
		    (!earliest || channel->sends->at.time < earliest->at.time))
			earliest = channel->sends;
	return earliest;
}

bool vs_message_awaits(const struct vs_op *receive)
{
	const struct vs_mailbox *box =
		vs_map_get(&vs_mpi_job(receive->at.process->job)->mailboxes, mailbox_key(receive));

	return box && earliest_send(box, receive);
}

/* Those that are known to have finished choose first, and the others in the order of posting. */
static int by_claim(const void *a, const void *b)
{
	const struct vs_op *p = *(struct vs_op *const *)a, *q = *(struct vs_op *const *)b;
	int p_class = p->done ? 0 : 1 + p->cancelling, q_class = q->done ? 0 : 1 + q->cancelling;

	return p_class != q_class ? p_class - q_class : posted_before(q, p) - posted_before(p, q);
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

	if (!is_wildcard(receive))
		return earliest_send(box, receive);
	VS_EACH_VALUE(struct channel, channel, box->channels)
		if (accepts(receive, channel) && channel->spare > 0 && channel->sends &&
		    (!spare || channel->sends->at.time < spare->at.time))
			spare = channel->sends;
	return spare ?: earliest_send(box, receive);
}

/* A buffered send may stay in its buffer until the receive is done. */
static void join_at_end(struct vs_op *send, struct vs_op *receive)
{
	bool stays = is_buffered(send) && !receive->done;

	join(vs_op_get(send), receive);
	if (stays)
		add_buffered(send);
	vs_op_put(send);
}

static void finish_mailbox(struct vs_mailbox *box)
{
	VS_ARRAY(struct vs_op *) receives = { 0 };

	for (struct vs_op *op = box->wildcards; op; op = op->next)
		VS_PUSH(receives, op);
	VS_EACH_VALUE(struct channel, channel, box->channels) {
		channel->spare = length_of(channel->sends) - length_of(channel->receives);
		for (struct vs_op *op = channel->receives; op; op = op->next)
			VS_PUSH(receives, op);
	}
	VS_EACH(receive, receives)
		(*receive)->is_guess = box->wildcards != NULL;
	VS_SORT(receives, by_claim);
	VS_EACH(each, receives) {
		struct vs_op *receive = *each, *send = send_for(box, receive);

		if (send && is_wildcard(receive))
			channel_of(box, send)->spare--;
		/* One sender's messages come in order, so this is no guess. */
		if (send && receive->done && receive->peer != VS_ANY)
			receive->tag = send->tag;
		if (send)
			join_at_end(send, receive);
		else if (receive->done)
			dequeue(receive);
	}
	free(receives.at);
}

void vs_finish_matching(struct vs_job *job)
{
	VS_EACH_VALUE(struct vs_mailbox, box, vs_mpi_job(job)->mailboxes)
		finish_mailbox(box);
}

void vs_each_unmatched(const struct vs_job *job, void (*visit)(void *data, struct vs_op *op),
		       void *data)
{
	VS_EACH_VALUE(struct vs_mailbox, box, vs_mpi_job(job)->mailboxes) {
		for (struct vs_op *op = box->wildcards; op; op = op->next)
			visit(data, op);
		VS_EACH_VALUE(struct channel, channel, box->channels) {
			for (struct vs_op *op = channel->sends; op; op = op->next)
				visit(data, op);
			for (struct vs_op *op = channel->receives; op; op = op->next)
				visit(data, op);
		}
	}
}
