#include "tests/mpi/jobs/calls/calls.h"

static int deleted;

static int count_deletion(MPI_Win win, int keyval, void *value, void *state)
{
	deleted += value == &deleted;
	return MPI_SUCCESS;
}

static void check_attributes_and_errors(void)
{
	int cells[4], key, has, *flavor;
	MPI_Aint *size;
	MPI_Win win;
	void *base;

	MPI_Win_create(cells, sizeof(cells), sizeof(int), MPI_INFO_NULL, WORLD, &win);
	MPI_Win_get_attr(win, MPI_WIN_BASE, &base, &has);
	MPI_Win_get_attr(win, MPI_WIN_SIZE, &size, &has);
	MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavor, &has);
	CHECK(has && base == cells && *size == sizeof(cells) && *flavor == MPI_WIN_FLAVOR_CREATE);
	MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &key, NULL);
	MPI_Win_set_attr(win, key, &deleted);
	MPI_Win_free_keyval(&key);
	MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
	CHECK(class_of(MPI_Put(cells, 1, MPI_INT, 0, 0, 1, MPI_INT, win)) == MPI_ERR_RMA_SYNC);
	CHECK(class_of(MPI_Win_unlock(0, win)) == MPI_ERR_RMA_SYNC);
	CHECK(class_of(MPI_Win_complete(win)) == MPI_ERR_RMA_SYNC);
	CHECK(class_of(MPI_Win_lock(MPI_LOCK_SHARED, size_of(WORLD), 0, win)) == MPI_ERR_RANK);
	MPI_Win_free(&win);
	CHECK(win == MPI_WIN_NULL && deleted == 1);
}

/* A pair has a gap, and the target takes every other one. */
static void check_accumulates(void)
{
	int rank = rank_in(WORLD), last = size_of(WORLD) - 1;
	struct {
		double value;
		int rank;
	} own[2] = { { rank, rank }, { -rank, rank } },
	  best[3] = { { -1, -1 }, { 9, 9 }, { -1, -1 } };
	MPI_Datatype others;
	MPI_Win win;

	MPI_Type_vector(2, 1, 2, MPI_DOUBLE_INT, &others);
	MPI_Type_commit(&others);
	MPI_Win_create(best, sizeof(best), 1, MPI_INFO_NULL, WORLD, &win);
	MPI_Win_fence(0, win);
	MPI_Accumulate(own, 2, MPI_DOUBLE_INT, 0, 0, 1, others, MPI_MAXLOC, win);
	MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
	CHECK(rank || (best[0].rank == last && best[1].value == 9 && best[2].rank == 0));
	MPI_Win_free(&win);
	MPI_Type_free(&others);
}

static void check_requests_on_shared_memory(void)
{
	int rank = rank_in(WORLD), next = (rank + 1) % size_of(WORLD), unit, *own, *theirs, old,
	    got;
	MPI_Request requests[2];
	MPI_Aint size;
	MPI_Win win;

	MPI_Win_allocate_shared(2 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &own, &win);
	MPI_Win_shared_query(win, next, &size, &unit, &theirs);
	CHECK(size == 2 * sizeof(int) && unit == sizeof(int) && theirs == own + 2 * (next - rank));
	MPI_Win_lock_all(0, win);
	own[0] = own[1] = rank;
	MPI_Win_sync(win);
	MPI_Barrier(WORLD);
	MPI_Rget(&got, 1, MPI_INT, next, 0, 1, MPI_INT, win, &requests[0]);
	MPI_Rget_accumulate(&(int){ 3 }, 1, MPI_INT, &old, 1, MPI_INT, next, 1, 1, MPI_INT,
			    MPI_PROD, win, &requests[1]);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	MPI_Win_flush(next, win);
	CHECK(got == next && old == next && theirs[1] == 3 * next);
	MPI_Win_unlock_all(win);
	MPI_Win_free(&win);
}

void check_windows(void)
{
	check_attributes_and_errors();
	check_accumulates();
	check_requests_on_shared_memory();
}
