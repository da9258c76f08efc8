// Debian's Gloo on the software device, waiting for events and polling.
#include "tests/nccl/rings.hpp"

class Gloo : public testing::TestWithParam<const char *>
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(VS_MISSING_GLOO);
	}

	const std::string job = std::string("gloo-ring ") + GetParam();
};

TEST_P(Gloo, IsTracedAndHealthy)
{
	vs::expect_ring_healthy(job, "total 630\n");
}

TEST_P(Gloo, ALateReceiverIsNamed)
{
	vs::expect_late_receiver_named(job);
}

TEST_P(Gloo, ACutLinkIsNamed)
{
	vs::expect_cut_named(job);
}

INSTANTIATE_TEST_SUITE_P(Soft, Gloo, testing::Values("events", "polls"), vs::stack_name);

TEST(GlooLimit, IsBlamedOnARankThatComputes)
{
	VS_SKIP_IF(VS_MISSING_GLOO);
	vs::Scratch dir;
	vs::Result job = dir.record("t",
				    "env PATIENCE_S=4 LATE_RANK=1 LATE_SPINS=1 " +
					    vs::ranks(3, "gloo-ring events"),
				    "--soft");

	EXPECT_TRUE(vs::contains(job.err, "timeout")) << job;
	vs::expect_cause(dir, "t", "rank-stalled/running 1");
}
