/* Steps on a window and a file, and their faults. The bundled MPI has neither. */
#include "tests/random/mpi_team.h"

#include <stdio.h>
#include <stdlib.h>

#define INTS(count) (count), MPI_INT

enum { CELLS = 64, SHARE = 16, TOKEN = 60 };

/* The window is only the start of it, so that a put past its end harms nothing. */
static int exposed[2 * CELLS];
static MPI_Win window;
static MPI_File file;

static void open_both(void)
{
	char path[4096];

	snprintf(path, sizeof(path), "%s/data", getenv("CASE_DIR") ?: ".");
	MPI_Win_create(exposed, CELLS * sizeof(int), sizeof(int), MPI_INFO_NULL, team_comm,
		       &window);
	MPI_File_open(team_comm, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
}

static void close_both(void)
{
	MPI_File_close(&file);
	MPI_Win_free(&window);
}

static void put(const struct mpi_step *step, int target, int cell)
{
	MPI_Put(buffer[0], SHAPED(step->sent, SMALL), target, cell, SHAPED(step->received, SMALL),
		window);
}

/* All put beside each other at one rank, and all read the same cells of another. */
static void fence(const struct mpi_step *step, int cell)
{
	MPI_Win_fence(0, window);
	put(step, step->to, cell);
	MPI_Get(buffer[1], SHAPED(step->sent, SMALL), step->from, 0, INTS(SMALL), window);
	MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

/* The barriers keep locks apart from the other kinds of epoch. */
static void lock(const struct mpi_step *step)
{
	MPI_Barrier(team_comm);
	if (step->op == LOCKED) {
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, step->to, 0, window);
		put(step, step->to, 0);
		MPI_Win_unlock(step->to, window);
	} else {
		MPI_Win_lock_all(0, window);
		MPI_Accumulate(buffer[0], INTS(SMALL), step->to, 0, INTS(SMALL), MPI_SUM, window);
		MPI_Win_flush(step->to, window);
		MPI_Fetch_and_op(buffer[0], buffer[1], MPI_INT, step->to, 0, MPI_SUM, window);
		MPI_Win_unlock_all(window);
	}
	MPI_Barrier(team_comm);
}

static void post_and_start(const struct mpi_step *step)
{
	MPI_Group all, peer;

	MPI_Comm_group(team_comm, &all);
	MPI_Group_incl(all, 1, errs(step) ? &step->to : &step->from, &peer);
	if (team_rank == step->from) {
		MPI_Win_start(peer, 0, window);
		put(step, step->to, 0);
		MPI_Win_complete(window);
	} else if (team_rank == step->to) {
		MPI_Win_post(peer, 0, window);
		MPI_Win_wait(window);
	}
	MPI_Group_free(&peer);
	MPI_Group_free(&all);
}

static void play(const struct mpi_step *step)
{
	MPI_Offset own = (MPI_Offset)team_rank * SMALL * (int)sizeof(int);

	if (step->op == FENCED)
		fence(step, team_rank * SHARE);
	else if (step->op == LOCKED || step->op == SHARED)
		lock(step);
	else if (step->op == POSTED)
		post_and_start(step);
	else if (step->op == WRITE_ALL)
		MPI_File_write_at_all(file, own, buffer[0], SHAPED(step->sent, SMALL),
				      MPI_STATUS_IGNORE);
	else if (step->op == READ_AT && team_rank == step->from)
		MPI_File_read_at(file, own, buffer[1], SHAPED(step->received, SMALL),
				 MPI_STATUS_IGNORE);
}

static bool put_past_the_end(const struct mpi_step *step, int tag)
{
	if (errs(step))
		fence(step, CELLS);
	return errs(step);
}

static bool put_to_the_same_cells(const struct mpi_step *step, int tag)
{
	if (errs(step))
		fence(step, step->to * SHARE);
	return errs(step);
}

static bool put_outside_an_epoch(const struct mpi_step *step, int tag)
{
	play(step);
	if (errs(step))
		put(step, step->to, 0);
	return true;
}

/* The message would come only once its sender has had the lock. */
static bool receive_under_a_lock(const struct mpi_step *step, int tag)
{
	int target = third_rank(step);

	MPI_Barrier(team_comm);
	if (team_rank == step->to)
		MPI_Recv(buffer[1], INTS(1), step->from, TOKEN, team_comm, MPI_STATUS_IGNORE);
	if (errs(step) || team_rank == step->to) {
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
		put(step, target, 0);
		MPI_Win_flush(target, window);
		MPI_Send(buffer[0], INTS(1), errs(step) ? step->to : step->from, TOKEN, team_comm);
		MPI_Recv(buffer[1], INTS(1), step->to, TOKEN, team_comm, MPI_STATUS_IGNORE);
	}
	MPI_Barrier(team_comm);
	return true;
}

static const struct mpi_fault faults[] = {
	{ "rma-access/out-of-range", FENCED, FROM, GOES_UNNOTICED, put_past_the_end },
	{ "rma-access/conflict", FENCED, FROM | TO, GOES_UNNOTICED, put_to_the_same_cells },
	{ "mpi-error/epoch", LOCKED, FROM, ENDS_THE_JOB, put_outside_an_epoch },
	{ "collective-mismatch/skipped", FENCED, FROM, HANGS, skip },
	{ "collective-mismatch/skipped", WRITE_ALL, FROM, HANGS, skip },
	{ "deadlock/cycle", LOCKED, FROM | TO, HANGS, receive_under_a_lock },
};

const struct mpi_windows mpi_windows = { open_both, play, close_both, faults,
					 sizeof(faults) / sizeof(*faults) };
