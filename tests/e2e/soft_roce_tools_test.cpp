// The programs of rdma-core and perftest on Soft-RoCE: the trace holds just what their arguments
// imply.
#include "tests/e2e/batch.hpp"
#include "tests/e2e/expect.hpp"

#define ADDRESS "192.0.2.1"

struct Counts {
	size_t sends, receives, completions;
};

struct Tool {
	const char *name, *command, *as_server, *as_client;
	Counts server, client;
};

// A ping-pong of 100 rounds posts 16 receives at first, and 15 more whenever one is left.
constexpr Counts PING_PONG = { 100, 16 + 100 / 15 * 15, 200 };
#define ROUNDS " -g 1 -n 100 -r 16"

// In each of rping's 10 rounds the client sends twice, and the server reads, writes and sends
// twice. Both keep one receive posted.
constexpr Counts RPING_SERVER = { 40, 21, 60 }, RPING_CLIENT = { 20, 21, 40 };

static const Tool TOOLS[] = {
	{ "rc", "ibv_rc_pingpong" ROUNDS, "", ADDRESS, PING_PONG, PING_PONG },
	{ "rc_builders", "ibv_rc_pingpong -N" ROUNDS, "", ADDRESS, PING_PONG, PING_PONG },
	{ "rc_events", "ibv_rc_pingpong -e" ROUNDS, "", ADDRESS, PING_PONG, PING_PONG },
	{ "srq", "ibv_srq_pingpong -q 1" ROUNDS, "", ADDRESS, PING_PONG, PING_PONG },
	{ "ud", "ibv_ud_pingpong" ROUNDS, "", ADDRESS, PING_PONG, PING_PONG },
	{ "rping", "rping -C 10 -a " ADDRESS, "-s", "-c", RPING_SERVER, RPING_CLIENT },
	// -Q signals every tenth write.
	{ "write_bw", "ib_write_bw -x 1 -F -s 4096 -n 100 -Q 10", "", ADDRESS, {}, { 100, 0, 10 } },
};

static vs::Batch &jobs()
{
	static vs::Batch batch;

	if (batch.empty())
		for (const Tool &tool : TOOLS) {
			std::string command = tool.command + std::string(" ");

			batch.add_recorded(tool.name, vs::source("tests/e2e/jobs/pair") + " " +
							      vs::quote(command + tool.as_server) +
							      " " +
							      vs::quote(command + tool.as_client));
		}
	return batch;
}

static void expect_counts(const std::vector<vs::Json> &events, int rank, const Counts &counts)
{
	size_t completions = 0;

	// Whether a receive left at the disconnect is flushed and polled is a race.
	for (const vs::Json &event : vs::named(events, "completion", rank))
		completions += !vs::contains(event["fields"]["status"].str(), "FLUSH");
	EXPECT_EQ(vs::named(events, "post_send", rank).size(), counts.sends) << "rank " << rank;
	EXPECT_EQ(vs::named(events, "post_recv", rank).size(), counts.receives) << "rank " << rank;
	EXPECT_EQ(completions, counts.completions) << "rank " << rank;
}

using Tools = testing::TestWithParam<Tool>;

TEST_P(Tools, AreTracedInFullAndHealthy)
{
	const Tool &tool = GetParam();
	std::string command = tool.command;

	VS_SKIP_IF(vs::missing_program(command.substr(0, command.find(' '))));
	VS_SKIP_IF(vs::missing_guest());

	vs::Result job = jobs().result(tool.name);

	ASSERT_EQ(job.status, 0) << job;

	std::vector<vs::Json> events = jobs().dir.replay(tool.name);

	expect_counts(events, 0, tool.server);
	expect_counts(events, 1, tool.client);
	vs::expect_healthy(jobs().dir, tool.name, 2);
}

INSTANTIATE_TEST_SUITE_P(SoftRoce, Tools, testing::ValuesIn(TOOLS),
			 [](const auto &info) { return info.param.name; });
