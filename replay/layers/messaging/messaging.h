/*
 * The model of a messaging library, which the layers of UCX and libfabric share: endpoints, their
 * open operations, and the messages that have been sent to each and not received.
 * tracepoints/messaging_events.def explains the terms. A layer's state begins with these structs.
 */
#ifndef VS_REPLAY_LAYERS_MESSAGING_MESSAGING_H
#define VS_REPLAY_LAYERS_MESSAGING_MESSAGING_H

#include "replay/layers/list.h"
#include "tracepoints/messaging.h"

/* How the two libraries differ. */
struct vs_messaging_library {
	const struct vs_layer *layer;
	const char *endpoint_noun; /* "UCP worker" */
	const char *(*function_name)(unsigned function);
	const char *probe_call;
	bool polls_drive_all; /* polling any queue may move the operations of every endpoint */
	bool sees_arrivals;
};

/* NULL for another layer, and for NULL. */
const struct vs_messaging_library *vs_library_of(const struct vs_layer *layer);
extern const struct vs_messaging_library vs_ucx_library, vs_libfabric_library;
#define VS_EACH_LIBRARY(library) \
	for (const struct vs_messaging_library *(library) = &vs_ucx_library; (library); \
	     (library) = (library) == &vs_ucx_library ? &vs_libfabric_library : NULL)

/* What a post said. */
struct vs_posted {
	struct vs_mark at;
	const char *call;
	enum vs_operation_kind kind;
	struct vs_endpoint *endpoint;  /* NULL if it is not in the trace */
	struct vs_remote *remote;      /* NULL for any, or if it is not in the trace */
	struct vs_polled_queue *queue; /* NULL for the endpoint's */
	uint64_t tag, mask;
	int64_t bytes;
};

struct vs_operation {
	uint32_t number;
	struct vs_posted post;
	/* A send's own, until that is received. At the end also the one that a receive will get. */
	struct vs_message *message;
	bool was_received, is_truncated, is_restated;
	struct vs_operation *prev, *next; /* of its endpoint, oldest first */
};

/* One that has been sent, and that no receive has finished with. */
struct vs_message {
	struct vs_posted post;
	struct vs_operation *send;    /* NULL once that has finished */
	struct vs_operation *receive; /* at the end, the open one that it fits; or NULL */
	struct vs_mark arrived;
	bool has_left, is_rendezvous;
	bool is_unsure; /* it may have been received, or be another sender's */

	struct vs_mailbox *mailbox;
	struct vs_message *prev, *next;	    /* in the mailbox */
	struct vs_message *earlier, *later; /* of those with its tag */
};

/* The messages to one address, or to all the addresses of one endpoint. */
struct vs_mailbox {
	struct vs_message *messages;
	size_t count;
	struct vs_map by_tag;
	size_t unsent; /* messages were received that the trace has no send of */
	bool is_unsure;
};

struct vs_endpoint {
	const struct vs_messaging_library *library;
	uint32_t id;
	struct vs_mark created, closed;
	char *transport;
	bool is_library, is_automatic;
	struct vs_polled_queue *send_queue, *recv_queue; /* either may be NULL */
	struct vs_map counters; /* the other queues that its posts have named */
	struct vs_operation *open;
	struct vs_mailbox mailbox;
	struct vs_map senders;	  /* the processes that have a peer for it */
	struct vs_posted refused; /* its latest send, if there was no room for that */
};

/* Where a digest leads. */
struct vs_destination {
	struct vs_endpoint *endpoint; /* NULL until one has claimed it */
	struct vs_mailbox early;      /* what was sent before that */
};

struct vs_remote {
	struct vs_mark created;
	bool is_library, is_used;
	char *name;
	struct vs_destination *destination; /* or NULL */
	struct vs_endpoint *endpoint;	    /* once it is known; see vs_far_endpoint() */
};

struct vs_polled_queue {
	struct vs_polling polling;
	uint64_t since_ns; /* as the run's reports have it */
	const struct vs_thread *poller;
	const char *call;
	unsigned probes;
	struct vs_operation probe; /* what is probed for, as if it were a receive */
	VS_ARRAY(struct vs_endpoint *) endpoints;
};

/* An error that the library reported. */
struct vs_messaging_error {
	struct vs_mark at;
	const char *call;
	char *text;
	enum vs_op_failure failure;
	bool is_library;
	struct vs_endpoint *far_end; /* or NULL */
	struct vs_posted post;	     /* of the operation that failed, if one did */
	struct vs_posted send;	     /* of the message that a receive was too small for */
	bool is_unsure;		     /* of that message */
};

struct vs_messaging_process {
	struct vs_map endpoints, remotes, queues, operations;
	size_t stray_operations; /* open ones of no endpoint */
	char *version, *unseen;
	bool is_partial;
	/* The first, unless the process got over that one. */
	struct vs_messaging_error error;
};

struct vs_messaging_thread {
	struct vs_polled_queue *awaited; /* by its latest event, which blocks or arms */
	const char *call;
	uint32_t seq;
	bool is_armed;
};

struct vs_messaging_job {
	struct vs_map destinations;
	uint64_t posts;
	struct vs_posted joined;
	int64_t taken_bytes; /* as sent, of the message that the job's `joined.send` is the post of
			      */
};

#define vs_messaging(library, process) \
	((struct vs_messaging_process *)(process)->layers[(library)->layer->number])
#define vs_messaging_job(library, job) \
	((struct vs_messaging_job *)(job)->layers[(library)->layer->number])
#define vs_messaging_thread(library, thread) \
	((struct vs_messaging_thread *)(thread)->layers[(library)->layer->number])

/* These take NULL, and give it for what is not in the trace. */
struct vs_endpoint *vs_far_endpoint(struct vs_remote *remote);
static inline struct vs_process *vs_owner_of(const struct vs_endpoint *endpoint)
{
	return endpoint ? endpoint->created.process : NULL;
}

static inline bool vs_is_message(enum vs_operation_kind kind)
{
	return kind <= VS_PLAIN_RECEIVE;
}

/* What the latest event was the post or the completion of; or NULL. It lasts until the next. */
const struct vs_posted *vs_joined_post(const struct vs_job *job, const struct vs_event *event);

/* The operation of a need of either layer, or NULL. */
const struct vs_operation *vs_operation_needed(const struct vs_need *need);

/* For a layer that learns of these in its own events. `error->text` is copied. */
void vs_note_messaging_error(const struct vs_messaging_library *library,
			     const struct vs_messaging_error *error);
void vs_pair_remote(struct vs_remote *remote, struct vs_endpoint *endpoint);

/* names.c. "rank 1", or what the library calls it. */
const char *vs_remote_name(struct vs_remote *remote);
/* "tag 0x7", "tag 0x700 under mask 0xff00", "any tag"; NULL if it has none. */
const char *vs_tag_text(struct vs_pool *pool, const struct vs_posted *post);
/* "64 bytes to rank 1 with tag 0x7". */
const char *vs_post_text(struct vs_pool *pool, const struct vs_posted *post);
/* "a message with tag 0x7", "its send to rank 1 with tag 0x7". */
const char *vs_awaited_phrase(struct vs_pool *pool, const struct vs_posted *post);
/* As vs_post_text(), and how far it has got. */
const char *vs_operation_text(struct vs_pool *pool, const struct vs_operation *operation);

#endif
