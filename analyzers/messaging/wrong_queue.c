/*
 * missed-completion/wrong-cq, for a program's own use of libfabric: it waits on a queue on which
 * nothing is open, while a receive of the same endpoint has its message and ends on another.
 */
#include "analyzers/core/analyzer.h"
#include "replay/layers/messaging/messaging.h"

/* Its send has ended, so the message is there or on its way. */
static bool has_its_message(const struct vs_operation *operation)
{
	const struct vs_message *message = operation->message;

	return vs_is_receive(operation->post.kind) && message && !message->send &&
	       !message->is_unsure && vs_has_lasted(&operation->post.at) &&
	       vs_has_lasted_on(operation->post.at.process, message->post.at.time);
}

static void report(struct vs_graph *graph, const struct vs_rank *rank, const struct vs_wait *wait,
		   const struct vs_operation *receive)
{
	const struct vs_posted *post = &receive->post, *send = &receive->message->post;
	struct vs_node *fault = vs_add_fault(graph, VS_WRONG_CQ, wait->at.time);

	vs_blame(fault, rank->process);
	VS_CITE(fault, &post->at, post->call, "%s; it ends on another queue",
		vs_post_text(fault->pool, post));
	vs_cite(fault, &send->at, send->call, vs_post_text(fault->pool, send));
	vs_cite_wait(fault, wait, rank->until);
	VS_SAY(fault,
	       "%s waits on a queue on which none of its operations can end, while %s has sent "
	       "the message for its receive on another",
	       rank->process->name, send->at.process->name);
	fault->advice = "wait on the CQ or counter that is bound to the endpoint with FI_RECV";
	/* It may poll only to drive the endpoint, and wait for a peer's write. */
	fault->is_tentative = true;
	vs_doubt(fault, true);
	vs_link(fault, rank->node, VS_ACCOUNT, "nothing will come there");
}

/* With a second wait, the first may be no more than a side line. */
static const struct vs_wait *only_wait(const struct vs_rank *rank)
{
	const struct vs_wait *waits = rank->waits.all.at;

	return rank->waits.all.len == 1 || (rank->waits.all.len && waits[1].is_inner) ? waits
										      : NULL;
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	const struct vs_wait *wait = only_wait(rank);
	const struct vs_polled_queue *queue;

	if (!wait || wait->layer != &vs_libfabric_layer || wait->is_followed || wait->hidden ||
	    !vs_is_held(rank->process))
		return;
	queue = wait->object;
	VS_EACH(endpoint, queue->endpoints) {
		for (const struct vs_operation *each = (*endpoint)->open; each; each = each->next) {
			if (has_its_message(each) && !(*endpoint)->mailbox.is_unsure) {
				report(graph, rank, wait, each);
				return;
			}
		}
	}
}

const struct vs_analyzer vs_wrong_queue_analyzer = { .each_rank = each_rank };
