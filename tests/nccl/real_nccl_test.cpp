// The parts of conda-forge's NCCL that run without a GPU.
#include "tests/nccl/rings.hpp"

#include <filesystem>

static std::string prefix()
{
	return std::string(getenv("VERBSCOPE_STACKS") ?: VS_BUILD_DIR "/stacks") + "/nccl";
}

class RealNccl : public testing::Test
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(std::filesystem::exists(prefix() + "/lib/libnccl.so.2")
				   ? ""
				   : "NCCL is not installed; run tests/lab/install-stacks");
	}

	// NCCL swaps QP numbers over TCP, on that interface.
	std::string net_ib(const std::string &interface = "lo") const
	{
		return "env NCCL_IB_TIMEOUT=14 NCCL_SOCKET_IFNAME=" + interface + " net-ib-ring " +
		       library + " " +
		       dir.must("nm " + library + " | awk '$3 == \"ncclNetIb\" {printf $1}'").out;
	}

	// Two ranks of jobs/real_profiler.c. `count` is a word for each rank's shell.
	std::string profiled(const std::string &count) const
	{
		return "env $(" + vs::source("tests/nccl/jobs/offsets") + " " + library + ") " +
		       vs::ranks(2, "sh -c " + vs::quote("real-profiler " + library + " " + count));
	}

	const std::string library = vs::quote(prefix() + "/lib/libnccl.so.2");
	vs::Scratch dir;
};

TEST_F(RealNccl, NetIbIsTracedAndHealthy)
{
	vs::expect_ring_healthy(net_ib(), "IB total 942080\n");
}

TEST_F(RealNccl, ALateReceiverIsNamed)
{
	vs::expect_late_receiver_named(net_ib());
}

TEST_F(RealNccl, ACutLinkIsNamed)
{
	vs::expect_cut_named(net_ib());
}

TEST_F(RealNccl, OnSoftRoceItIsHealthyAndALateReceiverIsNamed)
{
	VS_SKIP_IF(vs::missing_guest());
	vs::expect_healthy_and_late_on_soft_roce(net_ib("rdma0"), "IB total 860160\n");
}

TEST_F(RealNccl, OnSoftRoceACutLinkIsNamed)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing + vs::missing_guest());
	vs::expect_cut_named_on_soft_roce(net_ib("rdma0"));
}

TEST_F(RealNccl, ItsCallsReachTheHooksAndFailAsWithoutThem)
{
	dir.must("cc -g -I" + vs::source("") + " " + vs::source("tests/nccl/jobs/no_gpu.c") + " " +
		 library + " -Wl,-rpath," + vs::quote(prefix() + "/lib") + " -o no-gpu");

	std::string job = "env CUDA_VISIBLE_DEVICES= NCCL_SOCKET_IFNAME=lo ./no-gpu";
	vs::Result plain = dir.run(job), traced = dir.record("t", job);
	std::vector<vs::Json> events = dir.replay("t");
	std::vector<std::string> failed;

	EXPECT_EQ(traced.out, plain.out);
	EXPECT_EQ(traced.status, plain.status);
	EXPECT_EQ(vs::named(events, "nccl_library").at(0)["fields"]["is_known"].num(), 1);
	for (const vs::Json &event : vs::named(events, "nccl_error"))
		failed.push_back(event["fields"]["function"].str());
	EXPECT_EQ(failed,
		  (std::vector<std::string>{ "ncclCommInitRank", "ncclAllReduce", "ncclBroadcast",
					     "ncclSend", "ncclGroupEnd" }));
}

TEST_F(RealNccl, ItLoadsOurPlugInAndIsUnderstood)
{
	VS_SKIP_IF(vs::missing_program("gdb"));
	ASSERT_EQ(dir.record("t", profiled("100")).status, 0);
	vs::expect_healthy(dir, "t", 2);

	std::vector<vs::Json> events = dir.replay("t");
	std::vector<vs::Json> posts = vs::named(events, "nccl_post", 0);

	ASSERT_EQ(posts.size(), 4);
	EXPECT_EQ(posts[2]["text"].str(), "ncclAllReduce #1 on communicator 2: 100 x ncclFloat32");
	EXPECT_TRUE(vs::contains(posts[3].dump(), " 1 on communicator 2: 5 x ncclFloat32"));
	EXPECT_TRUE(vs::contains(vs::named(events, "nccl_step_done", 0).at(0).dump(),
				 " 1 on channel 3, for ncclAllReduce #1 on communicator 1"));
	EXPECT_EQ(vs::named(events, "nccl_comm", 0).at(0)["fields"]["profiler"].num(), 7);
}

TEST_F(RealNccl, AMismatchThatItReportsIsNamed)
{
	VS_SKIP_IF(vs::missing_program("gdb"));
	ASSERT_EQ(dir.record("t", profiled("10$RANK")).status, 0);
	EXPECT_EQ(dir.diagnose("t")["findings"].at(0)["reason"].str(), "size");
}

TEST_F(RealNccl, ItStillLoadsTheUsersPlugIn)
{
	VS_SKIP_IF(vs::missing_program("gdb"));
	dir.must("mkdir own; cp " + vs::built("programs/libnccl-own-profiler.so") +
		 " own/libnccl-profiler.so");
	for (std::string way :
	     { "NCCL_PROFILER_PLUGIN=own/libnccl-profiler.so", "LD_LIBRARY_PATH=own" }) {
		std::string trace = way.substr(0, 2);
		vs::Result job = dir.record(trace, "env " + way + " " + profiled("100"));

		EXPECT_TRUE(vs::contains(job.out, "own profiler: 1 collectives\n")) << job;
		EXPECT_EQ(job.out, dir.must("env " + way + " " + profiled("100")).out);
	}
}
