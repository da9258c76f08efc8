/* All ranks follow one order of steps, so without a fault the team always finishes. */
#include "tests/random/mpi_team.h"

#include "tests/random/dice.h"
#include "tests/random/plan.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LARGE = 1 << 15, SPARE_TAG = 99 };

MPI_Comm team_comm, spare_comm;
int team_rank, team_size, exit_status, buffer[2][1 << 16];
MPI_Datatype shapes[SHAPES];

void plan_mpi_team(struct mpi_team *team, const struct mpi_fault *fault)
{
	*team = (struct mpi_team){ .ranks = 3 + below(2), .fault = fault };
	team->rounds = 5 + below(5);
	team->round = 3 + below(team->rounds - 4);
	team->step = below(MPI_STEPS - 1);
	for (struct mpi_step *step = team->steps; step < team->steps + MPI_STEPS; step++) {
		step->op = HAS_WINDOWS && below(3) ? FENCED + below(MPI_OPS - FENCED)
						   : below(ALLREDUCE);
		step->from = below(team->ranks);
		step->to = (step->from + 1 + below(team->ranks - 1)) % team->ranks;
		step->count = below(4) ? SMALL : LARGE;
		step->sent = below(SHAPES);
		step->received = below(SHAPES);
	}
	team->steps[MPI_STEPS - 1].op = ALLREDUCE;
	if (!fault)
		return;
	team->steps[team->step].op = fault->op;
	/* So that a rank which leaves out a collective next waits for a message. */
	if (fault->op >= ALLREDUCE)
		team->steps[team->step + 1].op = RING;
}

void add_survived_error(struct mpi_team *team)
{
	team->survived = below(2) ? "message-truncated" : "mpi-error/argument";
	if (team->fault && !strcmp(team->fault->name, team->survived))
		team->survived = NULL;
}

void print_mpi_verdict(const struct mpi_team *team, int first)
{
	const struct mpi_step *step = &team->steps[team->step];

	print_finding(team->fault->name, first + step->from,
		      first + (team->fault->blames & TO ? step->to : step->from));
}

void print_survived_verdict(const struct mpi_team *team, int first)
{
	print_finding(team->survived, first, first + !strcmp(team->survived, "message-truncated"));
}

static void survive(const char *error)
{
	MPI_Comm_set_errhandler(team_comm, MPI_ERRORS_RETURN);
	if (team_rank == 0)
		MPI_Send(buffer[0], strcmp(error, "message-truncated") ? -1 : 8, MPI_INT, 1,
			 SPARE_TAG, team_comm);
	if (team_rank == 1 && !strcmp(error, "message-truncated"))
		MPI_Recv(buffer[1], 4, MPI_INT, 0, SPARE_TAG, team_comm, MPI_STATUS_IGNORE);
	MPI_Comm_set_errhandler(team_comm, MPI_ERRORS_ARE_FATAL);
}

/* None spans more than twice what it holds. */
static void make_shapes(void)
{
	shapes[0] = MPI_INT;
	MPI_Type_contiguous(2, MPI_INT, &shapes[1]);
	MPI_Type_vector(2, 1, 2, MPI_INT, &shapes[2]);
	MPI_Type_indexed(2, (int[]){ 1, 1 }, (int[]){ 3, 0 }, MPI_INT, &shapes[3]);
	MPI_Type_create_struct(2, (int[]){ 1, 1 }, (MPI_Aint[]){ 0, 3 * sizeof(int) },
			       (MPI_Datatype[]){ MPI_INT, MPI_INT }, &shapes[4]);
	for (int i = 1; i < SHAPES; i++)
		MPI_Type_commit(&shapes[i]);
}

/* Two sends read the same ints, and two receives take turns in one buffer. */
static void weave(int count, int tag)
{
	MPI_Request requests[4];
	MPI_Status statuses[4];
	MPI_Datatype every_other;

	MPI_Type_vector(count, 1, 2, MPI_INT, &every_other);
	MPI_Type_commit(&every_other);
	for (int i = 0; i < 2; i++) {
		MPI_Irecv(buffer[1] + i, 1, every_other, (team_rank + 1) % team_size, tag,
			  team_comm, &requests[i]);
		MPI_Isend(buffer[0], count, MPI_INT, (team_rank + team_size - 1) % team_size, tag,
			  team_comm, &requests[2 + i]);
	}
	MPI_Type_free(&every_other);
	MPI_Waitall(4, requests, statuses);
}

static void exchange_halos(const struct mpi_step *step, int tag)
{
	MPI_Request requests[2];
	MPI_Status statuses[2];

	MPI_Irecv(buffer[1], SHAPED(step->received, step->count), (team_rank + 1) % team_size, tag,
		  team_comm, &requests[0]);
	MPI_Isend(buffer[0], SHAPED(step->sent, step->count),
		  (team_rank + team_size - 1) % team_size, tag, team_comm, &requests[1]);
	MPI_Waitall(2, requests, statuses);
}

static void gather_by_hand(const struct mpi_step *step, int tag)
{
	if (team_rank != step->from)
		MPI_Send(buffer[0], SHAPED(step->sent, step->count), step->from, tag, team_comm);
	for (int i = 1; team_rank == step->from && i < team_size; i++)
		MPI_Recv(buffer[1], SHAPED(step->received, step->count), MPI_ANY_SOURCE, tag,
			 team_comm, MPI_STATUS_IGNORE);
}

static void play(const struct mpi_step *step, int tag)
{
	if (step->op == PAIR && team_rank == step->from)
		MPI_Send(buffer[0], SHAPED(step->sent, step->count), step->to, tag, team_comm);
	else if (step->op == PAIR && team_rank == step->to)
		MPI_Recv(buffer[1], SHAPED(step->received, step->count), step->from, tag, team_comm,
			 MPI_STATUS_IGNORE);
	else if (step->op == HALO)
		exchange_halos(step, tag);
	else if (step->op == WOVEN)
		weave(step->count, tag);
	else if (step->op == RING)
		MPI_Sendrecv(
			buffer[0], SHAPED(step->sent, step->count), (team_rank + 1) % team_size,
			tag, buffer[1], SHAPED(step->received, step->count),
			(team_rank + team_size - 1) % team_size, tag, team_comm, MPI_STATUS_IGNORE);
	else if (step->op == GATHER)
		gather_by_hand(step, tag);
	else if (step->op == BCAST)
		MPI_Bcast(
			buffer[0],
			SHAPED(team_rank == step->from ? step->sent : step->received, step->count),
			step->from, team_comm);
	else if (step->op == BARRIER)
		MPI_Barrier(team_comm);
	else if (step->op == ALLREDUCE)
		MPI_Allreduce(buffer[0], buffer[1], SMALL, MPI_INT, MPI_SUM, team_comm);
	else if (step->op > ALLREDUCE)
		mpi_windows.play(step);
}

void play_mpi(const struct mpi_team *team, MPI_Comm comm)
{
	team_comm = comm;
	MPI_Comm_rank(comm, &team_rank);
	MPI_Comm_size(comm, &team_size);
	MPI_Comm_dup(comm, &spare_comm);
	make_shapes();
	if (HAS_WINDOWS)
		mpi_windows.open();
	if (team->survived)
		survive(team->survived);
	if (team->is_late)
		usleep(LATE_US);
	for (int round = 0; round < team->rounds; round++)
		for (int i = 0; i < MPI_STEPS; i++)
			if (!team->fault || round != team->round || i != team->step ||
			    !team->fault->act(&team->steps[i], i))
				play(&team->steps[i], i);
	if (HAS_WINDOWS)
		mpi_windows.close();
}
