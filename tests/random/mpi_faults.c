/* The faults that can be planted in a team of MPI ranks. The step's `from` errs. */
#include "tests/random/mpi_team.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { OTHER_TAG = 50 };

bool errs(const struct mpi_step *step)
{
	return team_rank == step->from;
}

int third_rank(const struct mpi_step *step)
{
	int rank = 0;

	while (rank == step->from || rank == step->to)
		rank++;
	return rank;
}

static bool send_instead(const struct mpi_step *step, int count, int to, int tag, MPI_Comm comm)
{
	if (errs(step))
		MPI_Send(buffer[0], count, MPI_INT, to, tag, comm);
	return errs(step);
}

static void receive(int from, int tag)
{
	MPI_Recv(buffer[1], 1, MPI_INT, from, tag, team_comm, MPI_STATUS_IGNORE);
}

static bool wrong_tag(const struct mpi_step *step, int tag)
{
	return send_instead(step, step->count, step->to, OTHER_TAG, team_comm);
}

static bool wrong_communicator(const struct mpi_step *step, int tag)
{
	return send_instead(step, step->count, step->to, tag, spare_comm);
}

static bool wrong_peer(const struct mpi_step *step, int tag)
{
	return send_instead(step, step->count, third_rank(step), tag, team_comm);
}

static bool too_long(const struct mpi_step *step, int tag)
{
	return send_instead(step, step->count + 1, step->to, tag, team_comm);
}

static bool negative_count(const struct mpi_step *step, int tag)
{
	return send_instead(step, -step->count, step->to, tag, team_comm);
}

bool skip(const struct mpi_step *step, int tag)
{
	return errs(step);
}

static bool both_receive(const struct mpi_step *step, int tag)
{
	if (errs(step) || team_rank == step->to)
		receive(errs(step) ? step->to : step->from, OTHER_TAG);
	return false;
}

/* The wildcard is meant for the third rank, which is late. */
static bool race(const struct mpi_step *step, int tag)
{
	if (errs(step)) {
		receive(MPI_ANY_SOURCE, OTHER_TAG);
		MPI_Send(buffer[0], 1, MPI_INT, third_rank(step), OTHER_TAG + 1, team_comm);
		receive(step->to, OTHER_TAG);
	}
	if (team_rank == third_rank(step))
		receive(step->from, OTHER_TAG + 1);
	if (team_rank == step->to || team_rank == third_rank(step))
		MPI_Send(buffer[0], 1, MPI_INT, step->from, OTHER_TAG, team_comm);
	return false;
}

static bool wrong_root(const struct mpi_step *step, int tag)
{
	if (errs(step))
		MPI_Bcast(buffer[0], step->count, MPI_INT, step->to, team_comm);
	return errs(step);
}

static bool other_collective(const struct mpi_step *step, int tag)
{
	if (errs(step))
		MPI_Bcast(buffer[0], 1, MPI_INT, step->to, team_comm);
	return errs(step);
}

static bool wrong_reduction(const struct mpi_step *step, int tag)
{
	if (errs(step))
		MPI_Allreduce(buffer[0], buffer[1], 8, MPI_INT, MPI_MAX, team_comm);
	return errs(step);
}

static bool other_datatype(const struct mpi_step *step, int tag)
{
	if (errs(step))
		MPI_Allreduce(buffer[0], buffer[1], SMALL, MPI_FLOAT, MPI_SUM, team_comm);
	return errs(step);
}

/* They take as many bytes as the ints that are expected. */
static bool send_floats(const struct mpi_step *step, int tag)
{
	MPI_Datatype floats;

	if (!errs(step))
		return false;
	MPI_Type_vector(step->count / 2, 2, 3, MPI_FLOAT, &floats);
	MPI_Type_commit(&floats);
	MPI_Send(buffer[0], 1, floats, step->to, tag, team_comm);
	return true;
}

static bool share_a_buffer(const struct mpi_step *step, int tag)
{
	MPI_Request requests[2];
	MPI_Status statuses[2];

	for (int i = 0; i < 2; i++) {
		if (errs(step))
			MPI_Irecv(buffer[1] + i, SHAPED(i ? step->sent : step->received, SMALL),
				  step->to, OTHER_TAG, team_comm, &requests[i]);
		if (team_rank == step->to)
			MPI_Send(buffer[0], SMALL, MPI_INT, step->from, OTHER_TAG, team_comm);
	}
	if (errs(step))
		MPI_Waitall(2, requests, statuses);
	return false;
}

static bool finalize_early(const struct mpi_step *step, int tag)
{
	if (errs(step))
		exit(MPI_Finalize());
	return false;
}

static bool crash(const struct mpi_step *step, int tag)
{
	return errs(step) && raise(SIGSEGV);
}

static bool call_abort(const struct mpi_step *step, int tag)
{
	return errs(step) && MPI_Abort(MPI_COMM_WORLD, 3);
}

static bool exit_early(const struct mpi_step *step, int tag)
{
	if (errs(step))
		exit(1);
	return false;
}

static bool fail_at_the_end(const struct mpi_step *step, int tag)
{
	exit_status = errs(step);
	return false;
}

static bool fall_asleep(const struct mpi_step *step, int tag)
{
	while (errs(step))
		pause();
	return false;
}

const struct mpi_fault mpi_faults[] = {
	{ "unmatched-message/tag", PAIR, FROM | TO, HANGS, wrong_tag },
	{ "unmatched-message/communicator", PAIR, FROM | TO, HANGS, wrong_communicator },
	{ "unmatched-message/peer", PAIR, FROM | TO, HANGS, wrong_peer },
	{ "unmatched-message/absent", PAIR, FROM | TO, HANGS, skip },
	{ "deadlock/cycle", PAIR, FROM | TO, HANGS, both_receive },
	{ "wildcard-race", PAIR, FROM, HANGS, race },
	{ "collective-mismatch/skipped", ALLREDUCE, FROM, HANGS, skip },
	{ "collective-mismatch/skipped", ALLREDUCE, FROM, HANGS, finalize_early },
	{ "rank-stalled/sleeping", ALLREDUCE, FROM, HANGS, fall_asleep },
	{ "collective-mismatch/root", BCAST, FROM, ENDS_THE_JOB, wrong_root },
	{ "collective-mismatch/operation", BARRIER, FROM, ENDS_THE_JOB, other_collective },
	{ "collective-mismatch/reduction", ALLREDUCE, FROM, GOES_UNNOTICED, wrong_reduction },
	{ "collective-mismatch/datatype", ALLREDUCE, FROM, GOES_UNNOTICED, other_datatype },
	{ "type-mismatch", PAIR, FROM | TO, GOES_UNNOTICED, send_floats },
	{ "buffer-reused", PAIR, FROM, GOES_UNNOTICED, share_a_buffer },
	{ "message-truncated", PAIR, FROM | TO, ENDS_THE_JOB, too_long },
	{ "mpi-error/argument", PAIR, FROM, ENDS_THE_JOB, negative_count },
	{ "rank-died/signal", PAIR, FROM, ENDS_THE_JOB, crash },
	{ "rank-died/abort", PAIR, FROM, ENDS_THE_JOB, call_abort },
	{ "rank-died/exit", PAIR, FROM, ENDS_THE_JOB, exit_early },
	{ "rank-died/exit", PAIR, FROM, GOES_UNNOTICED, fail_at_the_end },
};
const int mpi_fault_count = sizeof(mpi_faults) / sizeof(*mpi_faults);
