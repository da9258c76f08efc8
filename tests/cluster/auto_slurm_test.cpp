// A real Slurm whose task prolog has every job recorded, set up as docs/site.md says.
#include "tests/cluster/auto.hpp"

class ByProlog : public testing::Test
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(vs::missing_program("slurmctld") + vs::missing_program("slurmd") +
			   vs::missing_program("srun") + vs::Mpi("openmpi").missing);
		VS_SKIP_IF(dir.run("test $EUID = 0 && unshare --net true").status
				   ? "Slurm needs root and a network namespace"
				   : "");
		vs::build_marathon(dir, vs::Mpi("openmpi"));
		dir.must(vs::Mpi("openmpi").cc + " -g " +
			 vs::source("tests/cluster/jobs/quitter.c") + " -o quitter");
		dir.write("prolog", "#!/bin/sh\n" +
					    quoted("site/share/verbscope/site/task-prolog") + " " +
					    quoted("traces") + "/\"$SLURM_JOB_USER\"\nexit 0\n");
		dir.write("epilog", "#!/bin/sh\n" +
					    quoted("site/share/verbscope/site/task-epilog") +
					    "\nexit 0\n");
		dir.must("mkdir site && cp -r " + vs::built("") +
			 "{bin,lib,share} site && chmod -R a+rX . && chmod 755 prolog epilog && "
			 "mkdir -m 1777 traces");
	}

	std::string quoted(const std::string &name) const
	{
		return vs::quote(dir.path(name));
	}

	std::string slurm(const std::string &script, const std::string &settings = "") const
	{
		dir.write("script", "export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 "
				    "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
				    "SLURM_MPI_TYPE=pmix\n" +
					    script);
		return "SLURM_SETTINGS=" +
		       vs::quote("TaskProlog=" + dir.path("prolog") +
				 "\nTaskEpilog=" + dir.path("epilog") + "\n" + settings) +
		       " " + vs::source("tests/lab/slurm");
	}

	vs::Result run(const std::string &script) const
	{
		return dir.run("OMPI_MCA_btl=vader,self OMPI_MCA_oob_tcp_if_include=lo " +
				       slurm(script) + " bash -e script",
			       300);
	}

	vs::Scratch dir;
};

TEST_F(ByProlog, EachStepThatCommunicatesGetsATrace)
{
	dir.write("batch", "#!/bin/sh -e\nsrun true\nsrun ./marathon exchange 50 well\n"
			   "mpirun.openmpi --oversubscribe -n 2 ./marathon exchange 50 well\n");
	ASSERT_TRUE(vs::succeeded(run("sbatch --wait -n 3 -o out batch")));
	EXPECT_THAT(dir.read("out"), testing::MatchesRegex("(ready [0-9]+\n){2}"));

	std::vector<std::string> traces = vs::traces_in(dir, "traces/root");

	ASSERT_THAT(traces, testing::ElementsAre(testing::MatchesRegex("traces/root/1-[0-9]+"),
						 "traces/root/1.1"));
	vs::expect_healthy(dir, traces[0], 2);
	vs::expect_healthy(dir, traces[1], 3);
}

