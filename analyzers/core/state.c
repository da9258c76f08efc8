#include "analyzers/core/state.h"

#include "base/digraph.h"
#include "replay/model/processes.h"

#include <signal.h>
#include <sys/param.h>

#define PATIENCE ((int64_t)VS_SECOND)

struct vs_rank *vs_rank_of(const struct vs_process *process)
{
	return process ? process->job->state->by_process[process->number] : NULL;
}

bool vs_cannot_go_on(const struct vs_process *process)
{
	return vs_rank_of(process) && (vs_rank_of(process)->done || vs_rank_of(process)->blocked);
}

bool vs_has_died(const struct vs_process *process)
{
	return vs_rank_of(process) && vs_rank_of(process)->status == VS_DIED;
}

const struct vs_group *vs_group_of(const struct vs_process *process)
{
	return &process->job->state->groups[process->job->state->group_of[process->number]];
}

bool vs_is_held(const struct vs_process *process)
{
	return vs_rank_of(process) && (vs_rank_of(process)->stuck || vs_rank_of(process)->gave_up);
}

bool vs_has_lasted_on(const struct vs_process *process, int64_t since)
{
	const struct vs_group *group = vs_group_of(process);

	return group->deadline - since >=
	       (group->gave_up ? (int64_t)VS_POLL_REPORT_NS / 2 : process->job->state->patience);
}

bool vs_has_survived(const struct vs_process *process, int64_t time)
{
	return process->progress - time >= process->job->state->patience;
}

const struct vs_wait *vs_runtime_wait(const struct vs_rank *rank)
{
	VS_EACH(wait, rank->waits.all)
		if (wait->at.in_call)
			return wait;
	return NULL;
}

static const struct vs_thread *find_free_thread(const struct vs_rank *rank)
{
	const struct vs_process *process = rank->process;
	bool captured = false;

	if (!process->runtime.threaded && vs_runtime_wait(rank))
		return NULL;
	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		captured |= thread->captured.process != NULL;
	VS_EACH_VALUE(struct vs_thread, thread, process->threads) {
		/* One that the capture lacks has exited. */
		bool passive = (captured && !thread->captured.process) || vs_is_passive(thread);

		VS_EACH(wait, rank->waits.all)
			passive |= wait->thread == thread || (!wait->thread && !wait->at.in_call);
		if (thread->last_call.process && !passive)
			return thread;
	}
	return NULL;
}

static void find_waits(const struct vs_state *state, struct vs_rank *rank)
{
	const struct vs_process *process = rank->process;

	rank->unseen = process->untraced || process->intact_since == VS_NEVER;
	rank->done = process->runtime.finalize.process != NULL;
	rank->idle_since = VS_NEVER;
	rank->last = process->ending.said;
	if (!rank->last.process)
		rank->last = (struct vs_mark){ .process = rank->process, .time = rank->until };
	if (rank->unseen || rank->status == VS_FINISHED)
		return;
	vs_find_waits(&rank->waits, process, rank->until);
	rank->free_thread = rank->waits.all.len ? find_free_thread(rank) : vs_main_thread(process);
	if (!rank->waits.all.len)
		return;
	rank->idle_since = process->progress;
	VS_EACH(wait, rank->waits.all)
		if (!wait->is_inner)
			rank->idle_since = MAX(rank->idle_since, wait->at.time);
	rank->stuck = rank->until - rank->idle_since >= state->patience &&
		      (!rank->free_thread || vs_runtime_wait(rank));
}

static bool gave_up(const struct vs_rank *rank)
{
	const struct vs_mark *said = &rank->process->ending.said;

	if (rank->status != VS_DIED || !rank->waits.all.len)
		return false;
	if (!said->process)
		return vs_fatal_signal(rank->process) == SIGALRM;
	if (said->in_call)
		return rank->stuck && !rank->process->ending.is_asked_for;
	/* A helper thread may wait for events all its life, so it must be the one that ended it. */
	VS_EACH(wait, rank->waits.all)
		if (!wait->at.in_call &&
		    (wait->polls || wait->thread->tid == rank->process->ending.words.head.tid))
			return true;
	return false;
}

/* Its last events are lost, and they may have been the polls of a wait. */
static bool may_have_given_up(const struct vs_rank *rank)
{
	const struct vs_end *end = &rank->process->ending;

	return rank->status == VS_DIED && rank->unseen && !rank->process->untraced &&
	       end->said.process && !end->said.in_call && end->words.how == VS_ENDING_EXIT;
}

static void list_needs(struct vs_state *state)
{
	VS_EACH(rank, state->ranks) {
		VS_EACH(wait, rank->waits.all)
			if (!wait->is_inner)
				wait->layer->needs(&state->needs, wait);
	}
	state->done_suppliers = vs_alloc(vs_map_count(&state->needs.suppliers), sizeof(size_t));
	VS_EACH_VALUE(struct vs_suppliers, suppliers, state->needs.suppliers) {
		vs_processes_settle(&suppliers->ranks);
		VS_EACH(process, suppliers->ranks.all)
			state->done_suppliers[suppliers->number] += vs_rank_of(*process)->done;
	}
	VS_EACH(need, state->needs.all) {
		struct vs_rank *rank = vs_rank_of(need->wait->at.process);

		if (!rank->needs.len++)
			rank->needs.at = need;
		if (need->object)
			vs_map_put(&state->needs_by_object, VS_KEY((uintptr_t)need->object), need);
	}
}

