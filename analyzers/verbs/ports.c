/* port-down. A port is seen by its events, after a timeout, at a failing exit and at a capture. */
#include "analyzers/verbs/transfers.h"

#include <sys/param.h>

static bool failed_over(const struct vs_check *check, const struct vs_port *port)
{
	enum vs_symptom symptom = check->transfer->symptom;

	if (symptom == VS_SILENT)
		return port->back == VS_NEVER && !vs_was_closed(check->here) &&
		       vs_is_held(check->sender);
	return (symptom == VS_TIMED_OUT || symptom == VS_BROKEN) &&
	       port->back > check->send->at.time;
}

/* An unplugged port beside a working one is nothing unusual. */
static bool is_missed(const struct vs_process *process, const struct vs_port *port)
{
	if (port->back != VS_NEVER ||
	    !(vs_is_held(process) || (vs_has_died(process) && process->ending.said.process)) ||
	    (process->runtime.init.process && !vs_verbs(process)->posts &&
	     !vs_verbs(process)->has_sent_directly && !vs_found_no_transport(process)))
		return false;
	VS_EACH_QP(qp, process)
		if (vs_port_of(qp) == port && qp->destroyed > port->down.time)
			return true;
	VS_EACH_PORT(other, process)
		if (other->state == IBV_PORT_ACTIVE)
			return false;
	return true;
}

static struct vs_node *report(struct vs_graph *graph, const struct vs_port *port, int64_t time)
{
	struct vs_node *finding = vs_add_fault(graph, VS_PORT_DOWN, MIN(time, port->down.time));
	const char *name =
		vs_text(finding->pool, "port %u of %s", port->number, port->device->name);

	vs_blame(finding, port->down.process);
	VS_EACH_QP(qp, port->down.process)
		if (vs_port_of(qp) == port && !finding->places.len)
			vs_blame_qp(finding, qp);
	VS_CITE(finding, &port->down, "port state", "%s is %s", name,
		vs_port_state_name(port->down_state));
	VS_SAY(finding, "%s on %s was down", name, port->down.process->host);
	if (port->back != VS_NEVER)
		VS_SAY_MORE(finding, " for %s",
			    vs_duration(finding->pool, port->back - port->down.time));
	finding->advice =
		port->down_state == IBV_PORT_INIT
			? "the link is up, but no subnet manager has configured it; start one"
			: "check the cable and the switch port with ibstat, and the kernel log";
	return finding;
}

/* `findings` are by port. */
static void examine_transfer(struct vs_map *findings, const struct vs_check *check,
			     const struct vs_port *port)
{
	int64_t time = check->transfer->time;
	struct vs_node *finding;

	if (!port || !vs_rank_of(port->down.process) || !failed_over(check, port))
		return;
	finding = vs_map_get(findings, VS_KEY((uintptr_t)port)) ?: report(check->graph, port, time);
	vs_map_put(findings, VS_KEY((uintptr_t)port), finding);
	finding->time = MIN(finding->time, time);
	vs_explain(finding, check);
	/* It may have gone down only after the send had failed for another reason. */
	vs_doubt(finding, port->down.time - time > check->graph->state->patience);
}

/* `finding` is NULL if no transfer failed over the port. */
static void examine(struct vs_graph *graph, const struct vs_rank *rank, const struct vs_port *port,
		    struct vs_node *finding)
{
	if (!finding && is_missed(rank->process, port)) {
		finding = report(graph, port, rank->until - 1);
		finding->confidence = VS_LIKELY;
		finding->is_failure = vs_found_no_transport(rank->process);
		finding->is_unfelt = !finding->is_failure;
	}
	if (!rank->process->first_error.process)
		vs_link(finding, vs_error_node(graph, rank->process), VS_FACT,
			"the device reported it");
	vs_link(finding, rank->gave_up ? rank->node : vs_stop_node(rank->process), VS_ACCOUNT,
		"the rank needs that port");
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_LOCAL_MAP(findings);

	VS_EACH_CHECK(check, graph) {
		examine_transfer(&findings, &check, check.here->port);
		if (check.there && check.there->port != check.here->port)
			examine_transfer(&findings, &check, check.there->port);
	}
	VS_EACH(rank, state->ranks) {
		VS_EACH_PORT(port, rank->process)
			if (port->down.process)
				examine(graph, rank, port,
					vs_map_get(&findings, VS_KEY((uintptr_t)port)));
	}
}

const struct vs_analyzer vs_ports_analyzer = { .conclude = conclude };
