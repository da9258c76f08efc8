/* Applies the events of a messaging library: posts, completions, errors and polls. */
#include "replay/layers/messaging/layer.h"
#include "replay/layers/messaging/mailboxes.h"
#include "replay/layers/messaging/objects.h"

#include <utlist.h>

/* A process that still completes operations this long after an error has got over it. */
#define RECOVERY ((int64_t)VS_SECOND)

static void end_polls(const struct vs_posted *post)
{
	struct vs_polled_queue *queue = vs_queue_of(post);

	if (queue)
		queue->polling = (struct vs_polling){ 0 };
}

static void join(const struct vs_messaging_library *library, const struct vs_posted *post)
{
	struct vs_job *job = post->at.process->job;

	vs_messaging_job(library, job)->joined = *post;
	job->joined.item = &vs_messaging_job(library, job)->joined;
}

const struct vs_posted *vs_joined_post(const struct vs_job *job, const struct vs_event *event)
{
	enum vs_event_id id = vs_as_ucp_event(event->id);

	return id == VS_EV_ucp_post || id == VS_EV_ucp_done ? job->joined.item : NULL;
}

static void close_operation(struct vs_messaging_process *own, uint32_t number)
{
	struct vs_operation *operation = vs_map_take(&own->operations, VS_KEY(number));

	if (!operation)
		return;
	own->stray_operations -= !operation->post.endpoint;
	/* Its receive may lie in a gap, and the send will say no more. */
	if (operation->is_restated && operation->message)
		vs_drop_message(operation->message);
	vs_free_operation(operation);
}

static void open_operation(struct vs_messaging_process *own, uint32_t number,
			   const struct vs_posted *post, struct vs_message *message)
{
	struct vs_operation *operation = VS_NEW(struct vs_operation);

	*operation =
		(struct vs_operation){ .number = number,
				       .post = *post,
				       .message = message,
				       .is_restated = post->at.process->job->joined.is_restated };
	if (message) {
		message->send = operation;
		message->is_unsure = operation->is_restated;
	}
	vs_map_put(&own->operations, VS_KEY(number), operation);
	if (post->endpoint)
		DL_APPEND(post->endpoint->open, operation);
	own->stray_operations += !post->endpoint;
}

static void apply_post(const struct vs_messaging_library *library,
		       const struct vs_ev_ucp_post *event, const struct vs_mark *at)
{
	struct vs_messaging_process *own = vs_messaging(library, at->process);
	struct vs_posted post = { .at = *at,
				  .call = library->function_name(event->function),
				  .kind = event->kind,
				  .endpoint = vs_map_get(&own->endpoints, VS_KEY(event->endpoint)),
				  .remote = vs_map_get(&own->remotes, VS_KEY(event->peer)),
				  .queue = vs_queue_numbered(own, event->queue),
				  .tag = event->tag,
				  .mask = event->mask,
				  .bytes = event->bytes };
	bool is_send = vs_is_message(post.kind) && !vs_is_receive(post.kind);
	struct vs_message *message;

	vs_messaging_job(library, at->process->job)->posts++;
	vs_bind_queue_of(&post);
	join(library, &post);
	close_operation(own, event->op);
	message = is_send ? vs_send_message(&post) : NULL;
	if (event->op)
		open_operation(own, event->op, &post, message);
	if (post.remote)
		post.remote->is_used = true;
	if (!post.endpoint || at->process->job->joined.is_restated)
		return;
	end_polls(&post);
	if (!vs_is_receive(post.kind))
		post.endpoint->refused.at.process = NULL;
	/* What such a receive takes will stay in the mailbox. */
	post.endpoint->mailbox.is_unsure |= !event->op && vs_is_receive(post.kind);
}

