// The transport: both ways of connecting, tight limits, failures, and what it traces.
#include "tests/mpi/expect.hpp"

using vs::all_passed;
using vs::having;
using vs::mpirun;
using vs::printed;

static const std::string mixture =
	" mpi-strain all_to_all 200000 flood 500 withdraw 8 threads 20 converge 2 remap 4 forks 2"
	" puts_and_gets 100000 locks 20 atomics 10";

struct Conditions {
	const char *name, *variables, *options;
};

static std::ostream &operator<<(std::ostream &stream, const Conditions &conditions)
{
	return stream << conditions.name;
}

using Transport = testing::TestWithParam<Conditions>;

TEST_P(Transport, DeliversEveryByteAndRaisesNoAlarm)
{
	vs::Scratch dir;

	EXPECT_TRUE(all_passed(
		dir.run(GetParam().variables +
			mpirun(3, GetParam().options + (" --lossless --trace t" + mixture))),
		3));
	vs::expect_healthy(dir, "t", 3);
}

INSTANTIATE_TEST_SUITE_P(
	Under, Transport,
	testing::Values(
		Conditions{ "QpNumbers", "", "" },
		Conditions{ "Librdmacm", "VERBSCOPE_MPI_CONNECT=cm", "" },
		Conditions{ "Iwarp", "", "--iwarp" },
		Conditions{
			"SmallestQueues",
			"VERBSCOPE_MPI_RECEIVES=4 VERBSCOPE_MPI_SENDS=2 VERBSCOPE_MPI_CREDITS=1",
			"" },
		Conditions{ "NoCache", "VERBSCOPE_MPI_CACHE=0", "" },
		Conditions{
			"SmallDevice", "",
			"--fault limit:max_msg_sz=64K,max_qp_wr=8,max_cqe=128,max_inline_data=0" },
		Conditions{ "LittleLockedMemory",
			    "VERBSCOPE_MPI_RECEIVES=16 VERBSCOPE_MPI_SENDS=16",
			    "--fault limit:memlock=1M" }),
	testing::PrintToStringParamName());

TEST(Protocol, IsTracedStepByStep)
{
	vs::Scratch dir;

	dir.must("VERBSCOPE_MPI_CACHE=2M" +
		 mpirun(2, "--trace t mpi-strain flood 100 converge 4 all_to_all 80000 remap 3"));

	std::vector<vs::Json> events = dir.replay("t");

	for (const char *step :
	     { "eager", "request-to-send", "clear-to-send", "write", "finish", "credits", "match" })
		EXPECT_FALSE(having(events, "protocol", "step", step).empty()) << step;
	for (const char *step : { "hit", "miss", "evicted" })
		EXPECT_FALSE(having(events, "cache", "step", step).empty()) << step;
	EXPECT_EQ(having(events, "peer_link", "state", "connected").size(), 2);
	EXPECT_TRUE(printed(dir.must("verbscope replay t"), "clear-to-send"));
}

TEST(Protocol, IsEvidenceForAMessageThatNoReceiveMatches)
{
	vs::Scratch dir;

	dir.must("verbscope-mpicc -g " + vs::source("examples/halo-deadlock.c") + " -o halo");
	dir.run(mpirun(3, "--trace t --hang-timeout 3 ./halo"));
	vs::expect_cause(dir, "t", "deadlock/cycle 0,1,2");
	EXPECT_TRUE(printed(dir.run("verbscope diagnose t"), "no receive matched it"));
}

TEST(Failure, EndsTheJobWithRankPeerCallAndStatus)
{
	vs::Result result = vs::Scratch().run(
		mpirun(2, "--fault cut:between=0-1,after=50 mpi-strain flood 100000"));

	EXPECT_NE(result.status, 0);
	EXPECT_FALSE(result.timed_out);
	EXPECT_TRUE(printed(result, "rank 1 in MPI_Send: the connection to rank 0 failed: "
				    "IBV_WC_RETRY_EXC_ERR"));
}

TEST(Failure, OfAPortThatComesBackIsNone)
{
	EXPECT_TRUE(all_passed(
		vs::Scratch().run(mpirun(
			2, "--fault port-down:rank=0,after=5,for=200ms mpi-strain flood 5000")),
		2));
}
