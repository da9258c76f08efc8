#include "analyzers/scene.h"

#include "replay/processes.h"
#include "replay/verbs.h"

#include <signal.h>
#include <sys/param.h>

#define PATIENCE ((int64_t)VS_SECOND)

struct vs_actor *vs_actor_of(const struct vs_scene *scene, const struct vs_process *process)
{
	return process ? scene->by_process[process->number] : NULL;
}

bool vs_cannot_go_on(const struct vs_actor *actor)
{
	return actor && (actor->done || actor->doomed);
}

bool vs_might_move(const struct vs_actor *actor)
{
	VS_EACH(wait, actor->waits.all)
		if (wait->polls)
			return true;
	VS_EACH(need, actor->needs) {
		VS_EACH(other, need->from.all)
			if (need->op && need->op->comm && (*other)->job->wrapped &&
			    ((*other)->intact_since > need->op->at.time ||
			     vs_is_out_of_sight(need->op, vs_member_of(need->op->comm, *other))))
				return true;
	}
	return actor->process->mpi->threaded || actor->process->lost;
}

bool vs_is_troubled(const struct vs_scene *scene)
{
	VS_EACH(actor, scene->actors)
		if (actor->stuck || actor->fate == VS_DIED)
			return true;
	return false;
}

bool vs_is_held(const struct vs_actor *actor)
{
	return actor && (actor->stuck || actor->gave_up);
}

bool vs_has_lasted(const struct vs_scene *scene, int64_t since)
{
	return scene->despair - since >=
	       (scene->someone_gave_up ? (int64_t)VS_POLL_REPORT_NS / 2 : scene->patience);
}

int64_t vs_knot_time(const struct vs_scene *scene, const struct vs_processes *knot)
{
	int64_t latest = 0;

	VS_EACH(process, knot->all)
		if (vs_actor_of(scene, *process)->idle_since > latest)
			latest = vs_actor_of(scene, *process)->idle_since;
	return latest + scene->patience;
}

static bool is_waiting(const struct vs_actor *actor, const struct vs_thread *thread)
{
	VS_EACH(wait, actor->waits.all)
		if (wait->thread == thread)
			return true;
	return false;
}

static const struct vs_thread *find_free_thread(const struct vs_actor *actor)
{
	const struct vs_process *process = actor->process;
	bool captured = false;

	if (!actor->waits.all.len)
		return vs_main_thread(process);
	/* Below MPI_THREAD_MULTIPLE no other thread may enter MPI while one is in it. */
	if (!process->mpi->threaded)
		return NULL;
	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		captured |= thread->captured.process != NULL;
	VS_EACH_VALUE(struct vs_thread, thread, process->threads) {
		/* It has exited, or it sleeps on a lock or in a join, for one of its siblings. */
		bool passive = captured && (!thread->captured.process || thread->on_futex);

		if (thread->last_call.process && !is_waiting(actor, thread) && !passive)
			return thread;
	}
	return NULL;
}

static void find_waits(const struct vs_scene *scene, struct vs_actor *actor)
{
	const struct vs_process *process = actor->process;

	actor->unseen = process->untraced || process->intact_since == VS_NEVER;
	actor->done = process->mpi->finalize.process != NULL;
	actor->idle_since = VS_NEVER;
	if (actor->unseen || actor->fate == VS_FINISHED)
		return;
	vs_find_waits(&actor->waits, process, actor->until);
	actor->free_thread = find_free_thread(actor);
	if (!actor->waits.all.len)
		return;
	actor->idle_since = actor->waits.all.at[actor->waits.all.len - 1].at.time;
	if (process->progress > actor->idle_since)
		actor->idle_since = process->progress;
	actor->stuck = actor->until - actor->idle_since >= scene->patience;
}

static bool gave_up(const struct vs_actor *actor)
{
	const struct vs_mark *said = &actor->process->ending.said;

	if (actor->fate != VS_DIED || !actor->waits.all.len)
		return false;
	if (!said->process)
		return vs_fatal_signal(actor->process) == SIGALRM;
	if (said->in_mpi)
		return actor->stuck && said->function != VS_MPI_Abort;
	/* A helper thread may wait for events all its life, so it must be the one that ended it. */
	VS_EACH(wait, actor->waits.all)
		if (!wait->call &&
		    (wait->polls || wait->thread->tid == actor->process->ending.words.head.tid))
			return true;
	return false;
}

