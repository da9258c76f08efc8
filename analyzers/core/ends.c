/* Tells a rank that died from those that were cleaned up after it, or with the whole job. */
#include "analyzers/core/state.h"
#include "replay/model/hosts.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

/*
 * The recorder learns of a death that nobody announced only once the kernel has torn the process
 * down, and of a lost host by the heartbeat that does not come. Either may take this long.
 */
#define NOTICE ((int64_t)VS_SECOND)

int vs_fatal_signal(const struct vs_process *process)
{
	int status = process->ending.status;

	return status >= 0 && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static bool job_has_runtime(const struct vs_job *job)
{
	VS_EACH(process, job->processes)
		if ((*process)->runtime.init.process)
			return true;
	return false;
}

/* In a gap of its trace. */
static bool may_have_finalized(const struct vs_process *process)
{
	const struct vs_thread *thread = vs_main_thread(process);
	bool has_called = thread && (thread->last_call.process || vs_present_call(thread));

	return process->intact_since == VS_NEVER || (process->lost && !has_called);
}

static bool ended_well(const struct vs_process *process, bool has_runtime)
{
	const struct vs_end *end = &process->ending;
	bool failed = end->said.process ? end->words.code != 0 : end->status > 0;

	if (end->said.process && end->words.how != VS_ENDING_EXIT)
		return false;
	if (vs_fatal_signal(process) && !end->signal && end->time <= process->job->now)
		return false;
	if (process->runtime.init.process)
		return !failed && (process->runtime.finalized || process->runtime.may_exit ||
				   may_have_finalized(process));
	return !failed &&
	       !(process->is_silent && process->runtime.layer && !process->untraced && has_runtime);
}

static void settle_alone(const struct vs_job *job, struct vs_rank *rank, bool has_runtime)
{
	const struct vs_process *process = rank->process;
	const struct vs_end *end = &process->ending;
	int64_t own_end = end->said.process ? end->said.time : end->time;

	/* The runtime can be finalized from an exit handler, and hang there. */
	if (end->said.process && end->words.how == VS_ENDING_EXIT &&
	    process->runtime.finalize.process && !process->runtime.finalized &&
	    process->runtime.finalize.time > own_end)
		own_end = end->time;
	if (end->signal && end->signal_time <= job->now && end->signal_time < own_end) {
		rank->status = process->runtime.finalized ? VS_FINISHED : VS_KILLED;
		rank->until = end->signal_time;
	} else if (own_end <= job->now) {
		rank->status = ended_well(process, has_runtime) ? VS_FINISHED : VS_DIED;
		rank->until = own_end;
	} else {
		bool is_over = !job->live && job->ended_from_outside == VS_NEVER;

		rank->status = process->runtime.finalized && is_over ? VS_FINISHED : VS_ALIVE;
		rank->until = job->now;
	}
}

/* It ended without a word, by a signal that people and schedulers send. */
static bool was_told_to_go(const struct vs_rank *rank)
{
	const struct vs_end *end = &rank->process->ending;
	int signal = vs_fatal_signal(rank->process);

	return rank->status == VS_DIED && !end->said.process && !end->oom_kill &&
	       (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGKILL ||
		signal == SIGQUIT);
}

/* A signal from outside the job that took every rank singles out none. */
static void find_outside_sweep(struct vs_state *state)
{
	int64_t first = VS_NEVER;
	size_t taken = 0;

	VS_EACH(rank, state->ranks)
		if (was_told_to_go(rank) && rank->until < first)
			first = rank->until;
	VS_EACH(rank, state->ranks) {
		if (rank->status == VS_FINISHED || (rank->status == VS_KILLED && first != VS_NEVER))
			continue;
		if (!was_told_to_go(rank) || rank->until - first > NOTICE)
			return;
		taken++;
	}
	VS_EACH(rank, state->ranks)
		if (taken > 1 && was_told_to_go(rank))
			rank->status = VS_KILLED;
}

static bool went_silently_after(const struct vs_rank *rank, const struct vs_rank *first)
{
	const struct vs_end *end = &rank->process->ending;

	return rank->status == VS_DIED && !end->said.process && !end->oom_kill &&
	       (end->status < 0 || vs_fatal_signal(rank->process) == SIGKILL) &&
	       rank->until - first->until <= NOTICE;
}

/*
 * A scheduler answers an abort with SIGKILL, and is not recorded. But a library also aborts when
 * a peer has died, which may be noticed later.
 */
static void find_answer_to_abort(struct vs_state *state)
{
	const struct vs_rank *first = NULL;
	size_t taken = 0;

	VS_EACH(rank, state->ranks)
		if (rank->status == VS_DIED && (!first || rank->until < first->until))
			first = rank;
	if (!first || !first->process->ending.said.process || first->process->first_error.process ||
	    first->process->ending.words.how != VS_ENDING_ABORT_JOB)
		return;
	VS_EACH(rank, state->ranks) {
		/* A launcher that is recorded has done the clean-up. */
		if (rank->process->ending.signal)
			return;
		taken += went_silently_after(rank, first);
	}
	VS_EACH(rank, state->ranks)
		if ((taken > 1 || first->process->ending.is_asked_for) &&
		    went_silently_after(rank, first))
			rank->status = VS_KILLED;
}

/* Some process of the job killed one rank and left the others running. */
static void find_lone_kill(struct vs_state *state)
{
	struct vs_rank *first = NULL;
	bool survivors = false;

	VS_EACH(rank, state->ranks)
		if ((rank->status == VS_KILLED || rank->status == VS_DIED) &&
		    (!first || rank->until < first->until))
			first = rank;
	if (!first || first->status != VS_KILLED || !first->process->ending.signal)
		return;
	VS_EACH(rank, state->ranks) {
		const struct vs_end *end = &rank->process->ending;
		bool is_linked;

		if (rank == first || rank->until < first->until)
			continue;
		/* A silent death is noticed late, so that one may be what the kill answered. */
		is_linked = rank->status == VS_KILLED
				    ? end->signal_from == first->process->ending.signal_from
				    : rank->status == VS_DIED && !end->said.process;
		if (is_linked && rank->until - first->until <= NOTICE)
			return;
		survivors = true;
	}
	if (survivors)
		first->status = VS_DIED;
}

typedef VS_ARRAY(struct vs_mark) marks;

/* What the ranks show of each other's ends. Marks are in order of time. */
struct signs {
	marks errors, errors_and_words;
	struct vs_map living; /* hosts of which only the recorder has gone: messages came later */
};

static int by_time(const void *a, const void *b)
{
	return VS_COMPARE(((const struct vs_mark *)a)->time, ((const struct vs_mark *)b)->time);
}

static struct signs find_signs(const struct vs_state *state)
{
	struct signs signs = { 0 };

	VS_EACH(rank, state->ranks) {
		const struct vs_process *process = rank->process;
		struct vs_host *host = process->part;

		if (process->first_error.process) {
			VS_PUSH(signs.errors, process->first_error);
			VS_PUSH(signs.errors_and_words, process->first_error);
		}
		if (process->ending.said.process)
			VS_PUSH(signs.errors_and_words, process->ending.said);
		if (host && host->clock && process->heard - host->last_sign > 3 * NOTICE)
			vs_map_put(&signs.living, VS_KEY((uintptr_t)host), host);
	}
	VS_SORT(signs.errors, by_time);
	VS_SORT(signs.errors_and_words, by_time);
	return signs;
}

/* Others may have noticed a silent death before the recorder did, and said so first. */
static int64_t first_sign(const struct signs *signs, const struct vs_rank *rank, int64_t after,
			  int64_t time)
{
	const marks *witnesses =
		rank->status == VS_DIED ? &signs->errors_and_words : &signs->errors;
	size_t first = 0;

	for (size_t end = witnesses->len; first < end;) {
		size_t middle = (first + end) / 2;

		if (witnesses->at[middle].time > after)
			end = middle;
		else
			first = middle + 1;
	}
	for (; first < witnesses->len && witnesses->at[first].time <= time; first++)
		if (witnesses->at[first].process != rank->process)
			return witnesses->at[first].time - 1;
	return time;
}

static int64_t time_gone(const struct signs *signs, const struct vs_rank *rank)
{
	const struct vs_process *process = rank->process;
	const struct vs_host *host = process->part;

	if (rank->status == VS_ALIVE && host && host->is_lost &&
	    !vs_map_get(&signs->living, VS_KEY((uintptr_t)host)))
		return first_sign(signs, rank, host->last_sign - 3 * NOTICE / 2,
				  host->last_sign + 3 * NOTICE / 2);
	if (rank->status != VS_DIED)
		return VS_NEVER;
	if (process->ending.said.process)
		return rank->until;
	return first_sign(signs, rank, MAX(process->latest.time, rank->until - NOTICE),
			  rank->until);
}

void vs_find_ends(struct vs_state *state)
{
	bool has_runtime = job_has_runtime(state->job);
	struct signs signs = find_signs(state);

	VS_EACH(rank, state->ranks)
		settle_alone(state->job, rank, has_runtime);
	find_outside_sweep(state);
	find_answer_to_abort(state);
	find_lone_kill(state);
	state->first_death = VS_NEVER;
	VS_EACH(rank, state->ranks)
		if (rank->status == VS_DIED && rank->until < state->first_death)
			state->first_death = rank->until;
	/* The time that a launcher takes to clean up is no hang. */
	VS_EACH(rank, state->ranks) {
		if (rank->status == VS_KILLED)
			rank->until = MIN(rank->until, state->first_death);
		rank->gone = time_gone(&signs, rank);
	}
	free(signs.errors.at);
	free(signs.errors_and_words.at);
	vs_map_clear(&signs.living, NULL);
}
