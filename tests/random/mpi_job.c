/*
 * random-mpi-job SEED [FAULT]          one rank, started by an MPI launcher
 * random-mpi-job --plan SEED [FAULT]   as random-job's, with " + " between findings
 * random-mpi-job --faults              prints the numbers of MPI's faults
 *
 * The ranks form one or two teams, and some bystanders. A team uses MPI, or verbs of its own. Odd
 * seeds get a fault in the first team, and perhaps one in the second and an error that is survived.
 *
 * With mpi_windows.c it also uses a window and a file, and has their faults. It is then one team of
 * MPI, as the libraries that have those spin while they wait.
 */
#include "tests/random/dice.h"
#include "tests/random/faults.h"
#include "tests/random/mpi_team.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct team {
	int first, ranks;
	bool uses_verbs;
	struct plan verbs;
	struct mpi_team mpi;
};

static struct team teams[2];
static int team_count, ranks;
static enum { NO_COLLECTIVE, A_BARRIER, A_REDUCTION, ENDINGS } ending;

/* A fault of the device would hit MPI's own traffic too. */
static void plan_verbs_team(struct team *team, bool is_faulty)
{
	do
		make_plan(&team->verbs, 2 * (unsigned)below(1 << 24) + is_faulty, NULL);
	while (team->verbs.fault && team->verbs.fault->print_options);
	team->uses_verbs = true;
	team->ranks = team->verbs.ranks;
}

static int count_faults(void)
{
	return HAS_WINDOWS ? mpi_windows.fault_count : mpi_fault_count;
}

static const struct mpi_fault *fault_numbered(unsigned long number)
{
	return &(HAS_WINDOWS ? mpi_windows.faults : mpi_faults)[number % (unsigned)count_faults()];
}

static const struct mpi_fault *pick_fault(bool must_hang, bool must_show)
{
	for (;;) {
		const struct mpi_fault *fault = fault_numbered((unsigned)below(count_faults()));

		if (fault->effect == HANGS ||
		    (!must_hang && (!must_show || fault->effect == ENDS_THE_JOB)))
			return fault;
	}
}

static const char *fault_of(const struct team *team)
{
	if (team->uses_verbs)
		return team->verbs.fault ? team->verbs.fault->name : NULL;
	return team->mpi.fault ? team->mpi.fault->name : NULL;
}

static void make_job(unsigned seed, const char *chosen)
{
	bool is_faulty = chosen || seed % 2, has_two;
	const struct mpi_fault *fault;

	seed_dice(seed);
	team_count = HAS_WINDOWS ? 1 : 1 + below(2);
	has_two = is_faulty && team_count > 1 && below(3);
	ending = below(ENDINGS);
	fault = chosen ? fault_numbered(strtoul(chosen, NULL, 10)) : pick_fault(false, has_two);
	has_two &= fault->effect != GOES_UNNOTICED;
	if (!chosen && !HAS_WINDOWS && !below(3))
		plan_verbs_team(&teams[0], is_faulty);
	else
		plan_mpi_team(&teams[0].mpi, is_faulty ? fault : NULL);
	/* The second fault must show before the first ends the job; and one kind is one finding. */
	do
		fault = has_two ? pick_fault(true, true) : NULL;
	while (fault && !strcmp(fault->name, fault_of(&teams[0])));
	plan_mpi_team(&teams[1].mpi, fault);
	teams[0].mpi.is_late = has_two;
	if (is_faulty && !teams[0].uses_verbs && !below(3))
		add_survived_error(&teams[0].mpi);
	for (struct team *team = teams; team < teams + team_count; team++) {
		team->first = ranks;
		team->ranks = team->ranks ?: team->mpi.ranks;
		ranks += team->ranks;
	}
	ranks += below(HAS_WINDOWS ? 2 : 3);
}

static void print_plan(void)
{
	printf("%d\n%s", ranks, fault_of(&teams[0]) ? "" : "healthy");
	for (const struct team *team = teams; team < teams + team_count && fault_of(team); team++) {
		printf("%s", team == teams ? "" : " + ");
		if (team->uses_verbs)
			print_verdict(&team->verbs, team->first);
		else
			print_mpi_verdict(&team->mpi, team->first);
	}
	if (teams[0].mpi.survived) {
		printf(" + survived ");
		print_survived_verdict(&teams[0].mpi, 0);
	}
	printf("\n--timeout 100 %s\n", !fault_of(&teams[0])   ? ""
				       : teams[0].mpi.is_late ? "--stall-timeout 3"
							      : "--stall-timeout 2");
}

static void play(void)
{
	const struct team *team = teams;
	int self, sum;
	MPI_Comm comm;

	MPI_Comm_rank(MPI_COMM_WORLD, &self);
	while (team < teams + team_count && self >= team->first + team->ranks)
		team++;
	MPI_Comm_split(MPI_COMM_WORLD, (int)(team - teams), self, &comm);
	if (team < teams + team_count && team->uses_verbs) {
		plan = team->verbs;
		usleep(team->mpi.is_late ? LATE_US : 0);
		play_verbs(self - team->first);
	} else if (team < teams + team_count) {
		play_mpi(&team->mpi, comm);
	}
	if (ending == A_BARRIER)
		MPI_Barrier(MPI_COMM_WORLD);
	if (ending == A_REDUCTION)
		MPI_Allreduce(&self, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
	bool only_plans = argc > 1 && !strcmp(argv[1], "--plan");

	if (argc == 2 && !strcmp(argv[1], "--faults")) {
		for (int i = 0; i < count_faults(); i++)
			printf("%d\n", i);
		return 0;
	}
	argv += 1 + only_plans;
	if (!*argv) {
		fputs("usage: random-mpi-job [--plan] SEED [FAULT], or --faults\n", stderr);
		return 2;
	}
	make_job((unsigned)strtoul(argv[0], NULL, 10), argv[1]);
	if (only_plans) {
		print_plan();
		return 0;
	}
	MPI_Init(NULL, NULL);
	play();
	MPI_Finalize();
	return exit_status;
}