TEST_F(ByProlog, ARequeuedJobIsNotJudgedByItsFirstRun)
{
	dir.write("batch", R"sh(#!/bin/sh
[ "$SLURM_RESTART_COUNT" ] || { srun ./quitter abort; scontrol requeue 1; sleep 100; }
srun ./marathon exchange 50 well; touch over)sh");
	ASSERT_TRUE(vs::succeeded(run(R"sh(
sbatch -n 2 --requeue -o out batch
until [ -e over ]; do sleep 1; scontrol update job 1 StartTime=now 2>/dev/null || true; done)sh")));

	std::vector<std::string> traces = vs::traces_in(dir, "traces/root");

	ASSERT_THAT(traces, testing::ElementsAre("traces/root/1.0", "traces/root/1.0+2"));
	EXPECT_EQ(vs::gist(dir.diagnose(traces[0])), "failed rank-died/abort 1");
	vs::expect_healthy(dir, traces[1], 2);
}

TEST_F(ByProlog, RanksThatSlurmEndsAreNotBlamed)
{
	vs::Result result = run(R"sh(
! srun -n 2 ./quitter abort
! srun -n 3 --kill-on-bad-exit ./quitter crash
srun -n 3 ./marathon exchange 50 asleep >out &
until grep -qs ready out; do kill -0 $!; sleep 0.1; done
sleep 3; scancel 3; wait)sh");

	EXPECT_EQ(vs::gist(dir.diagnose("traces/root/1.0")), "failed rank-died/abort 1") << result;
	EXPECT_EQ(vs::gist(dir.diagnose("traces/root/2.0")), "failed rank-died/signal 2");
	EXPECT_EQ(vs::gist(dir.diagnose("traces/root/3.0")), "hung rank-stalled/sleeping 1");
}

// As when the file system of the traces hangs.
TEST_F(ByProlog, AJobDoesNotWaitLongForARecorderThatNeverAnswers)
{
	dir.write("site/bin/verbscope", "#!/bin/sh\n[ $2 = --await ] || exec sleep 1000\n");

	vs::Result result = run("VERBSCOPE_AUTO_WAIT=1 srun -n 2 ./marathon exchange 50 well");

	EXPECT_TRUE(vs::succeeded(result));
	EXPECT_TRUE(vs::contains(result.out, "ready ")) << result;
}

TEST_F(ByProlog, AJobKeepsItsStatusAndItsOwnPreload)
{
	vs::Result result = run("LD_PRELOAD=libm.so.6 srun -n 1 sh -c 'echo $LD_PRELOAD; exit 7'");

	EXPECT_EQ(result.status, 7) << result;
	EXPECT_EQ(result.out,
		  "libm.so.6:" + dir.path("site/lib/verbscope/libverbscope-preload.so\n"));
}

TEST_F(ByProlog, AProgramWithAddressSanitizerStarts)
{
	dir.must("echo 'int main(void) { return 7; }' | gcc -fsanitize=address -xc - -o checked");
	EXPECT_EQ(run("srun -n 1 ./checked").status, 7);
}

TEST_F(ByProlog, AUserCanOptOutOrRecordForThemselves)
{
	ASSERT_TRUE(vs::succeeded(
		run("VERBSCOPE_AUTO=off srun -n 1 sh -c 'echo ${LD_PRELOAD-none}' >preloads\n"
		    "srun -n 2 verbscope record -o inside -- ./marathon exchange 50 well\n"
		    "verbscope record -o around -- srun -n 2 ./marathon exchange 50 well")));
	EXPECT_EQ(dir.read("preloads"), "none\n");
	vs::expect_healthy(dir, "inside", 2);
	vs::expect_healthy(dir, "around", 2);
	EXPECT_FALSE(dir.exists("traces/root"));
}

TEST_F(ByProlog, AJobOutlivesTheLossOfTheFolderOrOfTheInstallation)
{
	const std::string step = "srun -n 2 ./marathon exchange 50 well\n";
	vs::Result result = run("install -d -o 65534 traces/root\n" + step + "rm -r traces\n" +
				step + "rm -r site\n" + step);

	EXPECT_EQ(result.status, 0) << result;
	EXPECT_THAT(result.out, testing::MatchesRegex("(ready [0-9]+\n){3}"));
	EXPECT_TRUE(vs::contains(result.err, "belongs to another user")) << result;
	EXPECT_TRUE(vs::contains(result.err, "cannot make")) << result;
	EXPECT_FALSE(vs::contains(result.err, "error")) << result;
}

// Only with control groups does Slurm signal and kill a recorder that has left its rank's family.
TEST_F(ByProlog, TracesInAGuestAreWholeThoughSlurmKillsWhatAStepLeaves)
{
	VS_SKIP_IF(vs::missing_guest());
	const std::string script = R"sh(
export HOME=$PWD OMPI_MCA_btl=vader,self VERBSCOPE_AUTO_WAIT=3m
srun -n 2 ./marathon exchange 5 well
! srun -n 2 ./quitter abort
srun -n 2 ./marathon exchange 5 asleep >out &
until grep -qs ready out; do kill -0 $!; sleep 1; done
sleep 5; scancel 3; wait
while [ "$(squeue -h)" ]; do sleep 1; done
find /dev/shm /tmp -maxdepth 1 -user nobody -name 'verbscope*' >left
)sh";

	dir.must("chmod 1777 .");
	vs::Result result = dir.run_in_guest(
		slurm(script, "ProctrackType=proctrack/cgroup") +
			" setpriv --reuid 65534 --regid 65534 --clear-groups bash -e script",
		1000);

	ASSERT_TRUE(vs::succeeded(result));
	EXPECT_EQ(dir.read("left"), "");
	vs::expect_healthy(dir, "traces/nobody/1.0", 2);
	EXPECT_EQ(vs::gist(dir.diagnose("traces/nobody/2.0")), "failed rank-died/abort 1")
		<< result;
	EXPECT_EQ(vs::gist(dir.diagnose("traces/nobody/3.0")), "hung rank-stalled/sleeping 1");
}
