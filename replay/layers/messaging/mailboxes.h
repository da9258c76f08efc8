/*
 * Joins sends to the receives that took them. A receive tells only the tag that it got, so messages
 * with one tag are taken in the order of their sending.
 */
#ifndef VS_REPLAY_LAYERS_MESSAGING_MAILBOXES_H
#define VS_REPLAY_LAYERS_MESSAGING_MAILBOXES_H

#include "replay/layers/messaging/messaging.h"

/* NULL if its receive has finished already, or its destination is not known. */
struct vs_message *vs_send_message(const struct vs_posted *send);
void vs_drop_message(struct vs_message *message);
void vs_clear_mailbox(struct vs_mailbox *mailbox);
/* After a gap at its endpoint, which may have received any. Those of open sends stay, as unsure. */
void vs_forget_messages(struct vs_mailbox *mailbox);
/* Empties `from`. */
void vs_move_messages(struct vs_mailbox *to, struct vs_mailbox *from);

/* What a receive has finished with. `tag` and `bytes` count only if `is_told`. */
struct vs_receipt {
	const struct vs_posted *receive;
	bool is_told;
	uint64_t tag;
	int64_t bytes;
	const struct vs_endpoint *sender; /* or NULL */
};

/* The message, which the caller drops; or NULL, if its send has yet to show. */
struct vs_message *vs_receive_message(const struct vs_receipt *receipt);

/* The oldest with that tag that has not left its sender, or not arrived; or NULL. */
struct vs_message *vs_next_to_leave(struct vs_endpoint *to, const struct vs_process *sender,
				    uint64_t tag);
struct vs_message *vs_next_to_arrive(struct vs_endpoint *to, uint64_t tag);

/* Whether the receive would take the message, by its tag alone and by its sender alone. */
bool vs_tag_fits(const struct vs_posted *receive, const struct vs_posted *send);
bool vs_sender_fits(const struct vs_posted *receive, const struct vs_posted *send);

/* At the end: gives each of the endpoint's open receives the message that it will get. */
void vs_pair_receives(struct vs_endpoint *endpoint);

#endif
