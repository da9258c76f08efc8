#include "replay/layers/mpi/meetings.h"
#include "replay/layers/mpi/mpi.h"
#include "replay/model/processes.h"
#include "replay/model/spawns.h"

static void put_comm(void *comm)
{
	vs_comm_put(comm);
}

void vs_world_free(struct vs_world *world)
{
	vs_map_clear(&world->forming, put_comm);
	vs_map_clear(&world->sides, vs_side_free);
	free(world->ranks);
	free(world);
}

static struct vs_world *world_for(struct vs_process *process, const struct vs_ev_mpi_init *init)
{
	struct vs_mpi_job *mpi = vs_mpi_job(process->job);
	struct vs_world *world;

	for (size_t i = init->ranks > 1 ? mpi->worlds.len : 0; i-- > 0;) {
		world = mpi->worlds.at[i];
		if (world->size == init->ranks && !world->ranks[init->rank] &&
		    vs_same_launch(world->first, process))
			return world;
	}
	world = VS_NEW(struct vs_world);
	world->size = init->ranks;
	world->first_rank = process->first_rank;
	world->first = process;
	world->ranks = vs_alloc((size_t)init->ranks, sizeof(struct vs_process *));
	VS_PUSH(mpi->worlds, world);
	return world;
}

void vs_join_world(const struct vs_ev_mpi_init *init, const struct vs_mark *at)
{
	struct vs_process *process = at->process;
	struct vs_mpi_process *mpi = vs_mpi(process);

	if (init->ranks > VS_MAX_RANKS)
		process->job->refusal = "MPI_COMM_WORLD has more than the limit of 1,048,576 ranks";
	if (init->rank < 0 || init->rank >= init->ranks || init->ranks > VS_MAX_RANKS)
		return;
	mpi->tag_ub = mpi->tag_ub ?: init->tag_ub;
	process->runtime.threaded |= init->thread_multiple;
	if (mpi->world)
		return;
	mpi->world = world_for(process, init);
	mpi->world->ranks[init->rank] = process;
	mpi->rank = init->rank;
	mpi->library = vs_strdup(init->library);
	mpi->initialized = *at;
	process->runtime.layer = &vs_mpi_layer;
	/* The call itself is traffic, which a ring gives up. */
	if (!process->runtime.init.process)
		process->runtime.init = *at;
	process->is_rank = true;
	/* Where every process thinks itself alone, only the launcher's numbers tell them apart. */
	if (init->ranks > 1 || process->rank < 0 || mpi->world->first_rank != process->first_rank)
		vs_set_rank(process, mpi->world->first_rank + init->rank);
	if (mpi->world->first_rank + init->ranks > process->job->next_rank)
		process->job->next_rank = mpi->world->first_rank + init->ranks;
}

void vs_tell_worlds_apart(const struct vs_world *earlier, struct vs_world *later)
{
	if (earlier == later || earlier->first_rank != later->first_rank)
		return;
	later->first_rank = vs_take_rank_numbers(later->first->job, later->size);
	for (int rank = 0; rank < later->size; rank++)
		if (later->ranks[rank])
			vs_set_rank(later->ranks[rank], later->first_rank + rank);
}

/* MPI begins with the first call that opens it, and ends with the one that leaves nothing open. */
static void note_sessions(const struct vs_thread *thread, const struct vs_ev_mpi_session *open,
			  const struct vs_mark *at)
{
	const struct vs_mark *call = at->in_call ? vs_present_call(thread) : NULL;
	uint64_t *unchecked = &vs_mpi_job(at->process->job)->unmodelled[VS_IS_SESSION];
	struct vs_runtime *runtime = &at->process->runtime;

	runtime->can_restart = true;
	if (open->sessions || open->has_world) {
		runtime->finalize.process = NULL;
		runtime->finalized = false;
	}
	if (!call)
		return;
	/* In older traces, no event follows such a call. */
	if (vs_mpi_info(call->function)->variety == VS_IS_SESSION && *unchecked)
		--*unchecked;
	runtime->may_exit |= call->function == VS_MPI_Finalize;
	if (!open->sessions && !open->has_world)
		runtime->finalize = *call;
	else if (!runtime->init.process)
		runtime->init = *call;
}

bool vs_worlds_apply(const struct vs_thread *thread, const struct vs_event *event,
		     const struct vs_mark *at)
{
	if (event->id == VS_EV_mpi_session && !event->first_seq)
		note_sessions(thread, &event->as.mpi_session, at);
	else if (event->id == VS_EV_mpi_meeting)
		vs_go_to_meeting(&event->as.mpi_meeting, at);
	return event->id == VS_EV_mpi_session || event->id == VS_EV_mpi_meeting;
}
