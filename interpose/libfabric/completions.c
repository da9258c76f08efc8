#include "interpose/libfabric/completions.h"

#include "interpose/libfabric/endpoints.h"

/* Of the operations behind the one that fits, so many are looked at for another that would. */
#define MOST_RIVALS 16

VS_THREAD_LOCAL struct vs_fi_claim vs_fi_claim;

static bool is_remote(const struct vs_fi_completion *completion)
{
	return completion->flags & (FI_REMOTE_WRITE | FI_REMOTE_READ);
}

static bool fits(const struct vs_operation *operation, const struct vs_fi_completion *completion)
{
	const struct vs_ev_ucp_post *post = &operation->post;
	uint64_t flags = completion->flags;

	if (flags & (FI_SEND | FI_READ | FI_WRITE) && !is_remote(completion) &&
	    !vs_is_receive(post->kind) &&
	    !(flags & (FI_RMA | FI_ATOMIC)) != (post->kind < VS_REMOTE_WRITE))
		return false;
	if (post->kind != VS_TAGGED_RECEIVE)
		return post->kind != VS_PLAIN_RECEIVE || !(flags & FI_TAGGED);
	if (flags & FI_MSG && !(flags & FI_TAGGED))
		return false;
	return !completion->has_tag || !((post->tag ^ completion->tag) & post->mask);
}

struct search {
	struct vs_operation *found;
	bool fits;
	struct vs_fi_chain *rivals; /* has another that would do as well; or NULL */
};

/* The oldest that fits, or else the oldest: providers are not exact about flags and tags. */
static void look_through(struct search *search, struct vs_fi_chain *chain,
			 const struct vs_fi_completion *completion)
{
	int left = MOST_RIVALS;

	for (struct vs_operation *each = chain ? chain->first : NULL; each && left;
	     each = each->next) {
		bool does_fit;

		left -= search->fits;
		if (VS_FI_CONTEXT(each) != completion->context)
			continue;
		does_fit = fits(each, completion);
		if (!search->found || (does_fit && !search->fits)) {
			*search = (struct search){ each, does_fit, NULL };
		} else if (does_fit == search->fits && vs_fi_differ(each, search->found)) {
			search->rivals = chain;
		}
	}
}

/* With the lock. A peer's write has no operation here, unless it uses up a receive. */
static struct search find(struct vs_fi_queue *queue, const struct vs_fi_completion *completion)
{
	bool is_receive = completion->flags & (FI_RECV | FI_MULTI_RECV) || is_remote(completion);
	bool is_transmit = !is_receive && completion->flags & (FI_SEND | FI_READ | FI_WRITE);
	struct search search = { 0 };

	if (is_remote(completion) && !completion->context)
		return search;
	if (!is_transmit)
		look_through(&search, vs_fi_chain_of(queue, completion->context, true), completion);
	if (!is_receive)
		look_through(&search, vs_fi_chain_of(queue, completion->context, false),
			     completion);
	if (search.rivals)
		search.rivals->is_unsure = true;
	return search;
}

static struct vs_ev_ucp_done describe(const struct vs_operation *operation,
				      const struct vs_fi_completion *completion)
{
	const struct vs_ev_ucp_post *post = &operation->post;
	const struct vs_fi_endpoint *endpoint = VS_FI_OWNER(operation);
	struct vs_ev_ucp_done done = { .bytes = VS_NO_SIZE };
	bool knows_tag = post->kind == VS_PLAIN_RECEIVE || !~post->mask;

	if (!vs_is_receive(post->kind))
		return done;
	if (completion->has_flags && (knows_tag || completion->has_tag) &&
	    !(VS_FI_FLAGS(operation) & FI_DISCARD)) {
		done.tag = knows_tag ? post->tag : completion->tag;
		done.bytes = (int64_t)completion->bytes;
	}
	if (endpoint->tells_sources && endpoint->vector && !endpoint->vector->renames_sources)
		done.peer = vs_fi_peer_at(endpoint->vector, completion->source, post->endpoint);
	return done;
}

static enum vs_op_outcome outcome_of(const struct vs_operation *operation,
				     const struct vs_fi_completion *completion)
{
	uint64_t flags = completion->flags;

	if (is_remote(completion))
		return VS_OP_UNSEEN;
	if (!(VS_FI_FLAGS(operation) & FI_MULTI_RECV))
		return VS_OP_SUCCEEDED;
	if (!(flags & FI_MULTI_RECV))
		return VS_OP_GOES_ON;
	/* The buffer may be given back by an entry of its own. */
	return flags & FI_RECV || completion->bytes ? VS_OP_SUCCEEDED : VS_OP_CANCELLED;
}

