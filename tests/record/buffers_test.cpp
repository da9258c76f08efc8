// Heavy traffic, many ranks, and too little room.
#include "tests/record/babeltrace.hpp"

#include <csignal>

using vs::Printout;
using vs::says_only;

// Three times what the traffic buffer holds.
static const long long FLOOD = 500000;
static const std::string flood = "emit=" + std::to_string(FLOOD);

// How many sends the trace has, and the number of the last.
static std::pair<long long, long long> sends(const vs::Scratch &dir)
{
	Printout last(dir, "t",
		      "awk '/mpi_send/ { n++; last = $0 } END { print last, \"n =\", n }'");

	return { last.events.at(0).num("n"), last.events.at(0).num("count") };
}

// The child of the daemon, which is the child of the collector.
static int consumer_of(const vs::Scratch &dir, const vs::Child &run)
{
	return std::stoi(dir.must("pgrep -x lttng-consumerd -P $(pgrep -d, -P $(pgrep -d, -P " +
				  std::to_string(run.pid()) + "))")
				 .out);
}

// Floods the buffer while nothing is written to disk.
static vs::Result flood_unheard(const vs::Scratch &dir, const std::string &options)
{
	vs::Child run =
		dir.start("exec verbscope record -o t " + options +
			  " env RANK=1 scripted-rank ready await " + flood + " ready await=2");

	vs::await_ready(run);
	int consumer = consumer_of(dir, run);

	kill(consumer, SIGSTOP);
	EXPECT_TRUE(vs::eventually([&] { return vs::state_of(consumer) == 'T'; }));
	dir.write("go1", "");
	vs::await_ready(run, 2);
	kill(consumer, SIGCONT);
	dir.write("go2", "");
	return run.finish();
}

TEST(Buffers, TheJobNeverWaitsAndTheNewestEventsStay)
{
	vs::Scratch dir;
	vs::Result result = flood_unheard(dir, "");
	auto [count, last] = sends(dir);

	EXPECT_TRUE(says_only(result, "rank 1 lost "));
	EXPECT_LT(count, FLOOD);
	EXPECT_EQ(last, FLOOD);
}

TEST(Buffers, LosslessLosesNothing)
{
	vs::Scratch dir;

	EXPECT_EQ(dir.record("t", "scripted-rank " + flood + " tear", "--lossless").err, "");
	EXPECT_EQ(sends(dir), std::pair(FLOOD, FLOOD));
}

TEST(Buffers, LosslessGivesUpRatherThanFreezeTheJob)
{
	vs::Scratch dir;
	vs::Result result = flood_unheard(dir, "--lossless");

	EXPECT_EQ(result.status, 0);
	EXPECT_TRUE(says_only(result, "rank 1 lost at least"));
}

TEST(Buffers, ARingKeepsTheLatestTraffic)
{
	for (long long kib : { 128, 3000 }) {
		vs::Scratch dir;
		vs::Result result = dir.record("t", "scripted-rank " + flood + " tear",
					       "--lossless --ring " + std::to_string(kib) + "K");
		long long size =
			std::stoll(dir.must("cat t/job/ust/pid/scr*/traffic* | wc -c").out);

		EXPECT_EQ(result.err, "");
		EXPECT_EQ(sends(dir).second, FLOOD);
		EXPECT_GT(size, kib * 1024 * 3 / 4);
		EXPECT_LE(size, kib * 1024 * 9 / 8);
		EXPECT_EQ(Printout(dir, "t", "grep record_start").events.at(0).num("ring"),
			  kib * 1024);
	}
}

// All live at once, and all die with a packet unfinished.
static std::string crowd(int ranks)
{
	std::string n = std::to_string(ranks);

	return "bash -c 'for ((r = 0; r < " + n +
	       "; r++)); do RANK=$r scripted-rank emit=5 ready await raise=9 >>out & done; "
	       "until [ $(wc -l <out) = " +
	       n + " ]; do sleep 0.1; done; touch go1; wait' 2>err";
}

TEST(Buffers, ManyRanksNeedNoHighDescriptorLimit)
{
	vs::Scratch dir;

	VS_SKIP_IF(dir.run("ulimit -Sn 2048").status ? "the hard descriptor limit is low" : "");
	dir.must("touch out; ulimit -Sn 256; verbscope record -o t " + crowd(40));
	EXPECT_FALSE(vs::contains(dir.read("err"), "verbscope:")) << dir.read("err");
	Printout trace(dir);

	EXPECT_EQ(trace.all("mpi_send").size(), 200U);
	EXPECT_EQ(trace.all("process_end").size(), 40U);
}

// Runs `line` where the folder `small` is a tmpfs of that size.
static vs::Result with_tmpfs(const vs::Scratch &dir, const std::string &size,
			     const std::string &line)
{
	return dir.run(vs::in_container("mkdir -p small && mount -t tmpfs -o size=" + size +
					" tmpfs small && " + line));
}

TEST(Buffers, TooLittleScratchIsRefusedOrCostsRanksButNeverTheJob)
{
	vs::Scratch dir;
	const std::string record = "touch out; VERBSCOPE_SCRATCH=small verbscope record -o t ";

	VS_SKIP_IF(vs::missing_container(dir));
	vs::Result refused = with_tmpfs(dir, "8M", record + "true");

	EXPECT_EQ(refused.status, 125);
	EXPECT_TRUE(says_only(refused, "too little free space"));

	EXPECT_EQ(with_tmpfs(dir, "64M", record + crowd(8) + " && ls -A small").out, "");
	EXPECT_TRUE(vs::contains(dir.read("err"), "went untraced")) << dir.read("err");
	Printout trace(dir);
	size_t traced = 0;

	for (const vs::Printed &end : trace.all("process_end"))
		traced += !end.num("untraced");
	EXPECT_GT(traced, 0U);
	EXPECT_EQ(trace.all("mpi_send").size(), 5 * traced);
}

TEST(Buffers, AFullDiskIsReportedAndLeavesAReadableTrace)
{
	vs::Scratch dir;

	VS_SKIP_IF(vs::missing_container(dir));
	// The collector is held, so that the disk is full before the rank's metadata is written.
	dir.write("job", "collector=$(pgrep verbscope-coll -P $PPID); kill -STOP $collector\n"
			 "scripted-rank " +
				 flood +
				 " exit=3; status=$?\n"
				 "kill -CONT $collector; exit $status\n");
	vs::Result result = with_tmpfs(
		dir, "2M", "verbscope record -o small/t sh job; echo $?; cp -r small/t t");

	EXPECT_EQ(result.out, "3\n");
	EXPECT_TRUE(vs::contains(result.err, "No space left on device")) << result;
	EXPECT_GT(sends(dir).first, 0);
}
