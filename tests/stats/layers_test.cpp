// `stats` and `replay` on recorded jobs over UCX, libfabric, mlx5 and NCCL.
#include "tests/stats/figures.hpp"
#include "tests/stats/layer_jobs.hpp"

#include <gmock/gmock.h>
#include <set>

using namespace testing;
using vs::columns, vs::row_of;

class Layers : public Test
{
      protected:
	vs::Json stats() const
	{
		return vs::Json::parse(dir.must("verbscope stats --json t").out);
	}

	// The values that a key has in the events that pass these options.
	std::set<std::string> seen(const std::string &options, const std::string &key) const
	{
		std::set<std::string> values;

		for (const vs::Json &event : dir.replay("t", options))
			values.insert(event.has(key) ? event[key].dump() : "none");
		return values;
	}

	vs::Scratch dir;
};

TEST_F(Layers, OfAProgramOnUcpAreCountedAndFiltered)
{
	vs::record_ucp_pair(dir);

	vs::Json figures = stats();
	std::string each = "12 " + std::to_string(vs::UCP_PAIR_BYTES);

	EXPECT_EQ(columns(figures["libraries"], { "messages_sent", "bytes_received" }),
		  each + "; " + each);
	EXPECT_EQ(columns(figures["matrix"], { "operations", "operation_bytes" }),
		  each + "; " + each);
	EXPECT_EQ(columns(figures["routes"], { "transport", "device", "eager", "rendezvous" }),
		  "tcp lo 9 3; tcp lo 9 3");
	EXPECT_EQ(row_of(figures["operations"], "call", "delivery")["completed"].num(), 24);
	dir.must("chmod -R a+rX t");
	EXPECT_THAT(dir.run_as_user("verbscope stats --all t").out,
		    ContainsRegex("\n +0 +1 +ucx +tcp +lo +[0-9]+ +5.33 MiB"));

	EXPECT_THAT(seen("--layer ucx", "layer"), ElementsAre("\"ucx\""));
	EXPECT_THAT(seen("--layer process,UCX --rank 1", "layer"),
		    ElementsAre("\"process\"", "\"ucx\""));
	EXPECT_THAT(seen("--event 'uc?_post,process_exit'", "event"),
		    ElementsAre("\"process_exit\"", "\"ucp_post\"", "\"uct_post\""));
	EXPECT_THAT(seen("--peer 1", "rank"), ElementsAre("0"));
	EXPECT_THAT(seen("--peer 1", "event"),
		    IsSupersetOf({ "\"ucp_post\"", "\"ucp_done\"", "\"uct_post\"",
				   "\"uct_arrival\"", "\"uct_done\"" }));
	EXPECT_THAT(seen("--event uct_done", "post"), Not(Contains("none")));
	EXPECT_THAT(dir.must("verbscope replay --rank 0 --peer 1 t").out,
		    ContainsRegex("ucp_tag_send_nbx +16 bytes to rank 1 with tag 0x10 +pair.c"));

	// At its own post, the last send is open.
	vs::Json last = dir.replay("t", "--rank 0 --event ucp_post --peer 1").at(11);
	std::string at = "verbscope replay --rank 0 --at " + last["time_ns"].dump() + "ns t ";

	EXPECT_THAT(dir.must(at + "--layer ucx").out,
		    HasSubstr("ucp_tag_send_nbx: 4194304 bytes to rank 1"));
	EXPECT_THAT(dir.must(at + "--layer mpi").out, Not(HasSubstr("ucp_tag_send_nbx")));
}

TEST_F(Layers, OfAProgramOnLibfabricAreCountedAndFiltered)
{
	vs::record_libfabric_pair(dir);

	vs::Json figures = stats();
	long long sent = figures["libraries"].at(0)["messages_sent"].num();
	size_t received = 0;

	for (const vs::Json &done :
	     dir.replay("t", "--layer libfabric --rank 1 --peer 0 --event fi_done"))
		received += done.has("send");
	EXPECT_GE(sent, 2);
	EXPECT_EQ(received, sent);
	ASSERT_EQ(figures["transports"].size(), 2U);
	for (const vs::Json &row : figures["transports"].items()) {
		EXPECT_EQ(row["transport"].str(), "shm");
		EXPECT_EQ(row["addressed"].num(), sent);
		EXPECT_EQ(row["arrived"].num(), sent);
	}
}

TEST_F(Layers, OfMpiOverMlx5LeaveMpisFiguresAsTheyAreAndShowItsQps)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing);
	vs::record_mpi_over_ucx(dir, "--soft --mlx5");

	vs::Json figures = stats(), busiest = figures["routes"].at(0);
	std::set<std::string> connected;

	EXPECT_EQ(columns(figures["ranks"], { "messages_sent", "messages_received" }),
		  "25 25; 25 25");
	EXPECT_EQ(columns(figures["libraries"], { "empty_polls" }), "null; null");
	EXPECT_EQ(busiest["transport"].str() + " " + busiest["device"].str(), "rc_mlx5 soft0:1");
	EXPECT_EQ(busiest["peer"].num(), 1 - busiest["rank"].num());
	for (const vs::Json &qp : figures["direct_qps"].items())
		connected.insert(qp["rank"].dump() + " " + qp["peer"].dump());
	EXPECT_THAT(connected, IsSupersetOf({ "0 1", "1 0" }));
	EXPECT_THAT(seen("--rank 0 --peer 1", "layer"), IsSupersetOf({ "\"mpi\"", "\"ucx\"" }));
	EXPECT_THAT(seen("--layer mlx5", "event"), Contains("\"mlx5_direct\""));

	std::string time = dir.replay("t", "--event mpi_collective").back()["time_ns"].dump();

	EXPECT_THAT(dir.must("verbscope replay --json --layer verbs --at " + time + "ns t").out,
		    HasSubstr("\"posts_unseen\":true"));
}

// It has empty calls and calls that fail, which only some members make.
TEST_F(Layers, OfNcclAreAlikeOnAllMembersOfASoundJob)
{
	vs::record_nccl(dir, "everything");

	vs::Json figures = stats();

	for (const vs::Json &row : figures["nccl"].items()) {
		EXPECT_EQ(row["fewest"].num(), row["most"].num()) << row;
		EXPECT_EQ(row["calls"].num(), row["most"].num() * row["members"].num()) << row;
	}
	EXPECT_EQ(row_of(figures["nccl"], "function", "ncclReduce")["bytes"].num(), 3 * 16);
	EXPECT_THAT(seen("--rank 0 --peer 1", "event"),
		    IsSupersetOf({ "\"nccl_post\"", "\"nccl_step\"", "\"nccl_step_done\"" }));
}

TEST_F(Layers, FiltersThatMeanNothingAreRefused)
{
	for (const std::string options :
	     { "--layer tcp", "--layer ucx,", "--event 'ucx_*'", "--peer one", "--at 1 --peer 0",
	       "--at 1 --event uct_post" }) {
		vs::Result result = dir.run("verbscope replay " + options + " t");

		EXPECT_EQ(result.status, 2);
		EXPECT_THAT(result.err,
			    HasSubstr("verbscope: " + options.substr(0, options.find(' '))));
	}
}
