// Loops of tests and probes as waiting, and where the slow rank spends its time.
#include "tests/stats/scripted.hpp"

using vs::blame, vs::format, vs::seconds;

// Ends the call, and with it a run of polls in which the thread spun for so long, until now.
static vs::Job &end_spin(vs::Job &job, int rank, double spun)
{
	return job.leave(rank, format("spun=%.0f spun_until_ns=%lld", spun * 1e9, job.now()));
}

// Rank 0 tests for a message that rank 1 sends after 4 s, and which then takes `transfer`.
static vs::Job &test_for_message(vs::Job &job, const char *function, double spun,
				 double transfer = 0)
{
	int request = job.start(0, vs::recv(1, 0));

	job.wait(0, function, { request }).leave(0, "empty=1");
	job.pass(4).call(1, vs::send(0, 0)).pass(transfer).wait(0, function, { request });
	return end_spin(job.event(0, format("mpi_done op=%d source=1", request)), 0, spun);
}

TEST(Polling, ALoopThatOnlyTestsIsWaiting)
{
	for (const char *function : { "MPI_Test", "MPI_Testall", "MPI_Testany", "MPI_Testsome" }) {
		vs::Job job(2);

		EXPECT_EQ(blame(test_for_message(job, function, 4).finish()), "1:4 -> 1");
		EXPECT_EQ(seconds(vs::row_of(vs::figures_of(job)["mpi_calls"], "function",
					     function)["total_ns"]),
			  4);
	}
}

TEST(Polling, TimeBetweenOccasionalTestsIsNot)
{
	vs::Job job(2);

	EXPECT_EQ(blame(test_for_message(job, "MPI_Test", 0).finish()), "-> null");
	EXPECT_TRUE(vs::contains(vs::figures_of(job)["notes"].dump(), "4.0 s in loops of tests"));
}

TEST(Polling, ASpinIsNoTimeOutsideMpiThoughSeveralOfItsPollsAreRecorded)
{
	vs::Job job(2);
	int request = job.start(0, vs::recv(1, 0));

	job.wait(0, "MPI_Test", { request }).leave(0, "empty=1").pass(5).call(1, vs::send(0, 0));
	job.wait(0, "MPI_Test", { request }).leave(0, "empty=1").wait(0, "MPI_Test", { request });
	end_spin(job.event(0, format("mpi_done op=%d source=1", request)), 0, 4);

	vs::Json figures = vs::figures_of(job.finish());

	EXPECT_EQ(seconds(vs::row_of(figures["between"], "after", "MPI_Test")["total_ns"]), 1);
	EXPECT_EQ(seconds(figures["ranks"].at(0)["mpi_ns"]), 4);
}

TEST(Polling, OnlySpinningBeforeTheSendIsBlamed)
{
	for (const auto &[spun, expected] :
	     { std::pair{ 2, "-> null" }, { 3, "1:1 -> 1" }, { 99, "1:4 -> 1" } }) {
		vs::Job job(2);

		EXPECT_EQ(blame(test_for_message(job, "MPI_Test", spun, 2).finish()), expected);
	}
}

TEST(Polling, ANonblockingCollectiveIsTestedAndThenWaitedFor)
{
	vs::Job job(2);
	vs::Call barrier = vs::collective("MPI_Ibarrier", "op_id=70");

	job.call(0, barrier).wait(0, "MPI_Test", { 70 }).leave(0, "empty=1").pass(2);

	long long until = job.now();

	job.wait(0, "MPI_Wait", { 70 }).pass(3).call(1, barrier).event(0, "mpi_done op=70");
	job.leave(0, format("spun=2000000000 spun_until_ns=%lld", until));
	job.wait(1, "MPI_Wait", { 70 }).event(1, "mpi_done op=70").leave(1);
	EXPECT_EQ(blame(job.finish()), "1:5 -> 1");
}

TEST(Polling, AProbeWaitsForTheSendThatIsThenReceived)
{
	vs::Job job(3);
	vs::Call probe = vs::recv(vs::ANY, 0, "function=MPI_Iprobe");

	job.block(0, { probe.event, "" }).leave(0, "empty=1").pass(3).call(2, vs::send(0, 0));
	end_spin(job.block(0, { probe.event, "source=2" }), 0, 3).call(0, vs::recv(2, 0));
	EXPECT_EQ(blame(job.finish()), "2:3 -> 2");
}

TEST(Polling, ARunThatNeverEndsIsWaitingUnlessTheRankComputes)
{
	for (const auto &[away, expected] : { std::pair{ 0, "1:5 -> 1" }, { 5, "-> null" } }) {
		vs::Job job(2);

		job.wait(0, "MPI_Test", { job.start(0, vs::recv(1, 0)) }).leave(0, "empty=1");
		job.pass(5).event(0, format("mpi_polling empty_polls=5000 away=%d000000000", away));
		EXPECT_EQ(blame(job.time_out({}, 0.01)), expected);
	}
}

TEST(SlowPart, IsWhereTheRankLosesToTheOthersAndNotWhereAllSpendMost)
{
	vs::Job job(2);
	vs::Call barrier = vs::collective("MPI_Barrier");

	job.pass(9)
		.all(vs::collective("MPI_Allreduce"))
		.block(0, barrier)
		.pass(2)
		.block(1, barrier);

	vs::Json figures = vs::figures_of(job.leave(0).leave(1).finish());

	EXPECT_EQ(figures["slow_between"]["after"].str(), "MPI_Allreduce");
	EXPECT_EQ(figures["slow_between"]["before"].str(), "MPI_Barrier");
	EXPECT_EQ(seconds(figures["slow_between"]["total_ns"]), 2);
	EXPECT_EQ(seconds(figures["between"].at(0)["others_ns"]), 9);
}

TEST(SlowPart, OfARankThatNeverCameBackHasNoEnd)
{
	vs::Job job(2);
	vs::Json part = vs::figures_of(job.block(0, vs::recv(1, 0)).time_out())["slow_between"];

	EXPECT_EQ(part["after"].str(), "MPI_Init");
	EXPECT_TRUE(part["before"].is_null());
}
