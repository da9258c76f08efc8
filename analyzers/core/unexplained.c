/* unexplained: an error of verbs, or a hang, with what was seen and what was ruled out. */
#include "analyzers/core/analyzer.h"
#include "replay/layers/verbs/verbs.h"

#define KIND "unexplained"
#define MAX_WAITS_CITED 8
/* A job that still runs has not been called hung by anyone. */
#define LIVE_PATIENCE (10 * (int64_t)VS_SECOND)

struct notes {
	int64_t longest_call;
};

static void call_returned(void *data, const struct vs_thread *thread, int error)
{
	int64_t took = thread->call.at.process->job->now - thread->call.at.time;
	struct notes *notes = data;

	if (took > notes->longest_call &&
	    vs_mpi_info(thread->call.at.function)->kind != VS_KIND_INIT)
		notes->longest_call = took;
}

/* Flushes and the like come with any teardown, so they count only if the rank then gives up. */
static const struct vs_trouble *trouble_of(const struct vs_rank *rank)
{
	const struct vs_verbs_process *verbs = rank->process->verbs;
	const struct vs_end *end = &rank->process->ending;

	if (verbs->first_error.at.process)
		return &verbs->first_error;
	if (rank->status != VS_DIED || !verbs->last_failure.at.process || !end->said.process)
		return NULL;
	/* Under MPI, it must be the failing call that ends the job. */
	if (rank->process->mpi->init.process &&
	    (!end->said.in_mpi || end->said.function == VS_MPI_Abort ||
	     end->said.call_site != verbs->last_failure.at.call_site))
		return NULL;
	return &verbs->last_failure;
}

static void report_trouble(const struct vs_trouble *trouble, struct vs_verdict *verdict)
{
	const struct vs_process *process = trouble->at.process;
	const struct vs_qp *qp = vs_map_get(&process->verbs->qps, VS_KEY(trouble->qp));
	struct vs_finding *finding = vs_find(verdict, KIND, NULL, VS_CASUALTY, trouble->at.time);
	const struct vs_connection *connection = qp ? vs_last_connection(qp) : NULL;
	struct vs_pool *pool = &verdict->pool;

	finding->confidence = VS_UNEXPLAINED;
	vs_cite(finding, &trouble->at, trouble->call, trouble->text);
	finding->summary = vs_text(pool, "%s saw an error (%s: %s)", vs_process_name(pool, process),
				   trouble->call, trouble->text);
	if (connection && connection->peer)
		finding->ruled_out = vs_text(
			pool,
			"a wrong QP number or address: QP 0x%x and QP 0x%x of %s name each other",
			qp->qpn, connection->peer->qp->qpn,
			vs_process_name(pool, connection->peer->rtr.process));
	finding->advice = qp ? vs_text(pool,
				       "the cause may lie on another rank; read what led up to "
				       "it with 'verbscope replay --qp 0x%x'",
				       qp->qpn)
			     : "read what led up to it with 'verbscope replay'";
}

/* Whether the ranks are held up by one that computes, which is for the analyzer of stalls. */
static bool waits_on_a_busy_rank(const struct vs_state *state, const struct vs_rank *rank)
{
	VS_EACH(need, rank->needs) {
		VS_EACH(process, need->from.all) {
			const struct vs_rank *other = vs_rank_of(state, *process);

			if (other->status != VS_FINISHED && !other->unseen &&
			    (other->free_thread || !other->waits.all.len))
				return true;
		}
	}
	return false;
}

static bool is_hung(const struct notes *notes, const struct vs_state *state)
{
	const struct vs_job *job = state->job;
	int64_t bar = job->live ? LIVE_PATIENCE : 2 * state->patience;
	bool hung = false;

	if (2 * notes->longest_call > bar)
		bar = 2 * notes->longest_call;
	if (vs_was_ended_for_waiting(job))
		bar = state->patience;
	VS_EACH(rank, state->ranks) {
		if (!rank->stuck)
			continue;
		if (waits_on_a_busy_rank(state, rank))
			return false;
		hung |= rank->until - rank->idle_since >= bar && rank->until - job->progress >= bar;
	}
	return hung;
}

static void report_hang(const struct vs_state *state, struct vs_verdict *verdict)
{
	struct vs_finding *finding = vs_find(verdict, KIND, NULL, VS_FALLBACK, VS_NEVER);
	struct vs_processes stuck = { 0 }, outside = { 0 };
	struct vs_pool *pool = &verdict->pool;
	bool hidden = false, unseen = false;

	finding->confidence = VS_UNEXPLAINED;
	VS_EACH(rank, state->ranks) {
		unseen |= rank->unseen;
		if (!rank->waits.all.len && !rank->unseen && rank->status != VS_FINISHED)
			vs_processes_add(&outside, rank->process);
		if (!rank->stuck)
			continue;
		vs_processes_add(&stuck, rank->process);
		hidden |= rank->waits.all.at[0].call && rank->waits.all.at[0].call->hidden;
		if (finding->evidence.len < MAX_WAITS_CITED)
			vs_cite_wait(finding, rank->waits.all.at, rank->until);
	}
	finding->summary = vs_text(pool, "%s %s, and the trace does not show why",
				   vs_ranks_name(pool, &stuck), vs_agree(&stuck, "waits", "wait"));
	if (outside.all.len)
		finding->summary =
			vs_text(pool, "%s; %s %s not communicating", finding->summary,
				vs_ranks_name(pool, &outside), vs_agree(&outside, "is", "are"));
	if (!unseen)
		finding->ruled_out =
			!state->job->mpi->worlds.len ? "a rank that died"
			: hidden		     ? "a rank that died; collectives that disagree"
				 : "a rank that died; collectives that disagree; a cycle "
				   "of waits";
	finding->advice =
		hidden ? "a rank waits in a call that is not modelled; compare the ranks' "
			 "calls with 'verbscope replay'"
		       : "see what is in flight with 'verbscope replay --at end'";
	vs_processes_clear(&stuck);
	vs_processes_clear(&outside);
}

static void conclude(void *notes, const struct vs_state *state, struct vs_verdict *verdict)
{
	/* An MPI library that got every rank to the end has dealt with its errors. */
	if (state->all_finalized)
		return;
	VS_EACH(rank, state->ranks)
		if (trouble_of(rank))
			report_trouble(trouble_of(rank), verdict);
	if (is_hung(notes, state))
		report_hang(state, verdict);
}

const struct vs_analyzer vs_unexplained_analyzer = {
	.state_size = sizeof(struct notes),
	.observer = { .call_returned = call_returned },
	.conclude = conclude,
};
