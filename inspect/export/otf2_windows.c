/* One-sided communication in OTF2's terms. */
#include "inspect/export/otf2.h"
#include "inspect/timeline/events.h"

#include <sys/param.h>

static struct vs_otf2_record record_of(const struct vs_otf2 *otf2, enum vs_record_kind kind,
				       const struct vs_comm *window, int target)
{
	return (struct vs_otf2_record){ .kind = kind,
					.comm = vs_otf2_ref(otf2, window),
					.peer = target < 0 ? OTF2_UNDEFINED_UINT32
							   : (uint32_t)target };
}

static OTF2_RmaAtomicType atomic_type(const struct vs_rma *access, bool fetches)
{
	if (access->at.function == VS_MPI_Compare_and_swap)
		return OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP;
	return fetches ? OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE
		       : OTF2_RMA_ATOMIC_TYPE_ACCUMULATE;
}

static void start_access(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_rma *access)
{
	struct vs_otf2_record record = record_of(otf2,
						 access->effect == VS_RMA_WRITES  ? VS_R_PUT
						 : access->effect == VS_RMA_READS ? VS_R_GET
										  : VS_R_ATOMIC,
						 access->comm, access->target);
	bool fetches = vs_mpi_takes(vs_mpi_info(access->at.function), 'B');
	uint64_t bytes = (uint64_t)MAX(access->bytes, 0);

	record.request = access->at.seq;
	record.operation = atomic_type(access, fetches);
	record.bytes = vs_only_fetches(access) ? 0 : bytes;
	record.received = fetches ? bytes : 0;
	vs_otf2_add(otf2, lane, record);
}

/* The model tells of these while it applies an event, before the walk has come to its lane. */
static void note_completion(struct vs_otf2 *otf2, const struct vs_rma *access,
			    enum vs_record_kind kind)
{
	struct vs_otf2_record record = record_of(otf2, kind, access->comm, access->target);

	record.request = access->at.seq;
	if (access->at.time >= otf2->window.from)
		VS_PUSH(otf2->completions, record);
}

static void on_release(void *otf2, struct vs_rma *access)
{
	note_completion(otf2, access, VS_R_RMA_DONE);
}

static void on_end(void *otf2, struct vs_rma *access)
{
	if (access->ended.process && !vs_only_fetches(access))
		note_completion(otf2, access, VS_R_RMA_DONE_THERE);
}

static void add_lock_record(struct vs_otf2 *otf2, const struct vs_hold *hold,
			    enum vs_record_kind kind)
{
	struct vs_otf2_record record = record_of(otf2, kind, hold->window, hold->target);

	record.operation = hold->exclusive ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED;
	vs_otf2_add(otf2, otf2->lane, record);
}

static void on_lock(void *otf2, const struct vs_hold *hold)
{
	add_lock_record(otf2, hold, VS_R_LOCKED);
}

static void on_unlock(void *otf2, const struct vs_hold *hold, int64_t time, bool is_released)
{
	if (is_released)
		add_lock_record(otf2, hold, VS_R_UNLOCKED);
}

/* False if a member left no trace. */
static bool find_group(struct vs_otf2 *otf2, const struct vs_comm *window,
		       const struct vs_group_epoch *epoch, uint32_t *index)
{
	size_t count = epoch->peers.len, size = count * sizeof(struct vs_process *);
	VS_LOCAL_ARRAY(const struct vs_process *, members);
	size_t known = vs_map_count(&otf2->groups);
	struct vs_otf2_group *group;

	VS_EACH(peer, epoch->peers) {
		if (!vs_member(window, *peer))
			return false;
		VS_PUSH(members, vs_member(window, *peer));
	}
	group = vs_map_ensure(&otf2->groups, VS_KEY(count ? vs_digest(members.at, size) : 0, count),
			      sizeof(*group) + size);
	if (vs_map_count(&otf2->groups) > known) {
		*group = (struct vs_otf2_group){ (uint32_t)known, (uint32_t)count };
		for (size_t i = 0; i < count; i++)
			group->members[i] = members.at[i];
	}
	*index = group->index;
	return true;
}

static void start_group_sync(struct vs_otf2 *otf2, struct vs_lane *lane,
			     const struct vs_window_call *call, bool exposes, bool closes)
{
	const struct vs_window_member *own = &call->comm->window->members[call->self];
	const struct vs_group_epoch *epoch = exposes ? &own->exposure : &own->access;
	struct vs_otf2_record record = record_of(otf2, VS_R_GROUP_SYNC, call->comm, VS_ANY);
	uint32_t group;

	if (!epoch->at.process || own->has_unlisted_group ||
	    !find_group(otf2, call->comm, epoch, &group))
		return;
	record.tag = group;
	record.operation = closes ? OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY
				  : OTF2_RMA_SYNC_LEVEL_NONE;
	vs_otf2_add_at_return(otf2, lane, record);
}