/* It may have taken its QPs down on its way out, after the last sign of its waiting. */
static int64_t time_of_giving_up(const struct vs_actor *actor)
{
	int64_t waited = actor->idle_since, time = actor->until;

	VS_EACH(wait, actor->waits.all)
		if (wait->cq && wait->cq->polling.reported > waited)
			waited = wait->cq->polling.reported;
	VS_EACH_VALUE(struct vs_qp, qp, actor->process->verbs->qps)
		if (qp->closed.process && qp->closed.time > waited && qp->closed.time < time &&
		    actor->until - qp->closed.time < VS_LEAVING)
			time = qp->closed.time;
	return time;
}

static void find_turning_points(struct vs_scene *scene)
{
	scene->despair = scene->job->now;
	scene->first_error = VS_NEVER;
	scene->all_finalized = true;
	VS_EACH(actor, scene->actors) {
		const struct vs_mark *error = &actor->process->verbs->first_error.at;

		actor->gave_up = gave_up(actor);
		scene->someone_gave_up |= actor->gave_up;
		scene->all_finalized &= actor->process->mpi->finalized;
		if (actor->gave_up)
			scene->despair = MIN(scene->despair, time_of_giving_up(actor) - 1);
		if (error->process && error->time < scene->first_error)
			scene->first_error = error->time;
	}
}

static void add_unmatched(void *scene, struct vs_op *op)
{
	VS_PUSH(((struct vs_scene *)scene)->unmatched, op);
}

static int by_time(const void *a, const void *b)
{
	return VS_COMPARE((*(struct vs_op *const *)a)->at.time,
			  (*(struct vs_op *const *)b)->at.time);
}

static void add_actors(struct vs_scene *scene)
{
	const struct vs_job *job = scene->job;
	struct vs_processes ranks = { 0 };

	VS_EACH_RANK(process, job)
		vs_processes_add(&ranks, process);
	vs_processes_settle(&ranks);
	VS_EACH(rank, ranks.all)
		VS_PUSH(scene->actors,
			(struct vs_actor){ .process = job->processes.at[(*rank)->number] });
	vs_processes_clear(&ranks);
	scene->by_process = vs_alloc(job->processes.len, sizeof(struct vs_actor *));
	VS_EACH(actor, scene->actors)
		scene->by_process[actor->process->number] = actor;
}

bool vs_was_ended_for_waiting(const struct vs_job *job)
{
	return job->ended_from_outside != VS_NEVER &&
	       (job->trigger == VS_TRIGGER_HANG || job->trigger == VS_TRIGGER_STALL);
}

struct vs_scene *vs_scene_new(const struct vs_job *job)
{
	struct vs_scene *scene = VS_NEW(struct vs_scene);

	scene->job = job;
	scene->patience = PATIENCE;
	/* With a short limit, the user has said what counts as a hang. */
	if (vs_was_ended_for_waiting(job) && (job->now - job->progress) / 2 < PATIENCE)
		scene->patience = (job->now - job->progress) / 2;
	add_actors(scene);
	vs_settle_fates(scene);
	VS_EACH(actor, scene->actors)
		find_waits(scene, actor);
	VS_EACH(actor, scene->actors)
		vs_list_needs(scene, actor);
	vs_find_knots(scene);
	find_turning_points(scene);
	vs_find_harms(scene);
	vs_each_unmatched(job, add_unmatched, scene);
	VS_SORT(scene->unmatched, by_time);
	return scene;
}

void vs_scene_free(struct vs_scene *scene)
{
	VS_EACH(actor, scene->actors) {
		VS_EACH(need, actor->needs)
			vs_processes_clear(&need->from);
		free(actor->needs.at);
		free(actor->waits.all.at);
	}
	VS_EACH(knot, scene->knots)
		vs_processes_clear(knot);
	free(scene->harms);
	free(scene->knots.at);
	free(scene->unmatched.at);
	free(scene->actors.at);
	free(scene->by_process);
	free(scene);
}
