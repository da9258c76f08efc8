/* Follows each member of a window through its epochs. */
#include "replay/layers/mpi/ops.h"

static struct vs_rma_window *window_of(struct vs_comm *comm)
{
	if (!comm->window) {
		comm->window =
			vs_alloc(1, sizeof(*comm->window) +
					    (size_t)comm->size * sizeof(struct vs_window_member));
		comm->window->size = comm->size;
	}
	return comm->window;
}

void vs_window_free(struct vs_rma_window *window)
{
	if (!window)
		return;
	for (int i = 0; i < window->size; i++) {
		vs_drop_accesses(&window->members[i]);
		free(window->members[i].exposure.peers.at);
		free(window->members[i].access.peers.at);
	}
	vs_map_clear(&window->locks, free);
	vs_map_clear(&window->pairs, free);
	free(window);
}

/* NULL unless it is a window whose members are known. */
static const struct vs_handle *find_window(const struct vs_process *process, uint32_t id)
{
	const struct vs_handle *handle = vs_map_get(&vs_mpi(process)->handles, VS_KEY(id));

	return handle && handle->comm && handle->comm->type == VS_WINDOW && window_of(handle->comm)
		       ? handle
		       : NULL;
}

static struct vs_window_member *own_member(const struct vs_window_call *call)
{
	return &call->comm->window->members[call->self];
}

static void clear_call(struct vs_window_call *call)
{
	vs_rma_put(call->access);
	vs_comm_put(call->comm);
	*call = (struct vs_window_call){ 0 };
}

static void free_call(void *call)
{
	if (call)
		clear_call(call);
	free(call);
}

void vs_forget_window_calls(struct vs_thread *thread)
{
	clear_call(&vs_mpi_thread(thread)->windows.latest);
	vs_map_clear(&vs_mpi_thread(thread)->windows.tests, free_call);
}

/* NULL if the model cannot follow it. */
static struct vs_window_call *open_call(struct vs_thread *thread, uint32_t id, int target,
					const struct vs_mark *at)
{
	const struct vs_handle *handle = find_window(at->process, id);
	struct vs_mpi_thread *own = vs_mpi_thread(thread);
	struct vs_window_call *call = &own->windows.latest;

	clear_call(call);
	if (at->function != VS_MPI_Win_test)
		vs_map_clear(&own->windows.tests, free_call);
	vs_mpi_job(at->process->job)->window_calls++;
	vs_mpi_job(at->process->job)->unfollowed += id && !handle && !at->process->wrapped;
	own->call.hidden = !handle;
	if (!handle || (target != VS_ANY && (target < 0 || target >= handle->comm->size)))
		return NULL;
	*call = (struct vs_window_call){ vs_comm_get(handle->comm), at->seq, handle->self, target,
					 NULL };
	return call;
}

static struct vs_op *open_access(struct vs_thread *thread, const struct vs_ev_mpi_access *event,
				 const struct vs_mark *at)
{
	struct vs_window_call *call = open_call(
		thread, event->comm, event->target == VS_ANY ? VS_NO_RANK : event->target, at);

	if (call)
		call->access = vs_rma_get(vs_start_access(call, event, at));
	return event->op_id ? vs_start_one_sided(event->op_id, call ? call->access : NULL, at)
			    : NULL;
}

const struct vs_rma *vs_joined_access(const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_thread *thread =
		event->id == VS_EV_mpi_access
			? vs_map_get(&job->joined.at.process->threads, VS_KEY(event->as.head.tid))
			: NULL;

	return thread ? vs_mpi_thread(thread)->windows.latest.access : NULL;
}

static void add_lock(struct vs_rma_window *window, struct vs_lock lock)
{
	free(vs_map_put(&window->locks, VS_KEY(lock.origin, lock.target),
			vs_copy(&lock, 1, sizeof(lock))));
}

static struct vs_epoch_pair *pair_of(const struct vs_window_call *call, int origin, int target)
{
	return vs_map_ensure(&call->comm->window->pairs, VS_KEY(origin, target),
			     sizeof(struct vs_epoch_pair));
}

