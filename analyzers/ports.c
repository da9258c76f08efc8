/* port-down. A port's state is known from its events, after a timeout, at a failing exit and at a
 * capture. */
#include "analyzers/analyzer.h"
#include "analyzers/harm.h"
#include "tracepoints/schema.h"

static bool failed_over(const struct vs_inquiry *inquiry, const struct vs_port *port)
{
	const struct vs_connection *here = inquiry->harm->connection;
	enum vs_symptom symptom = inquiry->harm->symptom;

	if (!inquiry->harm->felt ||
	    (here->port != port && !(here->peer && here->peer->port == port)))
		return false;
	if (symptom == VS_SILENT)
		return port->back == VS_NEVER && !vs_was_closed(inquiry->scene, here) &&
		       vs_is_held(vs_actor_of(inquiry->scene, here->rtr.process));
	return (symptom == VS_TIMED_OUT || symptom == VS_BROKEN) &&
	       port->back > inquiry->send->at.time;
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

static struct vs_finding *report(const struct vs_scene *scene, struct vs_verdict *verdict,
				 const struct vs_port *port, int64_t time)
{
	struct vs_finding *finding = vs_find_lapse(scene, verdict, "port-down", NULL,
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

static void examine(const struct vs_scene *scene, const struct vs_actor *actor,
		    const struct vs_port *port, struct vs_verdict *verdict)
{
	struct vs_finding *finding = NULL;

	VS_EACH_INQUIRY(inquiry, scene, verdict) {
		if (!failed_over(&inquiry, port))
			continue;
		finding = finding ?: report(scene, verdict, port, inquiry.harm->time);
		if (inquiry.harm->time < finding->time)
			finding->time = inquiry.harm->time;
		vs_explain(finding, &inquiry);
		/* It may have gone down only after the send had failed for another reason. */
		vs_doubt(finding, port->down.time - inquiry.harm->time > scene->patience);
	}
	if (!finding && port->back == VS_NEVER && is_needed(actor->process, port) &&
	    (vs_is_held(actor) ||
	     (actor->fate == VS_DIED && actor->process->ending.said.process)) &&
	    (!actor->process->mpi->init.process || actor->process->verbs->posts))
		report(scene, verdict, port, actor->fate == VS_DIED ? actor->until : VS_NEVER)
			->confidence = VS_LIKELY;
}

static void conclude(void *state, const struct vs_scene *scene, struct vs_verdict *verdict)
{
	VS_EACH(actor, scene->actors) {
		VS_EACH_VALUE(struct vs_device, device, actor->process->verbs->devices) {
			VS_EACH_VALUE(struct vs_port, port, device->ports)
				if (port->down.process)
					examine(scene, actor, port, verdict);
		}
	}
}

const struct vs_analyzer vs_ports_analyzer = { .conclude = conclude };
