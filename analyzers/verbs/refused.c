/* Which refused calls did harm: those after which their rank gave up, or got no further. */
#include "analyzers/verbs/refused.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

struct vs_node *vs_report_refusal(struct vs_graph *graph, const struct vs_refusal *refusal,
				  int64_t time)
{
	struct vs_node *finding = vs_add_omission(graph, VS_NO_KIND, refusal->at.process, time);
	const struct vs_rank *rank = vs_rank_of(refusal->at.process);
	struct vs_pool *pool = &graph->pool;

	if (rank && vs_is_retried(refusal, rank->until))
		finding->confidence = VS_PROVEN;
	if (refusal->qp)
		vs_blame_qp(finding, refusal->qp);
	else
		vs_blame(finding, refusal->at.process);
	vs_cite(finding, &refusal->at, refusal->call,
		vs_join(pool, vs_text(pool, "failed: %s", strerror(refusal->error)), ", ",
			refusal->times > 1 ? vs_counted(pool, (int64_t)refusal->times, "time")
					   : NULL));
	if (refusal->id == VS_EV_post_failed)
		vs_word_refused_post(finding, graph->state, refusal);
	else if (refusal->id == VS_EV_destroy)
		vs_word_refused_teardown(finding, refusal);
	else if (refusal->id == VS_EV_mr_reg)
		vs_word_refused_registration(finding, refusal);
	else
		vs_word_refused_set_up(finding, refusal);
	return finding;
}

/* Posting until the queue refuses is a common way to fill it. */
static bool may_be_filling(const struct vs_refusal *refusal)
{
	return refusal->id == VS_EV_post_failed && !refusal->post.is_send &&
	       refusal->error == ENOMEM &&
	       refusal->post.request.sges <= refusal->post.queue->max_sge;
}

/* Many programs wait for a completion at this point, and may leave over something else. */
static bool may_be_waiting(const struct vs_refusal *refusal)
{
	return refusal->id == VS_EV_post_failed && refusal->post.is_send &&
	       refusal->error == ENOMEM && refusal->post.signaled;
}

static bool is_last_straw(const struct vs_refusal *refusal)
{
	return !vs_is_overcome(refusal) && refusal->thread->work == refusal->work;
}

/* A runtime tries what may fail, and says so if it cannot go on. The program's own call is its
 * last. */
static bool call_went_on(const struct vs_refusal *refusal)
{
	const struct vs_thread *thread = refusal->thread;
	const struct vs_mark *present = vs_present_call(thread);

	if (present && present->time < refusal->latest)
		return false;
	if (!refusal->at.is_nested)
		return thread->returned > refusal->latest &&
		       !refusal->at.process->runtime.finalize.process;
	return !thread->last_failed || thread->last_call.time > refusal->latest;
}

static bool died_of(const struct vs_state *state, const struct vs_rank *rank,
		    const struct vs_refusal *refusal)
{
	const struct vs_process *process = rank->process;
	bool is_soon = rank->until - refusal->latest <= state->patience;

	if (rank->status != VS_DIED || !is_last_straw(refusal) || call_went_on(refusal) ||
	    (!process->ending.said.process && vs_fatal_signal(process) != SIGSEGV &&
	     !rank->gave_up))
		return false;
	if (refusal->at.is_nested || may_be_filling(refusal) || refusal->id == VS_EV_destroy)
		return is_soon &&
		       MAX(vs_verbs(process)->last_completion.time, process->progress) <
			       refusal->latest &&
		       (refusal->at.is_nested || !rank->gave_up);
	return rank->gave_up || is_soon || refusal->id == VS_EV_qp_modify;
}

static bool is_held_by(const struct vs_rank *rank, const struct vs_refusal *refusal)
{
	if (vs_is_overcome(refusal) || !vs_has_lasted(&refusal->at))
		return false;
	if (vs_is_retried(refusal, rank->until))
		return vs_is_held(rank);
	if (may_be_filling(refusal) || refusal->at.is_nested || refusal->id == VS_EV_destroy)
		return false;
	/* It may have printed the error and left, or gone on as if the call had worked. */
	return refusal->id == VS_EV_post_failed || refusal->id == VS_EV_qp_modify ||
	       (is_last_straw(refusal) && !call_went_on(refusal));
}

