// Each kind of --fault, as a ring of processes meets it. A round of the ring is four requests.
#include "tests/softdev/expect.hpp"

#include <set>

using vs::printed;
using vs::succeeded;

static vs::Result ring(const std::string &fault, const std::string &options)
{
	return vs::Scratch().run("verbscope soft --fault " + fault + " -- soft-ring " + options);
}

TEST(Fault, CutsOnePathAtTheGivenRequest)
{
	EXPECT_EQ(ring("cut:between=0-1,after=40", "-n 3 -r 30").out,
		  "rank 0: round 10: transport retry counter exceeded\n70 messages\n");
}

TEST(Fault, ThatEndsWithinTheRetriesDoesNoHarm)
{
	EXPECT_EQ(ring("cut:between=0-1,after=40,for=100ms", "-n 3 -r 30 -t 16").out,
		  "90 messages\n");
}

TEST(Fault, WaitsForItsTime)
{
	EXPECT_TRUE(succeeded(ring("port-down:at=1h", "")));
	EXPECT_TRUE(printed(ring("port-down:after=4,at=50ms", "-r 0"), "event: port error"));
}

TEST(Fault, TakesOneRanksPortDown)
{
	vs::Result result = ring("port-down:rank=1,after=40", "-n 3 -r 30");

	EXPECT_TRUE(printed(result, "rank 1: round 10: transport retry counter exceeded\n"));
	EXPECT_TRUE(printed(result, "rank 1: event: port error\n"));
	EXPECT_FALSE(printed(result, "rank 0: event"));
	EXPECT_FALSE(printed(result, "rank 2"));
}

TEST(Fault, BringsThePortBack)
{
	EXPECT_EQ(ring("port-down:rank=1,after=40,for=100ms", "-r 30 -t 16").out,
		  "rank 1: event: port error\nrank 1: event: port active\n60 messages\n");
}

TEST(Fault, FailsOneQp)
{
	EXPECT_EQ(ring("qp-fail:rank=1,qp=1,after=40", "-n 3 -r 30").out,
		  "rank 1: round 10: Work Request Flushed Error\n"
		  "rank 1: event: local work queue catastrophic error\n70 messages\n");
}

// The ring checks every byte, and that no atomic operation was done twice.
TEST(Fault, DropsWhatRetriesMakeGood)
{
	EXPECT_EQ(ring("drop:percent=2", "-n 3 -j 2 -r 100 -s 400000").out, "600 messages\n");
	EXPECT_EQ(ring("drop:percent=3", "-e -r 300 -s 3000").out, "600 messages\n");
}

TEST(Fault, DropsTheSameFramesForTheSameSeed)
{
	std::set<std::string> outcomes;

	for (int seed = 1; seed <= 5; seed++) {
		std::string fault = "drop:percent=1,seed=" + std::to_string(seed);
		vs::Result first = ring(fault, "-n 1 -c 0 -r 1000 -s 100");

		EXPECT_TRUE(printed(first, "retry counter exceeded"));
		EXPECT_EQ(ring(fault, "-n 1 -c 0 -r 1000 -s 100").out, first.out);
		outcomes.insert(first.out);
	}
	EXPECT_GT(outcomes.size(), 1);
}

TEST(Fault, DelaysWithinTheTimeoutOrBeyondIt)
{
	EXPECT_TRUE(succeeded(ring("delay:by=5ms", "-t 14")));
	EXPECT_EQ(ring("delay:by=1h,between=0-1", "-n 3 -r 2").out,
		  "rank 0: round 0: transport retry counter exceeded\n4 messages\n");
}

TEST(Fault, LowersLimits)
{
	const std::pair<const char *, const char *> limits[] = {
		{ "max_qp=1", "ibv_create_qp: Cannot allocate memory" },
		{ "max_qp_wr=3", "ibv_create_qp: Invalid argument" },
		{ "max_cq=0", "ibv_create_cq: Cannot allocate memory" },
		{ "max_cqe=5", "ibv_create_cq: Invalid argument" },
		{ "max_pd=0", "ibv_alloc_pd: Cannot allocate memory" },
		{ "max_mr=0", "ibv_reg_mr: Cannot allocate memory" },
		{ "max_mr_size=4K", "ibv_reg_mr: Invalid argument" },
		{ "memlock=64K", "ibv_reg_mr: Cannot allocate memory" },
		{ "max_qp_rd_atom=1", "to RTR: Invalid argument" },
		{ "max_msg_sz=64K", "round 0: local length error" },
		{ "mtu=256", "round 0: remote invalid request error" },
	};

	for (const auto &[limit, effect] : limits) {
		vs::Result result = ring(std::string("limit:rank=1,") + limit, "-n 3");

		EXPECT_TRUE(printed(result, std::string("rank 1: ") + effect)) << limit;
	}
	EXPECT_TRUE(succeeded(ring("limit:rank=1,max_qp=2,max_qp_wr=4,max_cq=1,max_cqe=6", "")));
	EXPECT_TRUE(succeeded(ring("limit:rank=2,max_qp=0", "")));
}

TEST(Fault, LeavesAConnectUnanswered)
{
	VS_SKIP_IF(vs::missing_program("rping"));
	EXPECT_TRUE(printed(
		vs::Scratch().run("verbscope soft --fault cut:between=0-1 --fault "
				  "limit:cm_timeout_ms=100 soft-pair 'rping -s -a 127.0.0.1' "
				  "'rping -c -a 127.0.0.1'"),
		"RDMA_CM_EVENT_UNREACHABLE, error -110"));
}

// The analyzers get the symptoms that hardware would give, and nothing of the fault itself.
TEST(Fault, ShowsInATraceOnlyByItsEffects)
{
	vs::Scratch dir;

	EXPECT_EQ(
		dir.record("t", "soft-ring -n 3", "--soft --fault cut:between=0-1,after=8").status,
		1);

	vs::Result replay = dir.must("verbscope replay --rank 0 t");

	EXPECT_TRUE(printed(replay, "RETRY_EXC_ERR"));
	EXPECT_FALSE(printed(replay, "between"));
	EXPECT_EQ(dir.diagnose("t")["outcome"].str(), "failed");
}
