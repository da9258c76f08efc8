/*
 * qp-misconnected, for connected QPs. It goes by the attributes of both ends, since often no error
 * is ever polled; but only for connections on which a send has come to harm.
 */
#include "analyzers/verbs/counterpart.h"

#include <string.h>
#include <sys/param.h>

#define MAX_SEARCHES 256
#define PKEY_BASE 0x7fffU
#define PKEY_FULL 0x8000U

/* Each of these takes the attribute that matters, as printf() would. */
#define CITE_RTR(finding, end, ...) vs_cite_rtr(finding, end, vs_text((finding)->pool, __VA_ARGS__))
#define CITE_RTS(finding, end, format, value) \
	VS_CITE(finding, &(end)->rts, vs_call_via(VS_EV_qp_modify, (end)->via), \
		"QP 0x%x -> RTS, " format, (end)->qp->qpn, value)
#define REPORT(check, kind, culprit, ...) \
	report(check, kind, culprit, vs_text((check)->pool, __VA_ARGS__))

static struct vs_node *report(const struct vs_check *check, enum vs_kind kind,
			      const struct vs_connection *culprit, const char *attribute)
{
	struct vs_node *finding = vs_add_fault(check->graph, kind, culprit->rtr.time);

	/* A QP that is connected to itself may have been meant for another. */
	finding->is_tentative = culprit->peer == culprit && kind != VS_WRONG_QPN;
	vs_blame_qp(finding, culprit->qp);
	vs_cite_rtr(finding, culprit, attribute);
	vs_explain(finding, check);
	return finding;
}

static const char *port_text(struct vs_pool *pool, const struct vs_connection *end)
{
	bool has_lid = end->port && end->port->link_layer != IBV_LINK_LAYER_ETHERNET;
	const char *text = has_lid ? vs_text(pool, "LID %u", end->port->lid) : NULL;

	if (end->address.is_global)
		text = vs_join(pool, text, ", ", vs_text(pool, "GID %s", end->address.sgid));
	return vs_join(pool, vs_text(pool, "port %u", end->qp->port), " with ", text);
}

static bool reaches_other_port(const struct vs_connection *from, const struct vs_connection *to)
{
	VS_EACH_PORT(port, to->rtr.process)
		if ((port->lid || port->gids.len) && vs_reaches(&from->address, port))
			return true;
	return false;
}

static struct vs_node *report_pointer(const struct vs_check *check,
				      const struct vs_connection *wrong,
				      const struct vs_connection *meant)
{
	const char *who = wrong->rtr.process->name, *reason = "its ends do not meet";
	const char *address = vs_address_text(check->pool, &wrong->address);
	struct vs_node *finding;

	if (wrong->dest_qpn != meant->qp->qpn) {
		finding = REPORT(check, VS_WRONG_QPN, wrong, "dest_qp_num 0x%x", wrong->dest_qpn);
		VS_SAY(finding, "%s connected QP 0x%x to QP 0x%x, but %s's QP is 0x%x", who,
		       wrong->qp->qpn, wrong->dest_qpn, meant->rtr.process->name, meant->qp->qpn);
		finding->advice = "check how QP numbers are exchanged at start-up";
		if (vs_reaches(&wrong->address, meant->port))
			finding->ruled_out = "a wrong address";
	} else {
		finding = REPORT(
			check, reaches_other_port(wrong, meant) ? VS_WRONG_PORT : VS_WRONG_ADDRESS,
			wrong, "destination %s", address);
		VS_SAY(finding, "%s pointed QP 0x%x at %s, but %s is on %s", who, wrong->qp->qpn,
		       address, VS_END_NAME(finding, meant), port_text(check->pool, meant));
		finding->advice = "check that the peer announces the address of the port that its "
				  "QP is on, and that it arrives whole and in the right byte order";
		finding->ruled_out = "a wrong QP number";
	}
	vs_link(finding, vs_connection_node(check->graph, wrong), VS_ACCOUNT, reason);
	vs_link(finding, vs_connection_node(check->graph, meant), VS_ACCOUNT, reason);
	VS_CITE(finding, &meant->qp->created, vs_made_by(meant->qp), "QP 0x%x", meant->qp->qpn);
	CITE_RTR(finding, meant, "dest_qp_num 0x%x, %s", meant->dest_qpn,
		 vs_address_text(check->pool, &meant->address));
	return finding;
}

