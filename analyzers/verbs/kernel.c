/* What the kernel told `attach` of the ranks' QPs: a port that is down, and QPs that have failed.
 */
#include "analyzers/core/analyzer.h"
#include "replay/model/samples.h"
#include "tracepoints/schema.h"

#define MAX_NOTES 4

static bool is_in_use(const struct vs_kernel_qp *qp)
{
	return qp->as.state != IBV_QPS_RESET && qp->as.state != IBV_QPS_INIT;
}

/* With several rails the job may not need that port, so any other cause comes first. */
static struct vs_node *report_port(struct vs_graph *graph, const struct vs_kernel_qp *qp)
{
	const struct vs_process *process = qp->at.process;
	struct vs_node *node = vs_add_fault(graph, VS_PORT_DOWN, 0);

	node->confidence = VS_LIKELY;
	node->is_unfelt = true;
	vs_blame(node, process);
	VS_PUSH(node->places, (struct vs_place){ process, qp->as.device, qp->as.port, NULL });
	VS_SAY(node, "port %u of %s on %s is not active, and %s has QPs on it", qp->as.port,
	       qp->as.device, process->host, process->name);
	node->identity = vs_text(node->pool, "%s %s %u", process->host, qp->as.device, qp->as.port);
	VS_CITE(node, &qp->at, "QP state", "QP 0x%x is in %s, and its port in %s", qp->as.qpn,
		vs_qp_state_name(qp->as.state), vs_port_state_name(qp->as.port_state));
	node->advice = "check that host's cable, switch port and subnet manager";
	if (vs_rank_of(process)->stuck)
		vs_link(node, vs_rank_node(process), VS_ACCOUNT, "nothing passes that port");
	return node;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	size_t noted = 0;

	VS_EACH(rank, state->ranks) {
		const struct vs_kernel_qp *failed = NULL;
		const struct vs_node *port = NULL;
		int count = 0;

		if (!rank->process->samples)
			continue;
		VS_EACH(qp, rank->process->samples->qps) {
			if (!port && is_in_use(qp) && qp->as.port_state &&
			    qp->as.port_state < IBV_PORT_ACTIVE)
				port = report_port(graph, qp);
			if (qp->as.state == IBV_QPS_ERR || qp->as.state == IBV_QPS_SQE)
				failed = count++ ? failed : qp;
		}
		if (port && !rank->stuck && noted++ < MAX_NOTES)
			VS_PUSH(graph->notes, port->summary);
		if (failed && noted++ < MAX_NOTES)
			VS_PUSH(graph->notes,
				vs_text(&graph->pool,
					"%s has %s in the error state, such as 0x%x on %s",
					rank->process->name, vs_counted(&graph->pool, count, "QP"),
					failed->as.qpn, failed->as.device));
	}
}

const struct vs_analyzer vs_kernel_analyzer = { .conclude = conclude };
