/* port-down. A port's state is known from its events, after a timeout, at a failing exit and at a
 * capture. */
#include "analyzers/verbs/transfers.h"
#include "tracepoints/schema.h"

#include <sys/param.h>

static bool failed_over(const struct vs_check *check, const struct vs_port *port)
{
	const struct vs_connection *here = check->here;
	enum vs_symptom symptom = check->transfer->symptom;

	if (!check->transfer->felt ||
	    (here->port != port && !(here->peer && here->peer->port == port)))
		return false;
	if (symptom == VS_SILENT)
		return port->back == VS_NEVER && !vs_was_closed(here) &&
		       vs_is_held(vs_rank_of(here->rtr.process));
	return (symptom == VS_TIMED_OUT || symptom == VS_BROKEN) &&
	       port->back > check->send->at.time;
}

/* An unplugged port beside a working one is nothing unusual. */
static bool is_needed(const struct vs_process *process, const struct vs_port *port)
{
	VS_EACH_QP(qp, process)
		if (vs_port_of(qp) == port && qp->destroyed > port->down.time)
			return true;
	VS_EACH_VALUE(struct vs_device, device, vs_verbs(process)->devices) {
		VS_EACH_VALUE(struct vs_port, other, device->ports)
			if (other->state == IBV_PORT_ACTIVE)
				return false;
	}
	return true;
}

static void blame_user(struct vs_node *finding, const struct vs_port *port)
{
	vs_blame(finding, port->down.process);
	VS_EACH_QP(qp, port->down.process)
		if (vs_port_of(qp) == port && !finding->places.len)
			vs_blame_qp(finding, qp);
}

static struct vs_node *report(struct vs_graph *graph, const struct vs_port *port, int64_t time)
{
	struct vs_node *finding = vs_add_fault(graph, VS_PORT_DOWN, MIN(time, port->down.time));
	struct vs_pool *pool = &graph->pool;
	const char *name = vs_text(pool, "port %u of %s", port->number, port->device->name);

	blame_user(finding, port);
	VS_CITE(finding, &port->down, "port state", "%s is %s", name,
		vs_port_state_name(port->down_state));
	VS_SAY(finding, "%s on %s was down%s", name, port->down.process->host,
	       port->back == VS_NEVER
		       ? ""
		       : vs_text(pool, " for %s", vs_duration(pool, port->back - port->down.time)));
	finding->advice =
		port->down_state == IBV_PORT_INIT
			? "the link is up, but no subnet manager has configured it; start one"
			: "check the cable and the switch port with ibstat, and the kernel log";
	return finding;
}

static void examine(const struct vs_rank *rank, const struct vs_port *port, struct vs_graph *graph)
{
	struct vs_node *finding = NULL;

	VS_EACH_CHECK(check, graph) {
		if (!failed_over(&check, port))
			continue;
		finding = finding ?: report(graph, port, check.transfer->time);
		if (check.transfer->time < finding->time)
			finding->time = check.transfer->time;
		vs_explain(finding, &check);
		/* It may have gone down only after the send had failed for another reason. */
		vs_doubt(finding, port->down.time - check.transfer->time > graph->state->patience);
	}
	if (!finding && (port->back != VS_NEVER || !is_needed(rank->process, port) ||
			 !(vs_is_held(rank) ||
			   (rank->status == VS_DIED && rank->process->ending.said.process)) ||
			 (rank->process->runtime.init.process && !vs_verbs(rank->process)->posts)))
		return;
	if (!finding) {
		finding = report(graph, port, rank->until - 1);
		finding->confidence = VS_LIKELY;
		finding->is_unfelt = true;
	}
	vs_link(finding,
		rank->process->first_error.process ? NULL : vs_error_node(graph, rank->process),
		VS_FACT, "the device reported it");
	vs_link(finding,
		rank->status == VS_DIED && !rank->gave_up ? vs_end_node(graph, rank->process)
							  : vs_rank_node(graph, rank->process),
		VS_ACCOUNT, "the rank needs that port");
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH(rank, state->ranks) {
		VS_EACH_VALUE(struct vs_device, device, vs_verbs(rank->process)->devices) {
			VS_EACH_VALUE(struct vs_port, port, device->ports)
				if (port->down.process)
					examine(rank, port, graph);
		}
	}
}

const struct vs_analyzer vs_ports_analyzer = { .conclude = conclude };
