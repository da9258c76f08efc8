// Deadlocks, unmatched and truncated messages, and what looks like them.
#include "tests/unit/job.hpp"

using namespace vs;

TEST(Deadlock, LeavesBystandersOut)
{
	Job job(4);

	job.block(0, recv(1, 0)).block(1, recv(0, 0)).block(2, recv(1, 0));
	job.block(3, collective("MPI_Barrier")).time_out();
	EXPECT_EQ(job.says(), "hung: deadlock/cycle 0,1");
	EXPECT_EQ(job.root("confidence"), "proven");
	EXPECT_TRUE(contains(job.root("consequences"), "rank 2 waits in MPI_Recv"));
}

TEST(Deadlock, IsNotClaimedOfCallsThatJustBegan)
{
	Job job(2);

	job.block(0, send(1, 0)).block(1, send(0, 0)).time_out({}, 0.01);
	EXPECT_EQ(job.says(), "running");
}

TEST(Deadlock, IsFoundWhileTheJobStillHangs)
{
	Job job(2);

	job.block(0, recv(1, 0)).block(1, recv(0, 0)).pass(3).stay_live();
	EXPECT_EQ(job.says(), "hung: deadlock/cycle 0,1");
}

TEST(Deadlock, IsNoneIfAWildcardCanBeMetByABusyRank)
{
	Job job(3);

	job.block(0, recv(ANY, 0)).block(1, recv(0, 0)).time_out();
	EXPECT_EQ(job.says(), "hung: rank-stalled/running 2");
}

TEST(Deadlock, IsNoneIfAnotherThreadIsAtWork)
{
	Job job(2, true, true);

	job.on_thread(0, 1).block(0, recv(1, 0)).block(1, recv(0, 0)).time_out();
	EXPECT_EQ(job.says(), "hung: rank-stalled/running 0");
}

TEST(Deadlock, IsNoneThroughACallThatIsNotModelled)
{
	Job job(2);

	job.block(0, other("MPI_Win_fence")).block(1, recv(0, 0)).time_out();
	EXPECT_EQ(job.says(), "hung: unexplained");
	EXPECT_TRUE(contains(job.verdict()["coverage"]["blind_spots"].dump(), "RMA"));
}

TEST(Deadlock, IsNoneIfTheMessageWasSentAndNeverArrived)
{
	Job job(2);

	job.call(0, send(1, 0)).block(0, recv(1, 0)).block(1, recv(0, 0)).time_out();
	EXPECT_EQ(job.says(), "hung: unexplained");
}

TEST(Deadlock, IsNoneIfARanksLastEventsAreLost)
{
	Job job(2);

	job.block(0, recv(1, 0)).block(1, recv(0, 0)).pass(5).ends(1, "status=0 events=900");
	EXPECT_FALSE(contains(job.says(), "deadlock")) << job.verdict();
	EXPECT_GT(job.verdict()["coverage"]["events_lost"].num(), 0);
}

TEST(Deadlock, ComesBeforeTheWatchdogThatEndsIt)
{
	Job job(2);

	job.block(0, recv(1, 0)).block(1, recv(0, 0)).pass(30).ends(0, "status=14");
	job.ends(1, format("status=9 signal=9 signal_from=7 signal_ns=%lld", job.now()));
	EXPECT_EQ(job.says(), "hung: deadlock/cycle 0,1");
	EXPECT_TRUE(contains(job.root("consequences"), "SIGALRM"));
}

TEST(Deadlock, OfTwoPairsAtOneLineIsOneFinding)
{
	Job job(4);

	for (int rank = 0; rank < 4; rank++)
		job.block(rank, recv(rank ^ 1, 0));
	EXPECT_EQ(job.time_out().says(), "hung: deadlock/cycle 0,1,2,3");
}

TEST(Deadlock, OfAThousandRanksHasBoundedEvidence)
{
	constexpr int RANKS = 1000;
	Job job(RANKS);

	for (int rank = 0; rank < RANKS; rank++)
		job.block(rank, recv((rank + 1) % RANKS, 0));

	Json finding = job.time_out().verdict()["findings"].at(0);

	EXPECT_EQ(finding["ranks"].size(), RANKS);
	EXPECT_LT(finding["evidence"].size(), 20);
}

TEST(Buffering, IsAWarning)
{
	Job job(2);

	job.call(0, send(1, 0))
		.call(1, send(0, 0))
		.call(0, recv(1, 0))
		.call(1, recv(0, 0))
		.finish();
	EXPECT_EQ(job.says(), "healthy: deadlock/buffered 0,1");
	EXPECT_EQ(job.root("severity"), "warning");
}

TEST(Buffering, IsNotBlamedForWhatAWildcardHappenedToMatch)
{
	Job job(3);
	Call from_2 = { recv(ANY, 0).event, "source=2 tag=0" };
	Call from_1 = { recv(ANY, 0).event, "source=1 tag=0" };

	// Unbuffered, rank 0 would serve rank 1 first.
	job.call(1, send(0, 0)).call(1, send(2, 1)).call(2, recv(1, 1)).call(2, send(0, 0));
	job.call(0, from_2).call(0, send(2, 2)).call(2, recv(0, 2)).call(0, from_1).finish();
	EXPECT_EQ(job.says(), "healthy");
}

