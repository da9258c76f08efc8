/* Which refused calls did harm: those after which their rank gave up, or got no further. */
#include "analyzers/verbs/refused.h"

#include "analyzers/core/analyzer.h"
#include "replay/model/describe.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

/* From a refusal to the exit that it causes. */
#define PROMPTLY ((int64_t)VS_SECOND)
/* An exit this soon is too close to the refusal for chance. */
#define AT_ONCE (50 * (int64_t)VS_MS)

struct vs_finding *vs_report_refusal(const struct vs_state *state, struct vs_verdict *verdict,
				     const struct vs_refusal *refusal, int64_t time)
{
	struct vs_finding *finding = vs_find_lapse(state, verdict, NULL, NULL, time);
	struct vs_pool *pool = &verdict->pool;

	if (refusal->qp)
		vs_blame_qp(finding, refusal->qp);
	else
		vs_blame(finding, refusal->at.process);
	vs_cite(finding, &refusal->at, refusal->call,
		vs_join(pool, vs_text(pool, "failed: %s", strerror(refusal->error)), ", ",
			refusal->times > 1 ? vs_counted(pool, (int64_t)refusal->times, "time")
					   : NULL));
	if (refusal->id == VS_EV_post_failed)
		vs_word_refused_post(finding, state, refusal);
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

/* A crash elsewhere is no reaction to this rank's trouble. */
static bool another_crashed_first(const struct vs_state *state, const struct vs_rank *rank)
{
	VS_EACH(other, state->ranks) {
		const struct vs_end *end = &other->process->ending;

		if (other != rank && other->status == VS_DIED && other->until < rank->until &&
		    !(end->said.process && end->words.how == rank->process->ending.words.how))
			return true;
	}
	return false;
}

static bool died_of(const struct vs_state *state, const struct vs_rank *rank,
		    const struct vs_refusal *refusal)
{
	const struct vs_process *process = rank->process;
	const struct vs_mark *said = &process->ending.said;
	bool went_on = process->verbs->last_completion.time > refusal->latest ||
		       rank->until - refusal->latest > PROMPTLY;

	if (rank->status != VS_DIED || !is_last_straw(refusal) ||
	    (!said->process && vs_fatal_signal(process) != SIGSEGV && !rank->gave_up))
		return false;
	/*
	 * An MPI library that cannot go on ends the job from within the
	 * call, or fails that call.
	 */
	if (refusal->at.in_mpi)
		return !went_on && (process->progress < refusal->latest) &&
		       (!said->process || (said->in_mpi && said->function == refusal->at.function));
	if (may_be_filling(refusal))
		return !went_on && !rank->gave_up &&
		       (!another_crashed_first(state, rank) ||
			(state->first_death > refusal->latest &&
			 rank->until - refusal->latest < AT_ONCE));
	return rank->gave_up || rank->until - refusal->latest <= PROMPTLY ||
	       refusal->id == VS_EV_qp_modify;
}

static bool is_held_by(const struct vs_state *state, const struct vs_rank *rank,
		       const struct vs_refusal *refusal)
{
	if (vs_is_overcome(refusal) || !vs_has_lasted(state, refusal->at.time))
		return false;
	if (vs_is_retried(refusal, rank->until))
		return vs_is_held(rank);
	if (may_be_filling(refusal) || refusal->at.in_mpi)
		return false;
	/* It may have printed the error and left, or gone on as if the call had worked. */
	return refusal->id == VS_EV_post_failed || refusal->id == VS_EV_qp_modify ||
	       is_last_straw(refusal);
}

/* A QP that missed a transition refuses the sends too. */
static const struct vs_refusal *origin_of(const struct vs_refusal *refusal)
{
	const struct vs_refusal *transition =
		refusal->qp ? vs_map_get(&refusal->at.process->verbs->refusals,
					 VS_KEY(VS_EV_qp_modify, refusal->qp->id))
			    : NULL;

	return transition && transition->at.time < refusal->at.time ? transition : refusal;
}

/* A full queue is no fault of the poster's while the sends in it cannot complete. */
static bool is_backed_up(const struct vs_state *state, const struct vs_refusal *refusal)
{
	const struct vs_connection *connection = refusal->qp ? refusal->qp->connection : NULL;

	return refusal->post.is_send && refusal->post.signaled && connection &&
	       (vs_transfer_of(state, connection)->explained || connection->failed.at.process ||
		vs_waits_on(state, refusal->at.process, refusal->qp->send_cq));
}

static void examine(const struct vs_state *state, const struct vs_rank *rank,
		    struct vs_verdict *verdict)
{
	const struct vs_refusal *fatal = NULL, *holding = NULL;
	struct vs_finding *finding;

	VS_EACH_VALUE(struct vs_refusal, refusal, rank->process->verbs->refusals) {
		if (is_backed_up(state, refusal))
			continue;
		if (died_of(state, rank, refusal) && (!fatal || refusal->latest > fatal->latest))
			fatal = refusal;
		if (is_held_by(state, rank, refusal) &&
		    (!holding || refusal->latest > holding->latest))
			holding = refusal;
	}
	if (fatal) {
		fatal = origin_of(fatal);
		finding = vs_report_refusal(state, verdict, fatal, fatal->at.time);
		finding->yields_until =
			may_be_filling(fatal) || may_be_waiting(fatal) ? rank->until : 0;
		vs_doubt(finding, !rank->process->ending.said.process && !rank->gave_up);
		vs_doubt(finding, may_be_filling(fatal) && another_crashed_first(state, rank));
	} else if (holding) {
		finding = vs_report_refusal(state, verdict, origin_of(holding), state->deadline);
		if (vs_is_retried(holding, rank->until))
			finding->confidence = VS_PROVEN;
	}
}

/* A send that the provider accepted in a state which cannot carry it. */
static void examine_untimely(const struct vs_state *state, const struct vs_rank *rank,
			     const struct vs_qp *qp, struct vs_verdict *verdict)
{
	const struct vs_connection *last = vs_last_connection(qp);
	const struct vs_trouble *trouble = &rank->process->verbs->last_failure;
	bool died = rank->status == VS_DIED && trouble->at.process && trouble->qp == qp->id;
	struct vs_finding *finding;

	if (qp->untimely_state >= IBV_QPS_RTS) {
		/* An empty send marks the end of a drain. A disconnect may have been the peer's. */
		if (!died || !qp->untimely.bytes || !last ||
		    (last->peer && !vs_was_open(state, last->peer, last->closed.time)))
			return;
	} else if (last && last->delivered) {
		return;
	}
	finding = vs_find_lapse(state, verdict, "post-rejected", "qp-state",
				died ? qp->untimely.at.time : state->deadline);
	vs_blame_qp(finding, qp);
	vs_cite(finding, &qp->untimely.at, "ibv_post_send",
		vs_send_text(&verdict->pool, qp, &qp->untimely));
	vs_say_untimely(finding, qp, qp->untimely_state);
	finding->confidence = VS_LIKELY;
}

static void conclude(void *notes, const struct vs_state *state, struct vs_verdict *verdict)
{
	if (state->all_finalized || !vs_is_troubled(state))
		return;
	VS_EACH(rank, state->ranks) {
		examine(state, rank, verdict);
		VS_EACH_VALUE(struct vs_qp, qp, rank->process->verbs->qps)
			if (qp->untimely.at.process)
				examine_untimely(state, rank, qp, verdict);
	}
}

const struct vs_analyzer vs_refused_analyzer = { .conclude = conclude };
