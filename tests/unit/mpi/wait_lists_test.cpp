// Waits on long arrays, whose events tell only what has changed.
#include "tests/unit/job.hpp"

using namespace vs;

namespace
{

// Rank 1 waits for rank 0, which has receives from rank 1 open.
class WaitList : public testing::Test
{
      protected:
	WaitList()
	{
		job.block(1, recv(0, 9));
		for (int tag = 0; tag < 3; tag++)
			ops[tag] = job.start(0, recv(1, tag));
	}

	Job &wait(const std::string &function, const std::string &fields)
	{
		return job.block(
			0, { "mpi_wait site=5 list=1 function=" + function + " " + fields, "" });
	}

	bool names(int tag)
	{
		return contains(job.verdict().dump(), format("tag %d", tag));
	}

	Job job{ 2 };
	int ops[3];
};

} // namespace

TEST_F(WaitList, KeepsWhatWasNamedBefore)
{
	wait("MPI_Waitany", format("ops=%d,%d", ops[0], ops[1])).leave(0);
	wait("MPI_Waitany", format("kept=1 dropped=%d ops=%d", ops[0], ops[2])).time_out();
	EXPECT_EQ(job.says(), "hung: deadlock/cycle 0,1");
	EXPECT_FALSE(names(0));
	EXPECT_TRUE(names(1) && names(2));
}

TEST_F(WaitList, BeginsAnewWhereNothingIsKept)
{
	wait("MPI_Waitany", format("ops=%d,%d", ops[0], ops[1])).leave(0);
	wait("MPI_Waitany", format("ops=%d", ops[2])).time_out();
	EXPECT_EQ(job.says(), "hung: deadlock/cycle 0,1");
	EXPECT_FALSE(names(0) || names(1));
}

// One that the model has not heard of might release the wait.
TEST_F(WaitList, ProvesNothingIfMoreIsKeptThanIsKnown)
{
	wait("MPI_Waitany", format("kept=1 ops=%d", ops[0])).time_out();
	EXPECT_FALSE(contains(job.says(), "deadlock")) << job.says();
}

TEST_F(WaitList, ProvesNothingWhileMoreIsToCome)
{
	wait("MPI_Waitany", format("unknown=1 ops=%d", ops[0])).time_out();
	EXPECT_FALSE(contains(job.says(), "deadlock")) << job.says();
}

TEST_F(WaitList, IsNotTrustedAcrossAGap)
{
	wait("MPI_Waitany", format("ops=%d", ops[0])).leave(0).lose(0, 2);
	int later = job.start(0, recv(1, 4));

	wait("MPI_Waitany", format("kept=1 ops=%d", later)).time_out();
	EXPECT_FALSE(contains(job.says(), "deadlock")) << job.says();
	EXPECT_FALSE(names(0));
}

TEST_F(WaitList, ARunOfPollsIsOfAllThatItHasHeld)
{
	wait("MPI_Testany", format("ops=%d", ops[0])).leave(0, "empty=1");
	wait("MPI_Testany", format("ops=%d", ops[1])).leave(0, "empty=1");
	job.pass(5).event(0, "mpi_polling empty_polls=1000000").time_out({}, 0);
	EXPECT_TRUE(names(0) && names(1));
	EXPECT_FALSE(names(2));
}
