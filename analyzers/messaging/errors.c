/*
 * What UCX or libfabric reported to a rank that did not get over it, and what lay behind that: a
 * message too long, a peer that had died or left, or else the fabric.
 */
#include "analyzers/verbs/transfers.h"
#include "replay/layers/messaging/messaging.h"

#include <inttypes.h>

/* A silent death is noticed by the recorder up to this long after the peers have. */
#define NOTICE ((int64_t)VS_SECOND)

static bool was_felt(const struct vs_rank *rank, const struct vs_messaging_error *error)
{
	if (error->at.time > rank->until || vs_has_survived(rank->process, error->at.time))
		return false;
	/* Connections break as the ranks finalize. */
	if (error->is_library && vs_is_before(&rank->process->runtime.finalize, error->at.time))
		return false;
	return rank->status == VS_DIED || rank->stuck;
}

static void report_truncation(struct vs_node *node, const struct vs_messaging_error *error)
{
	const struct vs_posted *receive = &error->post, *send = &error->send;
	struct vs_node *fault = vs_add_fault(node->graph, VS_TRUNCATED, receive->at.time);

	vs_blame(fault, receive->at.process);
	vs_blame(fault, send->at.process);
	vs_cite(fault, &receive->at, receive->call, vs_post_text(fault->pool, receive));
	VS_SAY(fault, "%s had room for %s, and was sent more", receive->at.process->name,
	       VS_COUNTED(fault, receive->bytes, "byte"));
	if (send->at.process) {
		vs_cite(fault, &send->at, send->call, vs_post_text(fault->pool, send));
		VS_SAY(fault, "%s sent %s, but %s had room for %" PRId64, send->at.process->name,
		       VS_COUNTED(fault, send->bytes, "byte"), receive->at.process->name,
		       receive->bytes);
	}
	fault->advice = "make the receive at least as large as the longest message that fits it";
	vs_doubt(fault, !send->at.process || error->is_unsure);
	vs_link(fault, node, VS_FACT, "the library reported it");
}

static void report_departure(struct vs_node *node, const struct vs_messaging_error *error,
			     const struct vs_rank *peer)
{
	const struct vs_endpoint *far_end = error->far_end;
	const struct vs_mark *left = far_end->closed.process ? &far_end->closed : &peer->last;
	struct vs_node *fault = vs_add_fault(node->graph, VS_PEER_DESTROYED, left->time);
	const char *noun = far_end->library->endpoint_noun;

	vs_blame(fault, peer->process);
	VS_CITE(fault, left, far_end->closed.process ? "close" : "exit", "its %s is gone", noun);
	VS_SAY(fault, "%s took its %s down while %s still used it", peer->process->name, noun,
	       error->at.process->name);
	fault->advice = "flush, and wait for the peer to finish, before closing an endpoint";
	fault->is_tentative = true;
	fault->reacts = VS_TO_JOB;
	vs_link(fault, node, VS_ACCOUNT, "nothing was there to answer");
}

static void report_fabric(struct vs_node *node, const struct vs_messaging_error *error,
			  const struct vs_rank *peer)
{
	struct vs_node *fault = vs_add_fault(node->graph, VS_FABRIC, error->at.time);

	vs_blame(fault, error->at.process);
	vs_blame(fault, peer->process);
	vs_cite_all(fault, node);
	VS_SAY(fault, "%s lost touch with %s, which was alive and had not closed its %s",
	       error->at.process->name, peer->process->name,
	       error->far_end->library->endpoint_noun);
	fault->advice = "check the cables, switches, routes and error counters between these hosts";
	fault->confidence = VS_POSSIBLE;
	vs_link(fault, node, VS_ACCOUNT, "nothing got through");
}

static void link_peer(struct vs_node *node, const struct vs_messaging_error *error,
		      const struct vs_rank *peer)
{
	const struct vs_process *process = peer->process;
	bool is_silent = !process->ending.said.process;
	int64_t latest = error->at.time + (is_silent ? NOTICE : VS_JITTER);

	if (peer->end && (peer->gone <= latest || peer->until <= latest))
		vs_link(peer->end, node, VS_FACT, "its peer was gone");
	else if (vs_is_before(&error->far_end->closed, error->at.time + VS_JITTER) ||
		 (peer->status == VS_FINISHED && peer->until <= latest))
		report_departure(node, error, peer);
	else if (error->failure == VS_FAILED_TIMED_OUT && !vs_trouble_of(error->at.process))
		report_fabric(node, error, peer);
	else if (vs_trouble_of(process) && vs_trouble_of(process)->at.time < error->at.time)
		vs_link(vs_error_node(node->graph, process), node, VS_GUESS,
			"its peer had failed before");
}

static void add_error(struct vs_graph *graph, const struct vs_rank *rank,
		      const struct vs_messaging_error *error)
{
	const struct vs_rank *peer = vs_rank_of(vs_owner_of(error->far_end));
	struct vs_node *node = vs_node_for(graph, error);

	node->kind = VS_NO_CAUSE;
	node->time = error->at.time;
	node->confidence = VS_UNEXPLAINED;
	node->listed_as = "transport-error";
	node->is_failure = true;
	node->gives_way = error->failure == VS_FAILED_TIMED_OUT;
	node->reacts = VS_TO_JOB;
	vs_cite(node, &error->at, error->call,
		vs_join(node->pool, error->text, ", with ", peer ? peer->process->name : NULL));
	node->predicate = vs_text(node->pool, "saw an error (%s: %s)", error->call, error->text);
	VS_SAY(node, "%s %s", rank->process->name, node->predicate);
	node->advice = "read what led up to it with 'verbscope replay'";
	vs_link(node, vs_stop_node(rank->process), VS_FACT, "the rank did not get over that error");
	if (vs_trouble_of(rank->process) && vs_trouble_of(rank->process)->at.time <= node->time)
		vs_link(vs_error_node(graph, rank->process), node, VS_FACT,
			"the library passed it on");
	else if (rank->waits.all.len && error->failure == VS_FAILED_TIMED_OUT)
		vs_link(rank->node, node, VS_GUESS, "it had been waiting in vain");
	if (error->failure == VS_FAILED_TRUNCATED && error->post.at.process)
		report_truncation(node, error);
	else if (peer && peer != rank)
		link_peer(node, error, peer);
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	VS_EACH_LIBRARY(library) {
		const struct vs_messaging_error *error =
			&vs_messaging(library, rank->process)->error;

		if (error->at.process && was_felt(rank, error))
			add_error(graph, rank, error);
	}
}

const struct vs_analyzer vs_failed_operations_analyzer = { .each_rank = each_rank };
