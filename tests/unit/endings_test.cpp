// Deaths, stalls, and the outcome of a job without a finding.
#include "tests/unit/job.hpp"

#include <csignal>

using namespace vs;

static std::string killed_by(const Job &job, int pid)
{
	return format("status=9 signal=9 signal_from=%d signal_ns=%lld signal_state=82", pid,
		      job.now());
}

TEST(Death, OfTheFirstExplainsTheRest)
{
	Job job(3);

	job.all(collective("MPI_Barrier")).block(0, recv(1, 0)).ends(1, "status=11").pass(0.1);
	job.event(0, "process_exit how=abort-job code=1 mpi_error=MPI_ERR_OTHER")
		.ends(0, "status=256");
	job.ends(2, killed_by(job, 7));
	EXPECT_EQ(job.says(), "failed: rank-died/signal 1");
	EXPECT_TRUE(contains(job.root("consequences"), "rank 2 was killed in the clean-up"));
}

TEST(Death, ThatIsNoticedLateStillComesFirst)
{
	Job job(2);

	job.all(collective("MPI_Barrier")).block(0, recv(1, 0)).pass(0.5);
	job.event(0, "process_exit how=abort-job code=1 mpi_error=MPI_ERR_OTHER")
		.ends(0, "status=256");
	job.pass(0.05).ends(1, "status=9 oom_kill=1");
	EXPECT_EQ(job.says(), "failed: rank-died/oom 1");
	EXPECT_EQ(job.root("confidence"), "likely");
}

TEST(Death, WhoseSurvivorsHangIsAHang)
{
	Job job(2);

	job.block(0, recv(1, 0)).ends(1, "status=9").pass(5).recorder("job_ending");
	EXPECT_EQ(job.says(), "hung: rank-died/signal 1");
}

TEST(Death, ByAnotherProcessOfTheJobCountsIfTheRestLiveOn)
{
	Job job(2);

	job.block(0, recv(1, 0)).ends(1, killed_by(job, 55)).pass(0.1).ends(0, killed_by(job, 7));
	EXPECT_EQ(job.says(), "failed: rank-died/signal 1");
}

TEST(Death, IsNobodysWhenOneSignalTakesAll)
{
	for (bool from_the_launcher : { true, false }) {
		Job job(3);

		job.all(collective("MPI_Barrier"));
		for (int rank = 0; rank < 3; rank++)
			job.ends(rank, from_the_launcher ? killed_by(job, 7)
							 : format("status=%d", SIGINT));
		EXPECT_EQ(job.says(), "running");
	}
}

TEST(Death, ByASchedulerThatAnswersAnAbortIsTheCleanUp)
{
	for (const char *end : { "status=9", "status=-1" }) {
		Job job(3);

		job.all(collective("MPI_Barrier")).block(0, recv(2, 0)).block(1, recv(2, 0));
		job.event(2, "process_exit how=abort-job code=1 mpi_error=MPI_ERR_OTHER").pass(0.1);
		job.ends(0, end).ends(1, end).ends(2, end);
		EXPECT_EQ(job.says(), "failed: rank-died/abort 2") << end;
	}
}

TEST(Death, OfOneRankMayBeWhatALibrarysAbortAnswered)
{
	Job job(2);

	job.all(collective("MPI_Barrier")).block(0, recv(1, 0)).pass(0.5);
	job.event(0, "process_exit how=abort-job code=1 mpi_error=MPI_ERR_OTHER")
		.ends(0, "status=256");
	job.pass(0.05).ends(1, "status=9");
	EXPECT_EQ(job.says(), "failed: rank-died/signal 1");
}

TEST(Death, AllThatForgetFinalizeShareOneFinding)
{
	Job job(3);

	job.all(collective("MPI_Barrier"));
	for (int rank : { 2, 0, 1 })
		job.event(rank, "process_exit how=exit").ends(rank, "status=0");
	EXPECT_EQ(job.says(), "failed: rank-died/exit 0,1,2");
}

TEST(Death, IsAlsoAnExitStatusAfterFinalize)
{
	Job job(1);

	job.all(collective("MPI_Barrier")).all(other("MPI_Finalize"));
	job.event(0, "process_exit how=exit code=3").ends(0, "status=768");
	EXPECT_EQ(job.says(), "failed: rank-died/exit 0");
	EXPECT_EQ(job.root("summary"), "rank 0 exited with status 3 after MPI_Finalize");
}

TEST(Stall, TakesItsReasonFromTheCapture)
{
	for (auto [state, reason] : std::map<char, std::string>{ { 'R', "running" },
								 { 'S', "sleeping" },
								 { 'D', "sleeping" },
								 { 'T', "stopped" } }) {
		Job job(2);

		job.block(0, recv(1, 0)).time_out({ { 1, state } });
		EXPECT_EQ(job.says(), "hung: rank-stalled/" + reason + " 1");
	}
}

TEST(Stall, CanBeInsideMpiIfTheRankIsStopped)
{
	Job job(2);

	job.block(0, collective("MPI_Barrier")).block(1, collective("MPI_Barrier"));
	EXPECT_EQ(job.time_out({ { 1, 'T' } }).says(), "hung: rank-stalled/stopped 1");
}

TEST(Stall, HoldsUpFinalize)
{
	Job job(2);

	job.all(collective("MPI_Barrier")).finalize(0).time_out({ { 1, 'S' } });
	EXPECT_EQ(job.says(), "hung: rank-stalled/sleeping 1");
}

TEST(Stall, IsNotAStepThatAlwaysTakesLong)
{
	Job job(2);
	Call barrier = collective("MPI_Barrier");

	job.all(barrier).block(0, barrier).pass(8).call(1, barrier).leave(0);
	job.block(0, barrier).time_out();
	EXPECT_EQ(job.says(), "running");
	EXPECT_TRUE(contains(job.verdict()["notes"].dump(), "earlier it took 8.0 s"));
}

TEST(Stall, IsOnlyNotedWhileTheJobRuns)
{
	Job job(2);

	job.block(0, recv(1, 0)).call(1, send(1, 0, "function=MPI_Bsend")).pass(60).stay_live();
	EXPECT_EQ(job.says(), "running");
	EXPECT_TRUE(contains(job.verdict()["notes"].dump(), "rank 0 waits for rank 1"));
}

TEST(Outcome, IsRunningIfAllRanksCompute)
{
	Job job(2);

	EXPECT_EQ(job.all(collective("MPI_Barrier")).time_out().says(), "running");
}

TEST(Outcome, IsUnknownWithoutTraffic)
{
	Job job(2);

	EXPECT_EQ(job.finish().says(), "unknown");
}

TEST(Outcome, IsUnknownIfTheTraceJustStops)
{
	Job job(2);

	EXPECT_EQ(job.all(collective("MPI_Barrier")).says(), "unknown");
}
