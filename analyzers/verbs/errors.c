/*
 * What verbs reported: errors and flushes, with their edges to the connections that they are of and
 * to the ranks that they stopped. An error that nothing leads to is `unexplained`.
 */
#include "analyzers/verbs/transfers.h"

static void describe(struct vs_node *node, const struct vs_trouble *trouble, const struct vs_qp *qp)
{
	const struct vs_connection *connection = qp ? vs_last_connection(qp) : NULL;
	struct vs_pool *pool = node->pool;
	const char *who = trouble->at.process->name;

	VS_SAY(node, "%s saw an error (%s: %s)", who, trouble->call, trouble->text);
	if (connection && connection->peer)
		node->ruled_out = vs_text(
			pool,
			"a wrong QP number or address: QP 0x%x and QP 0x%x of %s name each other",
			qp->qpn, connection->peer->qp->qpn, connection->peer->rtr.process->name);
	else if (connection && connection->has_attributes && !connection->received &&
		 !connection->acknowledged)
		node->blind_spot = vs_text(pool, "%s: " VS_UNTRACED_PEER, who);
	node->advice =
		qp ? vs_text(pool,
			     "the cause may lie on another rank; read what led up to it with "
			     "'verbscope replay --qp 0x%x'",
			     qp->qpn)
		   : "read what led up to it with 'verbscope replay'";
}

static void add_error(struct vs_graph *graph, const struct vs_rank *rank,
		      const struct vs_trouble *trouble)
{
	const struct vs_process *process = rank->process;
	const struct vs_qp *qp = vs_map_get(&vs_verbs(process)->qps, VS_KEY(trouble->qp));
	struct vs_node *node = vs_error_node(graph, process);
	bool is_linked = false;

	/* A library that got every rank to the end has dealt with its errors. */
	if (!graph->state->all_finalized || (qp && !vs_is_library_qp(qp)))
		node->kind = VS_NO_CAUSE;
	node->time = trouble->at.time;
	node->confidence = VS_UNEXPLAINED;
	node->listed_as = "verbs-error";
	node->is_failure = node->kind && !vs_has_survived(process, node->time);
	vs_cite(node, &trouble->at, trouble->call, trouble->text);
	describe(node, trouble, qp);
	for (size_t i = 0; qp && i < qp->connections.len; i++) {
		const struct vs_connection *connection = qp->connections.at[i];

		if (connection->rtr.time > node->time || connection->until < node->time)
			continue;
		vs_link(vs_connection_node(graph, connection), node, VS_FACT,
			"the device reported it");
		is_linked = connection->peer;
	}
	node->reacts = is_linked && trouble == &vs_verbs(process)->first_error ? VS_NO_REACTION
									       : VS_TO_JOB;
	if (node->is_failure)
		vs_link(node,
			rank->status == VS_DIED ? vs_end_node(graph, process)
						: vs_rank_node(graph, process),
			VS_FACT, "the rank did not get over that error");
}

static void add_aftermath(struct vs_graph *graph, const struct vs_process *process,
			  const uint64_t *count, const char *kind, const char *text,
			  const char *predicate)
{
	struct vs_node *node = *count ? vs_node_for(graph, count, 0, NULL) : NULL;

	if (!node)
		return;
	node->time = graph->state->job->now;
	node->summary = text;
	node->predicate = predicate;
	node->listed_as = kind;
	vs_blame(node, process);
	VS_EACH_QP(qp, process) {
		VS_EACH(each, qp->connections)
			if ((*each)->broke.process)
				vs_link(vs_connection_node(graph, *each), node, VS_FACT,
					"its QP entered the error state");
	}
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	struct vs_pool *pool = &graph->pool;

	VS_EACH(rank, state->ranks) {
		const struct vs_verbs_process *verbs = vs_verbs(rank->process);
		const char *who;

		if (vs_trouble_of(rank))
			add_error(graph, rank, vs_trouble_of(rank));
		if (!verbs->flushes && !verbs->last_wqe_events)
			continue;
		who = rank->process->name;
		add_aftermath(
			graph, rank->process, &verbs->flushes, "flushed",
			vs_text(pool, "%s on %s",
				vs_counted(pool, (int64_t)verbs->flushes, "flushed work request"),
				who),
			"had work requests flushed");
		add_aftermath(graph, rank->process, &verbs->last_wqe_events, "last-wqe-reached",
			      vs_text(pool,
				      "IBV_EVENT_QP_LAST_WQE_REACHED on %s, as on any broken QP of "
				      "an SRQ",
				      who),
			      "got IBV_EVENT_QP_LAST_WQE_REACHED, as any broken QP of an SRQ does");
	}
}

const struct vs_analyzer vs_verbs_errors_analyzer = { .conclude = conclude };
