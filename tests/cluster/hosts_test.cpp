// Jobs on several make-believe hosts: see tests/lab/hosts.
#include "tests/cluster/expect.hpp"

#include <regex>

class Hosts : public testing::Test
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpich.missing + openmpi.missing + vs::missing_program("ip"));
		VS_SKIP_IF(dir.run(lab + "rsh node1 true").status ? "no user or time namespaces"
								  : "");
	}

	// MPICH 4.0 over UCX's TCP often hangs in MPI_Finalize, so its jobs never get that far.
	const vs::Mpi mpich{ "mpich" }, openmpi{ "openmpi" };
	const std::string lab = vs::source("tests/lab/hosts") + " ";
	const std::string hydra = "mpiexec.hydra -hosts node1:2,node2:2 -n 4 ";
	const std::string orte = "mpirun.openmpi --bind-to none --mca mpi_yield_when_idle 1 -H "
				 "node1:2,node2:2 -n 4 ";
	vs::Scratch dir;
};

// Open MPI's launcher warns by itself, recorded or not, when its child gets to exec first.
static void expect_silence(const vs::Result &result)
{
	static const std::regex warning(R"(.*plm:rsh: Warning: setpgid\(.*\n)");

	EXPECT_EQ(std::regex_replace(result.err, warning, ""), "");
}

TEST_F(Hosts, AroundALauncherRanksBringTheirRecorders)
{
	vs::build_marathon(dir, openmpi);
	expect_silence(
		dir.must(lab + "verbscope record -o t -- " + orte + "./marathon exchange 50 well"));
	vs::expect_healthy(dir, "t", 4);
	EXPECT_EQ(dir.must("cd t; echo */").out, "host-node1/ host-node2/ hosts/ job/\n");
	EXPECT_EQ(vs::expect_sends_first(dir, "t", "mpi_done"), 200U);
}

TEST_F(Hosts, AStallEndsTheWholeJobFromInsideOrAround)
{
	const std::string record = "verbscope record -o t --stall-timeout 2 -- ";

	vs::build_marathon(dir, mpich);
	for (const std::string &job : { record + hydra, hydra + record }) {
		vs::Result result =
			dir.run("rm -rf t; " + lab + job + "./marathon exchange 50 asleep");

		EXPECT_TRUE(vs::printed(result, "ending the job: no progress"));
		EXPECT_FALSE(result.timed_out);
		EXPECT_EQ(vs::gist(dir.diagnose("t")), "hung rank-stalled/sleeping 1") << job;
		EXPECT_EQ(dir.must("ls -d t/host-* | wc -l").out, "2\n");
	}
}

TEST_F(Hosts, ADeadlockEndsTheWholeJobFromInsideOrAround)
{
	const std::string record = "verbscope record -o t --hang-timeout 2 --timeout 60 -- ";

	vs::build_marathon(dir, mpich);
	for (const std::string &job : { record + hydra, hydra + record }) {
		vs::Result result =
			dir.run("rm -rf t; " + lab + job + "./marathon exchange 50 in_deadlock");

		EXPECT_TRUE(vs::printed(result, "(--hang-timeout)"));
		EXPECT_EQ(vs::gist(dir.diagnose("t")), "hung deadlock/cycle 0,1") << job;
	}
}

// The launcher may kill the rank that would print the last one, so the orders must show its claim.
TEST_F(Hosts, OneRecorderGivesEachVerdict)
{
	vs::build_marathon(dir, mpich);
	vs::Child job =
		dir.start("VERBSCOPE_VERDICT=2s " + lab + hydra +
			  "verbscope record -o t -- ./marathon exchange 50 in_deadlock 2>&1");

	ASSERT_TRUE(
		vs::eventually([&] { return vs::contains(job.out_so_far(), "deadlock/cycle"); }));
	// As if a time limit had passed on some host.
	dir.must("printf t >>t/.orders");
	ASSERT_TRUE(vs::eventually([&] {
		return dir.run("grep -l '\"ended\":true' t/hosts/*.json | wc -l").out == "2\n";
	}));
	EXPECT_EQ(dir.must("tr -cd ve <t/.orders").out, "ve");
}

