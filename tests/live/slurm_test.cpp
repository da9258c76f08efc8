// `attach --job`, by an ordinary user, under a real Slurm on two guests.
#include "tests/live/live.hpp"

static const char *const SCRIPT = R"sh(
unset HYDRA_LAUNCHER HYDRA_LAUNCHER_EXEC
attach() {
  rm -f ready.*
  job=$(sbatch --parsable -N 2 -n 3 --wrap "$2")
  until [ $(ls | grep -c ^ready) = 3 ]; do [ "$(squeue -h -j $job)" ] || exit 99; sleep 1; done
  verbscope attach -o $1 --job $job
  squeue -h -j $job -o %T >$1.state
  scancel $job
  while [ "$(squeue -h -j $job)" ]; do sleep 1; done
}
attach hydra 'mpiexec.hydra ./mpich asleep'
OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self attach srun 'srun --mpi=pmix ./openmpi guard'
)sh";

TEST(AttachUnderSlurm, ReachesEveryHostOfAJobWhichRunsOn)
{
	vs::Mpi mpich("mpich"), openmpi("openmpi");
	vs::Scratch dir;

	VS_SKIP_IF(mpich.missing + openmpi.missing + vs::missing_guest() +
		   vs::missing_program("slurmctld") + vs::missing_program("slurmd") +
		   vs::missing_program("srun"));
	vs::build_hung(dir, mpich);
	dir.must("mv hung mpich");
	vs::build_hung(dir, openmpi);
	dir.must("mv hung openmpi");
	dir.write("script",
		  "PATH=$PWD/.tree/bin:$PATH; export HOME=$PWD " + mpich.soft_roce + SCRIPT);
	ASSERT_TRUE(vs::succeeded(dir.run_as_user("verbscope --version")));
	vs::Result result = dir.run(
		vs::source("tests/lab/two-hosts") + " 900 " +
			vs::quote(vs::source("tests/lab/slurm") +
				  " --guests setpriv --reuid 65534 --regid 65534 --clear-groups "
				  "bash script"),
		1000);

	ASSERT_TRUE(vs::succeeded(result));
	EXPECT_EQ(vs::gist(dir.diagnose("hydra")), "hung rank-stalled/sleeping 1") << result;
	EXPECT_EQ(vs::gist(dir.diagnose("srun")), "hung collective-mismatch/operation 1") << result;
	EXPECT_THAT(vs::cited(dir.diagnose("hydra"), 1),
		    testing::Contains(vs::line_of("hung.c", "SLEEP")));
	for (std::string trace : { "hydra", "srun" }) {
		EXPECT_EQ(dir.diagnose(trace)["coverage"]["hosts"].size(), 2);
		EXPECT_EQ(dir.read(trace + ".state"), "RUNNING\n");
	}
}
