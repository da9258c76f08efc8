#include "replay/layers/messaging/objects.h"

#include "replay/layers/messaging/layer.h"
#include "replay/layers/messaging/mailboxes.h"

#include <utlist.h>

const struct vs_messaging_library *vs_library_of(const struct vs_layer *layer)
{
	VS_EACH_LIBRARY(library)
		if (library->layer == layer)
			return library;
	return NULL;
}

static struct vs_destination *destination_at(const struct vs_messaging_library *library,
					     struct vs_job *job, uint64_t address)
{
	return address ? vs_map_ensure(&vs_messaging_job(library, job)->destinations,
				       VS_KEY(address), sizeof(struct vs_destination))
		       : NULL;
}

struct vs_polled_queue *vs_queue_numbered(struct vs_messaging_process *own, uint32_t id)
{
	return id ? vs_map_ensure(&own->queues, VS_KEY(id), sizeof(struct vs_polled_queue)) : NULL;
}

struct vs_polled_queue *vs_queue_of(const struct vs_posted *post)
{
	if (!post->endpoint)
		return NULL;
	if (post->queue)
		return post->queue;
	return vs_is_receive(post->kind) ? post->endpoint->recv_queue : post->endpoint->send_queue;
}

void vs_bind_queue_of(const struct vs_posted *post)
{
	struct vs_endpoint *endpoint = post->endpoint;

	if (!endpoint || !post->queue || post->queue == endpoint->send_queue ||
	    post->queue == endpoint->recv_queue ||
	    vs_map_get(&endpoint->counters, VS_KEY((uintptr_t)post->queue)))
		return;
	vs_map_put(&endpoint->counters, VS_KEY((uintptr_t)post->queue), post->queue);
	VS_PUSH(post->queue->endpoints, endpoint);
}

static void bind_queue(struct vs_endpoint *endpoint, struct vs_polled_queue **slot,
		       struct vs_polled_queue *queue)
{
	if (!queue || *slot)
		return;
	if (endpoint->send_queue != queue && endpoint->recv_queue != queue)
		VS_PUSH(queue->endpoints, endpoint);
	*slot = queue;
}

void vs_add_endpoint(const struct vs_messaging_library *library,
		     const struct vs_ev_ucp_worker *event, const struct vs_mark *at)
{
	struct vs_messaging_process *own = vs_messaging(library, at->process);
	struct vs_endpoint *endpoint =
		vs_map_ensure(&own->endpoints, VS_KEY(event->endpoint), sizeof(*endpoint));
	struct vs_destination *destination =
		destination_at(library, at->process->job, event->address);

	if (!endpoint->library)
		*endpoint = (struct vs_endpoint){ .library = library,
						  .id = event->endpoint,
						  .created = *at,
						  .transport = vs_strdup(event->transport),
						  .is_library = event->is_library,
						  .is_automatic = event->is_automatic };
	bind_queue(endpoint, &endpoint->send_queue, vs_queue_numbered(own, event->send_queue));
	bind_queue(endpoint, &endpoint->recv_queue, vs_queue_numbered(own, event->recv_queue));
	if (!destination)
		return;
	destination->endpoint = endpoint;
	vs_move_messages(&endpoint->mailbox, &destination->early);
}

void vs_pair_remote(struct vs_remote *remote, struct vs_endpoint *endpoint)
{
	remote->endpoint = endpoint;
	vs_map_put(&endpoint->senders, VS_KEY(remote->created.process->number),
		   remote->created.process);
}

/* An address may pass to another endpoint, so one that was closed before does not count. */
struct vs_endpoint *vs_far_endpoint(struct vs_remote *remote)
{
	struct vs_endpoint *found;

	if (!remote || remote->endpoint || !remote->destination)
		return remote ? remote->endpoint : NULL;
	found = remote->destination->endpoint;
	if (found && !vs_is_before(&found->closed, remote->created.time))
		vs_pair_remote(remote, found);
	return found;
}

void vs_add_remote(const struct vs_messaging_library *library, const struct vs_ev_ucp_ep *event,
		   const struct vs_mark *at)
{
	struct vs_messaging_process *own = vs_messaging(library, at->process);
	const struct vs_endpoint *local = vs_map_get(&own->endpoints, VS_KEY(event->endpoint));
	struct vs_remote *remote =
		vs_map_ensure(&own->remotes, VS_KEY(event->peer), sizeof(*remote));

	if (!remote->created.process) {
		remote->created = *at;
		remote->is_library = local ? local->is_library : at->is_nested;
	}
	free(remote->name);
	remote->name = vs_strdup(event->name);
	remote->destination = destination_at(library, at->process->job, event->address);
	vs_far_endpoint(remote);
}

void vs_free_operation(void *value)
{
	struct vs_operation *operation = value;

	if (operation->message && operation->message->send == operation)
		operation->message->send = NULL;
	else if (operation->message)
		operation->message->receive = NULL;
	if (operation->post.endpoint)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is in the list */
		DL_DELETE(operation->post.endpoint->open, operation);
	free(operation);
}

