#include "interpose/messaging/operations.h"

#include <stdlib.h>

#define BLOCK 1024
#define MAX_BLOCKS 16384
#define FETCHED 16

VS_THREAD_LOCAL struct vs_spare_operations vs_spare_operations;

/* These change under vs_objects_lock. */
static struct vs_operation *blocks[MAX_BLOCKS], *spare;
static _Atomic uint32_t made;
static pthread_key_t exit_key;
static bool has_exit_key;

struct vs_operation *vs_operation_numbered(uint32_t number)
{
	return &blocks[(number - 1) / BLOCK][(number - 1) % BLOCK];
}

static struct vs_operation *make_operation(void)
{
	uint32_t block = made / BLOCK;

	if (block < MAX_BLOCKS && !blocks[block])
		blocks[block] = calloc(BLOCK, sizeof(**blocks));
	if (block == MAX_BLOCKS || !blocks[block])
		return NULL;
	vs_operation_numbered(made + 1)->number = made + 1;
	return vs_operation_numbered(++made);
}

static void return_all_but(unsigned kept)
{
	pthread_mutex_lock(&vs_objects_lock);
	for (; vs_spare_operations.count > kept; vs_spare_operations.count--) {
		struct vs_operation *operation = vs_spare_operations.first;

		vs_spare_operations.first = operation->next;
		operation->next = spare;
		spare = operation;
	}
	pthread_mutex_unlock(&vs_objects_lock);
}

void vs_return_spare_operations(void)
{
	return_all_but(VS_MOST_SPARE / 2);
}

static void end_thread(void *unused)
{
	return_all_but(0);
}

void vs_fetch_spare_operations(void)
{
	pthread_mutex_lock(&vs_objects_lock);
	has_exit_key = has_exit_key || !pthread_key_create(&exit_key, end_thread);
	if (has_exit_key)
		pthread_setspecific(exit_key, &exit_key);
	for (; vs_spare_operations.count < FETCHED; vs_spare_operations.count++) {
		struct vs_operation *operation = spare ?: make_operation();

		if (!operation)
			break;
		spare = operation == spare ? spare->next : spare;
		operation->next = vs_spare_operations.first;
		vs_spare_operations.first = operation;
	}
	pthread_mutex_unlock(&vs_objects_lock);
}

void vs_record_failure(const struct vs_operation *operation, enum vs_op_failure failure, int code,
		       const char *text, const void *caller)
{
	struct vs_ev_ucp_error error = { .function = operation->post.function,
					 .endpoint = operation->post.endpoint,
					 .peer = operation->post.peer,
					 .op = operation->number,
					 .failure = failure,
					 .code = code,
					 .text = text,
					 .site = vs_stack(caller) };

	vs_emit(vs_event_of(operation->queue->library, VS_EV_ucp_error), &error.head);
}

/* False unless it is open. Its owner may end it meanwhile, so `copy` holds only what is read. */
static bool copy_if_open(struct vs_operation *copy, const struct vs_operation *operation)
{
	uint32_t generation = operation->generation;

	if (!operation->is_posted)
		return false;
	copy->queue = operation->queue;
	copy->post = operation->post;
	copy->origin = operation->origin;
	atomic_thread_fence(memory_order_acquire);
	return operation->is_posted && operation->generation == generation;
}

void vs_forget_operations(uint32_t endpoint)
{
	for (uint32_t number = 1, count = made; number <= count; number++) {
		struct vs_operation copy, *operation = vs_operation_numbered(number);

		if (copy_if_open(&copy, operation) && copy.post.endpoint == endpoint)
			vs_put_operation(operation);
	}
}

void vs_restate_operations(void)
{
	for (uint32_t number = 1, count = made; number <= count; number++) {
		struct vs_operation copy;

		if (!copy_if_open(&copy, vs_operation_numbered(number)))
			continue;
		copy.post.head = (struct vs_head){ .tid = copy.post.head.tid };
		vs_restate(&copy.origin, vs_event_of(copy.queue->library, VS_EV_ucp_post),
			   &copy.post.head);
	}
}

void vs_messaging_checkpoint(void)
{
	static VS_THREAD_LOCAL uint32_t seq_then;

	if (vs_self.writer->seq - seq_then < VS_EVENTS_PER_RESTATED * made)
		return;
	vs_restate_operations();
	seq_then = vs_self.writer->seq;
}
