/*
 * qp-misconnected, for connected QPs. It goes by the attributes of both ends, since often no error
 * is ever polled; but only for connections on which a send has come to harm.
 */
#include "analyzers/verbs/counterpart.h"
#include "analyzers/verbs/transfers.h"

#include <string.h>

#define MAX_SEARCHES 256
#define PKEY_BASE 0x7fffU
#define PKEY_FULL 0x8000U

static void cite_rtr(struct vs_node *finding, const struct vs_connection *connection,
		     const char *attribute)
{
	VS_CITE(finding, &connection->rtr, "ibv_modify_qp", "QP 0x%x -> RTR, %s",
		connection->qp->qpn, attribute);
}

static void cite_rts(struct vs_node *finding, const struct vs_connection *connection,
		     const char *attribute)
{
	VS_CITE(finding, &connection->rts, "ibv_modify_qp", "QP 0x%x -> RTS, %s",
		connection->qp->qpn, attribute);
}

/* `attribute` is the wrong one of `culprit`, as set on the way to RTR. */
static struct vs_node *report(const struct vs_check *check, enum vs_kind kind,
			      const struct vs_connection *culprit, const char *attribute)
{
	struct vs_node *finding = vs_add_fault(check->graph, kind, culprit->rtr.time);

	/* A QP that is connected to itself may have been meant for another. */
	finding->is_tentative = culprit->peer == culprit && kind != VS_WRONG_QPN;
	vs_blame_qp(finding, culprit->qp);
	cite_rtr(finding, culprit, attribute);
	vs_explain(finding, check);
	return finding;
}

static const char *port_text(struct vs_pool *pool, const struct vs_connection *connection)
{
	const struct vs_port *port = connection->port;
	const char *text = port && port->link_layer != IBV_LINK_LAYER_ETHERNET
				   ? vs_text(pool, "LID %u", port->lid)
				   : NULL;

	if (connection->address.is_global)
		text = vs_join(pool, text, ", ", vs_text(pool, "GID %s", connection->address.sgid));
	return vs_join(pool, vs_text(pool, "port %u", connection->qp->port), " with ", text);
}

static bool reaches_other_port(const struct vs_connection *from, const struct vs_connection *to)
{
	VS_EACH_VALUE(struct vs_device, device, vs_verbs(to->rtr.process)->devices) {
		VS_EACH_VALUE(struct vs_port, port, device->ports)
			if ((port->lid || port->gids.len) && vs_reaches(&from->address, port))
				return true;
	}
	return false;
}

static struct vs_node *report_pointer(const struct vs_check *check,
				      const struct vs_connection *wrong,
				      const struct vs_connection *meant)
{
	struct vs_pool *pool = check->pool;
	const char *who = wrong->rtr.process->name;
	const char *address = vs_address_text(pool, &wrong->address);
	struct vs_node *finding;

	if (wrong->dest_qpn != meant->qp->qpn) {
		finding = report(check, VS_WRONG_QPN, wrong,
				 vs_text(pool, "dest_qp_num 0x%x", wrong->dest_qpn));
		VS_SAY(finding, "%s connected QP 0x%x to QP 0x%x, but %s's QP is 0x%x", who,
		       wrong->qp->qpn, wrong->dest_qpn, meant->rtr.process->name, meant->qp->qpn);
		finding->advice = "check how QP numbers are exchanged at start-up";
		if (vs_reaches(&wrong->address, meant->port))
			finding->ruled_out = "a wrong address";
	} else {
		finding = report(
			check, reaches_other_port(wrong, meant) ? VS_WRONG_PORT : VS_WRONG_ADDRESS,
			wrong, vs_text(pool, "destination %s", address));
		VS_SAY(finding, "%s pointed QP 0x%x at %s, but %s is on %s", who, wrong->qp->qpn,
		       address, vs_qp_name(pool, meant->qp), port_text(pool, meant));
		finding->advice =
			"check that the peer announces the address of the port that its QP "
			"is on, and that it arrives whole and in the right byte order";
		finding->ruled_out = "a wrong QP number";
	}
	vs_link(finding, vs_connection_node(check->graph, wrong), VS_ACCOUNT,
		"its ends do not meet");
	vs_link(finding, vs_connection_node(check->graph, meant), VS_ACCOUNT,
		"its ends do not meet");
	VS_CITE(finding, &meant->qp->created, "ibv_create_qp", "QP 0x%x", meant->qp->qpn);
	cite_rtr(finding, meant,
		 vs_text(pool, "dest_qp_num 0x%x, %s", meant->dest_qpn,
			 vs_address_text(pool, &meant->address)));
	return finding;
}

