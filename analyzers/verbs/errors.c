/*
 * What verbs reported: errors and flushes, with their edges to the connections that they are of and
 * to the ranks that they stopped. An error that nothing leads to is `unexplained`.
 */
#include "analyzers/verbs/transfers.h"

static void describe(struct vs_node *node, const struct vs_trouble *trouble, const struct vs_qp *qp)
{
	const struct vs_connection *end = qp ? vs_last_connection(qp) : NULL;
	const char *who = trouble->at.process->name;

	vs_cite(node, &trouble->at, trouble->call, trouble->text);
	node->predicate =
		vs_text(node->pool, "saw an error (%s: %s)", trouble->call, trouble->text);
	VS_SAY(node, "%s %s", who, node->predicate);
	if (end && end->peer)
		node->ruled_out = vs_text(
			node->pool, "a wrong QP number or address: QP 0x%x and %s name each other",
			qp->qpn, VS_END_NAME(node, end->peer));
	else if (end && end->has_attributes && !end->received && !end->acknowledged)
		node->blind_spot = vs_text(node->pool, "%s: " VS_UNTRACED_PEER, who);
	node->advice = "read what led up to it with 'verbscope replay'";
	if (qp)
		VS_ADVISE(node,
			  "the cause may lie on another rank; read what led up to it with "
			  "'verbscope replay --qp 0x%x'",
			  qp->qpn);
}

static void add_error(struct vs_node *node, const struct vs_trouble *trouble)
{
	const struct vs_process *process = trouble->at.process;
	const struct vs_qp *qp = vs_map_get(&vs_verbs(process)->qps, VS_KEY(trouble->qp));

	/* A library that got every rank to the end has dealt with its errors. */
	if (!node->graph->state->all_finalized || (qp && !vs_is_library_qp(qp)))
		node->kind = VS_NO_CAUSE;
	node->time = trouble->at.time;
	node->confidence = VS_UNEXPLAINED;
	node->listed_as = "verbs-error";
	node->is_failure = node->kind && !vs_has_survived(process, node->time);
	node->reacts = VS_TO_JOB;
	describe(node, trouble, qp);
	for (size_t i = 0; qp && i < qp->connections.len; i++) {
		const struct vs_connection *end = qp->connections.at[i];

		if (end->rtr.time > node->time || end->until < node->time)
			continue;
		vs_link(vs_connection_node(node->graph, end), node, VS_FACT,
			"the device reported it");
		if (end->peer && trouble == &vs_verbs(process)->first_error)
			node->reacts = VS_NO_REACTION;
	}
	if (node->is_failure)
		vs_link(node, vs_stop_node(process), VS_FACT,
			"the rank did not get over that error");
}

/* `count` is the model's. */
static struct vs_node *add_aftermath(struct vs_graph *graph, const struct vs_process *process,
				     const uint64_t *count, const char *kind)
{
	struct vs_node *node = vs_node_for(graph, count);

	node->time = process->job->now;
	node->listed_as = kind;
	vs_blame(node, process);
	VS_EACH_QP(qp, process) {
		VS_EACH(end, qp->connections)
			if ((*end)->broke.process)
				vs_link(vs_connection_node(graph, *end), node, VS_FACT,
					"its QP entered the error state");
	}
	return node;
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	const struct vs_process *process = rank->process;
	const struct vs_verbs_process *verbs = vs_verbs(process);
	struct vs_node *node;

	if (vs_trouble_of(process))
		add_error(vs_error_node(graph, process), vs_trouble_of(process));
	if (verbs->flushes) {
		node = add_aftermath(graph, process, &verbs->flushes, "flushed");
		VS_SAY(node, "%s on %s", VS_COUNTED(node, verbs->flushes, "flushed work request"),
		       process->name);
		node->predicate = "had work requests flushed";
	}
	if (verbs->last_wqe_events) {
		node = add_aftermath(graph, process, &verbs->last_wqe_events, "last-wqe-reached");
		VS_SAY(node, "IBV_EVENT_QP_LAST_WQE_REACHED on %s, as on any broken QP of an SRQ",
		       process->name);
		node->predicate =
			"got IBV_EVENT_QP_LAST_WQE_REACHED, as any broken QP of an SRQ does";
	}
}

const struct vs_analyzer vs_verbs_errors_analyzer = { .each_rank = each_rank };
