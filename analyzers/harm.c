#include "analyzers/harm.h"

#include "analyzers/syndromes.h"
#include "replay/describe.h"
#include "tracepoints/schema.h"

struct vs_harm *vs_harm_of(const struct vs_scene *scene, const struct vs_connection *connection)
{
	return &scene->harms[connection->number];
}

static bool is_suspect(const struct vs_connection *connection, const struct vs_wqe *send)
{
	const struct vs_failure *failed = &connection->failed;

	if (failed->at.process && !failed->of_receive)
		return send->wr_id == failed->wr_id && send->at.time < failed->at.time;
	if (connection->delivered && vs_no_later(send->number, connection->delivered))
		return false;
	return !(connection->closed.process && connection->closed.time < send->at.time) &&
	       !(connection->broke.process && connection->broke.time < send->at.time);
}

const struct vs_wqe *vs_next_suspect(const struct vs_harm *harm, const struct vs_wqe *after)
{
	const struct vs_connection *connection = harm->connection;
	const struct vs_wqe *send = after ? after->next : connection->stranded.list;

	/* An unreliable send succeeds whether or not it arrives. */
	if (!after && connection->qp->type == IBV_QPT_UC && !connection->failed.at.process)
		send = connection->undelivered.list ?: send;
	while (send && !is_suspect(connection, send))
		send = send->next;
	return send;
}

static enum vs_symptom symptom_of(const struct vs_connection *connection)
{
	if (!connection->failed.at.process || connection->failed.of_receive)
		return connection->broke.process ? VS_BROKEN : VS_SILENT;
	switch (connection->failed.status) {
	case IBV_WC_LOC_LEN_ERR:
	case IBV_WC_LOC_QP_OP_ERR:
	case IBV_WC_LOC_PROT_ERR:
	case IBV_WC_LOC_ACCESS_ERR:
	case IBV_WC_MW_BIND_ERR:
		return VS_LOCAL_ERROR;
	case IBV_WC_REM_INV_REQ_ERR:
	case IBV_WC_REM_ACCESS_ERR:
	case IBV_WC_REM_OP_ERR:
		return VS_REMOTE_ERROR;
	case IBV_WC_RETRY_EXC_ERR:
		return VS_TIMED_OUT;
	case IBV_WC_RNR_RETRY_EXC_ERR:
		return VS_NOT_READY;
	default:
		return VS_BROKEN;
	}
}

static bool reported_an_error(const struct vs_connection *connection)
{
	const struct vs_trouble *error = &connection->rtr.process->verbs->first_error;

	return connection->failed.at.process ||
	       (error->at.process && error->qp == connection->qp->id);
}

static void assess(const struct vs_scene *scene, struct vs_harm *harm, bool troubled)
{
	const struct vs_connection *connection = harm->connection;
	const struct vs_mark *sign =
		connection->failed.at.process ? &connection->failed.at : &connection->broke;
	uint8_t type = connection->qp->type;

	harm->symptom = symptom_of(connection);
	harm->time = sign->process && sign->time < scene->despair ? sign->time : scene->despair;
	/* An MPI library that got every rank to the end has dealt with its errors. */
	if (scene->all_finalized ||
	    (type != IBV_QPT_RC && type != IBV_QPT_UC && type != IBV_QPT_UD))
		return;
	harm->send = vs_next_suspect(harm, NULL);
	if (!harm->send && harm->symptom > VS_BROKEN) {
		harm->unseen.at.time = sign->time;
		harm->send = &harm->unseen;
	}
	if (!harm->send && connection->dropped.at.process)
		harm->send = &connection->dropped;
	harm->felt = troubled || reported_an_error(connection) ||
		     (connection->peer && reported_an_error(connection->peer)) ||
		     (scene->job->ended_from_outside != VS_NEVER && harm->send &&
		      vs_has_lasted(scene, harm->send->at.time));
}

void vs_find_harms(struct vs_scene *scene)
{
	const struct vs_verbs_job *verbs = scene->job->verbs;
	bool troubled = vs_is_troubled(scene);

	scene->harms = vs_alloc(verbs->connections.len, sizeof(*scene->harms));
	for (size_t i = 0; i < verbs->connections.len; i++) {
		scene->harms[i].connection = verbs->connections.at[i];
		assess(scene, &scene->harms[i], troubled);
	}
}

