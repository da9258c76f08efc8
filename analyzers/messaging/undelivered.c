/*
 * fabric, below UCX or libfabric: a send and its receive are posted, both ranks drive the library,
 * and nothing happens. TCP gives no error for minutes when a link is cut. Any other cause of the
 * ranks' waits overrules this one.
 */
#include "analyzers/core/analyzer.h"
#include "replay/layers/messaging/objects.h"

static const struct vs_wait *wait_driving(const struct vs_endpoint *endpoint)
{
	const struct vs_rank *rank = vs_rank_of(vs_owner_of(endpoint));

	/* An MPI library may stop polling as it finalizes. */
	if (!rank || !rank->stuck || rank->done || rank->free_thread || endpoint->closed.process)
		return NULL;
	if (endpoint->is_library)
		return vs_runtime_wait(rank);
	VS_EACH(wait, rank->waits.all)
		if (wait->layer == endpoint->library->layer &&
		    (endpoint->library->polls_drive_all || wait->object == endpoint->recv_queue))
			return wait;
	return NULL;
}

static const char *fate_of(const struct vs_message *message)
{
	if (!message->post.endpoint->library->sees_arrivals)
		return "was never delivered";
	if (message->arrived.process)
		return "began to arrive, and never finished";
	return message->has_left ? "left and never arrived" : "was never taken by a transport";
}

static void report(struct vs_graph *graph, const struct vs_operation *receive)
{
	const struct vs_message *message = receive->message;
	const struct vs_posted *send = &message->post;
	const struct vs_rank *ends[] = { vs_rank_of(send->at.process),
					 vs_rank_of(receive->post.at.process) };
	struct vs_node *fault = vs_add_fault(graph, VS_FABRIC, graph->state->job->now);

	fault->confidence = VS_POSSIBLE;
	fault->is_tentative = fault->is_unfelt = true;
	fault->identity = send->endpoint->library->layer->name;
	VS_CITE(fault, &send->at, send->call, "%s; %s", vs_post_text(fault->pool, send),
		fate_of(message));
	VS_CITE(fault, &receive->post.at, receive->post.call, "%s; its receive",
		vs_post_text(fault->pool, &receive->post));
	for (size_t i = 0; i < VS_COUNT(ends); i++) {
		vs_blame(fault, ends[i]->process);
		vs_link(fault, ends[i]->node, VS_ACCOUNT, "that message does not get through");
	}
	VS_SAY(fault, "a message from %s to %s %s, though its receive is posted and both poll %s",
	       ends[0]->process->name, ends[1]->process->name, fate_of(message),
	       send->endpoint->library->layer->title);
	fault->advice = "check the links, routes and firewalls between these hosts; if they are "
			"sound, try another transport";
}

/* Otherwise it may have ended long ago, on a queue that nobody reads. */
static bool would_be_seen(const struct vs_operation *receive)
{
	if (receive->post.endpoint->is_library)
		return true;
	VS_EACH(wait, vs_rank_of(receive->post.at.process)->waits.all)
		if (wait->object == vs_queue_of(&receive->post))
			return true;
	return false;
}

static bool is_undelivered(const struct vs_operation *operation)
{
	const struct vs_message *message = operation->message;

	return message && message->receive == operation && !message->is_unsure &&
	       message->post.endpoint && message->post.at.process != operation->post.at.process &&
	       vs_has_lasted(&message->post.at) && vs_has_lasted(&operation->post.at) &&
	       wait_driving(message->post.endpoint) && would_be_seen(operation);
}

static void examine(struct vs_graph *graph, const struct vs_endpoint *endpoint)
{
	if (endpoint->mailbox.is_unsure || !wait_driving(endpoint))
		return;
	for (const struct vs_operation *receive = endpoint->open; receive; receive = receive->next)
		if (is_undelivered(receive)) {
			report(graph, receive);
			return;
		}
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	VS_EACH_LIBRARY(library) {
		VS_EACH_VALUE(struct vs_endpoint, endpoint,
			      vs_messaging(library, rank->process)->endpoints)
			examine(graph, endpoint);
	}
}

const struct vs_analyzer vs_undelivered_analyzer = { .each_rank = each_rank };
