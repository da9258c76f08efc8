/* Tells a rank that died from those that were cleaned up after it, or with the whole job. */
#include "analyzers/scene.h"

#include <signal.h>
#include <sys/wait.h>

/* Signals this close together are one act of a launcher or a scheduler. */
#define ONE_SWEEP ((int64_t)VS_SECOND)

int vs_fatal_signal(const struct vs_process *process)
{
	int status = process->ending.status;

	return status >= 0 && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static bool job_uses_mpi(const struct vs_job *job)
{
	VS_EACH(process, job->processes)
		if ((*process)->mpi->init.process)
			return true;
	return false;
}

/* In a gap of its trace. */
static bool may_have_finalized(const struct vs_process *process)
{
	const struct vs_thread *thread = vs_main_thread(process);

	return process->intact_since == VS_NEVER ||
	       (process->lost &&
		!(thread && (thread->last_call.process || thread->call.at.process)));
}

static bool ended_well(const struct vs_process *process)
{
	const struct vs_end *end = &process->ending;
	bool failed = end->said.process ? end->words.code != 0 : end->status > 0;

	if (end->said.process && end->words.how != VS_ENDING_EXIT)
		return false;
	if (vs_fatal_signal(process) && !end->signal && end->time <= process->job->now)
		return false;
	/* After MPI_Finalize, the exit status is the program's own business. */
	if (process->mpi->init.process)
		return process->mpi->finalized ||
		       (may_have_finalized(process) && !(failed && end->said.process));
	if (process->is_silent && process->uses_mpi && !process->untraced &&
	    job_uses_mpi(process->job))
		return false;
	return !failed;
}

static void settle_alone(const struct vs_job *job, struct vs_actor *actor)
{
	const struct vs_process *process = actor->process;
	const struct vs_end *end = &process->ending;
	int64_t own_end = end->said.process ? end->said.time : end->time;

	/* MPI_Finalize can be called from an exit handler, and hang there. */
	if (end->said.process && end->words.how == VS_ENDING_EXIT &&
	    process->mpi->finalize.process && !process->mpi->finalized &&
	    process->mpi->finalize.time > own_end)
		own_end = end->time;
	if (end->signal && end->signal_time <= job->now && end->signal_time < own_end) {
		actor->fate = process->mpi->finalized ? VS_FINISHED : VS_KILLED;
		actor->until = end->signal_time;
	} else if (own_end <= job->now) {
		actor->fate = ended_well(process) ? VS_FINISHED : VS_DIED;
		actor->until = own_end;
	} else {
		actor->fate =
			process->mpi->finalized && !job->live && job->ended_from_outside == VS_NEVER
				? VS_FINISHED
				: VS_ALIVE;
		actor->until = job->now;
	}
}

/* It ended without a word, by a signal that people and schedulers send. */
static bool was_told_to_go(const struct vs_actor *actor)
{
	const struct vs_end *end = &actor->process->ending;
	int signal = vs_fatal_signal(actor->process);

	return actor->fate == VS_DIED && !end->said.process && !end->oom_kill &&
	       (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGKILL ||
		signal == SIGQUIT);
}

/* A signal from outside the job that took every rank singles out none. */
static void find_outside_sweep(struct vs_scene *scene)
{
	int64_t first = VS_NEVER;
	size_t taken = 0;

	VS_EACH(actor, scene->actors)
		if (was_told_to_go(actor) && actor->until < first)
			first = actor->until;
	VS_EACH(actor, scene->actors) {
		if (actor->fate == VS_FINISHED || (actor->fate == VS_KILLED && first != VS_NEVER))
			continue;
		if (!was_told_to_go(actor) || actor->until - first > ONE_SWEEP)
			return;
		taken++;
	}
	VS_EACH(actor, scene->actors)
		if (taken > 1 && was_told_to_go(actor))
			actor->fate = VS_KILLED;
}

/* Some process of the job killed one rank and left the others running. */
static void find_lone_kill(struct vs_scene *scene)
{
	struct vs_actor *first = NULL;
	bool survivors = false;

	VS_EACH(actor, scene->actors)
		if ((actor->fate == VS_KILLED || actor->fate == VS_DIED) &&
		    (!first || actor->until < first->until))
			first = actor;
	if (!first || first->fate != VS_KILLED || !first->process->ending.signal)
		return;
	VS_EACH(actor, scene->actors) {
		if (actor == first || actor->until < first->until)
			continue;
		if (actor->fate == VS_KILLED && actor->until - first->until <= ONE_SWEEP &&
		    actor->process->ending.signal_from == first->process->ending.signal_from)
			return;
		/* A death is noticed late, so that one may be what the kill answered. */
		if (actor->fate == VS_DIED && !actor->process->ending.said.process &&
		    actor->until - first->until <= ONE_SWEEP)
			return;
		survivors = true;
	}
	if (survivors)
		first->fate = VS_DIED;
}

void vs_settle_fates(struct vs_scene *scene)
{
	VS_EACH(actor, scene->actors)
		settle_alone(scene->job, actor);
	find_outside_sweep(scene);
	find_lone_kill(scene);
	scene->first_death = VS_NEVER;
	VS_EACH(actor, scene->actors)
		if (actor->fate == VS_DIED && actor->until < scene->first_death)
			scene->first_death = actor->until;
	/* The time that a launcher takes to clean up is no hang. */
	VS_EACH(actor, scene->actors)
		if (actor->fate == VS_KILLED && actor->until > scene->first_death)
			actor->until = scene->first_death;
}