static void open_group_epoch(const struct vs_window_call *call, const struct vs_ev_mpi_epoch *event,
			     const struct vs_mark *at)
{
	bool posts = event->function == VS_MPI_Win_post;
	struct vs_group_epoch *epoch =
		posts ? &own_member(call)->exposure : &own_member(call)->access;

	epoch->at = *at;
	epoch->peers.len = 0;
	own_member(call)->has_unlisted_group |= event->unknown;
	for (size_t i = 0; i < event->peers_len && i < event->turns_len; i++) {
		int peer = event->peers[i];
		struct vs_epoch_pair *pair;

		if (peer < 0 || peer >= call->comm->size)
			continue;
		VS_PUSH(epoch->peers, peer);
		pair = posts ? pair_of(call, peer, call->self) : pair_of(call, call->self, peer);
		*(posts ? &pair->posted : &pair->started) = event->turns[i];
		if (posts)
			pair->post_seqs[pair->posted % 2] = at->seq;
		else
			pair->completing = pair->completed = pair->started - 1;
	}
}

static void open_epoch(struct vs_thread *thread, const struct vs_ev_mpi_epoch *event,
		       const struct vs_mark *at)
{
	const struct vs_window_call *call = open_call(thread, event->comm, event->target, at);

	if (!call)
		return;
	switch (event->function) {
	case VS_MPI_Win_lock:
	case VS_MPI_Win_lock_all:
		add_lock(call->comm->window,
			 (struct vs_lock){ *at, call->self, call->target, event->exclusive,
					   event->no_check, false });
		break;
	case VS_MPI_Win_post:
	case VS_MPI_Win_start:
		open_group_epoch(call, event, at);
		break;
	case VS_MPI_Win_complete:
		VS_EACH(peer, own_member(call)->access.peers) {
			struct vs_epoch_pair *pair = pair_of(call, call->self, *peer);

			pair->completing = pair->started;
		}
		break;
	case VS_MPI_Win_test:
		vs_comm_get(call->comm);
		free_call(vs_map_put(&vs_mpi_thread(thread)->windows.tests, VS_KEY(call->comm->id),
				     vs_copy(call, 1, sizeof(*call))));
		break;
	default:
		break;
	}
}

static void close_group_epoch(struct vs_group_epoch *epoch)
{
	epoch->at.process = NULL;
	epoch->peers.len = 0;
}

static void complete(const struct vs_window_call *call, const struct vs_mark *at)
{
	vs_end_accesses(own_member(call), VS_ANY, at);
	VS_EACH(peer, own_member(call)->access.peers) {
		struct vs_epoch_pair *pair = pair_of(call, call->self, *peer);

		pair->completed = pair->started;
	}
	close_group_epoch(&own_member(call)->access);
}

static void succeed(const struct vs_window_call *call, const struct vs_mark *at)
{
	struct vs_map *locks = &call->comm->window->locks;
	struct vs_lock *lock = vs_map_get(locks, VS_KEY(call->self, call->target));

	switch (at->function) {
	case VS_MPI_Win_lock:
		/* A rank may use its own memory as soon as it has locked that. */
		if (lock)
			lock->is_granted |= call->target == call->self;
		break;
	case VS_MPI_Win_unlock:
	case VS_MPI_Win_unlock_all:
		vs_end_accesses(own_member(call), call->target, at);
		free(vs_map_take(locks, VS_KEY(call->self, call->target)));
		break;
	case VS_MPI_Win_flush:
	case VS_MPI_Win_flush_all:
		vs_end_accesses(own_member(call), call->target, at);
		break;
	case VS_MPI_Win_flush_local:
	case VS_MPI_Win_flush_local_all:
		vs_release_accesses(own_member(call), call->target, at);
		break;
	case VS_MPI_Win_complete:
		complete(call, at);
		break;
	case VS_MPI_Win_wait:
	case VS_MPI_Win_test:
		close_group_epoch(&own_member(call)->exposure);
		break;
	default:
		break;
	}
}

static void fail(const struct vs_window_call *call, const struct vs_mark *at)
{
	if (call->access)
		vs_refuse_access(call->access);
	else if (at->function == VS_MPI_Win_lock || at->function == VS_MPI_Win_lock_all)
		free(vs_map_take(&call->comm->window->locks, VS_KEY(call->self, call->target)));
	else if (at->function == VS_MPI_Win_post)
		close_group_epoch(&own_member(call)->exposure);
	else if (at->function == VS_MPI_Win_start)
		close_group_epoch(&own_member(call)->access);
}

