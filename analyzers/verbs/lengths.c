/* recv-buffer-too-small, and messages that are too long for the port, and were posted anyway. */
#include "analyzers/verbs/deliveries.h"
#include "analyzers/verbs/refused.h"

/* `header` goes before a datagram. */
static void report_too_small(struct vs_check *check, const struct vs_connection *to,
			     const struct vs_delivery *delivery, uint64_t header)
{
	const struct vs_wqe *message = delivery->message, *receive = delivery->receive;
	struct vs_node *finding =
		vs_add_fault(check->graph, VS_RECEIVE_TOO_SMALL, message->at.time);
	const char *room = VS_COUNTED(finding, receive->bytes, "byte");
	const char *size = VS_COUNTED(finding, message->bytes, "byte");

	vs_blame_qp(finding, to->qp);
	VS_CITE(finding, &receive->at, VS_POST_RECV_OF(to->qp), "%s for QP 0x%x", room,
		to->qp->qpn);
	if (header)
		VS_CITE(finding, &message->at, "ibv_post_send", "a datagram of %s", size);
	check->send = header ? NULL : message;
	vs_explain(finding, check);
	VS_SAY(finding, "%s posted a receive of %s, and %s sent it %s%s", to->rtr.process->name,
	       room, message->at.process->name, size,
	       header ? ", which a 40-byte GRH goes before" : "");
	VS_ADVISE(finding, "post receives of at least %s, or send less",
		  VS_COUNTED(finding, message->bytes + header, "byte"));
	vs_doubt(finding, !to->broke.process && check->transfer->symptom == VS_SILENT &&
				  (delivery->is_guess || to->qp->type != IBV_QPT_RC));
}

static void examine_receives(struct vs_graph *graph, const struct vs_connection *to)
{
	struct vs_check check = vs_check_of(graph, to->peer ?: to);
	enum vs_symptom symptom = check.transfer->symptom;
	bool is_told = to->failed.of_receive || symptom == VS_REMOTE_ERROR;
	uint64_t header = to->qp->type == IBV_QPT_UD ? VS_GRH_BYTES : 0;

	if (!check.transfer->felt || (!is_told && symptom > VS_BROKEN && !to->broke.process))
		return;
	for (struct vs_delivery next = { 0 }; vs_next_delivery(to, &next) && next.receive;) {
		if (!is_told &&
		    (vs_has_gaps(to->rtr.process) || vs_has_gaps(next.message->at.process) ||
		     !vs_was_open(to, next.message->at.time)))
			return;
		if (next.message->opcode != IBV_WR_RDMA_WRITE_WITH_IMM &&
		    next.message->bytes + header > next.receive->bytes) {
			report_too_small(&check, to, &next, header);
			return;
		}
	}
}

static void examine_sends(struct vs_check *check)
{
	struct vs_node *finding;

	VS_EACH_SUSPECT(check)
		if (vs_is_too_long(check->here->qp, check->send))
			break;
	if (!check->send)
		return;
	finding = vs_add_fault(check->graph, VS_POST_MESSAGE_SIZE, check->send->at.time);
	vs_blame_qp(finding, check->here->qp);
	vs_explain(finding, check);
	vs_say_too_long(finding, check->here->qp, check->send);
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	/* Some devices carry more than they admit to, so this needs their word. */
	VS_EACH_CHECK(check, graph)
		if (check.transfer->symptom != VS_SILENT &&
		    check.transfer->symptom <= VS_REMOTE_ERROR)
			examine_sends(&check);
	VS_EACH(connection, vs_verbs_job(state->job)->connections)
		examine_receives(graph, *connection);
}

const struct vs_analyzer vs_lengths_analyzer = { .conclude = conclude };