static void examine_pointers(const struct vs_check *check, const struct vs_connection *here)
{
	struct vs_counterpart found = vs_find_counterpart(here);
	const struct vs_connection *there = found.meant;
	bool is_right = there && vs_names(here, there), is_named = there && vs_names(there, here);
	struct vs_node *finding;

	/* Two that name each other, but were never up together, are no misconnection. */
	if (!there || (is_right && is_named))
		return;
	finding = report_pointer(check, is_right ? there : here, is_right ? here : there);
	if (!is_right && !is_named)
		vs_blame_qp(finding, there->qp);
	if (found.rival)
		vs_blame_qp(finding, (vs_names(here, found.rival) ? found.rival : here)->qp);
	vs_doubt(finding, found.rival || !(is_right || is_named));
	VS_EACH(rank, check->graph->state->ranks)
		vs_doubt(finding, rank->process->untraced);
}

/* The peer takes packets only from the GID that it was told. */
static bool examine_source_gid(const struct vs_check *check, const struct vs_connection *here)
{
	const struct vs_address *own = &here->address, *told = &here->peer->address;
	const struct vs_gid *right = here->port ? vs_find_gid(here->port, told->dgid) : NULL;
	struct vs_node *finding;

	if (!own->is_global || !told->is_global || !*own->sgid || !right ||
	    !strcmp(own->sgid, told->dgid))
		return false;
	finding = REPORT(check, VS_WRONG_GID_INDEX, here, "sgid_index %u (GID %s)", own->sgid_index,
			 own->sgid);
	CITE_RTR(finding, here->peer, "destination GID %s", told->dgid);
	VS_SAY(finding, "%s sends from GID index %u (%s), but its peer knows it as %s",
	       VS_END_NAME(finding, here), own->sgid_index, own->sgid, told->dgid);
	VS_ADVISE(finding, "use GID index %u", right->index);
	return true;
}

static bool examine_pkeys(const struct vs_check *check)
{
	unsigned own = check->here->pkey, its = check->there->pkey;
	struct vs_node *finding;

	if (!own || !its || (!((own ^ its) & PKEY_BASE) && (own | its) & PKEY_FULL))
		return false;
	finding = REPORT(check, VS_WRONG_PKEY, check->here, "P_Key 0x%x", own);
	vs_blame_qp(finding, check->there->qp);
	CITE_RTR(finding, check->there, "P_Key 0x%x", its);
	VS_SAY(finding, "%s has P_Key 0x%x and %s has 0x%x, which cannot talk",
	       VS_END_NAME(finding, check->here), own, VS_END_NAME(finding, check->there), its);
	finding->advice = "look up one partition's index on each port, as the tables differ; one "
			  "end must be a full member";
	return true;
}

static bool examine_psn(const struct vs_check *check)
{
	const struct vs_connection *here = check->here, *there = check->there;
	struct vs_node *finding;

	if (here->qp->type != IBV_QPT_RC || !here->rts.process || here->sq_psn == there->rq_psn)
		return false;
	finding = REPORT(check, VS_WRONG_PSN, there, "rq_psn 0x%x", there->rq_psn);
	CITE_RTS(finding, here, "sq_psn 0x%x", here->sq_psn);
	VS_SAY(finding, "%s expects its first packet to have PSN 0x%x, but %s starts at 0x%x",
	       VS_END_NAME(finding, there), there->rq_psn, VS_END_NAME(finding, here),
	       here->sq_psn);
	finding->ruled_out = "a wrong QP number or address";
	finding->advice = "set rq_psn to the peer's sq_psn, with all 24 bits";
	return true;
}

static bool examine_mtu(struct vs_check *check)
{
	unsigned own = check->here->mtu, its = check->there->mtu;
	struct vs_node *finding;

	VS_EACH_SUSPECT(check)
		if (check->send->bytes > MIN(own, its))
			break;
	if (own == its || !check->send)
		return false;
	finding = REPORT(check, VS_WRONG_MTU, check->here, "path_mtu %u", own);
	vs_blame_qp(finding, check->there->qp);
	CITE_RTR(finding, check->there, "path_mtu %u", its);
	VS_SAY(finding,
	       "%s has a path MTU of %u and %s one of %u, so messages longer than the smaller fail",
	       VS_END_NAME(finding, check->here), own, VS_END_NAME(finding, check->there), its);
	finding->advice = "exchange the ports' active MTUs, and use the smaller at both ends";
	vs_doubt(finding, check->transfer->symptom == VS_SILENT);
	return true;
}

