/* Operations and events of a messaging library in words. */
#include "replay/layers/messaging/layer.h"
#include "replay/layers/messaging/objects.h"
#include "tracepoints/schema.h"

#include <inttypes.h>

const char *vs_remote_name(struct vs_remote *remote)
{
	if (vs_far_endpoint(remote))
		return vs_owner_of(vs_far_endpoint(remote))->name;
	return remote && *remote->name ? remote->name : "a peer that is not in the trace";
}

const char *vs_tag_text(struct vs_pool *pool, const struct vs_posted *post)
{
	if (post->kind == VS_ACTIVE_MESSAGE)
		return vs_text(pool, "id %" PRIu64, post->tag);
	if (post->kind == VS_TAGGED_SEND || (post->kind == VS_TAGGED_RECEIVE && !~post->mask))
		return vs_text(pool, "tag 0x%" PRIx64, post->tag);
	if (post->kind != VS_TAGGED_RECEIVE)
		return NULL;
	return post->mask ? vs_text(pool, "tag 0x%" PRIx64 " under mask 0x%" PRIx64, post->tag,
				    post->mask)
			  : "any tag";
}

static bool takes_data(enum vs_operation_kind kind)
{
	return vs_is_receive(kind) || kind == VS_REMOTE_READ || kind == VS_ACTIVE_DATA;
}

/* `what`, then its peer and its tag. */
static const char *addressed(struct vs_pool *pool, const char *what, const struct vs_posted *post)
{
	if (post->remote)
		what = vs_join(pool, what, " ",
			       vs_text(pool, "%s %s", takes_data(post->kind) ? "from" : "to",
				       vs_remote_name(post->remote)));
	return vs_join(pool, what, " with ", vs_tag_text(pool, post));
}

const char *vs_post_text(struct vs_pool *pool, const struct vs_posted *post)
{
	const char *size = post->bytes < 0 ? "a message" : vs_counted(pool, post->bytes, "byte");

	if (post->kind == VS_FLUSH || post->kind == VS_CLOSE_PEER)
		return addressed(pool, "all that was posted", post);
	if (vs_is_receive(post->kind) && post->bytes >= 0)
		size = vs_text(pool, "up to %s", size);
	return addressed(pool, size, post);
}

const char *vs_awaited_phrase(struct vs_pool *pool, const struct vs_posted *post)
{
	if (vs_is_receive(post->kind))
		return addressed(pool, "a message", post);
	return addressed(
		pool,
		vs_text(pool, "its %s",
			vs_is_message(post->kind) ? "send" : vs_operation_kind_name(post->kind)),
		post);
}

static const char *progress_text(struct vs_pool *pool, const struct vs_operation *operation)
{
	const struct vs_message *message = operation->message;
	const struct vs_endpoint *endpoint = operation->post.endpoint;
	const char *part;

	if (operation->was_received)
		return "which has been received";
	if (!message)
		return NULL;
	if (vs_is_receive(operation->post.kind))
		return vs_text(pool, "which %s has sent", message->post.at.process->name);
	if (!endpoint || !endpoint->library->sees_arrivals)
		return NULL;
	part = message->is_rendezvous ? "whose request to send" : "which";
	if (message->arrived.process)
		return vs_text(pool, "%s has arrived", part);
	return message->has_left ? vs_text(pool, "%s has left and not arrived", part) : NULL;
}

const char *vs_operation_text(struct vs_pool *pool, const struct vs_operation *operation)
{
	return vs_join(pool, vs_post_text(pool, &operation->post), ", ",
		       progress_text(pool, operation));
}

static const char *done_text(struct vs_pool *pool, const struct vs_job *job,
			     const struct vs_posted *post, const struct vs_ev_ucp_done *done)
{
	const char *text = vs_text(pool, "%s of %.6f s", post->call, (double)post->at.time / 1e9);

	if (done->bytes >= 0)
		text = vs_join(pool, text, ": ", vs_counted(pool, done->bytes, "byte"));
	if (done->bytes >= 0 && post->kind == VS_TAGGED_RECEIVE)
		text = vs_text(pool, "%s, tag 0x%" PRIx64, text, done->tag);
	text = vs_join(pool, text, ", ", vs_sender_text(pool, job));
	return vs_join(pool, text, ", ", done->outcome ? vs_op_outcome_name(done->outcome) : NULL);
}

