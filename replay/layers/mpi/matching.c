/*
 * Joins sends to receives as MPI does: in the order of posting, for each communicator, pair and
 * tag. A receive's partner is certain only once it or a later one has finished, since it may yet be
 * cancelled, and once every earlier wildcard that could have taken the message has said what it
 * took. One that finished without saying so chooses in leftovers.c.
 */
#include "base/log.h"
#include "replay/layers/mpi/mailbox.h"

#include <utlist.h>

/* So many channels of a mailbox stay when they run empty, as most are soon used again. */
#define KEPT_CHANNELS 4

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
	int member = op->kind == VS_SEND ? op->peer : op->self;
	struct vs_inbox *inbox = vs_inbox_of(op->comm, member);

	if (!inbox->mailbox) {
		inbox->mailbox = VS_NEW(struct vs_mailbox);
		inbox->mailbox->comm = op->comm;
		inbox->mailbox->mpi = vs_mpi_job(op->at.process->job);
		DL_APPEND2(inbox->mailbox->mpi->mailboxes, inbox->mailbox, older, newer);
	}
	if (!inbox->mailbox->owner)
		set_owner(inbox->mailbox, vs_member(op->comm, member));
	return inbox->mailbox;
}

struct vs_channel *vs_channel_of(struct vs_mailbox *box, const struct vs_op *op)
{
	int source = op->kind == VS_SEND ? op->self : op->peer;
	struct vs_channel *channel =
		vs_map_ensure(&box->channels, VS_KEY(source, op->tag), sizeof(*channel));

	channel->source = source;
	channel->tag = op->tag;
	return channel;
}

void vs_add_buffered(struct vs_op *send)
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

	while (after && vs_posted_before(op, after))
		after = after == *queue ? NULL : after->prev;
	DL_APPEND_ELEM(*queue, after, op);
	op->queue = queue;
	vs_op_get(op);
}

void vs_dequeue(struct vs_op *op)
{
	VS_ASSERT(op->queue && op->refs);
	DL_DELETE(*op->queue, op);
	op->queue = NULL;
	if (vs_is_buffered(op))
		drop_buffered(op);
	vs_op_put(op);
}

void vs_join_ops(struct vs_op *send, struct vs_op *receive)
{
	VS_ASSERT(send->kind == VS_SEND && receive->kind != VS_SEND && send->comm == receive->comm);
	send->partner = receive->at;
	send->partner_bytes = receive->bytes;
	receive->partner = send->at;
	receive->partner_bytes = send->bytes;
	VS_NOTIFY(send->at.process->job, matched, send, receive);
	vs_dequeue(send);
	vs_dequeue(receive);
}

static bool wildcard_may_have_taken(const struct vs_mailbox *box, const struct vs_channel *channel)
{
	for (const struct vs_op *op = box->wildcards; op && vs_posted_before(op, channel->receives);
	     op = op->next)
		if (vs_accepts(op, channel))
			return true;
	return false;
}

static void advance(struct vs_mailbox *box, struct vs_channel *channel)
{
	struct vs_key key = VS_KEY(channel->source, channel->tag);

	if (box->held_up.count)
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
			vs_join_ops(channel->sends, receive);
		else
			vs_dequeue(receive); /* its send is not in the trace */
	}
	if (channel->sends || channel->receives)
		return;
	channel->finished = 0;
	if (vs_map_count(&box->channels) > KEPT_CHANNELS)
		free(vs_map_take(&box->channels, key));
}

static void settle(struct vs_mailbox *box, struct vs_channel *channel, bool all)
{
	if (channel)
		advance(box, channel);
	if (all) {
		struct vs_map held_up = box->held_up;

		box->held_up = (struct vs_map){ 0 };
		VS_EACH_VALUE(struct vs_channel, other, held_up)
			advance(box, other);
		vs_map_clear(&held_up, NULL);
	}
}

/* All that `source` has sent here has been received, so what the model still holds is stale. */
static void drop_sends(struct vs_mailbox *box, int source)
{
	VS_EACH_VALUE(struct vs_channel, channel, box->channels) {
		while (channel->source == source && channel->sends)
			vs_dequeue(channel->sends);
		advance(box, channel);
	}
}

