/*
 * recv-buffer-too-small, and messages that are too long for the port and
 * were posted all the same.
 */
#include "analyzers/verbs/deliveries.h"
#include "analyzers/verbs/refused.h"

static void report_too_small(struct vs_check *check, const struct vs_connection *to,
			     const struct vs_delivery *delivery)
{
	const struct vs_wqe *message = delivery->message, *receive = delivery->receive;
	struct vs_node *finding =
		vs_add_fault(check->graph, VS_RECEIVE_TOO_SMALL, message->at.time);
	bool is_datagram = to->qp->type == IBV_QPT_UD;
	struct vs_pool *pool = check->pool;
	const char *room = vs_counted(pool, (int64_t)receive->bytes, "byte");
	const char *size = vs_counted(pool, (int64_t)message->bytes, "byte");

	vs_blame_qp(finding, to->qp);
	VS_CITE(finding, &receive->at, to->qp->srq ? "ibv_post_srq_recv" : "ibv_post_recv",
		"%s for QP 0x%x", room, to->qp->qpn);
	if (is_datagram)
		VS_CITE(finding, &message->at, "ibv_post_send", "a datagram of %s", size);
	check->send = is_datagram ? NULL : message;
	vs_explain(finding, check);
	VS_SAY(finding, "%s posted a receive of %s, and %s sent it %s%s", to->rtr.process->name,
	       room, message->at.process->name, size,
	       is_datagram ? ", which a 40-byte GRH goes before" : "");
	finding->advice =
		vs_text(pool, "post receives of at least %s, or send less",
			vs_counted(pool, (int64_t)message->bytes + (is_datagram ? VS_GRH_BYTES : 0),
				   "byte"));
	vs_doubt(finding, !to->broke.process && check->transfer->symptom == VS_SILENT &&
				  (delivery->is_guess || to->qp->type != IBV_QPT_RC));
}

static void examine_receives(struct vs_graph *graph, const struct vs_connection *to)
{
	struct vs_check check = vs_check_of(graph, to->peer ?: to);
	enum vs_symptom symptom = check.transfer->symptom;
	bool is_told = to->failed.of_receive || symptom == VS_REMOTE_ERROR;
	uint64_t header = to->qp->type == IBV_QPT_UD ? VS_GRH_BYTES : 0;
	struct vs_delivery delivery = { 0 };

	if (!check.transfer->felt || (!is_told && symptom > VS_BROKEN && !to->broke.process))
		return;
	while (vs_next_delivery(to, &delivery) && delivery.receive) {
		const struct vs_wqe *message = delivery.message;

		if (!is_told && (vs_has_gaps(to->rtr.process) || vs_has_gaps(message->at.process) ||
				 !vs_was_open(to, message->at.time)))
			return;
		if (message->opcode != IBV_WR_RDMA_WRITE_WITH_IMM &&
		    message->bytes + header > delivery.receive->bytes) {
			report_too_small(&check, to, &delivery);
			return;
		}
	}
}

static void examine_sends(struct vs_check *check)
{
	const struct vs_qp *qp = check->here->qp;

	VS_EACH_SUSPECT(check) {
		struct vs_node *finding;

		if (!vs_is_too_long(qp, check->send))
			continue;
		finding = vs_add_fault(check->graph, VS_POST_MESSAGE_SIZE, check->send->at.time);
		vs_blame_qp(finding, qp);
		vs_explain(finding, check);
		vs_say_too_long(finding, qp, check->send);
		return;
	}
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	/* Some devices carry more than they admit to, so this needs their word. */
	VS_EACH_CHECK(check, graph)
		if (check.transfer->felt && check.transfer->symptom != VS_SILENT &&
		    check.transfer->symptom <= VS_REMOTE_ERROR)
			examine_sends(&check);
	VS_EACH(connection, vs_verbs_job(state->job)->connections)
		examine_receives(graph, *connection);
}

const struct vs_analyzer vs_lengths_analyzer = { .conclude = conclude };
