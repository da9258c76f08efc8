#include "analyzers/core/state.h"

#include "replay/layers/verbs/verbs.h"
#include "replay/model/processes.h"

#include <signal.h>
#include <sys/param.h>

#define PATIENCE ((int64_t)VS_SECOND)

struct vs_rank *vs_rank_of(const struct vs_state *state, const struct vs_process *process)
{
	return process ? state->by_process[process->number] : NULL;
}

bool vs_cannot_go_on(const struct vs_rank *rank)
{
	return rank && (rank->done || rank->blocked);
}

bool vs_might_move(const struct vs_rank *rank)
{
	VS_EACH(wait, rank->waits.all)
		if (wait->polls)
			return true;
	VS_EACH(need, rank->needs) {
		VS_EACH(other, need->from.all)
			if (need->op && need->op->comm && (*other)->job->wrapped &&
			    ((*other)->intact_since > need->op->at.time ||
			     vs_is_out_of_sight(need->op, vs_member_of(need->op->comm, *other))))
				return true;
	}
	return rank->process->mpi->threaded || rank->process->lost;
}

bool vs_is_troubled(const struct vs_state *state)
{
	VS_EACH(rank, state->ranks)
		if (rank->stuck || rank->status == VS_DIED)
			return true;
	return false;
}

bool vs_is_held(const struct vs_rank *rank)
{
	return rank && (rank->stuck || rank->gave_up);
}

bool vs_has_lasted(const struct vs_state *state, int64_t since)
{
	return state->deadline - since >=
	       (state->someone_gave_up ? (int64_t)VS_POLL_REPORT_NS / 2 : state->patience);
}

int64_t vs_cycle_time(const struct vs_state *state, const struct vs_processes *cycle)
{
	int64_t latest = 0;

	VS_EACH(process, cycle->all)
		if (vs_rank_of(state, *process)->idle_since > latest)
			latest = vs_rank_of(state, *process)->idle_since;
	return latest + state->patience;
}

static bool is_waiting(const struct vs_rank *rank, const struct vs_thread *thread)
{
	VS_EACH(wait, rank->waits.all)
		if (wait->thread == thread)
			return true;
	return false;
}

static const struct vs_thread *find_free_thread(const struct vs_rank *rank)
{
	const struct vs_process *process = rank->process;
	bool captured = false;

	if (!rank->waits.all.len)
		return vs_main_thread(process);
	/* Below MPI_THREAD_MULTIPLE no other thread may enter MPI while one is in it. */
	if (!process->mpi->threaded)
		return NULL;
	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		captured |= thread->captured.process != NULL;
	VS_EACH_VALUE(struct vs_thread, thread, process->threads) {
		/* It has exited, or it sleeps on a lock or in a join, for one of its siblings. */
		bool passive = captured && (!thread->captured.process || thread->on_futex);

		if (thread->last_call.process && !is_waiting(rank, thread) && !passive)
			return thread;
	}
	return NULL;
}

static void find_waits(const struct vs_state *state, struct vs_rank *rank)
{
	const struct vs_process *process = rank->process;

	rank->unseen = process->untraced || process->intact_since == VS_NEVER;
	rank->done = process->mpi->finalize.process != NULL;
	rank->idle_since = VS_NEVER;
	if (rank->unseen || rank->status == VS_FINISHED)
		return;
	vs_find_waits(&rank->waits, process, rank->until);
	rank->free_thread = find_free_thread(rank);
	if (!rank->waits.all.len)
		return;
	rank->idle_since = rank->waits.all.at[rank->waits.all.len - 1].at.time;
	if (process->progress > rank->idle_since)
		rank->idle_since = process->progress;
	rank->stuck = rank->until - rank->idle_since >= state->patience;
}

static bool gave_up(const struct vs_rank *rank)
{
	const struct vs_mark *said = &rank->process->ending.said;

	if (rank->status != VS_DIED || !rank->waits.all.len)
		return false;
	if (!said->process)
		return vs_fatal_signal(rank->process) == SIGALRM;
	if (said->in_mpi)
		return rank->stuck && said->function != VS_MPI_Abort;
	/* A helper thread may wait for events all its life, so it must be the one that ended it. */
	VS_EACH(wait, rank->waits.all)
		if (!wait->call &&
		    (wait->polls || wait->thread->tid == rank->process->ending.words.head.tid))
			return true;
	return false;
}