/* A peer stays, since posts and messages point to it. */
void vs_close_object(const struct vs_messaging_library *library, uint32_t object,
		     const struct vs_mark *at)
{
	struct vs_messaging_process *own = vs_messaging(library, at->process);
	struct vs_endpoint *endpoint = vs_map_get(&own->endpoints, VS_KEY(object));
	struct vs_polled_queue *queue = vs_map_get(&own->queues, VS_KEY(object));

	if (queue)
		queue->polling = (struct vs_polling){ 0 };
	if (!endpoint)
		return;
	endpoint->closed = *at;
	while (endpoint->open)
		vs_free_operation(vs_map_take(&own->operations, VS_KEY(endpoint->open->number)));
}

/* What was open is restated if it still is. What was sent here may have been received meanwhile. */
void vs_messaging_note_gap(const struct vs_messaging_library *library, struct vs_process *process)
{
	struct vs_messaging_process *own = vs_messaging(library, process);

	vs_map_clear(&own->operations, vs_free_operation);
	own->stray_operations = 0;
	VS_EACH_VALUE(struct vs_endpoint, endpoint, own->endpoints) {
		vs_forget_messages(&endpoint->mailbox);
		endpoint->refused.at.process = NULL;
	}
	VS_EACH_VALUE(struct vs_polled_queue, queue, own->queues)
		queue->polling = (struct vs_polling){ 0 };
}

void vs_messaging_finish(const struct vs_messaging_library *library, struct vs_job *job)
{
	VS_EACH(process, job->processes) {
		VS_EACH_VALUE(struct vs_remote, remote, vs_messaging(library, *process)->remotes)
			vs_far_endpoint(remote);
		VS_EACH_VALUE(struct vs_endpoint, endpoint,
			      vs_messaging(library, *process)->endpoints)
			vs_pair_receives(endpoint);
	}
}

size_t vs_messaging_count_objects(const struct vs_messaging_library *library,
				  const struct vs_process *process)
{
	const struct vs_messaging_process *own = vs_messaging(library, process);

	return vs_map_count(&own->endpoints) + vs_map_count(&own->remotes) +
	       vs_map_count(&own->queues) + vs_map_count(&own->operations);
}

static void free_destination(void *destination)
{
	vs_clear_mailbox(&((struct vs_destination *)destination)->early);
	free(destination);
}

/* Messages and operations point to each other across processes, so all messages go first. */
void vs_messaging_clear_job(const struct vs_messaging_library *library, struct vs_job *job)
{
	vs_map_clear(&vs_messaging_job(library, job)->destinations, free_destination);
	VS_EACH(process, job->processes) {
		VS_EACH_VALUE(struct vs_endpoint, endpoint,
			      vs_messaging(library, *process)->endpoints)
			vs_clear_mailbox(&endpoint->mailbox);
	}
}

static void free_endpoint(void *value)
{
	struct vs_endpoint *endpoint = value;

	vs_map_clear(&endpoint->senders, NULL);
	vs_map_clear(&endpoint->counters, NULL);
	free(endpoint->transport);
	free(endpoint);
}

static void free_remote(void *remote)
{
	free(((struct vs_remote *)remote)->name);
	free(remote);
}

static void free_queue(void *queue)
{
	free(((struct vs_polled_queue *)queue)->endpoints.at);
	free(queue);
}

void vs_messaging_clear_process(const struct vs_messaging_library *library,
				struct vs_process *process)
{
	struct vs_messaging_process *own = vs_messaging(library, process);

	vs_map_clear(&own->operations, vs_free_operation);
	vs_map_clear(&own->endpoints, free_endpoint);
	vs_map_clear(&own->remotes, free_remote);
	vs_map_clear(&own->queues, free_queue);
	free(own->version);
	free(own->unseen);
	free(own->error.text);
}

/* An MPI library's own links say nothing of which ranks depend on each other. */
void vs_messaging_links(const struct vs_messaging_library *library, const struct vs_job *job,
			vs_link_visitor *visit, void *data)
{
	VS_EACH(process, job->processes) {
		VS_EACH_VALUE(struct vs_remote, remote, vs_messaging(library, *process)->remotes)
			if (remote->endpoint && !remote->endpoint->is_library &&
			    !remote->is_library && vs_owner_of(remote->endpoint) != *process)
				visit(data, *process, vs_owner_of(remote->endpoint), true);
	}
}

bool vs_messaging_cover(const struct vs_messaging_library *library, struct vs_coverage *coverage,
			const struct vs_job *job)
{
	const char *title = library->layer->title, *told = NULL;
	VS_LOCAL_SET(strangers);

	VS_EACH(process, job->processes) {
		const struct vs_messaging_process *own = vs_messaging(library, *process);

		if (own->unseen && *own->unseen && !vs_same_text(told, own->unseen)) {
			told = own->unseen;
			VS_BLIND_SPOT(coverage, VS_CALLS_UNCHECKED, "%s: %s",
				      vs_join(coverage->pool, title, " ",
					      *own->version ? own->version : NULL),
				      told);
		}
		VS_EACH_VALUE(struct vs_remote, remote, own->remotes)
			if (remote->is_used && !remote->is_library && !vs_far_endpoint(remote))
				vs_processes_add(&strangers, *process);
	}
	if (strangers.all.len)
		VS_BLIND_SPOT(coverage, VS_CALLS_UNCHECKED, "%s: a peer in %s is not in the trace",
			      vs_ranks_name(coverage->pool, &strangers), title);
	coverage->has_traffic |= vs_messaging_job(library, job)->posts > 0;
	return vs_messaging_job(library, job)->posts > 0;
}