/* Two for each set of suppliers are enough to have another for each of its members. */
static void find_waiters(struct vs_state *state)
{
	VS_FREED const struct vs_process *(*waiters)[2] =
		vs_alloc(vs_map_count(&state->needs.suppliers), sizeof(*waiters));

	VS_EACH(need, state->needs.all) {
		const struct vs_process **two = waiters[need->from->number];

		if (vs_is_followed(need->wait) && vs_rank_of(need->wait->at.process)->stuck &&
		    two[0] != need->wait->at.process)
			two[two[0] != NULL] = need->wait->at.process;
	}
	VS_EACH_VALUE(struct vs_suppliers, suppliers, state->needs.suppliers) {
		const struct vs_process **two = waiters[suppliers->number];

		VS_EACH(process, suppliers->ranks.all)
			if (!vs_rank_of(*process)->waiter)
				vs_rank_of(*process)->waiter = two[two[0] == *process];
	}
}

static void add_link(void *links, const struct vs_process *a, const struct vs_process *b,
		     bool is_own)
{
	vs_add_arc(links, a->number, b->number);
	vs_add_arc(links, b->number, a->number);
	if (!is_own || !a->is_rank || !b->is_rank)
		return;
	vs_processes_add(&vs_rank_of(a)->peers, b);
	vs_processes_add(&vs_rank_of(b)->peers, a);
}

static void find_groups(struct vs_state *state)
{
	const struct vs_job *job = state->job;
	struct vs_digraph links = vs_digraph_new(job->processes.len);

	VS_TELL_LAYERS(links, job, add_link, &links);
	state->group_of = vs_components(&links);
	vs_digraph_clear(&links);
	state->groups = vs_alloc(job->processes.len, sizeof(struct vs_group));
	for (size_t i = 0; i < job->processes.len; i++)
		state->groups[i].deadline = job->now;
	VS_EACH(rank, state->ranks) {
		struct vs_group *group = &state->groups[state->group_of[rank->process->number]];
		int64_t leaving = rank->process->leaving;

		vs_processes_settle(&rank->peers);
		group->has_losses |= rank->process->lost > 0;
		if (may_have_given_up(rank))
			group->deadline = MIN(group->deadline, rank->until - 1);
		if (!rank->gave_up)
			continue;
		/* It may have taken its connections down on its way out. */
		group->deadline = MIN(group->deadline,
				      (leaving > rank->idle_since ? leaving : rank->until) - 1);
		/* After a death elsewhere, a short wait says nothing: it may have been told. */
		group->gave_up |= rank->stuck || rank->until - state->first_death < VS_JITTER;
	}
}

static void add_ranks(struct vs_state *state)
{
	const struct vs_job *job = state->job;
	VS_LOCAL_SET(ranks);

	VS_EACH_RANK(process, job)
		vs_processes_add(&ranks, process);
	vs_processes_settle(&ranks);
	VS_EACH(rank, ranks.all)
		VS_PUSH(state->ranks,
			(struct vs_rank){ .process = job->processes.at[(*rank)->number] });
	state->by_process = vs_alloc(job->processes.len, sizeof(struct vs_rank *));
	VS_EACH(rank, state->ranks)
		state->by_process[rank->process->number] = rank;
}

bool vs_was_ended_for_waiting(const struct vs_job *job)
{
	return job->ended_from_outside != VS_NEVER &&
	       (job->trigger == VS_TRIGGER_HANG || job->trigger == VS_TRIGGER_STALL);
}

struct vs_state *vs_state_new(struct vs_job *job)
{
	struct vs_state *state = job->state ?: VS_NEW(struct vs_state);

	if (state->users++)
		return state;
	*state = (struct vs_state){ job, .users = 1, .patience = PATIENCE, .all_finalized = true };
	job->state = state;
	/* With a short limit, the user has said what counts as a hang. */
	if (vs_was_ended_for_waiting(job))
		state->patience = MIN(PATIENCE, MAX((job->now - job->progress) / 2, VS_JITTER));
	add_ranks(state);
	vs_find_ends(state);
	VS_EACH(rank, state->ranks) {
		find_waits(state, rank);
		rank->gave_up = gave_up(rank);
		state->is_troubled |= rank->stuck || rank->status == VS_DIED;
		state->has_errors |= rank->process->first_error.process != NULL;
		state->has_losses |= rank->process->lost > 0;
		state->all_finalized &= rank->process->runtime.finalized;
	}
	list_needs(state);
	find_waiters(state);
	vs_find_cycles(state);
	find_groups(state);
	return state;
}

void vs_state_free(struct vs_state *state)
{
	if (--state->users)
		return;
	state->job->state = NULL;
	VS_EACH(rank, state->ranks) {
		vs_processes_clear(&rank->peers);
		free(rank->waits.all.at);
	}
	VS_EACH(cycle, state->cycles) {
		vs_processes_clear(*cycle);
		free(*cycle);
	}
	vs_needs_clear(&state->needs);
	vs_map_clear(&state->needs_by_object, NULL);
	vs_map_clear(&state->memos, free);
	free(state->held_suppliers);
	free(state->done_suppliers);
	free(state->component_of);
	free(state->cycles.at);
	free(state->groups);
	free(state->group_of);
	free(state->ranks.at);
	free(state->by_process);
	free(state);
}