/* It may have taken its QPs down on its way out, after the last sign of its waiting. */
static int64_t time_of_giving_up(const struct vs_rank *rank)
{
	int64_t waited = rank->idle_since, time = rank->until;

	VS_EACH(wait, rank->waits.all)
		if (wait->cq && wait->cq->polling.reported > waited)
			waited = wait->cq->polling.reported;
	VS_EACH_VALUE(struct vs_qp, qp, rank->process->verbs->qps)
		if (qp->closed.process && qp->closed.time > waited && qp->closed.time < time &&
		    rank->until - qp->closed.time < VS_LEAVING)
			time = qp->closed.time;
	return time;
}

static void find_turning_points(struct vs_state *state)
{
	state->deadline = state->job->now;
	state->first_error = VS_NEVER;
	state->all_finalized = true;
	VS_EACH(rank, state->ranks) {
		const struct vs_mark *error = &rank->process->verbs->first_error.at;

		rank->gave_up = gave_up(rank);
		state->someone_gave_up |= rank->gave_up;
		state->all_finalized &= rank->process->mpi->finalized;
		if (rank->gave_up)
			state->deadline = MIN(state->deadline, time_of_giving_up(rank) - 1);
		if (error->process && error->time < state->first_error)
			state->first_error = error->time;
	}
}

static void add_unmatched(void *state, struct vs_op *op)
{
	VS_PUSH(((struct vs_state *)state)->unmatched, op);
}

static int by_time(const void *a, const void *b)
{
	return VS_COMPARE((*(struct vs_op *const *)a)->at.time,
			  (*(struct vs_op *const *)b)->at.time);
}

static void add_ranks(struct vs_state *state)
{
	const struct vs_job *job = state->job;
	struct vs_processes ranks = { 0 };

	VS_EACH_RANK(process, job)
		vs_processes_add(&ranks, process);
	vs_processes_settle(&ranks);
	VS_EACH(rank, ranks.all)
		VS_PUSH(state->ranks,
			(struct vs_rank){ .process = job->processes.at[(*rank)->number] });
	vs_processes_clear(&ranks);
	state->by_process = vs_alloc(job->processes.len, sizeof(struct vs_rank *));
	VS_EACH(rank, state->ranks)
		state->by_process[rank->process->number] = rank;
}

bool vs_was_ended_for_waiting(const struct vs_job *job)
{
	return job->ended_from_outside != VS_NEVER &&
	       (job->trigger == VS_TRIGGER_HANG || job->trigger == VS_TRIGGER_STALL);
}

struct vs_state *vs_state_new(const struct vs_job *job)
{
	struct vs_state *state = VS_NEW(struct vs_state);

	state->job = job;
	state->patience = PATIENCE;
	/* With a short limit, the user has said what counts as a hang. */
	if (vs_was_ended_for_waiting(job) && (job->now - job->progress) / 2 < PATIENCE)
		state->patience = (job->now - job->progress) / 2;
	add_ranks(state);
	vs_find_ends(state);
	VS_EACH(rank, state->ranks)
		find_waits(state, rank);
	VS_EACH(rank, state->ranks)
		vs_list_needs(state, rank);
	vs_find_cycles(state);
	find_turning_points(state);
	vs_find_harms(state);
	vs_each_unmatched(job, add_unmatched, state);
	VS_SORT(state->unmatched, by_time);
	return state;
}

void vs_state_free(struct vs_state *state)
{
	VS_EACH(rank, state->ranks) {
		VS_EACH(need, rank->needs)
			vs_processes_clear(&need->from);
		free(rank->needs.at);
		free(rank->waits.all.at);
	}
	VS_EACH(cycle, state->cycles)
		vs_processes_clear(cycle);
	free(state->transfers);
	free(state->cycles.at);
	free(state->unmatched.at);
	free(state->ranks.at);
	free(state->by_process);
	free(state);
}
