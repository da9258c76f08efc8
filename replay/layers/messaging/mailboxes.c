#include "replay/layers/messaging/mailboxes.h"

#include <utlist.h>

/* Past these, the oldest are forgotten. */
#define MOST_MESSAGES (1 << 20)
#define MOST_UNSENT_TAGS 4096
/* So many messages are compared with a receive. */
#define MOST_COMPARED 256
/* Where events are missing, a send that shows this much after its receive is another. */
#define LATEST_SEND (50 * (int64_t)VS_MS)

/* What a mailbox has of one tag. */
struct tagged {
	struct vs_key key;
	struct vs_message *messages;
	struct vs_message *arriving; /* all before it have arrived */
	/* Receives that finished before their sends showed, by clocks or by late recording. */
	size_t unsent;
	int64_t received;
};

static bool has_tag(enum vs_operation_kind kind)
{
	return kind == VS_TAGGED_SEND || kind == VS_TAGGED_RECEIVE;
}

static struct vs_key key_of(enum vs_operation_kind kind, uint64_t tag)
{
	return VS_KEY(has_tag(kind), has_tag(kind) ? tag : 0);
}

static struct tagged *ensure_tag(struct vs_mailbox *mailbox, struct vs_key key)
{
	struct tagged *tagged = vs_map_ensure(&mailbox->by_tag, key, sizeof(*tagged));

	tagged->key = key;
	return tagged;
}

static void drop_if_empty(struct vs_mailbox *mailbox, struct tagged *tagged)
{
	if (!tagged->messages && !tagged->unsent)
		free(vs_map_take(&mailbox->by_tag, tagged->key));
}

static void take_out(struct vs_message *message)
{
	struct vs_mailbox *mailbox = message->mailbox;
	struct tagged *tagged = ensure_tag(mailbox, key_of(message->post.kind, message->post.tag));

	if (tagged->arriving == message)
		tagged->arriving = message->later;
	/* NOLINTBEGIN(clang-analyzer-core.NullDereference): it is in both lists */
	DL_DELETE(mailbox->messages, message);
	DL_DELETE2(tagged->messages, message, earlier, later);
	/* NOLINTEND(clang-analyzer-core.NullDereference) */
	mailbox->count--;
	drop_if_empty(mailbox, tagged);
}

static void free_message(struct vs_message *message)
{
	if (message->send)
		message->send->message = NULL;
	if (message->receive)
		message->receive->message = NULL;
	free(message);
}

void vs_drop_message(struct vs_message *message)
{
	take_out(message);
	free_message(message);
}

/* Whether a receive that has finished already was this message's. */
static bool settle_unsent(struct vs_mailbox *mailbox, struct tagged *tagged,
			  const struct vs_mark *send)
{
	const struct vs_job *job = send->process->job;
	bool is_stale = (job->lost || job->wrapped) && send->time - tagged->received > LATEST_SEND;
	size_t settled = is_stale ? tagged->unsent : tagged->unsent > 0;

	tagged->unsent -= settled;
	mailbox->unsent -= settled;
	return settled && !is_stale;
}

/* False if it was not needed, and is freed. */
static bool put_in(struct vs_mailbox *mailbox, struct vs_message *message)
{
	struct tagged *tagged;

	if (mailbox->count == MOST_MESSAGES) {
		mailbox->is_unsure = true;
		vs_drop_message(mailbox->messages);
	}
	tagged = ensure_tag(mailbox, key_of(message->post.kind, message->post.tag));
	if (settle_unsent(mailbox, tagged, &message->post.at)) {
		drop_if_empty(mailbox, tagged);
		free_message(message);
		return false;
	}
	message->mailbox = mailbox;
	DL_APPEND(mailbox->messages, message);
	DL_APPEND2(tagged->messages, message, earlier, later);
	tagged->arriving = tagged->arriving ?: message;
	mailbox->count++;
	return true;
}

struct vs_message *vs_send_message(const struct vs_posted *send)
{
	struct vs_endpoint *to = vs_far_endpoint(send->remote);
	struct vs_message *message;

	if (!to && !(send->remote && send->remote->destination))
		return NULL;
	message = VS_NEW(struct vs_message);
	message->post = *send;
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the mailbox keeps it */
	return put_in(to ? &to->mailbox : &send->remote->destination->early, message) ? message
										      : NULL;
}

void vs_clear_mailbox(struct vs_mailbox *mailbox)
{
	struct vs_message *message, *next;

	DL_FOREACH_SAFE(mailbox->messages, message, next)
		free_message(message);
	vs_map_clear(&mailbox->by_tag, free);
	*mailbox = (struct vs_mailbox){ .is_unsure = mailbox->is_unsure };
}

void vs_forget_messages(struct vs_mailbox *mailbox)
{
	struct vs_message *message, *next;

	DL_FOREACH_SAFE(mailbox->messages, message, next) {
		message->is_unsure = true;
		if (!message->send)
			vs_drop_message(message);
		else
			message->send->is_restated = true;
	}
}

void vs_move_messages(struct vs_mailbox *to, struct vs_mailbox *from)
{
	struct vs_message *message, *next;

	DL_FOREACH_SAFE(from->messages, message, next) {
		take_out(message);
		put_in(to, message);
	}
}