static bool all_were_seen(const struct vs_state *state)
{
	VS_EACH(rank, state->ranks)
		if (rank->process->untraced)
			return false;
	return true;
}

static void examine_pointers(const struct vs_check *check, const struct vs_connection *here)
{
	struct vs_counterpart found = vs_find_counterpart(here);
	const struct vs_connection *there = found.meant;
	struct vs_node *finding;

	/* Two that name each other, but were never up together, are no misconnection. */
	if (!there || (vs_names(here, there) && vs_names(there, here)))
		return;
	if (vs_names(here, there)) {
		finding = report_pointer(check, there, here);
	} else {
		finding = report_pointer(check, here, there);
		if (!vs_names(there, here))
			vs_blame_qp(finding, there->qp);
	}
	if (found.rival)
		vs_blame_qp(finding, (vs_names(here, found.rival) ? found.rival : here)->qp);
	vs_doubt(finding, found.rival || !all_were_seen(check->graph->state) ||
				  !(vs_names(here, there) || vs_names(there, here)));
}

/* The peer takes packets only from the GID that it was told. */
static bool examine_source_gid(const struct vs_check *check, const struct vs_connection *here)
{
	const struct vs_address *own = &here->address, *told = &here->peer->address;
	const struct vs_gid *right = here->port ? vs_find_gid(here->port, told->dgid) : NULL;
	struct vs_pool *pool = check->pool;
	struct vs_node *finding;

	if (!own->is_global || !told->is_global || !*own->sgid || !right ||
	    !strcmp(own->sgid, told->dgid))
		return false;
	finding = report(check, VS_WRONG_GID_INDEX, here,
			 vs_text(pool, "sgid_index %u (GID %s)", own->sgid_index, own->sgid));
	cite_rtr(finding, here->peer, vs_text(pool, "destination GID %s", told->dgid));
	VS_SAY(finding, "%s sends from GID index %u (%s), but its peer knows it as %s",
	       vs_qp_name(pool, here->qp), own->sgid_index, own->sgid, told->dgid);
	finding->advice = vs_text(pool, "use GID index %u", right->index);
	return true;
}

static bool examine_pkeys(const struct vs_check *check, const struct vs_connection *here)
{
	const struct vs_connection *there = here->peer;
	struct vs_pool *pool = check->pool;
	struct vs_node *finding;

	if (!here->pkey || !there->pkey ||
	    (!((here->pkey ^ there->pkey) & PKEY_BASE) && (here->pkey | there->pkey) & PKEY_FULL))
		return false;
	finding = report(check, VS_WRONG_PKEY, here, vs_text(pool, "P_Key 0x%x", here->pkey));
	vs_blame_qp(finding, there->qp);
	cite_rtr(finding, there, vs_text(pool, "P_Key 0x%x", there->pkey));
	VS_SAY(finding, "%s has P_Key 0x%x and %s has 0x%x, which cannot talk",
	       vs_qp_name(pool, here->qp), here->pkey, vs_qp_name(pool, there->qp), there->pkey);
	finding->advice =
		"look up one partition's index on each port, as the tables differ; one end "
		"must be a full member";
	return true;
}