TEST(Unmatched, AWrongTagBeatsTheCycleItMakes)
{
	Job job(2);

	job.call(0, send(1, 1)).block(0, recv(1, 9)).block(1, recv(0, 2)).time_out();
	EXPECT_EQ(job.says(), "hung: unmatched-message/tag 0,1");
	EXPECT_EQ(job.root("confidence"), "likely");
}

TEST(Unmatched, AnEarlyMessageOfAnotherExchangeIsNoWrongTag)
{
	Job job(2);
	Call header = send(1, 1, "site=11"), body = send(1, 2, "site=12");

	job.call(0, header)
		.call(1, recv(0, 1, "site=21"))
		.call(0, body)
		.call(1, recv(0, 2, "site=22"));
	job.call(0, header).block(0, recv(1, 9)).block(1, recv(0, 2, "site=22")).time_out();
	EXPECT_EQ(job.says(), "hung: deadlock/cycle 0,1");
}

TEST(Unmatched, AnotherTagIsNoMistakeWhileTheSenderIsAtWork)
{
	Job job(2);

	job.call(0, send(1, 1)).block(1, recv(0, 2)).time_out();
	EXPECT_EQ(job.says(), "hung: rank-stalled/running 0");
}

TEST(Unmatched, AMessageFromOutsideDoesNotExplainARing)
{
	Job job(3);

	job.call(2, send(0, 0)).finalize(2).block(0, recv(1, 0)).block(1, recv(0, 0)).time_out();
	EXPECT_EQ(job.says(), "hung: deadlock/cycle 0,1");
}

TEST(Unmatched, AWildcardThatNobodyIsLeftToMeet)
{
	Job job(2);

	job.block(0, recv(ANY, ANY)).finalize(1).time_out();
	EXPECT_EQ(job.says(), "hung: unmatched-message/absent 0,1");
}

TEST(Unmatched, AReceiveLeftOpenAtFinalize)
{
	Job job(2);

	job.start(1, recv(0, 3));
	EXPECT_EQ(job.finish().says(), "failed: unmatched-message/absent 0,1");
}

TEST(Unmatched, NothingIsClaimedAcrossAGap)
{
	Job job(2);

	job.call(0, send(1, 0)).lose(1, 3).finish();
	EXPECT_EQ(job.says(), "healthy");
	EXPECT_EQ(job.verdict()["coverage"]["events_lost"].num(), 3);
	EXPECT_TRUE(contains(job.verdict()["coverage"]["blind_spots"].dump(),
			     "rank 1: events were lost"));
}

TEST(Unmatched, NorOfReceivesWhoseStartsWereDroppedAndThatEndInAnotherOrder)
{
	Job job(2);

	job.call(0, send(1, 2, "channel_seq=1")).call(0, send(1, 1, "channel_seq=2")).drop(1, 9);
	job.block(1, { "mpi_wait function=MPI_Waitall site=4 ops=901,902", "" });
	job.event(1, "mpi_done op=901 source=0 tag=1 channel_seq=1");
	job.event(1, "mpi_done op=902 source=0 tag=2 channel_seq=2");
	EXPECT_EQ(job.leave(1).finish().says(), "healthy");
}

TEST(Truncation, ExplainsTheDeathOfItsReceiver)
{
	Job job(2);

	job.call(0, send(1, 0, "count=64")).block(1, recv(0, 0));
	job.event(1, "process_exit how=abort-job code=1 mpi_error=MPI_ERR_TRUNCATE")
		.ends(1, "status=256");
	EXPECT_EQ(job.time_out({}, 0.1).says(), "failed: message-truncated 0,1");
	EXPECT_EQ(job.root("summary"), "rank 0 sent 64 bytes, but rank 1 had room for 4 bytes");
}

TEST(MpiError, LeakedRequestsAreTracedToTheirLine)
{
	Job job(2);

	for (int i = 0; i < 10000; i++)
		job.start(0, send(1, 0));
	job.block(0, recv(1, 0, "function=MPI_Irecv"));
	job.event(0, "process_exit how=abort-job code=1 mpi_error=MPI_ERR_OTHER")
		.ends(0, "status=256");
	EXPECT_EQ(job.time_out({}, 0.1).says(), "failed: mpi-error/exhausted 0");
	EXPECT_TRUE(contains(job.root("summary"), "10000 of them came from MPI_Isend"));
}

TEST(MpiError, OfAFileIsTheProgramsToHandle)
{
	Job job(1);

	job.block(0, other("MPI_File_open")).leave(0, "error=MPI_ERR_ARG");
	EXPECT_EQ(job.finish().says(), "healthy");
}

TEST(Unmatched, FindsItsPartnerBehindManyOtherLeftovers)
{
	Job job(3);

	job.duplicate(3);
	for (int i = 0; i < 100; i++)
		job.call(2, send(0, 1000 + i, "comm=3")).call(1, send(2, 2000 + i, "comm=3"));
	job.call(1, send(0, 7)).finalize(1).finalize(2).block(0, recv(1, 8)).time_out();
	EXPECT_TRUE(contains(job.says(), "unmatched-message/tag 0,1"));
}
