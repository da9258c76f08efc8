/* The program's own waits on a queue, and the ranks that could end them. */
#include "replay/layers/messaging/layer.h"
#include "replay/layers/messaging/objects.h"
#include "replay/model/processes.h"

#define MAX_NAMED 2

/* `operation` is each that may complete on the queue. */
#define EACH_OPERATION(operation, queue) \
	VS_EACH(endpoint, (queue)->endpoints) \
		for (const struct vs_operation *(operation) = (*endpoint)->open; (operation); \
		     (operation) = (operation)->next) \
			if (vs_queue_of(&(operation)->post) == (queue))

static const struct vs_operation *probe_of(const struct vs_wait *wait)
{
	const struct vs_polled_queue *queue = wait->object;

	return wait->polls && queue->probes == 1 && queue->probe.post.endpoint ? &queue->probe
									       : NULL;
}

static const struct vs_posted *refusal_on(const struct vs_polled_queue *queue)
{
	VS_EACH(endpoint, queue->endpoints)
		if ((*endpoint)->refused.at.process && !(*endpoint)->closed.process)
			return &(*endpoint)->refused;
	return NULL;
}

static void add_wait(const struct vs_messaging_library *library, struct vs_waits *waits,
		     struct vs_wait wait)
{
	const struct vs_messaging_process *own = vs_messaging(library, wait.at.process);
	const struct vs_polled_queue *queue = wait.object;

	wait.layer = library->layer;
	wait.at.in_call = false;
	wait.any = true;
	wait.hidden = own->is_partial || own->stray_operations || wait.at.process->lost ||
		      (wait.polls && queue->probes > 1);
	wait.is_followed = probe_of(&wait) || refusal_on(queue);
	EACH_OPERATION(operation, queue)
		wait.is_followed = true;
	VS_PUSH(waits->all, wait);
}

/* Its thread may have gone on to a call that blocks, or to sleep on the queue. */
static bool is_polled(const struct vs_messaging_library *library,
		      const struct vs_polled_queue *queue, int64_t time)
{
	const struct vs_messaging_thread *own;
	const struct vs_mark *call;

	if (!vs_polling_at(&queue->polling, time))
		return false;
	own = vs_messaging_thread(library, queue->poller);
	call = vs_present_call(queue->poller);
	if (own->awaited && own->seq == queue->poller->latest.seq &&
	    (!own->is_armed || vs_descriptor_call(queue->poller)))
		return false;
	return !call || call->time < queue->polling.reported;
}

void vs_messaging_waits(const struct vs_messaging_library *library, struct vs_waits *waits,
			const struct vs_process *process, int64_t time)
{
	VS_EACH_VALUE(struct vs_polled_queue, queue, vs_messaging(library, process)->queues)
		if (is_polled(library, queue, time))
			add_wait(library, waits,
				 (struct vs_wait){ .at = queue->polling.at,
						   .thread = queue->poller,
						   .name = queue->call,
						   .polls = true,
						   .object = queue });
	VS_EACH_VALUE(struct vs_thread, thread, process->threads) {
		const struct vs_messaging_thread *own = vs_messaging_thread(library, thread);
		struct vs_mark at = thread->latest;
		const char *call;

		if (!own->awaited || own->seq != thread->latest.seq)
			continue;
		/* Sleeps that time out, one after the other, are one wait. */
		if (own->awaited->poller == thread && own->awaited->call == own->call &&
		    vs_polling_at(&own->awaited->polling, at.time))
			at.time = own->awaited->polling.at.time;
		call = own->is_armed ? vs_descriptor_call(thread) : own->call;
		if (call)
			add_wait(library, waits,
				 (struct vs_wait){ .at = at,
						   .thread = thread,
						   .name = call,
						   .object = own->awaited });
	}
}

/* A receive does not name its sender. If nobody has the address yet, any rank may take it up. */
static const struct vs_suppliers *senders_to(struct vs_needs *needs,
					     const struct vs_endpoint *endpoint)
{
	const struct vs_process *owner = vs_owner_of(endpoint);
	bool is_new;
	struct vs_suppliers *from = vs_suppliers_of(needs, endpoint, 0, &is_new);

	if (!is_new)
		return from;
	VS_EACH_VALUE(struct vs_process, sender, endpoint->senders)
		if (sender != owner)
			vs_add_supplier(from, sender);
	if (!from->ranks.all.len) {
		VS_EACH_RANK(process, owner->job)
			if (process != owner)
				vs_add_supplier(from, process);
	}
	vs_processes_settle(&from->ranks);
	/* Without a gap, a message with no send came from outside the trace. */
	from->has_strangers |=
		endpoint->mailbox.unsent && !owner->job->lost && !owner->job->wrapped;
	return from;
}