static void follow_epoch(struct vs_otf2 *otf2, struct vs_lane *lane,
			 const struct vs_window_call *call, const struct vs_ev_mpi_epoch *epoch)
{
	struct vs_otf2_record record = record_of(otf2, VS_R_LOCK, call->comm, call->target);

	switch (epoch->function) {
	case VS_MPI_Win_lock:
	case VS_MPI_Win_lock_all:
		record.operation = epoch->exclusive ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED;
		vs_otf2_add(otf2, lane, record);
		break;
	case VS_MPI_Win_post:
	case VS_MPI_Win_start:
		start_group_sync(otf2, lane, call, epoch->function == VS_MPI_Win_post, false);
		break;
	case VS_MPI_Win_complete:
	case VS_MPI_Win_wait:
	case VS_MPI_Win_test:
		start_group_sync(otf2, lane, call, epoch->function != VS_MPI_Win_complete, true);
		break;
	default:
		break;
	}
}

static void start_collective(struct vs_otf2 *otf2, struct vs_lane *lane,
			     const struct vs_comm *window, OTF2_CollectiveOp operation)
{
	struct vs_otf2_record record = record_of(otf2, VS_R_RMA_COLLECTIVE, window, VS_ANY);

	record.operation = operation;
	record.request = lane->call.at.seq;
	if (lane->call.at.process)
		vs_otf2_open_request(otf2, lane, record, VS_R_RMA_COLLECTIVE,
				     VS_R_RMA_COLLECTIVE_DONE);
}

/* Only now is there a window that the collective's end can name. */
static void create(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_comm *window)
{
	unsigned function = lane->call.at.function;
	struct vs_lane before = *lane;

	before.time = vs_otf2_location(otf2, lane->process, lane->tid)->latest;
	start_collective(otf2, &before, window,
			 function == VS_MPI_Win_allocate || function == VS_MPI_Win_allocate_shared
				 ? OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE
				 : OTF2_COLLECTIVE_OP_CREATE_HANDLE);
	vs_otf2_add(otf2, lane, record_of(otf2, VS_R_WINDOW_MADE, window, VS_ANY));
}

static void follow_collective(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_op *op)
{
	if (op->at.function == VS_MPI_Win_fence)
		start_collective(otf2, lane, op->comm, OTF2_COLLECTIVE_OP_BARRIER);
	if (op->at.function != VS_MPI_Win_free)
		return;
	start_collective(otf2, lane, op->comm,
			 op->comm->made.function == VS_MPI_Win_allocate ||
					 op->comm->made.function == VS_MPI_Win_allocate_shared
				 ? OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE
				 : OTF2_COLLECTIVE_OP_DESTROY_HANDLE);
	vs_otf2_add_at_return(otf2, lane, record_of(otf2, VS_R_WINDOW_FREED, op->comm, VS_ANY));
}

void vs_otf2_follow_windows(struct vs_otf2 *otf2, struct vs_lane *lane,
			    const struct vs_event *event)
{
	const struct vs_window_call *call = vs_window_call_of(otf2->job, event);
	const struct vs_op *op = vs_joined_op(otf2->job);
	const struct vs_comm *made =
		event->id == VS_EV_mpi_comm && !event->first_seq
			? vs_comm_numbered(lane->process, event->as.mpi_comm.comm)
			: NULL;

	/* At any other event, the model has only given up on them. */
	if (event->id == VS_EV_mpi_exit || event->id == VS_EV_mpi_done) {
		VS_EACH(record, otf2->completions)
			vs_otf2_add(otf2, lane, *record);
	}
	otf2->completions.len = 0;
	if (made && made->type == VS_WINDOW)
		create(otf2, lane, made);
	else if (event->id == VS_EV_mpi_access && call && call->access)
		start_access(otf2, lane, call->access);
	else if (event->id == VS_EV_mpi_epoch && call)
		follow_epoch(otf2, lane, call, &event->as.mpi_epoch);
	else if (event->id == VS_EV_mpi_collective && op && op->comm && op->comm->type == VS_WINDOW)
		follow_collective(otf2, lane, op);
}

void vs_otf2_watch_windows(struct vs_otf2 *otf2)
{
	otf2->holds = (struct vs_holds){ .data = otf2, .began = on_lock, .ended = on_unlock };
	vs_observe_mpi(otf2->job, (struct vs_mpi_observer){ .data = otf2,
							    .access_released = on_release,
							    .access_ended = on_end });
}

void vs_otf2_forget_windows(struct vs_otf2 *otf2)
{
	vs_holds_clear(&otf2->holds);
	vs_map_clear(&otf2->groups, free);
	free(otf2->completions.at);
}