static bool examine_psn(const struct vs_check *check, const struct vs_connection *here)
{
	const struct vs_connection *there = here->peer;
	struct vs_pool *pool = check->pool;
	struct vs_node *finding;

	if (here->qp->type != IBV_QPT_RC || !here->rts.process || here->sq_psn == there->rq_psn)
		return false;
	finding = report(check, VS_WRONG_PSN, there, vs_text(pool, "rq_psn 0x%x", there->rq_psn));
	cite_rts(finding, here, vs_text(pool, "sq_psn 0x%x", here->sq_psn));
	VS_SAY(finding,
	       "%s expects its first packet to have PSN 0x%x, but %s starts "
	       "at 0x%x",
	       vs_qp_name(pool, there->qp), there->rq_psn, vs_qp_name(pool, here->qp),
	       here->sq_psn);
	finding->ruled_out = "a wrong QP number or address";
	finding->advice = "set rq_psn to the peer's sq_psn, with all 24 bits";
	return true;
}

static bool examine_mtu(struct vs_check *check, const struct vs_connection *here)
{
	const struct vs_connection *there = here->peer;
	struct vs_pool *pool = check->pool;
	struct vs_node *finding;
	uint16_t smaller = here->mtu < there->mtu ? here->mtu : there->mtu;

	while (check->send && check->send->bytes <= smaller)
		check->send = vs_next_suspect(check->transfer, check->send);
	if (here->mtu == there->mtu || !check->send)
		return false;
	finding = report(check, VS_WRONG_MTU, here, vs_text(pool, "path_mtu %u", here->mtu));
	vs_blame_qp(finding, there->qp);
	cite_rtr(finding, there, vs_text(pool, "path_mtu %u", there->mtu));
	VS_SAY(finding,
	       "%s has a path MTU of %u and %s one of %u, so messages longer "
	       "than the smaller fail",
	       vs_qp_name(pool, here->qp), here->mtu, vs_qp_name(pool, there->qp), there->mtu);
	finding->advice = "exchange the ports' active MTUs, and use the smaller at both ends";
	vs_doubt(finding, check->transfer->symptom == VS_SILENT);
	return true;
}

static void examine_read_depth(struct vs_check *check, const struct vs_connection *here)
{
	const struct vs_connection *there = here->peer;
	struct vs_pool *pool = check->pool;
	struct vs_node *finding;

	while (check->send && !vs_fetches(check->send))
		check->send = vs_next_suspect(check->transfer, check->send);
	if (check->send && here->rts.process && !here->max_rd_atomic && there->max_dest_rd_atomic) {
		finding = report(check, VS_WRONG_READ_DEPTH, here, "ready to receive");
		cite_rts(finding, here, "max_rd_atomic 0");
		VS_SAY(finding,
		       "%s has max_rd_atomic 0, so it can never start a "
		       "read or an atomic",
		       vs_qp_name(pool, here->qp));
		finding->advice = "set max_rd_atomic (initiator_depth in librdmacm) to at least 1";
		return;
	}
	/* A responder with some room is overrun only by enough reads at once, and then says so. */
	if (!check->send ||
	    (there->max_dest_rd_atomic && (there->max_dest_rd_atomic >= here->max_rd_atomic ||
					   here->stranded.count + (here->confirmed > 0) <= 1 ||
					   (here->failed.status != IBV_WC_REM_INV_REQ_ERR &&
					    here->failed.status != IBV_WC_RETRY_EXC_ERR))))
		return;
	finding = report(check, VS_WRONG_READ_DEPTH, there,
			 vs_text(pool, "max_dest_rd_atomic %u", there->max_dest_rd_atomic));
	cite_rts(finding, here, vs_text(pool, "max_rd_atomic %u", here->max_rd_atomic));
	VS_SAY(finding, "%s serves %s or atomics at a time, but %s issues up to %u",
	       vs_qp_name(pool, there->qp), vs_counted(pool, there->max_dest_rd_atomic, "read"),
	       vs_qp_name(pool, here->qp), here->max_rd_atomic);
	finding->advice = "make max_dest_rd_atomic at least the peer's max_rd_atomic";
	vs_doubt(finding, there->max_dest_rd_atomic > 0);
}