static void take_message(struct vs_messaging_process *own, const struct vs_operation *receive,
			 const struct vs_ev_ucp_done *done, const struct vs_mark *at)
{
	struct vs_message *message = vs_receive_message(&(struct vs_receipt){
		&receive->post, done->bytes >= 0, done->tag, done->bytes,
		vs_far_endpoint(vs_map_get(&own->remotes, VS_KEY(done->peer))) });

	if (!message)
		return;
	at->process->job->joined.send = message->post.at;
	vs_messaging_job(receive->post.endpoint->library, at->process->job)->taken_bytes =
		message->post.bytes;
	if (done->outcome == VS_OP_FAILED && own->error.post.at.seq == receive->post.at.seq) {
		own->error.send = message->post;
		own->error.is_unsure = message->is_unsure;
	}
	if (message->send)
		message->send->was_received = true;
	vs_drop_message(message);
}

static void apply_done(const struct vs_messaging_library *library, struct vs_thread *thread,
		       const struct vs_ev_ucp_done *done, const struct vs_mark *at)
{
	struct vs_messaging_process *own = vs_messaging(library, at->process);
	struct vs_operation *operation = vs_map_get(&own->operations, VS_KEY(done->op));
	bool has_worked = done->outcome <= VS_OP_GOES_ON;
	struct vs_endpoint *endpoint;

	if (!done->op && !at->is_nested)
		at->process->progress = at->process->job->progress = at->time;
	if (!operation)
		return;
	endpoint = operation->post.endpoint;
	join(library, &operation->post);
	at->process->job->joined.post = operation->post.at;
	end_polls(&operation->post);
	if (has_worked && endpoint && !endpoint->is_library) {
		at->process->progress = at->process->job->progress = at->time;
		thread->work++;
	}
	if (endpoint && vs_is_message(operation->post.kind) &&
	    vs_is_receive(operation->post.kind)) {
		if (has_worked || operation->is_truncated)
			take_message(own, operation, done, at);
		endpoint->mailbox.is_unsure |= done->outcome == VS_OP_UNSEEN;
	} else if (operation->message && !has_worked && done->outcome != VS_OP_UNSEEN) {
		vs_drop_message(operation->message);
	}
	if (endpoint && done->outcome == VS_OP_REFUSED && !vs_is_receive(operation->post.kind))
		endpoint->refused = operation->post;
	if (done->outcome != VS_OP_GOES_ON)
		close_operation(own, done->op);
}

void vs_note_messaging_error(const struct vs_messaging_library *library,
			     const struct vs_messaging_error *error)
{
	struct vs_process *process = error->at.process;
	struct vs_messaging_error *kept = &vs_messaging(library, process)->error;

	if (kept->at.process && process->progress - kept->at.time < RECOVERY)
		return;
	free(kept->text);
	*kept = *error;
	kept->text = vs_strdup(error->text);
}

static void apply_error(const struct vs_messaging_library *library,
			const struct vs_ev_ucp_error *event, const struct vs_mark *at)
{
	struct vs_messaging_process *own = vs_messaging(library, at->process);
	const struct vs_endpoint *endpoint = vs_map_get(&own->endpoints, VS_KEY(event->endpoint));
	struct vs_operation *operation = vs_map_get(&own->operations, VS_KEY(event->op));
	struct vs_messaging_error error = {
		.at = *at,
		.call = library->function_name(event->function),
		.text = (char *)event->text,
		.failure = event->failure,
		.is_library = endpoint ? endpoint->is_library : at->is_nested,
		.far_end = vs_far_endpoint(vs_map_get(&own->remotes, VS_KEY(event->peer))),
	};

	if (operation) {
		error.post = operation->post;
		operation->is_truncated = event->failure == VS_FAILED_TRUNCATED;
	}
	/* MPI has its own word for that, and a program may count on it. */
	if (!error.is_library || error.failure != VS_FAILED_TRUNCATED)
		vs_note_messaging_error(library, &error);
}

