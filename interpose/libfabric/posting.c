#include "interpose/libfabric/posting.h"

#include "interpose/libfabric/completions.h"

/* FI_PEER_TRANSFER, since 1.17: a provider's own post, through the program's endpoint. */
#define PEER_TRANSFER (1ULL << 36)
/* A counter that is left unread for so many operations is followed no more. */
#define MOST_UNCOUNTED 16384

static enum vs_fi_counted counted_as(const struct vs_fi_posting *posting)
{
	if (posting->kind == VS_REMOTE_READ || posting->fetches)
		return VS_READS;
	if (posting->kind == VS_REMOTE_WRITE || posting->kind == VS_REMOTE_ATOMIC)
		return VS_WRITES;
	return vs_is_receive(posting->kind) ? VS_RECEIVES : VS_SENDS;
}

static uint32_t peer_of(const struct vs_fi_posting *posting, const struct vs_fi_endpoint *endpoint)
{
	bool is_receive = vs_is_receive(posting->kind);
	uint32_t peer;

	if (endpoint->peer)
		return endpoint->peer;
	if (is_receive && (!endpoint->directs[posting->kind == VS_TAGGED_RECEIVE] ||
			   (endpoint->vector && endpoint->vector->context_bits)))
		return 0;
	peer = vs_fi_peer_at(endpoint->vector, posting->address, endpoint->id);
	if (VS_UNLIKELY(!peer) && (!is_receive || posting->address != FI_ADDR_UNSPEC))
		vs_fi_note_partial("an address was used that was not seen to be inserted");
	return peer;
}

/* The receive of a claimed message names only the context of its peek. */
static void describe_claim(struct vs_fi_posting *posting)
{
	bool is_known = vs_fi_claim.context == posting->context;

	posting->address = FI_ADDR_UNSPEC;
	posting->tag = is_known ? vs_fi_claim.tag : 0;
	posting->ignore = is_known ? 0 : ~(uint64_t)0;
	vs_fi_claim.context = NULL;
}

/* Only the flags of an entry tell when a buffer for many messages is full. */
static bool gets_entry(const struct vs_fi_posting *posting)
{
	const struct vs_fi_side *side = posting->side;

	return side->cq && !VS_PEEK(side->cq->is_unreadable) && !posting->is_inject &&
	       (!side->is_selective || posting->flags & FI_COMPLETION) &&
	       (!(posting->flags & FI_MULTI_RECV) || side->cq->format >= FI_CQ_FORMAT_MSG);
}

static void find_queues(struct vs_fi_posting *posting, struct vs_fi_endpoint *endpoint)
{
	struct vs_fi_counter *counter = endpoint->counters[counted_as(posting)];
	struct vs_fi_cq *cq = posting->side->cq;

	if (counter && counter->is_followed &&
	    (posting->flags & (FI_MULTI_RECV | FI_PEEK) ||
	     __atomic_load_n(&counter->queue.count, __ATOMIC_RELAXED) >= MOST_UNCOUNTED))
		vs_fi_give_up_counter(counter);
	posting->counter = counter && counter->is_followed ? counter : NULL;
	if (gets_entry(posting))
		posting->queue = &cq->queue;
	else if (posting->counter && !posting->is_inject)
		posting->queue = &counter->queue;
	posting->polls = posting->queue ? &posting->queue->polls
			 : cq		? &cq->queue.polls
			 : counter	? &counter->queue.polls
					: &endpoint->polls;
}

static void add_to_target(struct vs_fi_counter *counter, int change)
{
	if (!counter)
		return;
	pthread_mutex_lock(&counter->queue.lock);
	counter->target += (uint64_t)change;
	pthread_mutex_unlock(&counter->queue.lock);
}

/* Before the call, since another thread may read its completion before that returns. */
static void enqueue(struct vs_fi_posting *posting)
{
	struct vs_fi_queue *queue = posting->queue;
	bool is_counters = posting->counter && queue == &posting->counter->queue;

	add_to_target(posting->counter, 1);
	if (!queue)
		return;
	pthread_mutex_lock(&queue->lock);
	if ((is_counters && !posting->counter->is_followed) ||
	    !vs_fi_enqueue(queue, posting->operation))
		posting->queue = NULL;
	pthread_mutex_unlock(&queue->lock);
}

