// The programs of rdma-core and perftest on Soft-RoCE: the trace holds just what their arguments
// imply.
#include "tests/e2e/batch.hpp"
#include "tests/e2e/expect.hpp"

#include <cerrno>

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

	if (!batch.empty())
		return batch;
	for (const Tool &tool : TOOLS) {
		std::string command = tool.command + std::string(" ");

		batch.add_recorded(tool.name, vs::source("tests/e2e/jobs/pair") + " " +
						      vs::quote(command + tool.as_server) + " " +
						      vs::quote(command + tool.as_client));
	}
	batch.dir.must("cc -g " + vs::source("tests/e2e/jobs/corners.c") +
		       " -lrdmacm -libverbs -o corners-job");
	batch.add_recorded("corners", "./corners-job " ADDRESS);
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

using Strings = std::vector<std::string>;

class Details : public testing::Test
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(vs::missing_guest());
	}

	void load(const std::string &name)
	{
		vs::Result job = jobs().result(name);

		if (job.status)
			throw std::runtime_error(testing::PrintToString(job));
		events = jobs().dir.replay(name);
	}

	// The fields of the events of one name whose `key` is `value`.
	std::vector<vs::Json> where(const std::string &event, const std::string &key,
				    const std::string &value) const
	{
		std::vector<vs::Json> found;

		for (const vs::Json &each : vs::named(events, event))
			if (each["fields"][key].str() == value)
				found.push_back(each["fields"]);
		return found;
	}

	Strings column(const std::string &event, const std::string &key) const
	{
		Strings values;

		for (const vs::Json &each : vs::named(events, event))
			values.push_back(each["fields"][key].str());
		return values;
	}

	std::vector<vs::Json> events;
};

TEST_F(Details, BothEndsOfAConnectionHaveItsAddressesAndParameters)
{
	VS_SKIP_IF(vs::missing_program("rping"));
	load("rping");

	std::vector<vs::Json> connect = where("cm_call", "function", "rdma_connect");
	vs::Json request = where("cm_event", "type", "RDMA_CM_EVENT_CONNECT_REQUEST").at(0);

	ASSERT_EQ(connect.size(), 2);
	EXPECT_EQ(connect[0]["returned"].num(), 0);
	EXPECT_EQ(connect[1]["returned"].num(), 1);
	EXPECT_EQ(connect[0]["destination"].str(), ADDRESS ":7174");
	EXPECT_EQ(connect[0]["retry_count"].num(), 7);
	EXPECT_EQ(request["source"].str(), ADDRESS ":7174");
	EXPECT_EQ(request["destination"].str(), connect[0]["source"].str());
	EXPECT_EQ(request["retry_count"].num(), 7);
	EXPECT_EQ(request["listen_id"].num(),
		  where("cm_call", "function", "rdma_listen").at(0)["id"].num());
	EXPECT_EQ(request["id"].num(),
		  where("cm_call", "function", "rdma_accept").at(0)["id"].num());
	EXPECT_EQ(where("cm_event", "type", "RDMA_CM_EVENT_ESTABLISHED").size(), 2);
	// rdma_create_qp does its work through rdma_create_qp_ex.
	EXPECT_EQ(where("cm_call", "function", "rdma_create_qp").size(), 2);
	EXPECT_EQ(where("cm_call", "function", "rdma_create_qp_ex").size(), 0);
}

TEST_F(Details, ASynchronousConnectShowsItsEventsAndItsError)
{
	load("corners");
	EXPECT_EQ(column("cm_call", "function"),
		  (Strings{ "rdma_getaddrinfo", "rdma_create_ep", "rdma_connect", "rdma_connect",
			    "rdma_destroy_ep", "rdma_destroy_ep", "rdma_freeaddrinfo" }));
	EXPECT_EQ(column("cm_event", "type"),
		  (Strings{ "RDMA_CM_EVENT_ADDR_RESOLVED", "RDMA_CM_EVENT_ROUTE_RESOLVED",
			    "RDMA_CM_EVENT_REJECTED" }));
	EXPECT_EQ(where("cm_call", "function", "rdma_connect").at(1)["error"].num(), ECONNREFUSED);
	EXPECT_EQ(where("cm_call", "function", "rdma_connect").at(0)["private_data_len"].num(), 9);
	EXPECT_EQ(jobs().dir.run("grep -raF 'a secret' corners").status, 1);
}

TEST_F(Details, WindowsExtendedCqsAndAsynchronousEvents)
{
	load("corners");

	vs::Json bind = vs::named(events, "mw_bind").at(0)["fields"];
	vs::Json write = where("post_send", "opcode", "IBV_WR_RDMA_WRITE").at(0);
	std::vector<vs::Json> completions = vs::named(events, "completion");

	EXPECT_EQ(vs::named(events, "mw_bind").size(), 1);
	EXPECT_EQ(bind["mw"].num(), vs::named(events, "mw_alloc").at(0)["fields"]["mw"].num());
	EXPECT_EQ(bind["mr"].num(), vs::named(events, "mr_reg").at(0)["fields"]["mr"].num());
	EXPECT_EQ(bind["rkey"].num(), write["rkey"].num());
	EXPECT_EQ(column("completion", "opcode"),
		  (Strings{ "IBV_WC_BIND_MW", "IBV_WC_RDMA_WRITE" }));
	for (const vs::Json &completion : completions)
		EXPECT_TRUE(completion.has("post")) << completion;
	EXPECT_EQ(column("async_event", "type"), Strings{ "IBV_EVENT_CQ_ERR" });
	EXPECT_EQ(where("async_ack", "type", "IBV_EVENT_CQ_ERR").at(0)["object"].num(),
		  completions.at(0)["fields"]["cq"].num());
}