/* A send that was seen before a gap in its own process still waits at the other end. */
static bool replaces_itself(struct vs_channel *channel, struct vs_op *send)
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

	if (vs_is_buffered(op))
		vs_add_buffered(op);
	if (op->kind == VS_SEND && op->is_restated && replaces_itself(vs_channel_of(box, op), op))
		return;
	if (vs_is_wildcard_op(op))
		enqueue(&box->wildcards, op);
	else if (op->kind == VS_SEND)
		enqueue(&vs_channel_of(box, op)->sends, op);
	else
		enqueue(&vs_channel_of(box, op)->receives, op);
	if (op->kind == VS_SEND && vs_count_send(op))
		drop_sends(box, op->self);
}

void vs_received(struct vs_op *receive, int source, int tag)
{
	bool was_wildcard = vs_is_wildcard_op(receive);
	struct vs_mailbox *box = mailbox_of(receive);
	struct vs_channel *channel;
	bool has_drained;

	if (was_wildcard) {
		vs_dequeue(receive);
		receive->peer = receive->peer == VS_ANY ? source : receive->peer;
		receive->tag = receive->tag == VS_ANY ? tag : receive->tag;
	}
	channel = vs_channel_of(box, receive);
	if (was_wildcard)
		enqueue(&channel->receives, receive);
	channel->finished++;
	has_drained = vs_count_receive(receive);
	settle(box, channel, was_wildcard);
	if (has_drained)
		drop_sends(box, receive->peer);
}

void vs_received_something(struct vs_op *receive)
{
	if (vs_count_receive(receive))
		drop_sends(mailbox_of(receive), receive->peer);
}

/* The event does not say on which communicator, but its number and tag nearly do. */
void vs_received_unseen(struct vs_process *process, const struct vs_ev_mpi_done *done)
{
	VS_EACH_VALUE(struct vs_handle, handle, vs_mpi(process)->handles) {
		struct vs_mailbox *box =
			handle->comm ? vs_find_mailbox(handle->comm, handle->self) : NULL;
		struct vs_channel *channel =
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
		vs_dequeue(channel->sends);
		settle(box, channel, false);
	}
}

void vs_withdraw_message(struct vs_op *op)
{
	struct vs_channel *channel;
	struct vs_mailbox *box;

	if (!op->queue)
		return;
	box = mailbox_of(op);
	channel = op->queue == &box->wildcards ? NULL : vs_channel_of(box, op);
	vs_dequeue(op);
	settle(box, channel, !channel);
}

static void empty_queue(struct vs_op **queue)
{
	while (*queue)
		vs_dequeue(*queue);
}

static void free_channel(void *value)
{
	struct vs_channel *channel = value;

	empty_queue(&channel->sends);
	empty_queue(&channel->receives);
	free(channel);
}

static void empty_mailbox(struct vs_mailbox *box)
{
	empty_queue(&box->wildcards);
	vs_map_clear(&box->channels, free_channel);
	vs_map_clear(&box->held_up, NULL);
}

static void unlist(struct vs_mailbox *box)
{
	set_owner(box, NULL);
	if (box->mpi)
		DL_DELETE2(box->mpi->mailboxes, box, older, newer);
	box->mpi = NULL;
}

void vs_mailbox_free(struct vs_mailbox *box)
{
	if (!box)
		return;
	unlist(box);
	empty_mailbox(box);
	free(box);
}

/* The last operation to leave a mailbox may take its communicator along, and so other mailboxes. */
void vs_visit_mailboxes(struct vs_mailbox *box, bool of_owner,
			void (*visit)(struct vs_mailbox *box))
{
	vs_comm_get(box ? box->comm : NULL);
	for (struct vs_mailbox *next; box; box = next) {
		visit(box);
		next = of_owner ? box->next : box->newer;
		vs_comm_get(next ? next->comm : NULL);
		vs_comm_put(box->comm);
	}
}

void vs_clear_mailboxes(struct vs_job *job)
{
	vs_visit_mailboxes(vs_mpi_job(job)->mailboxes, false, empty_mailbox);
	while (vs_mpi_job(job)->mailboxes)
		unlist(vs_mpi_job(job)->mailboxes);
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

static void note_gap(struct vs_mailbox *box)
{
	VS_FREED struct receives kept = { 0 };

	keep_outlasting(&kept, box->wildcards);
	VS_EACH_VALUE(struct vs_channel, channel, box->channels) {
		keep_outlasting(&kept, channel->receives);
		if (channel->sends)
			vs_forget_send(channel->sends);
	}
	empty_mailbox(box);
	VS_EACH(op, kept.all)
		vs_post_message(*op);
}

void vs_empty_mailboxes(struct vs_process *process)
{
	vs_visit_mailboxes(vs_mpi(process)->mailboxes, true, note_gap);
}