static const char *closed_text(struct vs_pool *pool, const struct vs_messaging_library *library,
			       const struct vs_messaging_process *own, uint32_t object)
{
	struct vs_remote *remote = vs_map_get(&own->remotes, VS_KEY(object));

	if (remote)
		return vs_text(pool, "peer %u, which is %s", object, vs_remote_name(remote));
	if (vs_map_get(&own->endpoints, VS_KEY(object)))
		return vs_text(pool, "%s %u", library->endpoint_noun, object);
	return vs_map_get(&own->queues, VS_KEY(object)) ? vs_text(pool, "queue %u", object)
							: "a part of a transport";
}

struct vs_description vs_messaging_describe(struct vs_pool *pool, const struct vs_job *job,
					    const struct vs_event *event)
{
	const struct vs_messaging_library *library = vs_library_in(job, event);
	const struct vs_messaging_process *own = vs_messaging(library, job->joined.at.process);
	const struct vs_posted *post = vs_joined_post(job, event);
	const union vs_payload *as = &event->as;
	struct vs_remote *remote;

	switch (vs_as_ucp_event(event->id)) {
	case VS_EV_ucp_library:
		return (struct vs_description){
			library->layer->title,
			vs_phrase(pool, event, "version {version}|not recorded: {unseen}")
		};
	case VS_EV_ucp_worker:
		return (struct vs_description){
			library->endpoint_noun,
			vs_phrase(
				pool, event,
				"number {endpoint}|over {transport}|{address?}with an address|"
				"{is_library?}the MPI library's|{is_automatic?}needs no polling")
		};
	case VS_EV_ucp_closed:
		return (struct vs_description){ "closed", closed_text(pool, library, own,
								      as->ucp_closed.object) };
	case VS_EV_ucp_ep:
		remote = vs_map_get(&own->remotes, VS_KEY(as->ucp_ep.peer));
		if (!vs_far_endpoint(remote))
			return (struct vs_description){
				vs_event_name(event->id),
				vs_phrase(pool, event, "peer {peer} is not known yet|at {name}")
			};
		return (struct vs_description){ vs_event_name(event->id),
						vs_text(pool, "peer %u is %s", as->ucp_ep.peer,
							vs_remote_name(remote)) };
	case VS_EV_ucp_error:
		remote = vs_map_get(&own->remotes, VS_KEY(as->ucp_error.peer));
		return (struct vs_description){
			library->function_name(as->ucp_error.function),
			vs_join(pool, vs_text(pool, "failed: %s", as->ucp_error.text), ", with ",
				remote ? vs_remote_name(remote) : NULL)
		};
	case VS_EV_ucp_post:
		return (struct vs_description){ library->function_name(as->ucp_post.function),
						post ? vs_post_text(pool, post)
						     : "not followed any further" };
	case VS_EV_ucp_done:
		return (struct vs_description){
			"done", post ? done_text(pool, job, post, &as->ucp_done)
				     : vs_phrase(pool, event,
						 "an operation whose post is not in the trace|"
						 "{outcome}")
		};
	case VS_EV_ucp_polling:
		return (struct vs_description){
			"still polling", vs_text(pool, "%s, %" PRIu64 " times",
						 library->function_name(as->ucp_polling.function),
						 as->ucp_polling.empty_polls)
		};
	case VS_EV_ucp_wait:
		return (struct vs_description){ library->function_name(as->ucp_wait.function),
						vs_wait_step_name(as->ucp_wait.step) };
	default:
		break;
	}
	return (struct vs_description){ 0 };
}

static struct vs_open_item open_item(struct vs_pool *pool, const struct vs_operation *operation)
{
	const struct vs_posted *post = &operation->post;
	const struct vs_process *peer = vs_owner_of(vs_far_endpoint(post->remote));
	const char *site = vs_site_of(&post->at).line;
	const char *text = vs_operation_text(pool, operation);
	const char *under = post->at.in_call ? vs_call_name(pool, &post->at) : NULL;

	return (struct vs_open_item){
		vs_join(pool, vs_join(pool, vs_join(pool, post->call, ": ", text), ", in ", under),
			" at ", site),
		json_pack("{s:s, s:s, s:o?, s:o?, s:s?, s:s, s:s?}", "call", post->call, "kind",
			  vs_operation_kind_name(post->kind), "peer_rank",
			  peer && peer->rank >= 0 ? json_integer(peer->rank) : NULL, "bytes",
			  post->bytes < 0 ? NULL : json_integer(post->bytes), "in", under, "text",
			  vs_printable(pool, text), "site", site ? vs_printable(pool, site) : NULL)
	};
}

void vs_messaging_state(const struct vs_messaging_library *library, struct vs_open_items *items,
			const struct vs_process *process)
{
	VS_EACH_VALUE(struct vs_operation, operation, vs_messaging(library, process)->operations)
		VS_PUSH(items->all, open_item(items->pool, operation));
}
