/* All ranks follow one order of steps, so without a fault the team always finishes. */
#include "tests/random/mpi_team.h"

#include "tests/random/dice.h"
#include "tests/random/plan.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SMALL = 8, LARGE = 1 << 15, SPARE_TAG = 99 };

MPI_Comm team_comm, spare_comm;
int team_rank, team_size, exit_status, buffer[2][1 << 16];

void plan_mpi_team(struct mpi_team *team, const struct mpi_fault *fault)
{
	*team = (struct mpi_team){ .ranks = 3 + below(2), .fault = fault };
	team->rounds = 5 + below(5);
	team->round = 3 + below(team->rounds - 4);
	team->step = below(MPI_STEPS - 1);
	for (struct mpi_step *step = team->steps; step < team->steps + MPI_STEPS; step++) {
		step->op = below(ALLREDUCE);
		step->from = below(team->ranks);
		step->to = (step->from + 1 + below(team->ranks - 1)) % team->ranks;
		step->count = below(4) ? SMALL : LARGE;
	}
	team->steps[MPI_STEPS - 1].op = ALLREDUCE;
	if (!fault)
		return;
	team->steps[team->step].op = fault->op;
	/* So that a rank which leaves out a collective next waits for a message. */
	if (fault->op == ALLREDUCE)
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

static void exchange_halos(int count, int tag)
{
	MPI_Request requests[2];
	MPI_Status statuses[2];

	MPI_Irecv(buffer[1], count, MPI_INT, (team_rank + 1) % team_size, tag, team_comm,
		  &requests[0]);
	MPI_Isend(buffer[0], count, MPI_INT, (team_rank + team_size - 1) % team_size, tag,
		  team_comm, &requests[1]);
	MPI_Waitall(2, requests, statuses);
}

static void gather_by_hand(const struct mpi_step *step, int tag)
{
	if (team_rank != step->from)
		MPI_Send(buffer[0], step->count, MPI_INT, step->from, tag, team_comm);
	for (int i = 1; team_rank == step->from && i < team_size; i++)
		MPI_Recv(buffer[1], step->count, MPI_INT, MPI_ANY_SOURCE, tag, team_comm,
			 MPI_STATUS_IGNORE);
}

static void play(const struct mpi_step *step, int tag)
{
	if (step->op == PAIR && team_rank == step->from)
		MPI_Send(buffer[0], step->count, MPI_INT, step->to, tag, team_comm);
	else if (step->op == PAIR && team_rank == step->to)
		MPI_Recv(buffer[1], step->count, MPI_INT, step->from, tag, team_comm,
			 MPI_STATUS_IGNORE);
	else if (step->op == HALO)
		exchange_halos(step->count, tag);
	else if (step->op == RING)
		MPI_Sendrecv(buffer[0], step->count, MPI_INT, (team_rank + 1) % team_size, tag,
			     buffer[1], step->count, MPI_INT,
			     (team_rank + team_size - 1) % team_size, tag, team_comm,
			     MPI_STATUS_IGNORE);
	else if (step->op == GATHER)
		gather_by_hand(step, tag);
	else if (step->op == BCAST)
		MPI_Bcast(buffer[0], step->count, MPI_INT, step->from, team_comm);
	else if (step->op == BARRIER)
		MPI_Barrier(team_comm);
	else if (step->op == ALLREDUCE)
		MPI_Allreduce(buffer[0], buffer[1], SMALL, MPI_INT, MPI_SUM, team_comm);
}

void play_mpi(const struct mpi_team *team, MPI_Comm comm)
{
	team_comm = comm;
	MPI_Comm_rank(comm, &team_rank);
	MPI_Comm_size(comm, &team_size);
	MPI_Comm_dup(comm, &spare_comm);
	if (team->survived)
		survive(team->survived);
	if (team->is_late)
		usleep(LATE_US);
	for (int round = 0; round < team->rounds; round++)
		for (int i = 0; i < MPI_STEPS; i++)
			if (!team->fault || round != team->round || i != team->step ||
			    !team->fault->act(&team->steps[i], i))
				play(&team->steps[i], i);
}