static void leave_collective(const struct vs_op *op, const struct vs_mark *at)
{
	struct vs_window_member *member = &window_of(op->comm)->members[op->self];

	if (at->function != VS_MPI_Win_fence && at->function != VS_MPI_Win_free)
		return;
	vs_end_accesses(member, VS_ANY, at);
	member->fence = op->at.turn;
}

void vs_window_call_returns(struct vs_thread *thread, int error, const struct vs_mark *at)
{
	const struct vs_mpi_thread *own = vs_mpi_thread(thread);
	const struct vs_window_call *call = &own->windows.latest;

	if (!error)
		at->process->progress = at->process->job->progress = at->time;
	if (call->comm && call->seq == own->call.at.seq)
		(error ? fail : succeed)(call, &own->call.at);
	VS_EACH(op, own->call.ops)
		if (!error && (*op)->comm && (*op)->comm->type == VS_WINDOW)
			leave_collective(*op, &own->call.at);
}

static void restate_lock(const struct vs_ev_mpi_lock_held *event, const struct vs_mark *at)
{
	const struct vs_handle *handle = find_window(at->process, event->comm);
	struct vs_mark call = *at;

	if (!handle || !vs_has_gaps(at->process) ||
	    vs_lock_on(handle->comm->window, handle->self, event->target) ||
	    (event->target != VS_ANY && (event->target < 0 || event->target >= handle->comm->size)))
		return;
	call.in_call = true;
	call.function = event->function;
	add_lock(handle->comm->window,
		 (struct vs_lock){ call, handle->self, event->target, event->exclusive,
				   event->no_check, false });
}

static struct vs_window_member *find_member(const struct vs_mark *at, uint32_t id)
{
	const struct vs_handle *handle = find_window(at->process, id);

	return handle ? &handle->comm->window->members[handle->self] : NULL;
}

static void expose(struct vs_window_member *member, const struct vs_ev_mpi_window *event,
		   const struct vs_mark *at)
{
	if (!member || event->size < 0 || event->unit < 0)
		return;
	member->made = *at;
	member->size = event->size;
	member->unit = event->unit;
}

struct vs_op *vs_windows_apply(struct vs_thread *thread, const struct vs_event *event,
			       const struct vs_mark *at)
{
	const union vs_payload *as = &event->as;

	if (event->id == VS_EV_mpi_access)
		return open_access(thread, &as->mpi_access, at);
	if (event->id == VS_EV_mpi_epoch)
		open_epoch(thread, &as->mpi_epoch, at);
	else if (event->id == VS_EV_mpi_lock_held)
		restate_lock(&as->mpi_lock_held, at);
	else if (event->id == VS_EV_mpi_window)
		expose(find_member(at, as->mpi_window.comm), &as->mpi_window, at);
	else if (event->id == VS_EV_mpi_attach && find_member(at, as->mpi_attach.comm))
		vs_attach(find_member(at, as->mpi_attach.comm), &as->mpi_attach);
	return NULL;
}

void vs_finish_windows(struct vs_process *process)
{
	VS_EACH_VALUE(struct vs_handle, handle, vs_mpi(process)->handles)
		if (handle->comm && handle->comm->window)
			vs_give_up_accesses(&handle->comm->window->members[handle->self]);
}

/* Any epoch may have ended in the gap. A checkpoint tells of the locks that are still held. */
void vs_windows_note_gap(struct vs_process *process)
{
	VS_EACH_VALUE(struct vs_handle, handle, vs_mpi(process)->handles) {
		struct vs_rma_window *window = handle->comm ? handle->comm->window : NULL;

		if (!window)
			continue;
		vs_end_accesses(&window->members[handle->self], VS_ANY, NULL);
		window->members[handle->self].fence = 0;
		close_group_epoch(&window->members[handle->self].exposure);
		close_group_epoch(&window->members[handle->self].access);
		VS_EACH_VALUE(struct vs_lock, lock, window->locks)
			if (lock->origin == handle->self)
				free(vs_map_take(&window->locks,
						 VS_KEY(lock->origin, lock->target)));
	}
}