/* The peer's end went before the transfer, or came after it, so its attributes did none. */
static bool peer_was_absent(const struct vs_check *check, const struct vs_connection *there)
{
	if (check->transfer->symptom == VS_REMOTE_ERROR || there->broke.process)
		return false;
	return there->rtr.time > check->transfer->time ||
	       (there->closed.process && there->closed.time < check->send->at.time) ||
	       there->rtr.process->ending.time < check->send->at.time;
}

static void examine_attributes(struct vs_check *check, const struct vs_connection *here)
{
	bool has_worked = (here->confirmed && here->qp->type == IBV_QPT_RC) || here->delivered ||
			  check->transfer->symptom == VS_REMOTE_ERROR;

	if (peer_was_absent(check, here->peer))
		return;
	if (!has_worked && !here->former_peer &&
	    (examine_source_gid(check, here) || examine_source_gid(check, here->peer) ||
	     examine_pkeys(check, here) || examine_psn(check, here)))
		return;
	if (here->failed.status == IBV_WC_REM_ACCESS_ERR && here->peer->max_dest_rd_atomic)
		return;
	if (examine_mtu(check, here))
		return;
	check->send = check->transfer->send;
	examine_read_depth(check, here);
}

/* The peer's QP may have been reset and pointed elsewhere. */
static const struct vs_connection *loose_end(const struct vs_connection *here)
{
	const struct vs_qp *qp = here->peer ? here->peer->qp : NULL;
	const struct vs_connection *latest = qp ? vs_last_connection(qp) : here;

	if (latest->peer || latest->rtr.time > here->until)
		return NULL;
	return latest->received || (latest->confirmed && latest->qp->type == IBV_QPT_RC) ? NULL
											 : latest;
}

/* A packet whose PSN looks like an old one's is acknowledged and thrown away. */
static void examine_duplicates(struct vs_graph *graph, const struct vs_connection *here)
{
	struct vs_check check = vs_check_of(graph, here);
	const struct vs_connection *there = here->peer;

	check.send = here->undelivered.list;
	if (check.send && here->has_attributes && there && !check.transfer->send &&
	    !here->former_peer && !there->former_peer && !there->received &&
	    vs_waits_on(there->rtr.process, there->qp->recv_cq))
		examine_psn(&check, here);
}

/* A rank that took its own QP number for its peer's gets its sends back, and no error. */
static void examine_loops(struct vs_graph *graph, const struct vs_connection *here)
{
	if (!here->has_attributes || here->peer)
		return;
	for (const struct vs_qp *qp = vs_qps_numbered(graph->state->job, here->dest_qpn); qp;
	     qp = qp->same_qpn) {
		const struct vs_connection *there = vs_last_connection(qp);
		struct vs_check check;

		if (!there || there->peer != there || !qp->sends.accepted ||
		    !vs_names(here, there) || there->until <= here->rtr.time ||
		    here->until <= there->rtr.time)
			continue;
		check = vs_check_of(graph, there);
		check.send = &qp->sends.latest;
		report_pointer(&check, there, here);
	}
}

static bool could_be_misconnected(const struct vs_transfer *transfer)
{
	return transfer->felt && transfer->connection->has_attributes &&
	       transfer->symptom != VS_LOCAL_ERROR && transfer->symptom != VS_NOT_READY;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	size_t searches = 0;

	VS_EACH_CHECK(check, graph) {
		const struct vs_connection *here = check.here;

		if (!could_be_misconnected(check.transfer))
			continue;
		if (loose_end(here) && ++searches <= MAX_SEARCHES)
			examine_pointers(&check, loose_end(here));
		else if (here->peer)
			examine_attributes(&check, here);
	}
	if (!state->is_troubled && !state->has_errors)
		return;
	VS_EACH(connection, vs_verbs_job(state->job)->connections) {
		examine_duplicates(graph, *connection);
		examine_loops(graph, *connection);
	}
}

const struct vs_analyzer vs_misconnected_analyzer = { .conclude = conclude };
