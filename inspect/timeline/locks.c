#include "inspect/timeline/locks.h"

#include "inspect/timeline/events.h"

#include <sys/param.h>

/* A process that has had a lock. */
struct holder {
	const struct vs_process *process;
	int64_t latest;	   /* the time of its latest event */
	struct vs_map all; /* by window and target */
	VS_ARRAY(size_t) free_slots;
};

static void free_hold(void *hold)
{
	vs_comm_put(((struct vs_hold *)hold)->window);
	free(hold);
}

static void begin(struct vs_holds *holds, struct vs_comm *window, int self, int target,
		  const struct vs_mark *now)
{
	const struct vs_lock *lock =
		window->window ? vs_map_get(&window->window->locks, VS_KEY(self, target)) : NULL;
	struct holder *holder =
		vs_map_ensure(&holds->holders, VS_KEY(now->process->number), sizeof(*holder));
	size_t count = vs_map_count(&holder->all);
	struct vs_hold *hold;

	holder->process = now->process;
	holder->latest = now->time;
	if (!lock || vs_map_get(&holder->all, VS_KEY(window->id, target)))
		return;
	hold = vs_map_ensure(&holder->all, VS_KEY(window->id, target), sizeof(*hold));
	*hold = (struct vs_hold){
		.at = lock->at,
		.window = vs_comm_get(window),
		.target = target,
		.exclusive = lock->exclusive,
		.since = now->time,
		.slot = holder->free_slots.len ? holder->free_slots.at[--holder->free_slots.len]
					       : count,
	};
	if (holds->began)
		holds->began(holds->data, hold);
}

static void end(struct vs_holds *holds, struct holder *holder, struct vs_hold *hold, int64_t time,
		bool is_released)
{
	if (!hold)
		return;
	holds->ended(holds->data, hold, MAX(time, hold->since), is_released);
	VS_PUSH(holder->free_slots, hold->slot);
	free_hold(vs_map_take(&holder->all, VS_KEY(hold->window->id, hold->target)));
}

static void end_all(struct vs_holds *holds, struct holder *holder, int64_t time)
{
	VS_EACH_VALUE(struct vs_hold, hold, holder->all)
		end(holds, holder, hold, time, false);
}

static void restate(struct vs_holds *holds, const struct vs_ev_mpi_lock_held *event,
		    const struct vs_mark *now)
{
	const struct vs_handle *handle =
		vs_map_get(&vs_mpi(now->process)->handles, VS_KEY(event->comm));

	if (handle && handle->comm && vs_has_gaps(now->process))
		begin(holds, handle->comm, handle->self, event->target, now);
}

void vs_follow_holds(struct vs_holds *holds, const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_mark *now = &job->joined.at;
	struct holder *holder = vs_map_count(&holds->holders)
					? vs_map_get(&holds->holders, VS_KEY(now->process->number))
					: NULL;
	const struct vs_window_call *call;

	if (holder && (event->lost || event->wrapped))
		end_all(holds, holder, holder->latest);
	if (holder)
		holder->latest = event->time;
	if (event->id == VS_EV_mpi_lock_held)
		restate(holds, &event->as.mpi_lock_held, now);
	if (event->id != VS_EV_mpi_exit || event->as.mpi_exit.error)
		return;
	call = vs_window_call_of(job, event);
	if (call && (now->function == VS_MPI_Win_lock || now->function == VS_MPI_Win_lock_all))
		begin(holds, call->comm, call->self, call->target, now);
	if (call && holder &&
	    (now->function == VS_MPI_Win_unlock || now->function == VS_MPI_Win_unlock_all))
		end(holds, holder, vs_map_get(&holder->all, VS_KEY(call->comm->id, call->target)),
		    event->time, true);
}

void vs_end_holds(struct vs_holds *holds, int64_t time)
{
	VS_EACH_VALUE(struct holder, holder, holds->holders)
		end_all(holds, holder,
			holder->process->intact_since == VS_NEVER
				? holder->latest
				: MIN(time, holder->process->ending.time));
}

static void free_holder(void *value)
{
	struct holder *holder = value;

	vs_map_clear(&holder->all, free_hold);
	free(holder->free_slots.at);
	free(holder);
}

void vs_holds_clear(struct vs_holds *holds)
{
	vs_map_clear(&holds->holders, free_holder);
}
