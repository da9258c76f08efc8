// Hung jobs that a real Slurm ends.
#include "tests/cluster/expect.hpp"

class UnderSlurm : public testing::TestWithParam<std::string>
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(vs::missing_program("slurmctld") + vs::missing_program("slurmd") +
			   vs::missing_program("srun"));
		VS_SKIP_IF(dir.run("test $EUID = 0 && unshare --net true").status
				   ? "Slurm needs root and a network namespace"
				   : "");
		if (GetParam() == "bundled") {
			srun = "verbscope soft -- srun --mpi=pmi2";
			return;
		}
		vs::Mpi mpi(GetParam());
		VS_SKIP_IF(mpi.missing);
		vs::build_marathon(dir, mpi);
		srun = "env PATH=$PWD:$PATH OMPI_MCA_btl=vader,self OMPI_MCA_mpi_yield_when_idle=1 "
		       "srun --mpi=pmix";
	}

	vs::Result run(const std::string &script)
	{
		dir.write("script", script);
		return dir.run(vs::source("tests/lab/slurm") + " bash script", 300);
	}

	std::string step(const std::string &options, const std::string &ending) const
	{
		return srun + " -n 3 " + options +
		       " verbscope record -o t -- marathon exchange 50 " + ending;
	}

	vs::Scratch dir;
	std::string srun;
};

TEST_P(UnderSlurm, AHealthyJobHasOneRecorder)
{
	EXPECT_TRUE(vs::succeeded(run(step("", "well"))));
	vs::expect_healthy(dir, "t", 3);
	EXPECT_EQ(dir.must("ls t/hosts | wc -l").out, "1\n");
}

TEST_P(UnderSlurm, ScancelLeavesACapture)
{
	vs::Result result =
		run(step("", "asleep") + " >out &\nuntil grep -q ready out; do sleep 0.1; done\n"
					 "sleep 3; scancel $(squeue -h -o %i); wait");

	EXPECT_EQ(vs::gist(dir.diagnose("t")), "hung rank-stalled/sleeping 1") << result;
}

TEST_P(UnderSlurm, SoDoesTheTimeLimit)
{
	vs::Result result = run(step("--time 1", "asleep"));

	EXPECT_TRUE(vs::printed(result, "TIME LIMIT"));
	EXPECT_EQ(vs::gist(dir.diagnose("t")), "hung rank-stalled/sleeping 1") << result;
}

TEST_P(UnderSlurm, AStepsSizeIsKnownBeforeMpiStarts)
{
	EXPECT_TRUE(vs::succeeded(run(srun + " -n 3 verbscope record -o t -- true")));
	EXPECT_EQ(vs::Json::parse(dir.read("t/verbscope.json"))["launch"]["ranks"].num(), 3);
}

TEST_P(UnderSlurm, ABatchScriptIsNoRank)
{
	dir.write("batch", "#!/bin/sh\nverbscope record -o t -- true\n");
	EXPECT_TRUE(vs::succeeded(run("sbatch --wait -n 3 batch")));
	EXPECT_TRUE(dir.exists("t/job"));
}

TEST_P(UnderSlurm, HydraNumbersTheRanksThoughItsProxyIsAPmixTask)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing);
	vs::build_marathon(dir, vs::Mpi("mpich"));
	EXPECT_TRUE(vs::succeeded(
		run("SLURM_MPI_TYPE=pmix UCX_TLS=sm,self salloc -n 3 mpiexec.hydra -launcher slurm "
		    "-n 3 verbscope record -o t -- sh -c 'test -n \"$PMIX_RANK\" && "
		    "exec ./marathon exchange 50 well'")));
	vs::expect_healthy(dir, "t", 3);
}

INSTANTIATE_TEST_SUITE_P(Stacks, UnderSlurm, testing::Values("bundled", "openmpi"),
			 [](const auto &info) { return info.param; });
