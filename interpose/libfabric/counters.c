#include "interpose/libfabric/counters.h"

#define REAL(counter) VS_FI_REAL(&(counter)->queue, VS_OPS_TABLE, fi_ops_cntr)

/* With the lock. */
static void end_oldest(struct vs_fi_queue *queue, enum vs_op_outcome outcome)
{
	struct vs_operation *operation = queue->chains->first;

	vs_fi_dequeue(queue, operation);
	vs_fi_ensure_posted(operation);
	vs_record_done(operation,
		       (struct vs_ev_ucp_done){ .outcome = outcome, .bytes = VS_NO_SIZE });
}

static void give_up(struct vs_fi_counter *counter)
{
	counter->is_followed = false;
	while (counter->queue.count)
		end_oldest(&counter->queue, VS_OP_UNSEEN);
}

void vs_fi_give_up_counter(struct vs_fi_counter *counter)
{
	pthread_mutex_lock(&counter->queue.lock);
	give_up(counter);
	pthread_mutex_unlock(&counter->queue.lock);
}

static __attribute__((noinline)) void reached(struct vs_fi_counter *counter, uint64_t value)
{
	struct vs_fi_queue *queue = &counter->queue;

	if (!vs_enter())
		return;
	pthread_mutex_lock(&queue->lock);
	counter->value = value;
	if (value > counter->target)
		give_up(counter);
	while (queue->count && queue->count > counter->target - value) {
		struct vs_fi_chain *chain = queue->chains;

		chain->is_unsure |=
			(chain->first->next && vs_fi_differ(chain->first, chain->first->next)) ||
			vs_fi_differ(chain->first, chain->last);
		end_oldest(queue, VS_OP_SUCCEEDED);
	}
	pthread_mutex_unlock(&queue->lock);
	vs_fi_note_news(queue);
	vs_leave_messaging();
}

/* The reason is in a CQ, if anywhere. */
static void saw_error(struct vs_fi_counter *counter, enum vs_fi_function function,
		      const void *caller)
{
	struct vs_fi_queue *queue = &counter->queue;

	if (!vs_enter())
		return;
	pthread_mutex_lock(&queue->lock);
	if (queue->count == 1 && counter->target - counter->value == 1) {
		vs_fi_ensure_posted(queue->chains->first);
		vs_record_failure(queue->chains->first, VS_FAILED_OTHERWISE, FI_EAVAIL,
				  "its counter counted an error", caller);
		end_oldest(queue, VS_OP_FAILED);
	} else if (queue->count) {
		vs_fi_emit_error(function, 0, 0, FI_EAVAIL, caller);
	}
	give_up(counter);
	pthread_mutex_unlock(&queue->lock);
	vs_leave_messaging();
}

static uint64_t read_counter(struct fid_cntr *fid)
{
	struct vs_fi_counter *counter = vs_fi_record_of(&fid->fid);
	uint64_t value = VS_FI_CALL(REAL(counter)->read(fid));

	if (vs_fi_is_nested)
		return value;
	if (value == VS_PEEK(counter->value))
		vs_count_empty_poll(&counter->queue.polls, VS_FI_CNTR_READ, VS_CALLER);
	else
		reached(counter, value);
	return value;
}

static uint64_t read_errors(struct fid_cntr *fid)
{
	struct vs_fi_counter *counter = vs_fi_record_of(&fid->fid);
	uint64_t errors = VS_FI_CALL(REAL(counter)->readerr(fid));

	if (!vs_fi_is_nested && errors != VS_PEEK(counter->errors) &&
	    errors > atomic_exchange(&counter->errors, errors))
		saw_error(counter, VS_FI_CNTR_READERR, VS_CALLER);
	return errors;
}

static int wait_for(struct fid_cntr *fid, uint64_t threshold, int timeout)
{
	struct vs_fi_counter *counter = vs_fi_record_of(&fid->fid);
	int result = VS_FI_SLEEP(&counter->queue, VS_FI_CNTR_WAIT, timeout,
				 REAL(counter)->wait(fid, threshold, timeout));

	if (vs_fi_is_nested)
		return result;
	if (!result && threshold > counter->value)
		reached(counter, threshold);
	else if (result == -FI_ETIMEDOUT)
		vs_count_empty_poll(&counter->queue.polls, VS_FI_CNTR_WAIT, VS_CALLER);
	else if (result == -FI_EAVAIL)
		saw_error(counter, VS_FI_CNTR_WAIT, VS_CALLER);
	return result;
}

/* This may be the program, or a provider's own thread that counts a completion. */
static int add(struct fid_cntr *fid, uint64_t value)
{
	struct vs_fi_counter *counter = vs_fi_record_of(&fid->fid);

	if (!vs_fi_is_nested && counter->is_followed && vs_enter()) {
		vs_fi_give_up_counter(counter);
		vs_leave_messaging();
	}
	return REAL(counter)->add(fid, value);
}

static int set(struct fid_cntr *fid, uint64_t value)
{
	struct vs_fi_counter *counter = vs_fi_record_of(&fid->fid);
	int result = VS_FI_CALL(REAL(counter)->set(fid, value));

	if (result || !vs_fi_enter())
		return result;
	pthread_mutex_lock(&counter->queue.lock);
	if (counter->value != counter->target)
		give_up(counter);
	counter->value = counter->target = value;
	pthread_mutex_unlock(&counter->queue.lock);
	vs_leave_messaging();
	return result;
}

static const struct fi_ops_cntr table = {
	.read = read_counter, .readerr = read_errors, .add = add, .set = set, .wait = wait_for
};
static const struct vs_fi_hooks hooks = VS_FI_HOOKS(table, seterr);
const struct vs_fi_class vs_fi_counter_class = { .size = sizeof(struct vs_fi_counter),
						 .hooks[VS_OPS_TABLE] = &hooks,
						 .closing = vs_fi_queue_closing,
						 .captured = vs_fi_queue_captured };

void vs_fi_add_counter(struct fid_cntr *fid, const struct fi_cntr_attr *attr, bool is_library)
{
	struct vs_fi_counter *counter =
		vs_fi_new_queue(&vs_fi_counter_class, &fid->fid, is_library);

	if (!counter)
		return;
	counter->queue.is_ordered = true;
	counter->value = counter->errors = counter->target = 0;
	counter->is_followed = !attr || attr->events == FI_CNTR_EVENTS_COMP;
	vs_fi_open(&counter->queue.object);
}
