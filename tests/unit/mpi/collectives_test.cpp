// Who is blamed when the members of a collective disagree, and how findings are ranked.
#include "tests/unit/job.hpp"

using namespace vs;

// One call for each rank.
static std::string verdict_on(const std::string &function, const std::vector<std::string> &fields)
{
	Job job((int)fields.size());

	for (size_t rank = 0; rank < fields.size(); rank++)
		job.call((int)rank, collective(function, fields[rank]));
	return job.finish().says();
}

TEST(Vote, BlamesTheMinority)
{
	EXPECT_EQ(verdict_on("MPI_Bcast", { "root=0", "root=1", "root=1" }),
		  "failed: collective-mismatch/root 0");
	EXPECT_EQ(verdict_on("MPI_Bcast", { "root=0", "root=1", "root=2", "root=0" }),
		  "failed: collective-mismatch/root 1,2");
}

TEST(Vote, BlamesAllOnATie)
{
	EXPECT_EQ(verdict_on("MPI_Allreduce",
			     { "op=MPI_SUM", "op=MPI_MAX", "op=MPI_SUM", "op=MPI_MAX" }),
		  "failed: collective-mismatch/reduction 0,1,2,3");
}

TEST(Vote, IsOnlyLikelyWhileAbsentMembersCouldTurnIt)
{
	Job job(5);

	job.block(0, collective("MPI_Barrier")).block(1, collective("MPI_Barrier"));
	job.block(2, collective("MPI_Allreduce")).time_out();
	EXPECT_EQ(job.says(), "hung: collective-mismatch/operation 2");
	EXPECT_EQ(job.root("confidence"), "likely");
}

TEST(Sizes, ARootThatGivesTheTotalContradictsItself)
{
	EXPECT_EQ(verdict_on("MPI_Gather",
			     { "root=0 send_bytes=4 recv_bytes=8", "root=0 send_bytes=4" }),
		  "failed: collective-mismatch/size 0");
}

TEST(Sizes, InPlaceIsNoDisagreement)
{
	EXPECT_EQ(verdict_on("MPI_Gather", { "root=0 recv_bytes=4", "root=0 send_bytes=4" }),
		  "healthy");
	EXPECT_EQ(verdict_on("MPI_Allgatherv", { "recv_sizes=4,8", "send_bytes=8 recv_sizes=4,8" }),
		  "healthy");
}

TEST(Sizes, OneRankAtOddsWithSeveralIsWrong)
{
	EXPECT_EQ(verdict_on("MPI_Scatterv", { "root=0 send_sizes=4,4,4 recv_bytes=4",
					       "root=0 recv_bytes=8", "root=0 recv_bytes=8" }),
		  "failed: collective-mismatch/size 0");
	EXPECT_EQ(verdict_on("MPI_Reduce_scatter",
			     { "send_sizes=4,4,4", "send_sizes=8,4,0", "send_sizes=4,4,4" }),
		  "failed: collective-mismatch/size 1");
}

TEST(Skipped, AnExtraCallBlamesItsCaller)
{
	Job job(3);

	job.block(0, collective("MPI_Barrier")).finalize(1).finalize(2).time_out();
	EXPECT_EQ(job.says(), "hung: collective-mismatch/skipped 0");
}

TEST(Skipped, IsNotClaimedOfARankWithAGap)
{
	Job job(2);

	job.call(0, collective("MPI_Barrier")).lose(1, 2).finish();
	EXPECT_EQ(job.says(), "healthy");
}

TEST(Communicator, BeatsTheShiftThatItCauses)
{
	Job job(3);

	job.duplicate(3).call(0, collective("MPI_Bcast", "root=0 comm=3"));
	job.block(0, collective("MPI_Barrier"));
	job.block(1, collective("MPI_Bcast", "root=0")).block(2, collective("MPI_Bcast", "root=0"));
	EXPECT_EQ(job.time_out().says(), "hung: collective-mismatch/communicator 0");
	EXPECT_EQ(job.verdict()["headline"].str(),
		  "rank 0 returned from MPI_Bcast #1; ranks 1 and 2 never did");
}

TEST(Communicator, DifferentCallsOnTwoAreACycle)
{
	Job job(2);

	job.duplicate(3).block(0, collective("MPI_Barrier", "comm=3"));
	job.block(1, collective("MPI_Allreduce")).time_out();
	EXPECT_EQ(job.says(), "hung: deadlock/cycle 0,1");
}

TEST(Ranking, AnOldHarmlessMistakeDoesNotExplainAHang)
{
	Job job(3);

	for (int rank = 0; rank < 3; rank++)
		job.call(rank,
			 collective("MPI_Allreduce", rank == 2 ? "op=MPI_MAX" : "op=MPI_SUM"));
	job.pass(60).all(collective("MPI_Barrier"));
	job.block(0, recv(1, 0)).block(1, recv(0, 0)).finalize(2).time_out();
	EXPECT_EQ(job.says(), "hung: deadlock/cycle 0,1 + collective-mismatch/reduction 2");
}

TEST(Ranking, UnrelatedMistakesAreTwoFindings)
{
	Job job(3);

	job.block(2, send(0, 0, "count=-5")).leave(2, "error=MPI_ERR_COUNT");
	for (int rank = 0; rank < 3; rank++)
		job.call(rank, collective("MPI_Bcast", rank ? "root=1" : "root=0"));
	EXPECT_EQ(job.finish().says(), "failed: mpi-error/argument 2 + collective-mismatch/root 0");
}

TEST(Suspects, AreNotDroppedAfterThousandsOfOthers)
{
	Job job(3);

	for (int comm = 3; comm < 2200; comm++)
		job.duplicate(comm);
	for (int comm = 3; comm < 2199; comm++)
		for (int rank = 0; rank < 3; rank++)
			job.call(rank, collective("MPI_Bcast",
						  format("comm=%d root=%d", comm, rank == 0)));
	for (int rank = 0; rank < 3; rank++)
		job.call(rank,
			 collective("MPI_Allreduce",
				    format("comm=2199 op=%s", rank == 2 ? "MPI_MAX" : "MPI_SUM")));
	EXPECT_TRUE(contains(job.finish().says(), "collective-mismatch/reduction 2"));
}
