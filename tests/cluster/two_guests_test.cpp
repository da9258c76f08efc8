// MPICH over Soft-RoCE between two kernels, whose clocks are 5 s apart.
#include "tests/cluster/expect.hpp"

// Each fault comes once the job has run for a while. The last one costs a guest.
static const char *const SCRIPT = R"(
hydra="mpiexec.hydra -hosts node0,node1 -n 2"
verbscope record -o repointed --hang-timeout 12 --timeout 200 -- $hydra ./repoint
for n in 2 5; do
  mpiexec.hydra -hosts node0,node1 -n $n verbscope diagnose --json repointed >shared.$n
done
verbscope diagnose --json repointed >shared.1
strike() {
  $hydra verbscope record -o $1 --hang-timeout 8 --timeout 200 -- ./marathon exchange 50 never >$1.log 2>&1 &
  until grep -q ready $1.log || ! kill -0 $!; do sleep 1; done
  sleep 3
  "${@:2}" &
  until grep -q 'no progress' $1.log || grep -qs '"ended":true' $1/hosts/*node0.json; do sleep 1; done
  sleep 4
}
strike pulled cable out; cable in; wait
strike unplugged cable unplugged; cable in; wait
strike off on node1 busybox poweroff -fn
kill $(jobs -p)
until grep -qs '"ended":true' off/hosts/*node0.json; do sleep 1; done
)";

static const vs::Scratch &traces()
{
	static const vs::Scratch dir;
	static const vs::Result run = [] {
		vs::Mpi mpi("mpich");

		vs::build_marathon(dir, mpi);
		dir.must(mpi.cc + " -g -D_GNU_SOURCE " + vs::source("tests/e2e/jobs/") +
			 "{pi,repoint}.c -rdynamic -Wl,--no-as-needed -libverbs -o repoint");
		return dir.run(vs::source("tests/lab/two-hosts") + " 900 " +
				       vs::quote("PATH=" + vs::built("bin") + ":$PATH; export " +
						 mpi.soft_roce + SCRIPT),
			       1000);
	}();

	EXPECT_EQ(run.status, 0) << run;
	return dir;
}

class TwoGuests : public testing::Test
{
	void SetUp() override
	{
		VS_SKIP_IF(vs::Mpi("mpich").missing + vs::missing_guest());
	}
};

TEST_F(TwoGuests, AMisconnectedQpIsNamedAsOnOneHost)
{
	EXPECT_EQ(vs::gist(traces().diagnose("repointed")), "hung qp-misconnected/qpn 0");
}

TEST_F(TwoGuests, ShareAReadingAndGetTheSameVerdict)
{
	EXPECT_TRUE(vs::contains(traces().read("shared.1"), "qp-misconnected"));
	EXPECT_EQ(traces().read("shared.2"), traces().read("shared.1"));
	EXPECT_EQ(traces().read("shared.5"), traces().read("shared.1"));
}

TEST_F(TwoGuests, TheirClocksAreSetByTheirMessages)
{
	vs::Json hosts = traces().diagnose("pulled")["coverage"]["hosts"];

	ASSERT_EQ(hosts.size(), 2);
	// Each guest takes its time of day from a clock that counts whole seconds.
	EXPECT_NEAR(hosts.at(1)["clock_ahead_ns"].num() - hosts.at(0)["clock_ahead_ns"].num(), 5e9,
		    1.5e9);
	EXPECT_LT(hosts.at(0)["clock_uncertainty_ns"].num() +
			  hosts.at(1)["clock_uncertainty_ns"].num(),
		  50000000);
	EXPECT_GE(vs::expect_sends_first(traces(), "pulled", "mpi_done"), 100U);
	EXPECT_GE(vs::expect_sends_first(traces(), "pulled", "completion"), 100U);
}

TEST_F(TwoGuests, ACableThatPassesNothingIsTheFabric)
{
	vs::Json verdict = traces().diagnose("pulled");

	EXPECT_EQ(verdict["findings"].at(0)["kind"].str(), "fabric") << verdict;
}

TEST_F(TwoGuests, ACableThatIsUnpluggedIsAPortDown)
{
	vs::Json verdict = traces().diagnose("unplugged");

	EXPECT_EQ(verdict["findings"].at(0)["kind"].str(), "port-down") << verdict;
	EXPECT_EQ(verdict["findings"].at(0)["where"].at(0)["host"].str(), "node1");
}

TEST_F(TwoGuests, OneThatIsPoweredOffIsNamed)
{
	vs::Json verdict = traces().diagnose("off");

	EXPECT_EQ(verdict["findings"].at(0)["kind"].str(), "host-lost") << verdict;
	EXPECT_EQ(verdict["findings"].at(0)["where"].at(0)["host"].str(), "node1");
}
