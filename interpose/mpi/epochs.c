/* Locks and flushes, and post, start, complete and wait. A fence is a collective. */
#include "interpose/mpi/ask.h"
#include "interpose/mpi/call.h"

#include <stdlib.h>

/* An event must fit a ring. */
#define MAX_PEERS 2048

/* A lock that this process has, for checkpoints. */
struct lock {
	uint64_t key;
	struct vs_ev_mpi_lock_held event;
	UT_hash_handle hh;
};

/* Under the requests' lock. */
static struct lock *locks;

static int target_of(const struct vs_call *call)
{
	int target = vs_int(call, 'd');

	if (!vs_has(call, 'd'))
		return VS_ANY;
	return target == vs_abi.proc_null ? VS_PROC_NULL : target;
}

static bool is_exclusive(const struct vs_call *call)
{
	return vs_int(call, 'L') == vs_abi.lock_exclusive;
}

static bool is_unchecked(const struct vs_call *call)
{
	return vs_int(call, 'X') & vs_abi.mode_no_check;
}

/* Gives the event the group's ranks in the window. False if they cannot be told. */
static bool list_peers(struct vs_call *call, struct vs_ev_mpi_epoch *event)
{
	enum vs_direction direction =
		call->hook->function == VS_MPI_Win_start ? VS_SENT : VS_RECEIVED;
	uintptr_t group = vs_handle(vs_word(call, 'R')), members = 0;
	struct vs_comm *window = vs_call_comm(call);
	int size, *turns, *peers;
	bool is_known;

	if (window->rank < 0 || !vs_library_is_open() || !vs_looks_like_group(group) ||
	    !ASK(Group_size, group, AT(&size)) || size > MAX_PEERS)
		return false;
	if (!size)
		return true;
	turns = vs_call_buffer(call, VS_SIZES, 2 * (size_t)size * sizeof(int));
	if (!turns || !ASK(Win_get_group, window->key, AT(&members)))
		return false;
	peers = turns + size;
	for (int i = 0; i < size; i++)
		turns[i] = i;
	is_known = ASK(Group_translate_ranks, group, (uintptr_t)size, AT(turns),
		       vs_handle_at(&members, 0), AT(peers));
	ASK(Group_free, AT(&members));
	for (int i = 0; is_known && i < size; i++)
		turns[i] = (int)vs_comm_count_message(window, peers[i], direction);
	event->peers = peers;
	event->turns = (const uint32_t *)turns;
	event->peers_len = event->turns_len = is_known ? (uint16_t)size : 0;
	return is_known;
}

static void open_epoch(struct vs_call *call)
{
	struct vs_ev_mpi_epoch event = { VS_CALL_FIELDS(call), .comm = vs_call_comm(call)->id,
					 .target = target_of(call), .exclusive = is_exclusive(call),
					 .no_check = is_unchecked(call) };

	if (vs_has(call, 'R'))
		event.unknown = !list_peers(call, &event);
	vs_self.call = vs_emit_mpi_epoch(vs_self.tid, VS_OPENS_CALL, &event);
	call->opening = vs_origin_of(vs_self.call);
}

static void note_lock(struct vs_call *call, bool is_held)
{
	uint64_t key = (uint64_t)call->work.comm->id << 32 | (uint32_t)target_of(call);
	bool alone = vs_lock_requests();
	struct lock *lock;

	VS_HASH_FIND(locks, &key, lock);
	if (lock)
		HASH_DEL(locks, lock);
	free(lock);
	lock = is_held ? malloc(sizeof(*lock)) : NULL;
	if (lock) {
		lock->key = key;
		lock->event = (struct vs_ev_mpi_lock_held){ VS_CALL_FIELDS(call),
							    .comm = call->work.comm->id,
							    .target = target_of(call),
							    .exclusive = is_exclusive(call),
							    .no_check = is_unchecked(call) };
		VS_HASH_ADD(locks, lock);
		if (!lock->hh.tbl)
			free(lock);
	}
	vs_unlock_requests(alone);
}

static void finish_epoch(struct vs_call *call, enum vs_mpi_error error)
{
	enum vs_mpi_function function = call->hook->function;

	if (!error && (function == VS_MPI_Win_lock || function == VS_MPI_Win_lock_all))
		note_lock(call, true);
	if (!error && (function == VS_MPI_Win_unlock || function == VS_MPI_Win_unlock_all))
		note_lock(call, false);
}

void vs_restate_locks(void)
{
	for (const struct lock *lock = locks; lock; lock = lock->hh.next) {
		struct vs_ev_mpi_lock_held event = lock->event;

		vs_emit_as(vs_self.tid, 0, VS_EV_mpi_lock_held, &event.head);
	}
}

/* Nothing is freed, since another thread may have been changing the table at the fork. */
void vs_locks_disown(void)
{
	locks = NULL;
}

const struct vs_steps vs_epoch_steps = { NULL, open_epoch, finish_epoch };