// Every rank of the second host waits, so it must learn of the sleeper from the first.
TEST_F(Hosts, ARankThatSleepsOnOneKeepsTheJobAliveAndIsNamedOnce)
{
	const std::string record = "verbscope record -o t --hang-timeout 2 --stall-timeout 7 -- ";
	const std::string notice = "ranks 0,2-3 wait for rank 1 (asleep)";

	vs::build_marathon(dir, mpich);
	for (const std::string &job : { record + hydra, hydra + record }) {
		vs::Result result =
			dir.run("rm -rf t; " + lab + job + "./marathon exchange 50 asleep");

		EXPECT_TRUE(vs::printed(result, notice));
		EXPECT_EQ(result.err.find(notice), result.err.rfind(notice)) << result;
		EXPECT_TRUE(vs::printed(result, "(--stall-timeout)"));
	}
}

TEST_F(Hosts, ProgressOnAnotherHostIsNoHang)
{
	vs::build_marathon(dir, openmpi);
	expect_silence(dir.must(
		lab + orte +
		"verbscope record -o t --stall-timeout 3 -- ./marathon exchange 5 lopsided"));
	vs::expect_healthy(dir, "t", 4);
}

TEST_F(Hosts, WithoutASharedFolderTheyOnlyTakeSnapshotsAndAreReadTogether)
{
	vs::build_marathon(dir, openmpi);
	EXPECT_TRUE(vs::printed(dir.must(lab + orte +
					 "verbscope record -o local/t --hang-timeout 1 -- "
					 "./marathon exchange 5 lopsided"),
				"left the job running"));
	dir.must("mkdir all merged; for n in 1 2; do cp -r local.node$n/t all/$n; cp -r all/$n/* "
		 "merged; done");
	EXPECT_TRUE(
		vs::printed(dir.must("verbscope diagnose local.node[12]/t"), "4 ranks on 2 hosts"));
	vs::expect_healthy(dir, "all", 4);
	vs::expect_healthy(dir, "merged", 4);
	EXPECT_EQ(vs::gist(dir.diagnose("all/1")), "unknown");
	dir.must("rm -r merged/host-node2");
	EXPECT_EQ(vs::gist(dir.diagnose("merged")), "unknown");
	EXPECT_TRUE(vs::printed(dir.run("verbscope diagnose merged"),
				"host node2: its events are missing"));
}

TEST_F(Hosts, OneThatFallsSilentIsNamedAndNoHangEndsTheJob)
{
	vs::build_marathon(dir, mpich);
	vs::Child job = dir.start(
		lab + hydra +
		"verbscope record -o t --hang-timeout 1 -- ./marathon exchange 5 never 2>&1");

	vs::await_laps(job);
	// Its recorder is no descendant of the launcher, but shares the host's namespaces.
	dir.must(
		vs::FAMILY + "sleep 1; for p in $(below " + std::to_string(job.pid()) +
		"); do "
		"grep -qzx PMI_RANK=3 /proc/$p/environ && space=$(readlink /proc/$p/ns/uts); done; "
		"for p in $(below " +
		std::to_string(getpid()) +
		"); do "
		"[[ $(readlink /proc/$p/ns/uts) != \"${space:?}\" ]] || all+=\" $p\"; done; "
		"kill -STOP $all");
	EXPECT_TRUE(vs::eventually(
		[&] { return vs::contains(job.out_so_far(), "left the job running"); }));
	EXPECT_TRUE(vs::comes_to(dir, "hung host-lost 2,3"));
	EXPECT_TRUE(vs::printed(dir.run("verbscope diagnose t"),
				"host node2, with ranks 2 and 3, fell silent"));
}

TEST(TwoJobs, OnOneHostNeverSeeEachOther)
{
	vs::Mpi mpi("mpich");
	VS_SKIP_IF(mpi.missing);
	vs::Scratch dir;

	vs::build_marathon(dir, mpi);
	dir.run(mpi.run(2, "verbscope record -o a --hang-timeout 2 -- ./marathon exchange 5 "
			   "in_deadlock") +
		" & " + mpi.run(2, "verbscope record -o b -- ./marathon exchange 5 lopsided") +
		"; wait");
	EXPECT_EQ(vs::gist(dir.diagnose("a")), "hung deadlock/cycle 0,1");
	vs::expect_healthy(dir, "b", 2);
	EXPECT_TRUE(vs::printed(dir.run("verbscope diagnose a b"), "traces of different jobs"));
}