bool vs_tag_fits(const struct vs_posted *receive, const struct vs_posted *send)
{
	return has_tag(receive->kind) == has_tag(send->kind) &&
	       (!has_tag(send->kind) || !((receive->tag ^ send->tag) & receive->mask));
}

bool vs_sender_fits(const struct vs_posted *receive, const struct vs_posted *send)
{
	const struct vs_endpoint *wanted = vs_far_endpoint(receive->remote);

	return !receive->remote || !send->endpoint || wanted == send->endpoint;
}

/* The messages to look through: those of its tag if that is known, else all. */
struct candidates {
	struct vs_message *message;
	bool has_tag;
	unsigned left;
};

static struct candidates candidates_for(struct vs_mailbox *mailbox, const struct vs_posted *receive)
{
	const struct tagged *tagged;

	if (has_tag(receive->kind) && ~receive->mask)
		return (struct candidates){ mailbox->messages, false, MOST_COMPARED };
	tagged = vs_map_get(&mailbox->by_tag, key_of(receive->kind, receive->tag));
	return (struct candidates){ tagged ? tagged->messages : NULL, true, MOST_COMPARED };
}

static struct vs_message *next_fitting(struct candidates *candidates,
				       const struct vs_posted *receive)
{
	while (candidates->message && candidates->left) {
		struct vs_message *message = candidates->message;

		candidates->left--;
		candidates->message = candidates->has_tag ? message->later : message->next;
		if (!message->receive && vs_tag_fits(receive, &message->post) &&
		    vs_sender_fits(receive, &message->post))
			return message;
	}
	return NULL;
}

/* Of several senders' messages, the one that agrees most with what the receiver saw. */
static int merit_of(const struct vs_message *message, const struct vs_receipt *receipt)
{
	return 4 * (message->post.endpoint == receipt->sender) +
	       2 * (receipt->is_told && message->post.bytes == receipt->bytes) +
	       (message->arrived.process != NULL);
}

static void note_unsent(struct vs_mailbox *mailbox, const struct vs_posted *receive)
{
	const struct vs_job *job = receive->at.process->job;
	bool is_known = !has_tag(receive->kind) || !~receive->mask;
	struct tagged *tagged;

	if (!is_known || vs_map_count(&mailbox->by_tag) >= mailbox->count + MOST_UNSENT_TAGS) {
		/* Rings wrap at different times, so the sends of many receives may be gone. */
		mailbox->is_unsure |= !job->wrapped;
		return;
	}
	tagged = ensure_tag(mailbox, key_of(receive->kind, receive->tag));
	tagged->unsent++;
	tagged->received = job->now;
	mailbox->unsent++;
}

struct vs_message *vs_receive_message(const struct vs_receipt *receipt)
{
	struct vs_posted receive = *receipt->receive;
	struct vs_mailbox *mailbox = &receive.endpoint->mailbox;
	struct vs_message *best, *other;
	struct candidates candidates;

	if (receipt->is_told) {
		receive.tag = receipt->tag;
		receive.mask = ~(uint64_t)0;
	}
	candidates = candidates_for(mailbox, &receive);
	best = next_fitting(&candidates, &receive);
	if (!best) {
		note_unsent(mailbox, &receive);
		return NULL;
	}
	/* One sender's messages keep their order, so only a few need a look. */
	for (int i = 0; i < 8 && (other = next_fitting(&candidates, &receive)); i++) {
		if (other->post.endpoint == best->post.endpoint)
			continue;
		other->is_unsure |= !receipt->sender;
		best->is_unsure |= !receipt->sender;
		best = merit_of(other, receipt) > merit_of(best, receipt) ? other : best;
	}
	return best;
}

struct vs_message *vs_next_to_leave(struct vs_endpoint *to, const struct vs_process *sender,
				    uint64_t tag)
{
	const struct tagged *tagged = vs_map_get(&to->mailbox.by_tag, key_of(VS_TAGGED_SEND, tag));
	struct vs_message *message = tagged ? tagged->arriving : NULL;

	for (int left = MOST_COMPARED; message && left; left--, message = message->later)
		if (!message->has_left && message->post.at.process == sender)
			return message;
	return NULL;
}

struct vs_message *vs_next_to_arrive(struct vs_endpoint *to, uint64_t tag)
{
	struct tagged *tagged = vs_map_get(&to->mailbox.by_tag, key_of(VS_TAGGED_SEND, tag));
	struct vs_message *message = tagged ? tagged->arriving : NULL;

	if (message)
		tagged->arriving = message->later;
	return message;
}

static void pair_receive(struct vs_mailbox *mailbox, struct vs_operation *receive)
{
	struct candidates candidates = candidates_for(mailbox, &receive->post);

	if (!vs_is_receive(receive->post.kind) || !vs_is_message(receive->post.kind) ||
	    receive->message)
		return;
	receive->message = next_fitting(&candidates, &receive->post);
	if (receive->message)
		receive->message->receive = receive;
	mailbox->is_unsure |= !receive->message && candidates.message;
}

void vs_pair_receives(struct vs_endpoint *endpoint)
{
	struct vs_operation *operation;

	DL_FOREACH(endpoint->open, operation)
		pair_receive(&endpoint->mailbox, operation);
	if (endpoint->recv_queue && endpoint->recv_queue->probes == 1 &&
	    endpoint->recv_queue->probe.post.endpoint == endpoint)
		pair_receive(&endpoint->mailbox, &endpoint->recv_queue->probe);
}
