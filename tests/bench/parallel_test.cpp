// `diagnose` under a launcher: the processes share out the decoding, and nothing else changes.
#include "tests/bench/forged.hpp"

namespace
{

// Not posix, whose files a killed process would leave behind.
const std::string HYDRA = "UCX_TLS=sysv,self mpiexec.mpich";
const std::string OPEN_MPI = "mpiexec.openmpi --allow-run-as-root --oversubscribe --bind-to none";

void expect_same(const vs::Scratch &dir, const std::string &launcher, const std::string &arguments)
{
	const std::string command = " verbscope diagnose --json " + arguments + " </dev/null";
	vs::Result alone = dir.run(command);

	ASSERT_TRUE(vs::contains(alone.out, "\"outcome\"")) << alone;
	for (const char *processes : { " -n 2", " -n 5" }) {
		vs::Result shared = dir.run(launcher + processes + command);

		EXPECT_EQ(shared.out, alone.out) << launcher << processes << ": " << shared.err;
		EXPECT_EQ(shared.status, alone.status);
		EXPECT_EQ(shared.leftovers, 0);
	}
}

class Parallel : public testing::Test
{
      protected:
	vs::Scratch dir;

	void SetUp() override
	{
		VS_SKIP_IF(vs::Mpi("mpich").missing + vs::Mpi("openmpi").missing);
	}
};

} // namespace

TEST_F(Parallel, GivesTheSameVerdictOnEachMpi)
{
	vs::forge(dir, "27 9 60000 misconnected");
	expect_same(dir, HYDRA, "--why t");
	expect_same(dir, OPEN_MPI, "t");
	expect_same(dir, "verbscope-mpirun --indirect", "t");
}

TEST_F(Parallel, GivesTheSameVerdictOnALongTraceAndOnItsEnd)
{
	vs::forge(dir, "8 4 500000 cycle ahead");
	expect_same(dir, HYDRA, "t");
	expect_same(dir, HYDRA, "--quick t");
	EXPECT_TRUE(vs::contains(dir.run("verbscope diagnose --quick --json t").out,
				 "only the latest traffic was read"));
}

TEST_F(Parallel, NamesTheSameDamageInTheSameOrder)
{
	vs::forge(dir, "16 8 100000 well");
	dir.must("for n in 7 0 4; do printf x | dd of=t/host-node$n/events-1/traffic_0_0 bs=1 "
		 "seek=5000 conv=notrunc; done; rm t/host-node2/events-1/{,.}metadata");
	EXPECT_EQ(dir.diagnose("t")["outcome"].str(), "unknown");
	expect_same(dir, HYDRA, "t");
}

TEST_F(Parallel, ReadsFormat1AndAPackedTrace)
{
	dir.must("tar xf " + vs::source("tests/unit/traces/format-1.tar.gz"));
	const std::string trace =
		dir.must("dirname $(find . -name verbscope.json | sort | head -n 1) | tr -d '\\n'")
			.out;

	expect_same(dir, HYDRA, trace);
	dir.must("verbscope pack -o packed.tgz " + trace);
	expect_same(dir, HYDRA, "packed.tgz");
}

TEST_F(Parallel, GivesNoVerdictIfAProcessCannotSeeTheTrace)
{
	const std::string command = " verbscope diagnose /proc/self/cwd/t ";

	vs::forge(dir, "8 4 1000 well");
	vs::Result result = dir.run("mkdir elsewhere;" + HYDRA + " -n 2" + command +
				    ": -n 1 -wdir $PWD/elsewhere sh -c 'exec" + command +
				    "2>../said' </dev/null");

	EXPECT_NE(result.status, 0);
	EXPECT_FALSE(vs::contains(result.out, "Healthy")) << result;
	EXPECT_TRUE(vs::contains(dir.read("said"), "verbscope: process 2 on ")) << result;
	EXPECT_TRUE(vs::contains(dir.read("said"), "every process must see the whole trace"));
}

// It dies as it begins to decode.
TEST_F(Parallel, GivesNoVerdictIfAProcessIsKilled)
{
	vs::forge(dir, "8 4 1000 well");
	dir.write("die.c", "#include <signal.h>\nint symlink(void) { return raise(SIGKILL); }");
	dir.must("cc -shared -fPIC die.c -o die.so");
	vs::Result result = dir.run("export TMPDIR=$PWD;" + HYDRA +
				    " -n 2 verbscope diagnose t : -n 1 env LD_PRELOAD=./die.so "
				    "verbscope diagnose t </dev/null");

	EXPECT_NE(result.status, 0);
	EXPECT_FALSE(result.timed_out);
	EXPECT_FALSE(vs::contains(result.out, "Healthy")) << result;
}

TEST_F(Parallel, SaysOnceThatThereIsNoSuchTrace)
{
	vs::Result result = dir.run(HYDRA + " -n 3 verbscope diagnose absent </dev/null");

	EXPECT_EQ(result.status, 2);
	EXPECT_EQ(result.err,
		  "verbscope: cannot open the trace absent: No such file or directory\n");
}

TEST_F(Parallel, RefusesALibraryThatIsMissingOrNoMpi)
{
	const std::string command = " verbscope diagnose --mpi t";

	EXPECT_TRUE(vs::contains(dir.run("VERBSCOPE_MPI_LIBRARY=libnone.so" + command).err,
				 "cannot load MPI: libnone.so"));
	EXPECT_TRUE(vs::contains(dir.run("VERBSCOPE_MPI_LIBRARY=libm.so.6" + command).err,
				 "libm.so.6 has neither MPICH's ABI nor Open MPI's"));
	vs::Result alone = dir.run("UCX_TLS=self SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 "
				   "VERBSCOPE_MPI_LIBRARY=libmpich.so.12" +
				   command);

	EXPECT_EQ(alone.status, 2);
	EXPECT_TRUE(vs::contains(alone.err, "finds 1 of the 4 processes")) << alone;
}

TEST_F(Parallel, KeepsOutOfAJobWhoseScriptCallsIt)
{
	const std::string command = "verbscope diagnose --json t";

	vs::forge(dir, "4 2 1000 well");
	const std::string alone = dir.must(command).out;

	EXPECT_EQ(
		dir.must(HYDRA + " -n 2 bash -c '[ $PMI_RANK = 0 ] || " + command + "; true'").out,
		alone);
	EXPECT_EQ(dir.must(OPEN_MPI + " -n 2 bash -c '[ $PMIX_RANK = 0 ] || " + command + "; true'")
			  .out,
		  alone);
	EXPECT_EQ(dir.must(HYDRA + " -n 2 bash -c '" + command + " --mpi; true'").out, alone);
}

TEST_F(Parallel, PrintsNoColourToTheTerminalThatOpenMpiGivesIt)
{
	vs::forge(dir, "4 2 1000 well");
	EXPECT_EQ(dir.must("unset NO_COLOR; TERM=xterm " + OPEN_MPI + " -n 2 verbscope diagnose t")
			  .out,
		  dir.must("verbscope diagnose t").out);
}

TEST_F(Parallel, LetsProcessesWithTracesOfTheirOwnReadThose)
{
	vs::forge(dir, "4 2 1000 well");
	dir.must("mv t t0; forged-job $(find real -name metadata) t1 6 2 1000 well");
	dir.must(HYDRA + " -n 2 bash -c 'exec verbscope diagnose t$PMI_RANK >said$PMI_RANK'");
	EXPECT_TRUE(vs::contains(dir.read("said0"), "Healthy: 4 ranks"));
	EXPECT_TRUE(vs::contains(dir.read("said1"), "Healthy: 6 ranks"));
}
