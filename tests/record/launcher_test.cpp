// One recorder for each rank, all writing to one trace.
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

TEST(InsideALauncher, RecordersShareOneTrace)
{
	vs::Scratch dir;
	vs::Result result = dir.must(launch("one", 4, "scripted-rank emit=5"));
	std::string run = vs::Json::parse(dir.read("t/verbscope.json"))["run"].str();
	Printout trace(dir);
	std::set<long long> ranks;

	EXPECT_EQ(result.out + result.err, "0\n0\n0\n0\n");
	EXPECT_EQ(trace.all("mpi_send").size(), 20U);
	for (const vs::Printed &start : trace.all("record_start")) {
		EXPECT_EQ(start.str("run"), run);
		ranks.insert(start.num("rank"));
	}
	EXPECT_EQ(ranks, (std::set<long long>{ 0, 1, 2, 3 }));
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
