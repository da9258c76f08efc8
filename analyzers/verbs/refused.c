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

	if (rank && vs_is_retried(refusal, rank->until))
		finding->confidence = VS_PROVEN;
	vs_blame(finding, refusal->at.process);
	if (refusal->qp)
		vs_blame_qp(finding, refusal->qp);
	VS_CITE(finding, &refusal->at, refusal->call, "failed: %s",
		vs_join(finding->pool, strerror(refusal->error), ", ",
			refusal->times > 1 ? VS_COUNTED(finding, refusal->times, "time") : NULL));
	if (refusal->id == VS_EV_post_failed)
		vs_word_refused_post(finding, refusal);
	else if (refusal->id == VS_EV_destroy)
		vs_word_refused_teardown(finding, refusal);
	else if (refusal->id == VS_EV_mr_reg)
		vs_word_refused_registration(finding, refusal);
	else
		vs_word_refused_set_up(finding, refusal);
	return finding;
}

const struct vs_refusal *vs_refused_transition(const struct vs_qp *qp)
{
	return vs_map_get(&vs_verbs(qp->created.process)->refusals,
			  VS_KEY(VS_EV_qp_modify, qp->id));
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
	return refusal->post.is_send && refusal->post.signaled && refusal->error == ENOMEM;
}

static bool may_be_harmless(const struct vs_refusal *refusal)
{
	return may_be_filling(refusal) || refusal->at.is_nested || refusal->id == VS_EV_destroy;
}

/* A runtime tries what may fail, and says so if it cannot go on. A program does no more. */
static bool is_last_straw(const struct vs_refusal *refusal)
{
	const struct vs_thread *thread = refusal->thread;
	const struct vs_mark *present = vs_present_call(thread);

	if (vs_is_overcome(refusal) || thread->work != refusal->work)
		return false;
	if (present && present->time < refusal->latest)
		return true;
	if (refusal->at.is_nested)
		return thread->last_failed && thread->last_call.time <= refusal->latest;
	return thread->returned <= refusal->latest || refusal->at.process->runtime.finalize.process;
}

static bool died_of(const struct vs_rank *rank, const struct vs_refusal *refusal)
{
	const struct vs_process *process = rank->process;
	bool is_soon = rank->until - refusal->latest <= process->job->state->patience;

	/* A library leaves out a device that it cannot set up, and fails only later. */
	if (refusal->error == ENOMEM && vs_found_no_transport(rank->process))
		return true;
	if (rank->status != VS_DIED || !is_last_straw(refusal) ||
	    (!process->ending.said.process && vs_fatal_signal(process) != SIGSEGV &&
	     !rank->gave_up))
		return false;
	if (may_be_harmless(refusal))
		return is_soon && (refusal->at.is_nested || !rank->gave_up) &&
		       MAX(vs_verbs(process)->last_completion.time, process->progress) <
			       refusal->latest;
	return rank->gave_up || is_soon || refusal->id == VS_EV_qp_modify;
}

static bool is_held_by(const struct vs_rank *rank, const struct vs_refusal *refusal)
{
	if (vs_is_overcome(refusal) || !vs_has_lasted_on(rank->process, refusal->first))
		return false;
	if (vs_is_retried(refusal, rank->until))
		return vs_is_held(rank->process);
	/* It may have printed the error and left, or gone on as if the call had worked. */
	return !may_be_harmless(refusal) &&
	       (refusal->id == VS_EV_post_failed || refusal->id == VS_EV_qp_modify ||
		is_last_straw(refusal));
}

/* A full queue is no fault of the poster's while the sends in it cannot complete. */
static bool is_backed_up(const struct vs_refusal *refusal, const struct vs_qp *qp)
{
	const struct vs_connection *last = qp ? vs_last_connection(qp) : NULL;

	return refusal->post.is_send && refusal->post.signaled && last &&
	       !vs_is_oversized_send(refusal) &&
	       (last->failed.at.process ||
		(qp->connection && vs_waits_on(refusal->at.process, qp->send_cq)));
}