/* A peek takes no message, unless it discards one. */
static bool only_looks(const struct vs_operation *operation)
{
	return (VS_FI_FLAGS(operation) & (FI_PEEK | FI_DISCARD)) == FI_PEEK;
}

static void end_peek(struct vs_fi_queue *queue, struct vs_operation *operation,
		     const struct vs_fi_completion *completion)
{
	if (VS_FI_FLAGS(operation) & FI_CLAIM && (completion->has_tag || !~operation->post.mask))
		vs_fi_claim = (struct vs_fi_claim){ completion->context,
						    completion->has_tag ? completion->tag
									: operation->post.tag };
	vs_end_polls(&queue->polls);
	vs_put_operation(operation);
}

/* Under the lock, since the operation may go on, or its post be still to come from its thread. */
void vs_fi_complete(struct vs_fi_cq *cq, const struct vs_fi_completion *completion)
{
	struct vs_fi_queue *queue = &cq->queue;
	struct vs_ev_ucp_done done = { .bytes = VS_NO_SIZE };
	struct vs_operation *operation;

	pthread_mutex_lock(&queue->lock);
	operation = find(queue, completion).found;
	if (VS_UNLIKELY(!operation)) {
		VS_EMIT_MESSAGING(VS_LIBFABRIC, ucp_done, &done);
		vs_fi_note_news(queue);
	} else if (VS_UNLIKELY(only_looks(operation))) {
		vs_fi_dequeue(queue, operation);
		end_peek(queue, operation, completion);
	} else {
		enum vs_op_outcome outcome = outcome_of(operation, completion);

		if (VS_LIKELY(outcome <= VS_OP_GOES_ON))
			done = describe(operation, completion);
		done.outcome = outcome;
		if (outcome != VS_OP_GOES_ON)
			vs_fi_dequeue(queue, operation);
		vs_fi_ensure_posted(operation);
		vs_record_done(operation, done);
	}
	pthread_mutex_unlock(&queue->lock);
}

/* A receive is also cancelled when its connection ends, in good order or not. */
static void record_failure(struct vs_operation *operation,
			   const struct vs_fi_completion *completion, int error, const void *caller)
{
	struct vs_ev_ucp_done done = { .bytes = VS_NO_SIZE };
	bool is_receive = vs_is_receive(operation->post.kind);

	vs_fi_ensure_posted(operation);
	/* Some providers do not say by how much. */
	if (error == FI_ETRUNC && (int64_t)completion->bytes > operation->post.bytes)
		done = describe(operation, completion);
	done.outcome = error == FI_ECANCELED && is_receive ? VS_OP_CANCELLED : VS_OP_FAILED;
	if (done.outcome == VS_OP_FAILED)
		vs_record_failure(operation, vs_fi_failure(error), error, vs_fi_error_text(error),
				  caller);
	vs_record_done(operation, done);
}

bool vs_fi_fail(struct vs_fi_cq *cq, const struct vs_fi_completion *completion, int error,
		struct vs_fi_probe *probe, const void *caller)
{
	struct vs_fi_queue *queue = &cq->queue;
	struct vs_operation *operation;
	struct search search;
	bool was_probe;

	/* With FI_SOURCE_ERR, a message from an address that is not in the vector. */
	if (error == FI_EADDRNOTAVAIL && completion->flags & FI_RECV) {
		vs_fi_complete(cq, completion);
		return false;
	}
	pthread_mutex_lock(&queue->lock);
	search = find(queue, completion);
	operation = search.found;
	was_probe = operation && VS_FI_FLAGS(operation) & FI_PEEK && error == FI_ENOMSG;
	if (operation)
		vs_fi_dequeue(queue, operation);
	if (search.rivals && error != FI_ECANCELED && !was_probe)
		vs_fi_note_partial(
			"operations share a context, so which of them failed is a guess");
	if (was_probe) {
		*probe = (struct vs_fi_probe){ operation->post.tag, operation->post.mask };
		vs_put_operation(operation);
	} else if (operation) {
		record_failure(operation, completion, error, caller);
	} else if (error != FI_ENOMSG && error != FI_ECANCELED) {
		vs_fi_emit_error(VS_FI_CQ_READERR, 0, 0, error, caller);
	}
	pthread_mutex_unlock(&queue->lock);
	return was_probe;
}
