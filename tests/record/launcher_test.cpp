// One recorder for the host, elected among the ranks.
#include "tests/record/babeltrace.hpp"

using vs::Printout;

// Starts them all at once, as a launcher would, and prints each one's status.
static std::string launch(const std::string &job, int ranks, const std::string &arguments)
{
	return "export PMIX_NAMESPACE=" + job + " OMPI_COMM_WORLD_SIZE=" + std::to_string(ranks) +
	       "; for ((r = 0; r < OMPI_COMM_WORLD_SIZE; r++)); do "
	       "(PMIX_RANK=$r verbscope record -o t " +
	       arguments + "; echo $?) & done; wait";
}

TEST(InsideALauncher, TheRanksShareOneRecorder)
{
	vs::Scratch dir;
	vs::Child run = dir.start(launch("one", 4, "scripted-rank emit=5 ready await"));

	vs::await_ready(run, 4);
	dir.write("go1", "");
	vs::Result result = run.finish();
	Printout trace(dir);

	EXPECT_EQ(result.err, "");
	EXPECT_EQ(result.leftovers, 0);
	EXPECT_TRUE(vs::contains(result.out, "\n0\n0\n0\n0\n")) << result;
	EXPECT_EQ(trace.all("mpi_send").size(), 20U);
	EXPECT_EQ(trace.all("process_end").size(), 4U);
	EXPECT_EQ(trace.only("record_start").str("run"),
		  vs::Json::parse(dir.read("t/verbscope.json"))["run"].str());
}

// Else the launcher would not learn of its death, and the job would hang.
TEST(InsideALauncher, TheRankThatStartedTheRecorderMayLeaveFirst)
{
	vs::Scratch dir;
	const std::string record =
		"PMIX_NAMESPACE=one OMPI_COMM_WORLD_SIZE=2 verbscope record -o t ";
	vs::Child first =
		dir.start("PMIX_RANK=0 " + record +
			  "scripted-rank ready await exit=3 | cat; "
			  "echo left ${PIPESTATUS[0]}; until [ -e over ]; do sleep 0.1; done");

	vs::await_ready(first);
	vs::Child second =
		dir.start("PMIX_RANK=1 " + record + "scripted-rank ready await=2 emit=5");

	vs::await_ready(second);
	dir.write("go1", "");
	EXPECT_TRUE(vs::eventually([&] { return vs::contains(first.out_so_far(), "left 3"); }));
	dir.write("go2", "");
	EXPECT_EQ(second.finish().status, 0);
	dir.write("over", "");
	EXPECT_EQ(Printout(dir).all("mpi_send").size(), 5U);
}

TEST(InsideALauncher, ALaterJobNeverJoins)
{
	vs::Scratch dir;

	dir.must(launch("one", 1, "true"));
	std::string before = dir.must("find t | sort").out;

	EXPECT_EQ(dir.must(launch("two", 2, "true")).out, "125\n125\n");
	EXPECT_EQ(dir.must(launch("one", 2, "true")).out, "125\n125\n");
	EXPECT_EQ(dir.must(launch("one", 1, "true")).out, "125\n");
	EXPECT_EQ(dir.record("t", "true").status, 125);
	EXPECT_EQ(dir.must("find t | sort").out, before);
}

TEST(InsideALauncher, AJobThatCannotRunLeavesTheOutputFree)
{
	vs::Scratch dir;

	EXPECT_EQ(dir.must(launch("one", 2, "./missing")).out, "127\n127\n");
	EXPECT_EQ(dir.must(launch("two", 2, "true")).out, "0\n0\n");
}

TEST(InsideALauncher, TheDaemonsInheritNoDescriptor)
{
	vs::Scratch dir;
	vs::Child run = dir.start("exec 9>socket; PMI_FD=9 PMI_RANK=0 PMI_SIZE=1 "
				  "exec verbscope record -o t scripted-rank ready await");
	int rank = vs::await_ready(run);

	EXPECT_EQ(dir.must("below() { for p in $(pgrep -P $1); do echo $p; below $p; done; }; "
			   "for p in $(below " +
			   std::to_string(run.pid()) +
			   "); do ! ls -l /proc/$p/fd | grep -q '/socket$' || echo $p; done")
			  .out,
		  std::to_string(rank) + "\n");
	dir.write("go1", "");
	EXPECT_EQ(run.finish().status, 0);
}

// "RANK/RANKS" as the rank has them, and the recorder's part of the trace.
static std::string place_under(const std::string &variables)
{
	vs::Scratch dir;

	dir.must("SLURM_JOB_ID=7 " + variables + " verbscope record -o t scripted-rank");
	vs::Printed rank = Printout(dir).only("process_seen");

	return std::to_string(rank.num("rank")) + "/" + std::to_string(rank.num("ranks")) +
	       (dir.exists("t/job") ? " around" : " inside");
}

TEST(UnderSlurmsVariables, OnlyATaskOfAStepIsARank)
{
	EXPECT_EQ(place_under("SLURM_PROCID=0 SLURM_NTASKS=4"), "-1/-1 around");
	EXPECT_EQ(place_under("SLURM_PROCID=0 SLURM_STEP_ID=4294967290 SLURM_STEP_NUM_TASKS=1"),
		  "-1/-1 around");
	EXPECT_EQ(place_under("SLURM_PROCID=2 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4"),
		  "2/4 inside");
}

static const std::string PMIX_STEP = "SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=1 "
				     "PMIX_NAMESPACE=slurm.pmix.7.0 PMIX_RANK=1 ";

TEST(UnderSlurmsVariables, APmixStepHasItsSize)
{
	EXPECT_EQ(place_under(PMIX_STEP), "1/2 inside");
}

TEST(UnderSlurmsVariables, TheInnerLauncherNumbersTheRanks)
{
	EXPECT_EQ(place_under(PMIX_STEP + "PMI_RANK=5 PMI_SIZE=8"), "5/8 inside");
	EXPECT_EQ(place_under("PMI_RANK=1 PMI_SIZE=2 PMIX_RANK=5 OMPI_COMM_WORLD_RANK=5 "
			      "OMPI_COMM_WORLD_SIZE=8"),
		  "5/8 inside");
}
