/* port-down. A port's state is known from its events, after a timeout, at a failing exit and at a
 * capture. */
#include "analyzers/core/analyzer.h"
#include "analyzers/verbs/transfers.h"
#include "tracepoints/schema.h"

static bool failed_over(const struct vs_check *check, const struct vs_port *port)
{
	const struct vs_connection *here = check->transfer->connection;
	enum vs_symptom symptom = check->transfer->symptom;

	if (!check->transfer->felt ||
	    (here->port != port && !(here->peer && here->peer->port == port)))
		return false;
	if (symptom == VS_SILENT)
		return port->back == VS_NEVER && !vs_was_closed(check->state, here) &&
		       vs_is_held(vs_rank_of(check->state, here->rtr.process));
	return (symptom == VS_TIMED_OUT || symptom == VS_BROKEN) &&
	       port->back > check->send->at.time;
}

/* An unplugged port beside a working one is nothing unusual. */
static bool is_needed(const struct vs_process *process, const struct vs_port *port)
{
	VS_EACH_VALUE(struct vs_qp, qp, process->verbs->qps)
		if (vs_port_of(qp) == port && qp->destroyed > port->down.time)
			return true;
	VS_EACH_VALUE(struct vs_device, device, process->verbs->devices) {
		VS_EACH_VALUE(struct vs_port, other, device->ports)
			if (other->state == IBV_PORT_ACTIVE)
				return false;
	}
	return true;
}

static void blame_user(struct vs_finding *finding, const struct vs_port *port)
{
	vs_blame(finding, port->down.process);
	VS_EACH_VALUE(struct vs_qp, qp, port->down.process->verbs->qps)
		if (vs_port_of(qp) == port && !finding->qps.len)
			vs_blame_qp(finding, qp);
}

static struct vs_finding *report(const struct vs_state *state, struct vs_verdict *verdict,
				 const struct vs_port *port, int64_t time)
{
	struct vs_finding *finding = vs_find_lapse(state, verdict, "port-down", NULL,
						   time < port->down.time ? time : port->down.time);
	struct vs_pool *pool = &verdict->pool;
	const char *name = vs_text(pool, "port %u of %s", port->number, port->device->name);

	blame_user(finding, port);
	vs_cite(finding, &port->down, "port state",
		vs_text(pool, "%s is %s", name, vs_port_state_name(port->down_state)));
	finding->summary = vs_text(
		pool, "%s on %s was down%s", name, port->down.process->host,
		port->back == VS_NEVER ? ""
				       : vs_text(pool, " for %s",
						 vs_duration(pool, port->back - port->down.time)));
	finding->advice =
		port->down_state == IBV_PORT_INIT
			? "the link is up, but no subnet manager has configured it; start one"
			: "check the cable and the switch port with ibstat, and the kernel log";
	return finding;
}

static void examine(const struct vs_state *state, const struct vs_rank *rank,
		    const struct vs_port *port, struct vs_verdict *verdict)
{
	struct vs_finding *finding = NULL;

	VS_EACH_CHECK(check, state, verdict)
	{
		if (!failed_over(&check, port))
			continue;
		finding = finding ?: report(state, verdict, port, check.transfer->time);
		if (check.transfer->time < finding->time)
			finding->time = check.transfer->time;
		vs_explain(finding, &check);
		/* It may have gone down only after the send had failed for another reason. */
		vs_doubt(finding, port->down.time - check.transfer->time > state->patience);
	}
	if (!finding && port->back == VS_NEVER && is_needed(rank->process, port) &&
	    (vs_is_held(rank) || (rank->status == VS_DIED && rank->process->ending.said.process)) &&
	    (!rank->process->mpi->init.process || rank->process->verbs->posts))
		report(state, verdict, port, rank->status == VS_DIED ? rank->until : VS_NEVER)
			->confidence = VS_LIKELY;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_verdict *verdict)
{
	VS_EACH(rank, state->ranks) {
		VS_EACH_VALUE(struct vs_device, device, rank->process->verbs->devices) {
			VS_EACH_VALUE(struct vs_port, port, device->ports)
				if (port->down.process)
					examine(state, rank, port, verdict);
		}
	}
}

const struct vs_analyzer vs_ports_analyzer = { .conclude = conclude };
