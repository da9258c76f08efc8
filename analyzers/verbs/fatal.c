/* peer-qp-gone, where no call took the QP down: its device did, and gave no reason. */
#include "analyzers/verbs/transfers.h"

static struct vs_node *report(struct vs_graph *graph, const struct vs_connection *end)
{
	const struct vs_process *process = end->rtr.process;
	struct vs_node *finding = vs_add_fault(graph, VS_PEER_IN_ERROR, end->broke.time);

	finding->confidence = VS_LIKELY;
	finding->is_tentative = finding->is_failure = true;
	vs_blame_qp(finding, end->qp);
	vs_cite_errors(finding, end);
	VS_SAY(finding, "the device put %s into the error state", VS_END_NAME(finding, end));
	finding->ruled_out = "a call of its own process; a send of its own that failed";
	finding->advice = "look for a fault of the device in that host's kernel log";
	vs_link(finding, vs_error_node(graph, process), VS_ACCOUNT, "the device reported it");
	return finding;
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	const struct vs_connection *first = NULL;
	struct vs_node *finding;

	if (!graph->state->is_troubled)
		return;
	VS_EACH_QP(qp, rank->process) {
		const struct vs_connection *end = vs_last_connection(qp);

		if (vs_broke_by_itself(end) && (!first || end->broke.time < first->broke.time))
			first = end;
	}
	if (!first)
		return;
	finding = report(graph, first);
	VS_EACH_QP(qp, rank->process)
		if (vs_broke_by_itself(vs_last_connection(qp)))
			vs_link(finding, vs_connection_node(graph, vs_last_connection(qp)),
				VS_ACCOUNT, "nothing passes such a QP");
}

const struct vs_analyzer vs_fatal_analyzer = { .each_rank = each_rank };