static void examine_read_depth(struct vs_check *check)
{
	const struct vs_connection *here = check->here, *there = check->there;
	unsigned issued = here->max_rd_atomic, served = there->max_dest_rd_atomic;
	/* A responder with some room is overrun only by enough reads at once, and then says so. */
	bool is_overrun = served < issued && here->stranded.count + (here->confirmed > 0) > 1 &&
			  (here->failed.status == IBV_WC_REM_INV_REQ_ERR ||
			   here->failed.status == IBV_WC_RETRY_EXC_ERR);
	struct vs_node *finding;

	VS_EACH_SUSPECT(check)
		if (vs_fetches(check->send))
			break;
	if (check->send && here->rts.process && !issued && served) {
		finding = report(check, VS_WRONG_READ_DEPTH, here, "ready to receive");
		VS_SAY(finding, "%s has max_rd_atomic 0, so it can never start a read or an atomic",
		       VS_END_NAME(finding, here));
		finding->advice = "set max_rd_atomic (initiator_depth in librdmacm) to at least 1";
	} else if (check->send && (!served || is_overrun)) {
		finding =
			REPORT(check, VS_WRONG_READ_DEPTH, there, "max_dest_rd_atomic %u", served);
		VS_SAY(finding, "%s serves %s or atomics at a time, but %s issues up to %u",
		       VS_END_NAME(finding, there), VS_COUNTED(finding, served, "read"),
		       VS_END_NAME(finding, here), issued);
		finding->advice = "make max_dest_rd_atomic at least the peer's max_rd_atomic";
		vs_doubt(finding, served > 0);
	} else {
		return;
	}
	CITE_RTS(finding, here, "max_rd_atomic %u", issued);
}

static bool was_acknowledged(const struct vs_connection *end)
{
	return end->acknowledged || (end->confirmed && end->qp->type == IBV_QPT_RC);
}

static void examine_attributes(struct vs_check *check)
{
	const struct vs_connection *here = check->here, *there = check->there;
	bool was_refused = check->transfer->symptom == VS_REMOTE_ERROR;
	bool has_worked = was_acknowledged(here) || here->delivered;

	/* The peer's end went before the transfer, or came after it, so its attributes did none. */
	if (!was_refused && !there->broke.process &&
	    (there->rtr.time > check->transfer->time ||
	     vs_is_before(&there->closed, check->send->at.time) ||
	     there->rtr.process->ending.time < check->send->at.time))
		return;
	if (!has_worked && !was_refused && !here->former_peer &&
	    (examine_source_gid(check, here) || examine_source_gid(check, there) ||
	     examine_pkeys(check) || examine_psn(check)))
		return;
	if ((here->failed.status != IBV_WC_REM_ACCESS_ERR || !there->max_dest_rd_atomic) &&
	    !examine_mtu(check))
		examine_read_depth(check);
}

/* The peer's QP may have been reset and pointed elsewhere. */
static const struct vs_connection *loose_end(const struct vs_connection *here)
{
	const struct vs_connection *end = here->peer ? vs_last_connection(here->peer->qp) : here;
	bool has_worked = end->received || was_acknowledged(end);

	return end->peer || end->rtr.time > here->until || has_worked ? NULL : end;
}

/* A packet whose PSN looks like an old one's is acknowledged and thrown away. */
static void examine_duplicates(struct vs_check check)
{
	const struct vs_connection *there = check.there;

	check.send = check.here->undelivered.list;
	if (check.send && !check.transfer->send && !check.here->former_peer &&
	    !there->former_peer && !there->received && vs_awaits_message(there->qp))
		examine_psn(&check);
}

/* A rank that took its own QP number for its peer's gets its sends back, and no error. */
static void examine_loops(struct vs_graph *graph, const struct vs_connection *here)
{
	VS_EACH_QP_AT(qp, graph->state->job, here->dest_qpn, &here->address) {
		const struct vs_connection *there = vs_last_connection(qp);
		struct vs_check check;

		if (!there || there->peer != there ||
		    !(qp->sends.accepted || (qp->posts_unseen && there->received)) ||
		    !vs_names(here, there) || there->until <= here->rtr.time ||
		    here->until <= there->rtr.time)
			continue;
		check = vs_check_of(graph, there);
		check.send = &qp->sends.latest;
		report_pointer(&check, there, here);
	}
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	size_t searches = 0;

	VS_EACH_CHECK(check, graph) {
		if (!check.here->has_attributes || check.transfer->symptom == VS_LOCAL_ERROR ||
		    check.transfer->symptom == VS_NOT_READY)
			continue;
		if (loose_end(check.here) && ++searches <= MAX_SEARCHES)
			examine_pointers(&check, loose_end(check.here));
		else if (check.there)
			examine_attributes(&check);
	}
	VS_EACH(each, vs_verbs_job(state->job)->connections) {
		if (!(*each)->has_attributes || (!state->is_troubled && !state->has_errors))
			continue;
		if ((*each)->peer)
			examine_duplicates(vs_check_of(graph, *each));
		else
			examine_loops(graph, *each);
	}
}

const struct vs_analyzer vs_misconnected_analyzer = { .conclude = conclude };
