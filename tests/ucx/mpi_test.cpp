// Debian's MPI libraries over each transport of UCX.
#include "tests/ucx/traffic.hpp"

class Healthy : public testing::TestWithParam<vs::Stack>
{
};

TEST_P(Healthy, RunsAsUntracedAndEveryPostArrives)
{
	vs::Mpi mpi(std::get<0>(GetParam()));

	VS_SKIP_IF(mpi.missing);
	vs::expect_mpi_traced(mpi, vs::Transport(std::get<1>(GetParam())));
}

INSTANTIATE_TEST_SUITE_P(Debian, Healthy, vs::every_stack(), vs::name_of_stack);

class OverTcp : public testing::TestWithParam<const char *>
{
      protected:
	vs::Json diagnose(const vs::Mpi &mpi, const std::string &fault, const std::string &limit,
			  const std::string &cause)
	{
		dir.must(mpi.cc + " -g " + vs::source("tests/ucx/jobs/mpi_faults.c") + " -o job");
		dir.record(fault,
			   "env " + vs::MPI_OVER_UCX + " " + vs::Transport("tcp").settings + " " +
				   mpi.run(2, "./job " + fault),
			   "--timeout 60 " + limit);
		EXPECT_TRUE(vs::contains(dir.diagnose(fault)["coverage"]["layers"].dump(), "ucx"));
		return vs::expect_cause(dir, fault, cause);
	}

	vs::Scratch dir;
};

TEST_P(OverTcp, NamesAKilledPeerAStoppedOneAndAnUnansweredRendezvous)
{
	vs::Mpi mpi(GetParam());

	VS_SKIP_IF(mpi.missing);
	diagnose(mpi, "killed", "--hang-timeout 2", "rank-died/signal 1");
	diagnose(mpi, "stopped", "--stall-timeout 4", "rank-stalled/stopped 1");
	diagnose(mpi, "unanswered", "--hang-timeout 2", "unmatched-message/tag 0,1");
	EXPECT_TRUE(vs::contains(dir.must("verbscope replay --at end unanswered").out,
				 "whose request to send has arrived"));
}

// The job has a network of its own, whose loopback goes down.
TEST_P(OverTcp, NamesACutLink)
{
	vs::Mpi mpi(GetParam());

	VS_SKIP_IF(mpi.missing);
	dir.must(mpi.cc + " -g " + vs::source("tests/ucx/jobs/mpi_faults.c") + " -o job");
	dir.write("script", "ip link set lo up\n"
			    "(until [ -e ready ]; do sleep 0.05; done\n"
			    " ip link set lo down; touch cut) &\n"
			    "verbscope record -o t --timeout 60 --hang-timeout 2 -- env " +
				    vs::MPI_OVER_UCX + " " + vs::Transport("tcp").settings + " " +
				    mpi.run(2, "./job cut"));
	dir.run("unshare --map-root-user --net bash script");

	vs::Json finding = vs::expect_cause(dir, "t", "fabric 0,1");

	EXPECT_EQ(finding["confidence"].str(), "likely");
	EXPECT_TRUE(vs::contains(finding["summary"].str(),
				 "from rank 0 to rank 1 left and never arrived"))
		<< finding;
}

INSTANTIATE_TEST_SUITE_P(Debian, OverTcp, testing::Values("mpich", "openmpi"), vs::stack_name);

// It hangs untraced too.
TEST(Mpich, ThatStopsPollingAsItFinalizesIsNamed)
{
	vs::Mpi mpi("mpich");
	vs::Scratch dir;

	VS_SKIP_IF(mpi.missing);
	dir.must(mpi.cc + " -g " + vs::source("tests/ucx/jobs/late_to_finalize.c") + " -o job");
	dir.record("t", "env " + vs::Transport("tcp").settings + " " + mpi.run(2, "./job"),
		   "--timeout 60 --stall-timeout 3");

	vs::Json finding = vs::expect_cause(dir, "t", "no-progress 1");

	EXPECT_TRUE(vs::contains(finding["summary"].str(), "rank 0 waits in ucp_ep_close_nbx"));
}

TEST(OwnSharedMemory, IsNamedAsABlindSpot)
{
	vs::Mpi mpi("openmpi");
	vs::Scratch dir;

	VS_SKIP_IF(mpi.missing);
	dir.must(mpi.cc + " " + vs::source("tests/ucx/jobs/mixture.c") + " -o mixture");
	dir.record("t", "env OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=^ucx " +
				mpi.run(2, "./mixture"));
	vs::expect_healthy(dir, "t", 2);
	EXPECT_TRUE(vs::contains(dir.diagnose("t")["coverage"]["blind_spots"].dump(),
				 "the layer below MPI"));
}
