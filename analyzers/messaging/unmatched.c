/*
 * unmatched-message, for a program's own use of UCP or libfabric: a send or a receive is waited
 * for, and its partner can no longer come. Where an operation of the opposite kind is left over
 * too, and differs in one thing, that is the reason.
 */
#include "analyzers/core/analyzer.h"
#include "replay/layers/messaging/mailboxes.h"
#include "replay/model/processes.h"

#include <sys/param.h>

/* Of the operations that are left over, so many are looked at for each that is waited for. */
#define MAX_COMPARED 256
#define MAX_EXPLAINED 1024

struct search {
	struct vs_graph *graph;
	struct vs_map explained;
	VS_ARRAY(const struct vs_endpoint *) holders; /* of messages that nothing will take */
};

/* It takes no more messages, and sends none. */
static bool has_left(const struct vs_process *process)
{
	const struct vs_rank *rank = vs_rank_of(process);

	return rank && !rank->unseen && (rank->status == VS_FINISHED || rank->done);
}

static bool is_at_rest(const struct vs_process *process)
{
	return has_left(process) || (vs_is_held(process) && !vs_rank_of(process)->free_thread);
}

static bool are_all(const struct vs_need *need, bool (*test)(const struct vs_process *process))
{
	VS_EACH(process, need->from->ranks.all)
		if (!test(*process))
			return false;
	return true;
}

/* Whether anything else that the rank waits for on that queue has a partner. */
static bool may_end_otherwise(const struct vs_rank *rank, const struct vs_wait *wait)
{
	VS_EACH(need, rank->needs)
		if (need->wait == wait && (need->loose || !are_all(need, is_at_rest)))
			return true;
	return wait->hidden;
}

static const struct vs_operation *probe_on(const struct vs_endpoint *endpoint)
{
	const struct vs_polled_queue *queue = endpoint->recv_queue;

	return queue && queue->polling.at.process && queue->probes == 1 ? &queue->probe : NULL;
}

static bool is_unmatched_receive(const struct vs_operation *operation)
{
	return operation && vs_is_message(operation->post.kind) &&
	       vs_is_receive(operation->post.kind) && !operation->message;
}

static int distance(const struct vs_posted *receive, const struct vs_posted *send)
{
	return 2 * __builtin_popcountll((receive->tag ^ send->tag) & receive->mask) +
	       (send->bytes != receive->bytes) +
	       (receive->bytes >= 0 && send->bytes > receive->bytes ? 256 : 0);
}

/* Whether they would have matched but for one of the tag and the sender. */
static bool is_near(const struct vs_posted *receive, const struct vs_message *message)
{
	return !message->receive && is_at_rest(message->post.at.process) &&
	       vs_tag_fits(receive, &message->post) != vs_sender_fits(receive, &message->post);
}

static const struct vs_message *nearest_message(const struct vs_posted *receive)
{
	const struct vs_message *message, *best = NULL;
	int left = MAX_COMPARED;

	for (message = receive->endpoint->mailbox.messages; message && left--;
	     message = message->next)
		if (is_near(receive, message) &&
		    (!best || distance(receive, &message->post) < distance(receive, &best->post)))
			best = message;
	return best;
}

static const struct vs_operation *nearest_receive(const struct vs_endpoint *to,
						  const struct vs_message *message)
{
	const struct vs_operation *receive, *best = probe_on(to);
	int left = MAX_COMPARED;

	best = is_unmatched_receive(best) && is_near(&best->post, message) ? best : NULL;
	for (receive = to->open; receive && left--; receive = receive->next)
		if (is_unmatched_receive(receive) && is_near(&receive->post, message) &&
		    (!best || distance(&receive->post, &message->post) <
				      distance(&best->post, &message->post)))
			best = receive;
	return best;
}