/* The far end has done its part, if it has one, and need only be polled. */
static void await_progress(struct vs_needs *needs, struct vs_need *need,
			   const struct vs_endpoint *far_end, const struct vs_posted *counterpart)
{
	const struct vs_messaging_library *library = vs_library_of(need->wait->layer);

	need->from = vs_only_supplier(needs, vs_owner_of(far_end));
	need->loose = true;
	if (!far_end || far_end->is_automatic || far_end->closed.process)
		return;
	need->undriven = vs_text(&needs->pool, "its %s", library->endpoint_noun);
	need->driver = library->polls_drive_all ? NULL : far_end->recv_queue;
	if (counterpart) {
		need->counterpart = counterpart->at;
		need->counterpart_call = counterpart->call;
	}
}

static void need_message(struct vs_needs *needs, struct vs_need *need,
			 const struct vs_operation *receive)
{
	const struct vs_message *message = receive->message;
	const struct vs_posted *post = &receive->post;

	if (message && message->send) {
		await_progress(needs, need, message->post.endpoint, &message->post);
		return;
	}
	need->any = !message && !post->remote;
	need->from = message ? vs_only_supplier(needs, message->post.at.process)
		     : post->remote
			     ? vs_only_supplier(needs, vs_owner_of(vs_far_endpoint(post->remote)))
			     : senders_to(needs, post->endpoint);
	need->loose = message || !vs_is_message(post->kind) || post->endpoint->mailbox.is_unsure;
	VS_EACH(sender, need->from->ranks.all)
		need->loose |= vs_messaging(post->endpoint->library, *sender)->is_partial ||
			       vs_messaging(post->endpoint->library, *sender)->stray_operations;
}

static void need_receive(struct vs_needs *needs, struct vs_need *need,
			 const struct vs_operation *send)
{
	const struct vs_endpoint *far_end = vs_far_endpoint(send->post.remote);
	const struct vs_message *message = send->message;

	need->gives = true;
	if (!vs_is_message(send->post.kind) || send->was_received ||
	    (message && message->receive)) {
		await_progress(needs, need, far_end,
			       message && message->receive ? &message->receive->post : NULL);
		return;
	}
	need->from = vs_only_supplier(needs, vs_owner_of(far_end));
	need->loose = !message || !far_end || far_end->mailbox.is_unsure ||
		      vs_messaging(far_end->library, vs_owner_of(far_end))->is_partial;
	need->is_unsure = message && message->is_unsure;
}

static void add_need(struct vs_needs *needs, const struct vs_wait *wait,
		     const struct vs_operation *operation)
{
	struct vs_need need = { .wait = wait,
				.object = operation,
				.at = operation->post.at,
				.call = operation->post.call };

	(vs_is_receive(operation->post.kind) ? need_message : need_receive)(needs, &need,
									    operation);
	need.loose |= need.from->has_strangers || !need.from->ranks.all.len;
	/* What a gap has taken may be the very thing that it waits for. */
	VS_EACH(process, need.from->ranks.all)
		need.loose |= (*process)->lost && (*process)->intact_since > need.at.time;
	VS_PUSH(needs->all, need);
}

void vs_messaging_needs(struct vs_needs *needs, const struct vs_wait *wait)
{
	const struct vs_polled_queue *queue = wait->object;
	const struct vs_posted *refused = refusal_on(queue);
	struct vs_need need = { .wait = wait, .any = true, .loose = true };

	EACH_OPERATION(operation, queue)
		add_need(needs, wait, operation);
	if (probe_of(wait))
		add_need(needs, wait, probe_of(wait));
	if (refused) {
		await_progress(needs, &need, vs_far_endpoint(refused->remote), NULL);
		VS_PUSH(needs->all, need);
	} else if (!wait->is_followed) {
		need.from = vs_any_supplier(needs, wait->at.process->job);
		VS_PUSH(needs->all, need);
	}
}

const struct vs_operation *vs_operation_needed(const struct vs_need *need)
{
	return vs_library_of(need->wait->layer) ? need->object : NULL;
}

const char *vs_messaging_need_text(struct vs_pool *pool, const struct vs_need *need)
{
	return vs_operation_text(pool, need->object);
}

const char *vs_messaging_awaited_text(struct vs_pool *pool, const struct vs_wait *wait)
{
	const struct vs_polled_queue *queue = wait->object;
	const char *text = probe_of(wait) ? vs_awaited_phrase(pool, &queue->probe.post) : NULL;
	int open = text != NULL;

	if (refusal_on(queue) && ++open)
		text = vs_join(pool, text, " or ",
			       vs_text(pool, "room for %s", vs_post_text(pool, refusal_on(queue))));
	EACH_OPERATION(operation, queue)
		if (++open <= MAX_NAMED)
			text = vs_join(pool, text, " or ",
				       vs_awaited_phrase(pool, &operation->post));
	if (open > MAX_NAMED)
		text = vs_text(pool, "%s, among %d operations", text, open);
	return text ? vs_text(pool, " for %s", text) : NULL;
}