/* A QP that missed a transition refuses the sends too. */
static struct vs_node *report(struct vs_graph *graph, const struct vs_refusal *refusal,
			      bool is_fatal)
{
	const struct vs_refusal *first = refusal->qp ? vs_refused_transition(refusal->qp) : NULL;
	struct vs_node *finding;

	first = first && first->at.time < refusal->at.time ? first : refusal;
	finding = vs_report_refusal(graph, first, is_fatal ? first->at.time : VS_NEVER);
	/* The sends that fill the queue may be stuck. */
	if (refusal->qp && may_be_waiting(refusal))
		vs_link(vs_connection_node(graph, vs_last_connection(refusal->qp)), finding,
			VS_FACT, "no slot comes free");
	if (!is_fatal || vs_rank_of(refusal->at.process)->gave_up)
		vs_explain_wait(finding, refusal->at.process);
	return finding;
}

static void examine(struct vs_graph *graph, const struct vs_rank *rank)
{
	const struct vs_refusal *fatal = NULL, *holding = NULL;
	struct vs_node *finding;

	VS_EACH_VALUE(struct vs_refusal, refusal, vs_verbs(rank->process)->refusals) {
		if (is_backed_up(refusal, refusal->qp))
			continue;
		if (died_of(rank, refusal) && (!fatal || refusal->latest > fatal->latest))
			fatal = refusal;
		if (is_held_by(rank, refusal) && (!holding || refusal->latest > holding->latest))
			holding = refusal;
	}
	finding = fatal || holding ? report(graph, fatal ?: holding, fatal) : NULL;
	if (!fatal)
		return;
	finding->is_failure = !may_be_filling(fatal) && !may_be_waiting(fatal);
	finding->is_tentative = !finding->is_failure || fatal->id == VS_EV_destroy;
	vs_doubt(finding, !rank->process->ending.said.process && !rank->gave_up);
	/* A library may have gone on from it, and ended over something else. */
	vs_link(finding, rank->end,
		finding->is_tentative || (fatal->at.is_nested && finding->confidence != VS_PROVEN)
			? VS_ACCOUNT
			: VS_FACT,
		VS_LAST_FAILURE);
}

/* A send that the provider accepted in a state which cannot carry it. */
static void examine_untimely(struct vs_graph *graph, const struct vs_rank *rank,
			     const struct vs_qp *qp)
{
	const struct vs_connection *last = vs_last_connection(qp);
	const struct vs_trouble *trouble = &vs_verbs(rank->process)->last_failure;
	bool died = rank->status == VS_DIED && trouble->at.process && trouble->qp == qp->id;
	struct vs_node *finding;

	/* An empty send marks the end of a drain. A disconnect may have been the peer's. */
	if (qp->untimely_state < IBV_QPS_RTS
		    ? last && last->delivered
		    : !died || !qp->untimely.bytes || !last ||
			      (last->peer && !vs_was_open(last->peer, last->closed.time)))
		return;
	finding = vs_add_omission(graph, VS_POST_QP_STATE, rank->process,
				  died ? qp->untimely.at.time : VS_NEVER);
	vs_explain_wait(finding, rank->process);
	vs_link(finding, died ? rank->end : NULL, VS_ACCOUNT, "that send failed");
	vs_link(finding, vs_connection_node(graph, last), VS_ACCOUNT, "that send cannot go out");
	vs_blame_qp(finding, qp);
	vs_cite_send(finding, qp, &qp->untimely);
	vs_say_untimely(finding, qp, qp->untimely_state);
	finding->confidence = VS_LIKELY;
}

static void each_rank(struct vs_graph *graph, const struct vs_rank *rank)
{
	if (!graph->state->is_troubled)
		return;
	examine(graph, rank);
	VS_EACH_QP(qp, rank->process)
		if (qp->untimely.at.process)
			examine_untimely(graph, rank, qp);
}

const struct vs_analyzer vs_refused_analyzer = { .each_rank = each_rank };
