// Work requests that share memory by mistake, and those that do so on purpose.
#include "tests/unit/verbs_job.hpp"

using namespace vs;

namespace
{

// Rank 0 sends, and rank 1 receives.
class Ring : public Verbs
{
      public:
	Ring() : Verbs(2)
	{
		pair();
		fill(99, 0);
	}

	Ring &offer(int id, int offset, int site = 1)
	{
		receive(1, format("wr_id=%d sge_addr=%d sge_length=128 site=%d", id,
				  0x1000 + offset, site));
		return *this;
	}

	Ring &fill(int id, int bytes = 128)
	{
		post(0, format("flags=2 sge_length=%d", bytes)).complete(0);
		complete(1, format("opcode=IBV_WC_RECV wr_id=%d byte_len=%d", id, bytes));
		return *this;
	}

	std::string ends()
	{
		return exits(0, 0).exits(1, 0).says();
	}
};

const std::string REUSED = "failed: buffer-reused 1";

// `depth` receives in `slots` slots, each posted again when it completes.
std::string ring(int depth, int slots, int stride, int bytes = 128, bool has_ids = true)
{
	Ring job;

	for (int i = 0; i < depth; i++)
		job.offer(has_ids * i, i % slots * stride);
	for (int turn = 0; turn < 3; turn++)
		for (int i = 0; i < depth; i++)
			job.fill(has_ids * i, bytes).offer(has_ids * i, i % slots * stride);
	return job.ends();
}

TEST(VerbsReuse, ARingNeedsASlotForEachReceive)
{
	EXPECT_EQ(ring(8, 8, 128), "healthy");
	EXPECT_EQ(ring(8, 7, 128), REUSED);
	EXPECT_EQ(ring(8, 4, 128), REUSED);
}

TEST(VerbsReuse, SlotsMayOverlapWhereNoMessageReaches)
{
	EXPECT_EQ(ring(8, 8, 96, 96), "healthy");
	EXPECT_EQ(ring(8, 8, 96, 97), REUSED);
}

TEST(VerbsReuse, BenchmarksDiscardTheirData)
{
	EXPECT_EQ(ring(2, 1, 0), "healthy");
	EXPECT_EQ(ring(16, 1, 0), "healthy");
	EXPECT_EQ(ring(16, 4, 128), "healthy");
	EXPECT_EQ(ring(8, 4, 128, 128, false), "healthy");
}

std::string reposts_the_last_slot(int lost, int dropped)
{
	Ring job;

	for (int i = 0; i < 4; i++)
		job.offer(i, 128 * i);
	job.fill(0).lose(1, lost).drop(1, dropped);
	return job.offer(3, 128 * 3).fill(1).fill(2).fill(3).fill(3).ends();
}

TEST(VerbsReuse, ASlotIsPostedAgainWhileItIsPending)
{
	EXPECT_EQ(reposts_the_last_slot(0, 0), REUSED);
}

TEST(VerbsReuse, NothingIsJudgedAfterAGap)
{
	EXPECT_EQ(reposts_the_last_slot(2, 0), "healthy");
	EXPECT_EQ(reposts_the_last_slot(0, 2), "healthy");
}

TEST(VerbsReuse, TwoLinesThatShareOneBufferGetAWarning)
{
	EXPECT_EQ(Ring().offer(1, 0, 1).fill(1).offer(2, 0, 2).fill(2).ends(), "healthy");
	EXPECT_EQ(Ring().offer(1, 0, 1).offer(2, 0, 2).fill(1).fill(2).ends(),
		  "healthy: buffer-reused 1");
}

std::string reads_after(const std::string &send, bool is_delivered = false)
{
	Verbs job(2);
	const std::string remote = " remote_addr=0x1000 rkey=0x101";

	job.pair().post(0, send + remote);
	if (is_delivered)
		job.complete(1, "opcode=IBV_WC_RECV wr_id=99 byte_len=2000");
	job.post(0, "opcode=IBV_WR_RDMA_READ flags=2 wr_id=2" + remote);
	job.complete(0, "opcode=IBV_WC_RDMA_READ wr_id=2");
	return job.exits(0, 0).exits(1, 0).says();
}

TEST(VerbsReuse, AReadMustNotOverwriteWhatIsStillToBeSent)
{
	EXPECT_EQ(reads_after("flags=2"), "healthy: buffer-reused 0");
	EXPECT_EQ(reads_after("flags=2", true), "healthy");
	EXPECT_EQ(reads_after("flags=0"), "healthy");
	EXPECT_EQ(reads_after(format("flags=%d", IBV_SEND_SIGNALED | IBV_SEND_INLINE)), "healthy");
	EXPECT_EQ(reads_after("flags=2 opcode=IBV_WR_RDMA_WRITE"), "healthy");
}

} // namespace