/* A QP that missed a transition refuses the sends too. */
static const struct vs_refusal *origin_of(const struct vs_refusal *refusal)
{
	const struct vs_refusal *transition =
		refusal->qp ? vs_map_get(&vs_verbs(refusal->at.process)->refusals,
					 VS_KEY(VS_EV_qp_modify, refusal->qp->id))
			    : NULL;

	return transition && transition->at.time < refusal->at.time ? transition : refusal;
}

/* A full queue is no fault of the poster's while the sends in it cannot complete. */
static bool is_backed_up(const struct vs_refusal *refusal)
{
	const struct vs_connection *connection = refusal->qp ? refusal->qp->connection : NULL;

	return refusal->post.is_send && refusal->post.signaled && connection &&
	       (connection->failed.at.process ||
		vs_waits_on(refusal->at.process, refusal->qp->send_cq));
}

static struct vs_node *report(struct vs_graph *graph, const struct vs_refusal *refusal,
			      int64_t time)
{
	struct vs_node *finding = vs_report_refusal(graph, origin_of(refusal), time);
	const struct vs_connection *connection =
		refusal->qp ? vs_last_connection(refusal->qp) : NULL;

	/* The sends that fill the queue may be stuck. */
	if (connection && may_be_waiting(refusal))
		vs_link(vs_connection_node(graph, connection), finding, VS_FACT,
			"no slot comes free");
	return finding;
}

static void examine(const struct vs_rank *rank, struct vs_graph *graph)
{
	const struct vs_refusal *fatal = NULL, *holding = NULL;
	struct vs_node *finding;

	VS_EACH_VALUE(struct vs_refusal, refusal, vs_verbs(rank->process)->refusals) {
		if (is_backed_up(refusal))
			continue;
		if (died_of(graph->state, rank, refusal) &&
		    (!fatal || refusal->latest > fatal->latest))
			fatal = refusal;
		if (is_held_by(rank, refusal) && (!holding || refusal->latest > holding->latest))
			holding = refusal;
	}
	if (fatal) {
		finding = report(graph, fatal, origin_of(fatal)->at.time);
		finding->is_failure = !may_be_filling(fatal) && !may_be_waiting(fatal);
		finding->is_tentative = !finding->is_failure || fatal->id == VS_EV_destroy;
		vs_doubt(finding, !rank->process->ending.said.process && !rank->gave_up);
		vs_link(finding, vs_end_node(graph, rank->process),
			finding->is_tentative ? VS_ACCOUNT : VS_FACT,
			"that failure is the last thing that the rank did");
		if (rank->gave_up)
			vs_explain_wait(finding, rank->process);
	} else if (holding) {
		finding = report(graph, holding, VS_NEVER);
		vs_explain_wait(finding, rank->process);
	}
}

/* A send that the provider accepted in a state which cannot carry it. */
static void examine_untimely(const struct vs_rank *rank, const struct vs_qp *qp,
			     struct vs_graph *graph)
{
	const struct vs_connection *last = vs_last_connection(qp);
	const struct vs_trouble *trouble = &vs_verbs(rank->process)->last_failure;
	bool died = rank->status == VS_DIED && trouble->at.process && trouble->qp == qp->id;
	struct vs_node *finding;

	if (qp->untimely_state >= IBV_QPS_RTS) {
		/* An empty send marks the end of a drain. A disconnect may have been the peer's. */
		if (!died || !qp->untimely.bytes || !last ||
		    (last->peer && !vs_was_open(last->peer, last->closed.time)))
			return;
	} else if (last && last->delivered) {
		return;
	}
	finding = vs_add_omission(graph, VS_POST_QP_STATE, rank->process,
				  died ? qp->untimely.at.time : VS_NEVER);
	vs_explain_wait(finding, rank->process);
	if (died)
		vs_link(finding, vs_end_node(graph, rank->process), VS_ACCOUNT, "that send failed");
	if (last)
		vs_link(finding, vs_connection_node(graph, last), VS_ACCOUNT,
			"that send cannot go out");
	vs_blame_qp(finding, qp);
	vs_cite(finding, &qp->untimely.at, "ibv_post_send",
		vs_send_text(&graph->pool, qp, &qp->untimely));
	vs_say_untimely(finding, qp, qp->untimely_state);
	finding->confidence = VS_LIKELY;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	if (!state->is_troubled)
		return;
	VS_EACH(rank, state->ranks) {
		examine(rank, graph);
		VS_EACH_QP(qp, rank->process)
			if (qp->untimely.at.process)
				examine_untimely(rank, qp, graph);
	}
}

const struct vs_analyzer vs_refused_analyzer = { .conclude = conclude };