static void begin(struct vs_fi_posting *posting, struct vs_fi_endpoint *endpoint, uint32_t site)
{
	struct vs_operation *operation = posting->operation;
	bool is_receive = vs_is_receive(posting->kind);

	/* These bits mean other things, or nothing, to a transmit. */
	if (!is_receive)
		posting->flags &= ~(FI_MULTI_RECV | FI_PEEK | FI_CLAIM | FI_DISCARD);
	if (VS_UNLIKELY((posting->flags & (FI_PEEK | FI_CLAIM)) == FI_CLAIM))
		describe_claim(posting);
	if (VS_UNLIKELY(posting->flags & FI_TRIGGER))
		vs_fi_note_partial("triggered operations are recorded as if they began at once");
	posting->side = &endpoint->sides[is_receive];
	posting->generation = VS_PEEK(operation->generation);
	posting->is_held_back = VS_PEEK(posting->side->is_full) || posting->flags & FI_PEEK;
	find_queues(posting, endpoint);
	operation->post = (struct vs_ev_ucp_post){ .function = posting->function,
						   .kind = posting->kind,
						   .endpoint = endpoint->id,
						   .peer = peer_of(posting, endpoint),
						   .queue = VS_PEEK(posting->polls->id),
						   .tag = posting->tag,
						   .mask = posting->kind == VS_TAGGED_RECEIVE
								   ? ~posting->ignore
								   : 0,
						   .bytes = (int64_t)posting->bytes,
						   .site = site };
	operation->queue = posting->polls;
	VS_FI_CONTEXT(operation) = posting->context;
	VS_FI_OWNER(operation) = endpoint;
	VS_FI_FLAGS(operation) = posting->flags;
	if (VS_LIKELY(!posting->is_held_back))
		vs_record_post(operation, posting->polls);
	enqueue(posting);
}

void vs_fi_begin_post(struct vs_fi_posting *posting, struct vs_fi_endpoint *through,
		      const void *caller, const void *frame)
{
	if (!posting->has_flags)
		posting->flags =
			VS_PEEK(through->default_flags[vs_is_receive(posting->kind)]) &
			(posting->kind == VS_TAGGED_RECEIVE ? FI_COMPLETION
							    : FI_COMPLETION | FI_MULTI_RECV);
	if (VS_UNLIKELY(posting->flags & PEER_TRANSFER) || !vs_fi_enter())
		return;
	posting->operation = vs_take_operation();
	if (VS_LIKELY(posting->operation))
		begin(posting, through->base, vs_post_site(caller, frame));
	else
		vs_fi_note_partial("memory ran out, and some operations are not recorded");
	vs_leave_messaging();
}

static void finish(struct vs_operation *operation, enum vs_op_outcome outcome)
{
	vs_fi_ensure_posted(operation);
	vs_record_done(operation,
		       (struct vs_ev_ucp_done){ .outcome = outcome, .bytes = VS_NO_SIZE });
}

/* The operation is this thread's: it is in no queue, or the lock of its queue is held. */
static void settle(const struct vs_fi_posting *posting, ssize_t result, const void *caller)
{
	struct vs_operation *operation = posting->operation;
	bool is_peek = posting->flags & FI_PEEK;

	if (!result && posting->queue) {
		if (!is_peek)
			vs_fi_ensure_posted(operation);
		return;
	}
	if (posting->queue)
		vs_fi_dequeue(posting->queue, operation);
	if ((result == -FI_EAGAIN && posting->is_held_back) ||
	    (is_peek && (result == -FI_ENOMSG || (!result && !(posting->flags & FI_DISCARD))))) {
		vs_put_operation(operation);
	} else if (result == -FI_EAGAIN) {
		finish(operation, VS_OP_REFUSED);
	} else if (result) {
		vs_fi_ensure_posted(operation);
		vs_record_failure(operation, vs_fi_failure((int)result), (int)-result,
				  vs_fi_error_text((int)result), caller);
		finish(operation, VS_OP_FAILED);
	} else {
		if (!posting->is_inject && !posting->polls->is_library)
			vs_note_progress();
		finish(operation, posting->is_inject ? VS_OP_SUCCEEDED : VS_OP_UNSEEN);
	}
}

void vs_fi_end_post(const struct vs_fi_posting *posting, ssize_t result, const void *caller)
{
	struct vs_fi_queue *queue = posting->queue;

	result = MIN(result, 0);
	if ((VS_LIKELY(!result && queue && !posting->is_held_back)) || !vs_enter())
		return;
	if (!(posting->flags & FI_PEEK))
		VS_POKE(posting->side->is_full, result == -FI_EAGAIN);
	if (queue)
		pthread_mutex_lock(&queue->lock);
	if (VS_PEEK(posting->operation->generation) == posting->generation)
		settle(posting, result, caller);
	else if (result && !(posting->counter && queue == &posting->counter->queue))
		vs_fi_note_partial("a completion was taken for a refused post with its context");
	if (queue)
		pthread_mutex_unlock(&queue->lock);
	if (result)
		add_to_target(posting->counter, -1);
	vs_leave_messaging();
	if (result == -FI_EAGAIN)
		vs_count_empty_poll(posting->polls, posting->function, caller);
}
