/* The epochs in which the target takes part: fences, and post, start, complete and wait. */
#include "transport/mpi/library.h"

enum { POST_TAG, COMPLETE_TAG };

int vs_check_assertion(int assertion, int allowed)
{
	return assertion & ~allowed
		       ? vs_fail(MPI_ERR_ASSERT, "%d is no assertion for this call", assertion)
		       : MPI_SUCCESS;
}

static int check_no_epoch(const struct vs_win *win)
{
	if (!win->locks && !win->started)
		return MPI_SUCCESS;
	return vs_fail(MPI_ERR_RMA_SYNC, win->locks ? "a lock is still held"
						    : "MPI_Win_start has had no MPI_Win_complete");
}

int vs_check_no_access(const struct vs_win *win)
{
	return win->has_fenced_access
		       ? vs_fail(MPI_ERR_RMA_SYNC, "an access has had no closing fence")
		       : check_no_epoch(win);
}

int vs_mpi_win_fence(int assertion, struct vs_win *win)
{
	int error = vs_check_assertion(assertion, MPI_MODE_NOSTORE | MPI_MODE_NOPUT |
							  MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED)
			    ?: check_no_epoch(win);

	if (error || win->posted)
		return error ?: vs_fail(MPI_ERR_RMA_SYNC, "MPI_Win_post has had no MPI_Win_wait");
	VS_WAIT_UNTIL(!win->pending);
	vs_meet(win->comm, VS_FENCE);
	win->is_fenced = !(assertion & MPI_MODE_NOSUCCEED);
	win->has_fenced_access = false;
	return MPI_SUCCESS;
}

static struct vs_request *tell(const struct vs_win *win, int peer, int tag)
{
	return vs_send_own(vs_bytes(NULL, 0), peer, win->comm->context, tag, VS_STANDARD);
}

static struct vs_request *hear(const struct vs_win *win, int peer, int tag)
{
	return vs_receive_own(vs_bytes(NULL, 0), peer, win->comm->context, tag);
}

static void mark_started(struct vs_win *win, bool is_started)
{
	int *ranks = vs_ranks_in(win->comm->group);

	for (int i = 0; i < win->started->size; i++)
		win->members[ranks[win->started->ranks[i]]].is_started = is_started;
	free(ranks);
}

int vs_mpi_win_post(struct vs_group *group, int assertion, struct vs_win *win)
{
	int error =
		vs_check_assertion(assertion, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT)
			?: vs_check_subgroup(win->comm, group);

	if (error || win->posted)
		return error ?: vs_fail(MPI_ERR_RMA_SYNC, "the window is posted already");
	win->posted = vs_hold(group);
	win->completes = vs_new((size_t)group->size, sizeof(*win->completes));
	for (int i = 0; i < group->size; i++) {
		win->completes[i] = hear(win, group->ranks[i], COMPLETE_TAG);
		if (!(assertion & MPI_MODE_NOCHECK))
			vs_release(tell(win, group->ranks[i], POST_TAG));
	}
	return MPI_SUCCESS;
}

int vs_mpi_win_start(struct vs_group *group, int assertion, struct vs_win *win)
{
	int error = vs_check_assertion(assertion, MPI_MODE_NOCHECK) ?: vs_check_subgroup(win->comm, group) ?: vs_check_no_access(win);

	if (error)
		return error;
	win->started = vs_hold(group);
	for (int i = 0; i < group->size && !(assertion & MPI_MODE_NOCHECK); i++)
		vs_finish(hear(win, group->ranks[i], POST_TAG), MPI_STATUS_IGNORE);
	mark_started(win, true);
	return MPI_SUCCESS;
}

int vs_mpi_win_complete(struct vs_win *win)
{
	if (!win->started)
		return vs_fail(MPI_ERR_RMA_SYNC, "there was no MPI_Win_start");
	VS_WAIT_UNTIL(!win->pending);
	for (int i = 0; i < win->started->size; i++)
		vs_finish(tell(win, win->started->ranks[i], COMPLETE_TAG), MPI_STATUS_IGNORE);
	mark_started(win, false);
	vs_release(win->started);
	win->started = NULL;
	return MPI_SUCCESS;
}

int vs_mpi_win_wait(struct vs_win *win)
{
	if (!win->posted)
		return vs_fail(MPI_ERR_RMA_SYNC, "there was no MPI_Win_post");
	for (int i = 0; i < win->posted->size; i++)
		vs_finish(win->completes[i], MPI_STATUS_IGNORE);
	free(win->completes);
	vs_release(win->posted);
	win->posted = NULL;
	return MPI_SUCCESS;
}

int vs_mpi_win_test(struct vs_win *win, int *flag)
{
	vs_progress();
	*flag = true;
	for (int i = 0; win->posted && i < win->posted->size; i++)
		*flag &= win->completes[i]->is_done;
	return *flag ? vs_mpi_win_wait(win) : MPI_SUCCESS;
}
