#include "interpose/libfabric/queues.h"

#include "interpose/mpi/call.h"

#include <sched.h>
#include <stdlib.h>

#define FIRST_CHAINS 16
#define LONGEST_NAP_MS 100

void *vs_fi_new_queue(const struct vs_fi_class *class, struct fid *fid, bool is_library)
{
	struct vs_fi_queue *queue = vs_fi_new_record(class, fid, is_library);

	if (!queue)
		return NULL;
	pthread_mutex_init(&queue->lock, NULL);
	free(queue->chains);
	queue->chains = NULL;
	queue->chain_count = queue->count = 0;
	vs_open_queue(&queue->polls, VS_LIBFABRIC, vs_new_object_number(), is_library);
	return queue;
}

void vs_fi_queue_closing(struct vs_fi_object *object, const void *caller)
{
	struct vs_fi_queue *queue = (struct vs_fi_queue *)object;

	vs_end_polls(&queue->polls);
	VS_EMIT(fi_closed, .object = queue->polls.id);
}

/* Once all of them have completed, it no longer matters in which order. */
void vs_fi_queue_captured(struct vs_fi_object *object)
{
	struct vs_fi_queue *queue = (struct vs_fi_queue *)object;
	bool is_unsure = false;

	/* Its holder may be stopped, so the agent waits only for a while. */
	for (int tries = 0; pthread_mutex_trylock(&queue->lock); tries++)
		if (tries == 1000 || sched_yield())
			return;
	for (size_t i = 0; i < queue->chain_count; i++)
		is_unsure |= queue->chains[i].is_unsure;
	pthread_mutex_unlock(&queue->lock);
	if (is_unsure)
		vs_fi_note_partial("operations share a context or a counter, so which of them are "
				   "still open is a guess");
}

struct vs_fi_chain *vs_fi_chain_of(const struct vs_fi_queue *queue, const void *context,
				   bool is_receive)
{
	if (!queue->chains || queue->is_ordered)
		return queue->chains;
	return &queue->chains[(2 * vs_scatter((uintptr_t)context) + is_receive) &
			      (queue->chain_count - 1)];
}

static struct vs_fi_chain *chain_for(const struct vs_fi_queue *queue,
				     const struct vs_operation *operation)
{
	return vs_fi_chain_of(queue, VS_FI_CONTEXT(operation), vs_is_receive(operation->post.kind));
}

static void append(struct vs_fi_chain *chain, struct vs_operation *operation)
{
	operation->next = NULL;
	operation->previous = chain->last;
	*(chain->last ? &chain->last->next : &chain->first) = operation;
	chain->last = operation;
}

/* Without memory it stays as it is. */
static void grow(struct vs_fi_queue *queue)
{
	size_t old_count = queue->chain_count;
	size_t count = queue->is_ordered ? 1 : MAX(4 * old_count, FIRST_CHAINS);
	struct vs_fi_chain *old = queue->chains, *chains = calloc(count, sizeof(*chains));

	if (!chains)
		return;
	queue->chains = chains;
	queue->chain_count = count;
	for (size_t i = 0; old && i < old_count; i++) {
		for (struct vs_operation *each = old[i].first, *next; each; each = next) {
			next = each->next;
			append(chain_for(queue, each), each);
			chain_for(queue, each)->is_unsure |= old[i].is_unsure;
		}
	}
	free(old);
}

bool vs_fi_enqueue(struct vs_fi_queue *queue, struct vs_operation *operation)
{
	if (VS_UNLIKELY(queue->count >= queue->chain_count) &&
	    !(queue->is_ordered && queue->chains))
		grow(queue);
	if (VS_UNLIKELY(!queue->chains))
		return false;
	append(chain_for(queue, operation), operation);
	queue->count++;
	return true;
}

void vs_fi_dequeue(struct vs_fi_queue *queue, struct vs_operation *operation)
{
	struct vs_fi_chain *chain = chain_for(queue, operation);

	*(operation->previous ? &operation->previous->next : &chain->first) = operation->next;
	*(operation->next ? &operation->next->previous : &chain->last) = operation->previous;
	chain->is_unsure &= chain->first != NULL;
	queue->count--;
}

bool vs_fi_forget_endpoint(struct vs_fi_queue *queue, uint32_t endpoint)
{
	struct vs_operation *forgotten = NULL, *each, *next;

	pthread_mutex_lock(&queue->lock);
	for (size_t i = 0; i < queue->chain_count; i++) {
		for (each = queue->chains[i].first; each; each = next) {
			next = each->next;
			if (each->post.endpoint != endpoint)
				continue;
			vs_fi_dequeue(queue, each);
			each->next = forgotten;
			forgotten = each;
		}
	}
	pthread_mutex_unlock(&queue->lock);
	for (each = forgotten; each; each = next) {
		next = each->next;
		vs_put_operation(each);
	}
	return forgotten != NULL;
}

bool vs_fi_differ(const struct vs_operation *one, const struct vs_operation *other)
{
	const struct vs_ev_ucp_post *a = &one->post, *b = &other->post;

	return a->kind != b->kind || a->endpoint != b->endpoint || a->peer != b->peer ||
	       a->tag != b->tag || a->mask != b->mask;
}

void vs_fi_ensure_posted(struct vs_operation *operation)
{
	if (VS_UNLIKELY(!VS_PEEK(operation->is_posted)))
		vs_record_post(operation, operation->queue);
}

/* A loop of short sleeps is a run of polls. The recorder is told of each, and the trace of none. */
void vs_fi_record_sleep(struct vs_fi_queue *queue, enum vs_fi_function function, int timeout,
			enum vs_wait_step step, const void *caller)
{
	static VS_THREAD_LOCAL bool is_counted;
	bool counts;

	if (vs_fi_is_nested || !timeout || queue->object.is_library)
		return;
	if (timeout < 0 || timeout > LONGEST_NAP_MS) {
		vs_record_wait(&queue->polls, function, step, caller);
	} else if (vs_enter()) {
		counts = step == VS_WAIT_BLOCKS && !vs_thread_serves_mpi();
		vs_note_waiting(counts - is_counted);
		is_counted = counts;
		vs_leave();
	}
}
