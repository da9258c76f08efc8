/* What a post or a completion touches, other than maps; see replay/prefetch.h. */
#include "replay/layers/verbs/layer.h"

static void touch_peer(const struct vs_connection *peer, bool is_post)
{
	if (is_post) {
		VS_TOUCH(peer->qp);
		VS_TOUCH_MEMBERS(peer->qp, recv_cq, type);
		VS_TOUCH(peer->qp->receives.open);
		VS_TOUCH(*peer->qp->recv_cq);
	} else {
		VS_TOUCH(peer->rtr);
		VS_TOUCH_MEMBERS(peer, undelivered, delivered);
		VS_TOUCH_MEMBERS(peer->rtr.process, heard, intact_since);
	}
}

static void touch_sending(const struct vs_qp *qp, bool is_post)
{
	VS_TOUCH_MEMBERS(qp, sends.open, sends.habits);
	VS_TOUCH(*qp->send_cq);
	VS_TOUCH_MEMBERS(qp, sender, first_unsignaled);
	vs_touch(qp->device, sizeof(*qp->device));
	if (!qp->connection)
		return;
	VS_TOUCH_MEMBERS(qp->connection, peer, acknowledged);
	VS_TOUCH(qp->connection->closed);
	if (is_post && qp->connection->peer)
		touch_peer(qp->connection->peer, true);
}

static void touch_receiving(const struct vs_qp *qp, bool is_post)
{
	VS_TOUCH(*vs_receive_queue(qp));
	if (is_post)
		return;
	VS_TOUCH(*qp->recv_cq);
	VS_TOUCH_MEMBERS(qp, received, unwelcome.at);
	if (!qp->connection)
		return;
	VS_TOUCH(qp->connection->rtr);
	VS_TOUCH_MEMBERS(qp->connection, peer, received);
	if (qp->connection->peer)
		touch_peer(qp->connection->peer, false);
}

void vs_touch_traffic(const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_verbs_process *verbs = vs_verbs(job->joined.at.process);
	const struct vs_qp *qp = vs_joined_qp(job);
	bool is_post = event->id != VS_EV_completion;

	if (!qp)
		return;
	VS_TOUCH_MEMBERS(verbs, posts, completions);
	VS_TOUCH(verbs->last_failure.at);
	VS_TOUCH(verbs->last_completion);
	VS_TOUCH(verbs->memory.fork);
	VS_TOUCH_MEMBERS(qp, id, created);
	VS_TOUCH(qp->connection);
	vs_touch(qp->pd, sizeof(*qp->pd));
	if (is_post ? event->id == VS_EV_post_send : !(event->as.completion.opcode & IBV_WC_RECV))
		touch_sending(qp, is_post);
	else
		touch_receiving(qp, is_post);
}
