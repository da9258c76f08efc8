#include "tests/nccl/rings.hpp"

namespace vs
{

constexpr int ROUNDS = 20;
static const std::string STRIKE = source("tests/nccl/jobs/strike");

std::string ranks(int count, const std::string &job)
{
	return source("tests/nccl/jobs/ranks") + " " + std::to_string(count) + " " + job;
}

// Both transports end each message with an immediate, which takes a receive.
static void expect_traced(const Scratch &dir, const std::string &trace, int count)
{
	std::vector<Json> events = dir.replay(trace);

	expect_healthy(dir, trace, count);
	for (int rank = 0; rank < count; rank++) {
		int joined = 0;

		for (const Json &event : named(events, "completion", rank))
			joined += contains(event["text"].str(), "sent by rank");
		EXPECT_GE(named(events, "post_send", rank).size(), ROUNDS) << rank;
		EXPECT_GE(joined, ROUNDS) << rank;
	}
}

static void expect_rank_1_late(const Scratch &dir)
{
	Json finding = expect_cause(dir, "late", "rank-stalled/sleeping 1");

	EXPECT_TRUE(contains(finding["summary"].str(), "ring.c")) << finding;
}

void expect_ring_healthy(const std::string &job, const std::string &output)
{
	Scratch dir;

	dir.must("mkdir a b");
	EXPECT_EQ(dir.must("MEETING=a verbscope soft -- " + ranks(3, job)).out, output);
	EXPECT_EQ(dir.must("MEETING=b verbscope record -o t --soft -- " + ranks(3, job)).out,
		  output);
	expect_traced(dir, "t", 3);
}

void expect_late_receiver_named(const std::string &job)
{
	Scratch dir;

	dir.run("LATE_RANK=1 " + STRIKE + " late 3 true --soft -- " + ranks(3, job));
	expect_rank_1_late(dir);
}

void expect_cut_named(const std::string &job)
{
	Scratch dir;
	Result result = dir.record("cut", ranks(3, job), "--soft --fault cut:between=0-1,after=20");

	EXPECT_NE(result.status, 0);
	expect_cause(dir, "cut", "fabric 0,1");
}

void expect_healthy_and_late_on_soft_roce(const std::string &job, const std::string &output)
{
	Scratch dir;
	std::string launch = " -- " + ranks(2, job) + "\n";
	Result result = dir.run_in_guest("export GID_INDEX=1\nverbscope record -o t >out" + launch +
					 "LATE_RANK=1 " + STRIKE + " late 2 true" + launch);

	SCOPED_TRACE(result);
	EXPECT_EQ(dir.read("out"), output);
	expect_traced(dir, "t", 2);
	expect_rank_1_late(dir);
}

void expect_cut_named_on_soft_roce(const std::string &job)
{
	Scratch dir;
	// Hydra needs the cable to end the other rank, and the guests stop with the script.
	std::string until_written =
		"cable in; until grep -qs '\"ended\":true' cut/hosts/*node1.json; do sleep 1; done";
	std::string script = "export GID_INDEX=1 ENDLESS=1 PATH=" + built("bin") + ":" +
			     built("programs") + ":$PATH\n" + STRIKE +
			     " cut 2 'cable out' -- mpiexec.hydra -hosts node0,node1 -n 2 " + job +
			     "\n" + until_written;
	Result result = dir.run(source("tests/lab/two-hosts") + " 1000 " + quote(script), 1100);

	SCOPED_TRACE(result);
	EXPECT_EQ(result.status, 0);
	expect_cause(dir, "cut", "fabric 0,1");
}

} // namespace vs