/* One with the very tag that went to another endpoint, where nothing takes it either. */
static const struct vs_message *stray_message(const struct search *search,
					      const struct vs_need *need,
					      const struct vs_posted *receive)
{
	int left = MAX_COMPARED;

	if (receive->kind != VS_TAGGED_RECEIVE || !receive->mask)
		return NULL;
	for (size_t i = 0; i < search->holders.len && left > 0; i++) {
		const struct vs_endpoint *other = search->holders.at[i];

		if (other == receive->endpoint || other->library != receive->endpoint->library)
			continue;
		for (const struct vs_message *message = other->mailbox.messages;
		     message && left-- > 0; message = message->next)
			if (!message->receive && vs_tag_fits(receive, &message->post) &&
			    vs_sender_fits(receive, &message->post) &&
			    vs_processes_has(&need->from->ranks, message->post.at.process))
				return message;
	}
	return NULL;
}

static void find_holders(struct search *search, const struct vs_messaging_library *library)
{
	VS_EACH_RANK(process, search->graph->state->job) {
		VS_EACH_VALUE(struct vs_endpoint, endpoint,
			      vs_messaging(library, process)->endpoints)
			if (endpoint->mailbox.messages && !endpoint->is_library &&
			    !endpoint->mailbox.is_unsure && is_at_rest(process))
				VS_PUSH(search->holders, endpoint);
	}
}

static void explain(struct search *search, struct vs_node *finding,
		    const struct vs_operation *operation)
{
	if (!operation)
		return;
	vs_map_put(&search->explained, VS_KEY((uintptr_t)operation), finding);
	vs_link(finding, vs_need_node(search->graph, vs_need_for(search->graph->state, operation)),
		VS_ACCOUNT, "nothing else can meet it");
}

static void cite_send(struct vs_node *finding, const struct vs_message *message)
{
	VS_CITE(finding, &message->post.at, message->post.call, "%s; never received",
		message->send ? vs_operation_text(finding->pool, message->send)
			      : vs_post_text(finding->pool, &message->post));
}

static void cite_receive(struct vs_node *finding, const struct vs_posted *receive)
{
	VS_CITE(finding, &receive->at, receive->call, "%s; never matched",
		vs_post_text(finding->pool, receive));
}

static void report_near_miss(struct search *search, const struct vs_operation *operation,
			     const struct vs_message *message)
{
	const struct vs_posted *receive = &operation->post, *send = &message->post;
	const struct vs_process *sender = send->at.process, *receiver = receive->at.process;
	bool has_tag = vs_tag_fits(receive, send);
	struct vs_node *finding =
		vs_add_fault(search->graph, has_tag ? VS_UNMATCHED_PEER : VS_UNMATCHED_TAG,
			     MIN(receive->at.time, send->at.time));
	const char *sent = vs_tag_text(finding->pool, send) ?: "no tag";

	vs_blame(finding, sender);
	vs_blame(finding, receiver);
	cite_receive(finding, receive);
	cite_send(finding, message);
	VS_SAY(finding, "%s sent to %s with %s, but %s asked for ", sender->name,
	       vs_remote_name(send->remote), sent, receiver->name);
	if (!has_tag)
		VS_SAY_MORE(finding, "%s", vs_tag_text(finding->pool, receive) ?: "no tag");
	else if (vs_far_endpoint(send->remote) == receive->endpoint)
		VS_SAY_MORE(finding, "it from %s", vs_remote_name(receive->remote));
	else
		VS_SAY_MORE(finding, "it on another %s", receive->endpoint->library->endpoint_noun);
	finding->advice = has_tag ? "check which address each end uses for the other"
				  : "make the two tags agree, in the bits of the receive's mask";
	/* While both ranks have calls to come, each may have had another partner in mind. */
	vs_doubt(finding, has_tag || message->is_unsure || vs_has_gaps(receiver) ||
				  vs_has_gaps(sender) || !(has_left(sender) || has_left(receiver)));
	explain(search, finding, operation);
	explain(search, finding, message->send);
}

