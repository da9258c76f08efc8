// Jobs that nobody runs under `record`, at a site that has loaded the module for them.
#include "tests/cluster/auto.hpp"

#include <set>
#include <sys/wait.h>
#include <unistd.h>

class ByModule : public testing::Test
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(vs::missing_program("modulecmd") + vs::missing_program("mpiexec.hydra"));
	}

	// The epilogue stands where a scheduler would run it.
	vs::Result run(const std::string &line, const std::string &around = "")
	{
		dir.write("script", "export HOME=$PWD MODULEPATH=" +
					    vs::built("share/verbscope/modulefiles") +
					    "\neval \"$(modulecmd bash load verbscope-auto)\"\n" +
					    line + "\nstatus=$?\n" +
					    vs::site_script("task-epilog") + "\nexit $status\n");
		return dir.run("SLURM_JOB_ID=$$ HYDRA_LAUNCHER=fork " + around + " bash script");
	}

	void expect_runs_unrecorded(const std::string &setting, const std::string &complaint,
				    const std::string &around = "")
	{
		vs::Result result = run(setting + job("well"), around);

		EXPECT_EQ(result.status, 0) << result;
		EXPECT_TRUE(vs::contains(result.out, "ready ")) << result;
		EXPECT_THAT(result.err,
			    testing::MatchesRegex(
				    "verbscope: [^\n]*" + complaint +
				    "[^\n]*\nverbscope: the job runs unrecorded[^\n]*\n"));
	}

	static std::string job(const std::string &ending)
	{
		return vs::mpirun(2, "--quiet marathon exchange 50 " + ending);
	}

	std::vector<std::string> traces() const
	{
		return vs::traces_in(dir, "verbscope-traces");
	}

	vs::Scratch dir;
};

TEST_F(ByModule, EachLaunchGetsAPrivateTraceAndPrintsWhatItAlwaysDoes)
{
	vs::Result result = run(job("well") + " && " + job("well"));

	EXPECT_EQ(result.status, 0) << result;
	EXPECT_THAT(result.out, testing::MatchesRegex("(ready [0-9]+\n){2}"));
	EXPECT_EQ(result.err, "");
	ASSERT_EQ(traces().size(), 2);
	for (const std::string &trace : traces()) {
		vs::expect_healthy(dir, trace, 2);
		dir.must("test -e " + trace + "/host-*/lines.json");
	}
	EXPECT_EQ(dir.must("stat -c %a verbscope-traces").out, "700\n");
}

TEST_F(ByModule, TheLauncherTellsHowARankDiedAndWhomItKilled)
{
	vs::Result result = run(vs::mpirun(3, "--quiet quitter crash"));
	std::multiset<std::string> ends;

	ASSERT_EQ(traces().size(), 1) << result;
	EXPECT_EQ(vs::gist(dir.diagnose(traces()[0])), "failed rank-died/signal 2");
	for (const vs::Json &end : vs::named(dir.replay(traces()[0]), "process_end"))
		ends.insert(end["fields"]["signal_from"].num()
				    ? "killed"
				    : std::to_string(WTERMSIG(end["fields"]["status"].num())));
	EXPECT_EQ(ends, (std::multiset<std::string>{ "killed", "killed", "11" }));
}

TEST_F(ByModule, HostsShareOneTrace)
{
	VS_SKIP_IF(vs::Mpi("openmpi").missing);
	vs::build_marathon(dir, vs::Mpi("openmpi"));
	dir.write("task", "./marathon exchange 50 well && " + vs::site_script("task-epilog"));

	vs::Result result = run("env -u SLURM_JOB_ID mpirun.openmpi -x LD_PRELOAD -x "
				"VERBSCOPE_AUTO -H node0,node1 -n 2 sh task",
				vs::source("tests/lab/hosts"));

	ASSERT_EQ(traces().size(), 1) << result;
	vs::expect_healthy(dir, traces()[0], 2);
	EXPECT_EQ(dir.diagnose(traces()[0])["coverage"]["hosts"].size(), 2);
}

TEST_F(ByModule, WhatIsNoRankOrDoesNotCommunicateLeavesNothing)
{
	vs::Result result =
		run("mpiexec.hydra -n 2 true && verbscope soft -- marathon exchange 1 well");

	EXPECT_EQ(result.status, 0) << result;
	EXPECT_EQ(result.err, "");
	EXPECT_FALSE(dir.exists("verbscope-traces"));
}

TEST_F(ByModule, OffLoadsNothingMoreIntoARank)
{
	vs::Result result = run("VERBSCOPE_AUTO=off LD_DEBUG=files" + job("well"));

	EXPECT_EQ(result.status, 0);
	EXPECT_TRUE(vs::contains(result.err, "libverbscope-preload"));
	EXPECT_FALSE(vs::contains(result.err, "liblttng-ust"));
	EXPECT_FALSE(dir.exists("verbscope-traces"));
}