static void apply_polling(const struct vs_messaging_library *library, struct vs_thread *thread,
			  const struct vs_event *event, const struct vs_mark *at)
{
	const struct vs_ev_ucp_polling *report = &event->as.ucp_polling;
	struct vs_polled_queue *queue =
		vs_queue_numbered(vs_messaging(library, at->process), report->queue);

	if (!queue)
		return;
	/* What ended the last run may have left no event, as when a peer's write is counted. */
	if (queue->since_ns != report->since_ns)
		queue->polling = (struct vs_polling){ 0 };
	queue->since_ns = report->since_ns;
	if (!queue->polling.at.process)
		queue->probes = 0;
	vs_continue_polling(&queue->polling, at, event, report->since_ns, report->empty_polls);
	queue->poller = thread;
	queue->call = library->function_name(report->function);
	/* An answer to a capture may come so soon after a report that no probe lay between. */
	if (!report->probes && at->process->job->captured >= 0)
		return;
	queue->probes = queue->endpoints.len == 1 ? report->probes : 2 * (report->probes > 0);
	queue->probe.post =
		(struct vs_posted){ .at = queue->polling.at,
				    .call = library->probe_call,
				    .kind = VS_TAGGED_RECEIVE,
				    .endpoint =
					    queue->endpoints.len ? queue->endpoints.at[0] : NULL,
				    .tag = report->tag,
				    .mask = report->mask,
				    .bytes = VS_NO_SIZE };
}

void vs_messaging_apply(struct vs_thread *thread, const struct vs_event *event, struct vs_mark *at)
{
	const struct vs_messaging_library *library = vs_library_in(at->process->job, event);
	struct vs_messaging_process *own = vs_messaging(library, at->process);
	const union vs_payload *as = &event->as;

	switch (vs_as_ucp_event(event->id)) {
	case VS_EV_ucp_library:
		free(own->version);
		free(own->unseen);
		own->version = vs_strdup(as->ucp_library.version);
		own->unseen = vs_strdup(as->ucp_library.unseen);
		own->is_partial |= as->ucp_library.is_partial;
		break;
	case VS_EV_ucp_worker:
		/* To make it, the library may have tried every device in vain. */
		thread->work += !as->ucp_worker.is_library;
		vs_add_endpoint(library, &as->ucp_worker, at);
		break;
	case VS_EV_ucp_ep:
		vs_add_remote(library, &as->ucp_ep, at);
		break;
	case VS_EV_ucp_closed:
		vs_close_object(library, as->ucp_closed.object, at);
		break;
	case VS_EV_ucp_error:
		apply_error(library, &as->ucp_error, at);
		break;
	case VS_EV_ucp_post:
		thread->work += !at->is_nested && !at->process->job->joined.is_restated;
		apply_post(library, &as->ucp_post, at);
		break;
	case VS_EV_ucp_done:
		apply_done(library, thread, &as->ucp_done, at);
		break;
	case VS_EV_ucp_polling:
		apply_polling(library, thread, event, at);
		break;
	case VS_EV_ucp_wait:
		*vs_messaging_thread(library, thread) = (struct vs_messaging_thread){
			as->ucp_wait.step == VS_WAIT_RETURNS
				? NULL
				: vs_queue_numbered(own, as->ucp_wait.queue),
			library->function_name(as->ucp_wait.function), at->seq,
			as->ucp_wait.step == VS_WAIT_ARMED
		};
		break;
	default:
		break;
	}
}

bool vs_messaging_is_report(enum vs_event_id id)
{
	return vs_as_ucp_event(id) == VS_EV_ucp_polling || vs_as_ucp_event(id) == VS_EV_ucp_library;
}

bool vs_messaging_is_news(const struct vs_process *process, const struct vs_event *event)
{
	const struct vs_messaging_library *library = vs_library_in(process->job, event);

	return vs_as_ucp_event(event->id) == VS_EV_ucp_post &&
	       !vs_map_get(&vs_messaging(library, process)->operations,
			   VS_KEY(event->as.ucp_post.op));
}