static struct vs_node *add_absence(struct search *search, const struct vs_need *need,
				   const struct vs_operation *operation)
{
	struct vs_node *finding = vs_add_fault(search->graph, VS_UNMATCHED_ABSENT, need->at.time);

	finding->is_tentative = true;
	vs_blame(finding, need->at.process);
	VS_EACH(process, need->from->ranks.all) {
		vs_blame(finding, *process);
		vs_doubt(finding, vs_has_gaps(*process) || !has_left(*process));
	}
	vs_doubt(finding, need->is_unsure || vs_has_gaps(need->at.process) ||
				  vs_rank_of(need->at.process)->needs.len > 1);
	finding->advice = "check that both ends count the same number of messages";
	explain(search, finding, operation);
	return finding;
}

static void explain_receive(struct search *search, const struct vs_need *need,
			    const struct vs_operation *receive)
{
	const struct vs_message *message =
		nearest_message(&receive->post) ?: stray_message(search, need, &receive->post);
	struct vs_node *finding;

	if (message) {
		report_near_miss(search, receive, message);
	} else if (are_all(need, has_left)) {
		finding = add_absence(search, need, receive);
		cite_receive(finding, &receive->post);
		VS_SAY(finding, "%s asked for %s, but %s finished without sending it",
		       need->at.process->name, vs_awaited_phrase(finding->pool, &receive->post),
		       need->from->ranks.all.len > 1 ? "every rank that has its address"
						     : need->from->ranks.all.at[0]->name);
	}
}

/* It polls for nothing in particular, so nothing that it waits for is in a cycle. */
static bool only_polls(const struct vs_process *process, const struct vs_endpoint *endpoint)
{
	VS_EACH(wait, vs_rank_of(process)->waits.all)
		if (wait->object == endpoint->recv_queue && !wait->is_followed && !wait->hidden)
			return true;
	return false;
}

static void explain_send(struct search *search, const struct vs_need *need,
			 const struct vs_operation *send)
{
	const struct vs_endpoint *to = vs_far_endpoint(send->post.remote);
	const struct vs_operation *receive = nearest_receive(to, send->message);
	const struct vs_process *peer = vs_owner_of(to);
	bool is_over = has_left(peer) || to->closed.process;
	struct vs_node *finding;

	if (receive) {
		report_near_miss(search, receive, send->message);
	} else if (is_over || only_polls(peer, to)) {
		finding = add_absence(search, need, send);
		cite_send(finding, send->message);
		if (to->closed.process)
			VS_CITE(finding, &to->closed, "close", "its %s",
				to->library->endpoint_noun);
		else if (!is_over)
			vs_cite_wait(finding, vs_rank_of(peer)->waits.all.at,
				     vs_rank_of(peer)->until);
		VS_SAY(finding, "%s sends %s, but %s %s", need->at.process->name,
		       vs_post_text(finding->pool, &send->post), peer->name,
		       is_over ? "finished without receiving it"
			       : "polls and never posts a receive for it");
	}
}

static void each_rank(struct search *search, const struct vs_rank *rank)
{
	const struct vs_wait *checked = NULL;
	bool may_end = false;

	VS_EACH(need, rank->needs) {
		const struct vs_operation *operation = vs_operation_needed(need);

		if (!operation || vs_map_get(&search->explained, VS_KEY((uintptr_t)operation)) ||
		    vs_map_count(&search->explained) > MAX_EXPLAINED)
			continue;
		if (need->wait != checked)
			may_end = may_end_otherwise(rank, checked = need->wait);
		if (!may_end)
			(vs_is_receive(operation->post.kind) ? explain_receive : explain_send)(
				search, need, operation);
	}
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	struct search search = { .graph = graph };

	VS_EACH_LIBRARY(library)
		find_holders(&search, library);
	VS_EACH(rank, state->ranks)
		if (vs_is_held(rank->process))
			each_rank(&search, rank);
	vs_map_clear(&search.explained, NULL);
	free(search.holders.at);
}

const struct vs_analyzer vs_unmatched_operations_analyzer = { .conclude = conclude };