TEST_F(ByModule, AFolderThatCannotBeUsedCostsOnlyTheTrace)
{
	expect_runs_unrecorded("VERBSCOPE_AUTO=$PWD/gone/mine", "No such file");
	expect_runs_unrecorded("VERBSCOPE_AUTO=yes", "full path");
	expect_runs_unrecorded("VERBSCOPE_AUTO_RING=1", "VERBSCOPE_AUTO_RING needs a size");
	expect_runs_unrecorded("VERBSCOPE_AUTO_WAIT=soon", "VERBSCOPE_AUTO_WAIT needs a time");
	expect_runs_unrecorded("VERBSCOPE_AUTO_WAIT=1ns", "no recorder started in time");
	expect_runs_unrecorded("VERBSCOPE_AUTO_SPACE=much", "VERBSCOPE_AUTO_SPACE needs a size");
	expect_runs_unrecorded("VERBSCOPE_SCRATCH=/none", "cannot use VERBSCOPE_SCRATCH");
	expect_runs_unrecorded("mkdir full && mount -t tmpfs -o size=4k tmpfs full && "
			       "echo >full/file && VERBSCOPE_AUTO=$PWD/full/mine",
			       "No space left", "unshare -rm");
}

TEST_F(ByModule, TracesStopBeforeTheyFillAHome)
{
	expect_runs_unrecorded("VERBSCOPE_AUTO_RING=513M",
			       "1024 MiB .* less than this job's rings");
	EXPECT_EQ(run("VERBSCOPE_AUTO_SPACE=8M" + job("well")).err, "");
	EXPECT_EQ(run("VERBSCOPE_AUTO_SPACE=8M" + job("well")).err, "");
	dir.must("head -c 10M /dev/urandom >" + traces().at(0) + "/more");
	EXPECT_EQ(run("VERBSCOPE_AUTO_SPACE=10M" + job("well")).err, "");
	expect_runs_unrecorded("VERBSCOPE_AUTO_SPACE=10M", "10 MiB .* remove some");
	EXPECT_EQ(traces().size(), 3);
	dir.must("rm -r verbscope-traces/*");
	for (const std::string space : { "10M", "'1 GiB'", "OFF" })
		EXPECT_EQ(run("VERBSCOPE_AUTO_SPACE=" + space + job("well")).err, "");
	EXPECT_EQ(traces().size(), 3);
	EXPECT_EQ(run("HOME=$PWD/verbscope VERBSCOPE_AUTO_RING=513M" + job("well")).err, "");
}

// The first two are Open MPI 4 and 5 after their launcher's pid has come round again.
TEST_F(ByModule, LaunchesOfOneNameGetATraceEach)
{
	const std::string job = "SLURM_JOB_ID=" + std::to_string(getpid());

	dir.write("task", "env $1 PMIX_RANK=0 OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 "
			  "verbscope record --auto >answer; exit\n");
	for (const std::string launch : { "PMIX_NAMESPACE=7 OMPI_MCA_orte_precondition_transports=",
					  "PMIX_NAMESPACE=prterun-host-1@1 PMIX_SERVER_URI2=",
					  "PMIX_NAMESPACE=slurm.pmix.7.0 SLURM_RESTART_COUNT=" }) {
		dir.must("rm -rf verbscope-traces");
		for (const std::string value : { "1", "2", "2", "1" })
			EXPECT_EQ(run("sh task '" + launch + value + "'", job).err, "");
		EXPECT_EQ(traces().size(), 2) << launch;
	}
}

TEST_F(ByModule, VerbsAreRecordedThoughTheirLibraryIsPreloaded)
{
	const std::string ranks = " mpiexec.hydra -n 2 marathon exchange 50 well";

	run(ranks, "verbscope soft --");
	run("LD_PRELOAD=${LD_PRELOAD#*:}:${LD_PRELOAD%%:*} verbscope record -o t" + ranks,
	    "verbscope soft --");
	ASSERT_EQ(traces().size(), 1);
	for (const std::string &trace : { traces()[0], std::string("t") })
		EXPECT_THAT(dir.diagnose(trace)["coverage"]["layers"].dump(),
			    testing::HasSubstr("verbs"));
}

TEST_F(ByModule, TheUsersOwnRecordingTakesOver)
{
	// As from another installation than the site's.
	vs::Result result = run("cp $LD_PRELOAD . && LD_PRELOAD=$PWD/libverbscope-preload.so" +
				vs::marathon(2, "", "exchange 50 well"));

	EXPECT_EQ(result.status, 0) << result;
	vs::expect_healthy(dir, "t", 2);
	EXPECT_FALSE(dir.exists("verbscope-traces"));
	for (const vs::Json &module : vs::named(dir.replay("t"), "module"))
		EXPECT_NE(module["fields"]["path"].str(), dir.path("libverbscope-preload.so"));
}

TEST_F(ByModule, UnloadingKeepsWhatTheUserHadSet)
{
	const std::string cycle = "for step in load unload; do eval \"$(modulecmd bash $step "
				  "verbscope-auto)\"; echo \"${VERBSCOPE_AUTO-none}\"; done; "
				  "echo \"${LD_PRELOAD-none} ${ASAN_OPTIONS-none}\"";
	const std::string start = "unset ASAN_OPTIONS; export HOME=/home/me MODULEPATH=" +
				  vs::built("share/verbscope/modulefiles");

	EXPECT_EQ(dir.must(start + "; " + cycle).out,
		  "/home/me/verbscope-traces\nnone\nnone none\n");
	EXPECT_EQ(dir.must(start + " VERBSCOPE_AUTO=off LD_PRELOAD=libm.so.6; " + cycle).out,
		  "off\noff\nlibm.so.6 none\n");
}
