#include "analyzers/verbs/counterpart.h"

bool vs_names(const struct vs_connection *from, const struct vs_connection *to)
{
	return from->dest_qpn == to->qp->qpn && vs_reaches(&from->address, to->port);
}

/* It names a QP that exists, other than that of `except`. */
static bool names_another(const struct vs_connection *from, const struct vs_connection *except)
{
	VS_EACH_QP_AT(qp, from->rtr.process->job, from->dest_qpn, &from->address)
		if (qp != except->qp && qp->destroyed > from->rtr.time &&
		    qp->type == from->qp->type && vs_reaches(&from->address, vs_port_of(qp)))
			return true;
	return false;
}

static bool could_be_meant(const struct vs_connection *here, const struct vs_connection *there)
{
	if (there->qp == here->qp || !there->has_attributes || there->qp->type != here->qp->type ||
	    there->until < here->rtr.time)
		return false;
	/* A QP may be connected to itself on purpose, but then no other names it. */
	if (there->peer && there->peer->qp != here->qp &&
	    !(there->peer == there && vs_names(here, there)))
		return false;
	/* Where neither names the other, one that names a real QP is only early, or another's. */
	return vs_names(here, there) || vs_names(there, here) ||
	       !(names_another(here, there) || names_another(there, here));
}

static int agreement(const struct vs_connection *from, const struct vs_connection *to)
{
	return 2 * (from->dest_qpn == to->qp->qpn) + 2 * vs_reaches(&from->address, to->port) +
	       (from->rq_psn && to->rts.process && from->rq_psn == to->sq_psn);
}

static int fit(const struct vs_connection *here, const struct vs_connection *there)
{
	return agreement(here, there) + agreement(there, here) + 4 * (there->peer != NULL) +
	       (there->rtr.process != here->rtr.process);
}

static const struct vs_process *at_fault(const struct vs_connection *here,
					 const struct vs_connection *there)
{
	return vs_names(here, there) ? there->rtr.process : here->rtr.process;
}

/* One rank that mixed up its table is likelier than several that each slipped once. */
static size_t loose_ends(const struct vs_process *process)
{
	size_t count = 0;

	VS_EACH_QP(qp, process) {
		VS_EACH(connection, qp->connections)
			count += (*connection)->has_attributes && !(*connection)->peer;
	}
	return count;
}

static int compare(const struct vs_connection *here, const struct vs_connection *a,
		   const struct vs_connection *b)
{
	return fit(here, a) - fit(here, b)
		       ?: VS_COMPARE(loose_ends(at_fault(here, a)), loose_ends(at_fault(here, b)));
}

struct vs_counterpart vs_find_counterpart(const struct vs_connection *here)
{
	struct vs_counterpart found = { 0 };

	VS_EACH(each, vs_verbs_job(here->rtr.process->job)->connections) {
		const struct vs_connection *there = *each;
		int order;

		if (!could_be_meant(here, there))
			continue;
		order = found.meant ? compare(here, there, found.meant) : 1;
		if (order > 0)
			found = (struct vs_counterpart){ .meant = there };
		else if (!order && at_fault(here, there) != at_fault(here, found.meant))
			found.rival = there;
	}
	/* With less than two values in common, it is a stranger. */
	if (found.meant && agreement(here, found.meant) + agreement(found.meant, here) < 4)
		return (struct vs_counterpart){ 0 };
	return found;
}
