/* The epochs in which the target takes no part: locks and flushes. A lock is held when its call
 * returns. */
#include "transport/mpi/library.h"

static int check_may_lock(const struct vs_win *win, int assertion)
{
	if (vs_is_hinted(win->hints, "no_locks"))
		return vs_fail(MPI_ERR_RMA_SYNC, "the window has the hint no_locks");
	return vs_check_assertion(assertion, MPI_MODE_NOCHECK);
}

static void lock(struct vs_win *win, int rank, int type, int assertion)
{
	struct vs_member *member = &win->members[rank];

	win->locks++;
	member->lock = type;
	member->is_unchecked = assertion & MPI_MODE_NOCHECK;
	if (!member->is_unchecked)
		vs_acquire(win, rank, VS_EPOCH_LOCK, type == MPI_LOCK_EXCLUSIVE);
}

static void unlock(struct vs_win *win, int rank)
{
	struct vs_member *member = &win->members[rank];

	if (!member->is_unchecked)
		vs_relinquish(win, rank, VS_EPOCH_LOCK, member->lock == MPI_LOCK_EXCLUSIVE);
	member->lock = 0;
	win->locks--;
}

int vs_mpi_win_lock(int type, int rank, int assertion, struct vs_win *win)
{
	int error = vs_check_member(win, rank) ?: check_may_lock(win, assertion);

	/* Locks on single ranks may be held together. */
	if (!error && (!win->locks || win->is_all_locked))
		error = vs_check_no_access(win);
	if (type != MPI_LOCK_SHARED && type != MPI_LOCK_EXCLUSIVE)
		return vs_fail(MPI_ERR_LOCKTYPE, "%d is neither MPI_LOCK_SHARED nor _EXCLUSIVE",
			       type);
	win->null_locks += !error && rank == MPI_PROC_NULL;
	if (error || rank == MPI_PROC_NULL)
		return error;
	if (win->members[rank].lock)
		return vs_fail(MPI_ERR_RMA_SYNC, "rank %d is locked already", rank);
	lock(win, rank, type, assertion);
	return MPI_SUCCESS;
}

int vs_mpi_win_lock_all(int assertion, struct vs_win *win)
{
	int error = vs_check_no_access(win) ?: check_may_lock(win, assertion);

	for (int rank = 0; rank < win->comm->group->size && !error; rank++)
		lock(win, rank, MPI_LOCK_SHARED, assertion);
	win->is_all_locked |= !error;
	return error;
}

/* A program may loop on one of these until another rank has written. */
int vs_mpi_win_sync(struct vs_win *win)
{
	vs_progress();
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return MPI_SUCCESS;
}

static int flush(struct vs_win *win, const unsigned *pending)
{
	if (!*pending)
		return vs_mpi_win_sync(win);
	VS_WAIT_UNTIL(!*pending);
	return MPI_SUCCESS;
}

int vs_mpi_win_flush(int rank, struct vs_win *win)
{
	int error = vs_check_member(win, rank);

	if (error || rank == MPI_PROC_NULL)
		return error;
	if (!win->members[rank].lock)
		return vs_fail(MPI_ERR_RMA_SYNC, "there is no lock on rank %d", rank);
	return flush(win, &win->members[rank].pending);
}

int vs_mpi_win_flush_all(struct vs_win *win)
{
	return win->locks || win->null_locks ? flush(win, &win->pending)
					     : vs_fail(MPI_ERR_RMA_SYNC, "no lock is held");
}

int vs_mpi_win_unlock(int rank, struct vs_win *win)
{
	int error = win->is_all_locked
			    ? vs_fail(MPI_ERR_RMA_SYNC, "MPI_Win_lock_all needs MPI_Win_unlock_all")
			    : vs_mpi_win_flush(rank, win);

	if (!error && rank != MPI_PROC_NULL)
		unlock(win, rank);
	else if (!error && win->null_locks)
		win->null_locks--;
	return error;
}

int vs_mpi_win_unlock_all(struct vs_win *win)
{
	if (!win->is_all_locked)
		return vs_fail(MPI_ERR_RMA_SYNC, "there was no MPI_Win_lock_all");
	flush(win, &win->pending);
	for (int rank = 0; rank < win->comm->group->size; rank++)
		unlock(win, rank);
	win->is_all_locked = false;
	return MPI_SUCCESS;
}