bool vs_next_inquiry(struct vs_inquiry *inquiry)
{
	const struct vs_scene *scene = inquiry->scene;
	const struct vs_harm *end = scene->harms + scene->job->verbs->connections.len;

	inquiry->harm = inquiry->harm ? inquiry->harm + 1 : scene->harms;
	while (inquiry->harm < end && (!inquiry->harm->send || inquiry->harm->explained))
		inquiry->harm++;
	inquiry->send = inquiry->harm < end ? inquiry->harm->send : NULL;
	return inquiry->send;
}

static void cite_errors(struct vs_finding *finding, const struct vs_connection *connection)
{
	const struct vs_failure *failed = &connection->failed;
	struct vs_pool *pool = &finding->verdict->pool;
	const struct vs_qp *qp = connection->qp;

	if (failed->at.process)
		vs_cite(finding, &failed->at, "completion",
			vs_join(pool,
				vs_text(pool, "%s on QP 0x%x", vs_wc_status_name(failed->status),
					qp->qpn),
				", ", vs_syndrome_text(pool, qp->device, failed->vendor_err)));
	else if (connection->broke.process)
		vs_cite(finding, &connection->broke, connection->broke_call,
			vs_text(pool, "%s on QP 0x%x", connection->broke_sign, qp->qpn));
}

void vs_explain(struct vs_finding *finding, const struct vs_inquiry *inquiry)
{
	const struct vs_connection *connection = inquiry->harm->connection;

	inquiry->harm->explained = true;
	if (inquiry->send)
		vs_cite(finding, &inquiry->send->at, "ibv_post_send",
			vs_send_text(inquiry->pool, connection->qp, inquiry->send));
	cite_errors(finding, connection);
	if (connection->peer)
		cite_errors(finding, connection->peer);
}

struct vs_finding *vs_find_lapse(const struct vs_scene *scene, struct vs_verdict *verdict,
				 const char *kind, const char *reason, int64_t time)
{
	bool is_quiet = time >= scene->despair;
	struct vs_finding *finding = vs_find(
		verdict, kind, reason, is_quiet && !scene->someone_gave_up ? VS_FALLBACK : VS_LAPSE,
		is_quiet ? scene->despair : time);

	finding->is_quiet = is_quiet;
	vs_doubt(finding, is_quiet);
	return finding;
}

bool vs_was_open(const struct vs_scene *scene, const struct vs_connection *connection, int64_t time)
{
	const struct vs_actor *actor = vs_actor_of(scene, connection->rtr.process);

	return !(connection->closed.process && connection->closed.time < time) &&
	       !(connection->broke.process && connection->broke.time < time) &&
	       !(actor && actor->fate != VS_ALIVE && actor->until < time);
}

bool vs_was_closed(const struct vs_scene *scene, const struct vs_connection *connection)
{
	return connection->closed.process && connection->closed.time <= scene->despair;
}

const struct vs_connection *vs_open_connection(const struct vs_scene *scene, const struct vs_qp *qp)
{
	const struct vs_connection *last = vs_last_connection(qp);

	return last && (last->closed.process ? !vs_was_closed(scene, last) : last == qp->connection)
		       ? last
		       : NULL;
}

bool vs_was_clean_up(const struct vs_scene *scene, const struct vs_mark *act, int64_t harm)
{
	const struct vs_actor *actor = vs_actor_of(scene, act->process);

	return scene->first_error < act->time || scene->first_death < act->time ||
	       (actor && actor->fate == VS_DIED && actor->until < harm &&
		actor->until - act->time < VS_LEAVING);
}

bool vs_waits_on(const struct vs_scene *scene, const struct vs_process *process,
		 const struct vs_cq *cq)
{
	const struct vs_actor *actor = vs_actor_of(scene, process);

	if (!vs_is_held(actor))
		return false;
	VS_EACH(wait, actor->waits.all)
		if (wait->cq == cq || (wait->call && vs_polling_at(&cq->polling, actor->until)) ||
		    (wait->for_cq_event && cq->channel &&
		     (!wait->channel || wait->channel == cq->channel)))
			return true;
	return false;
}
