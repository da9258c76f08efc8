// Heavy traffic, many ranks, and too little room.
#include "tests/record/babeltrace.hpp"

#include <csignal>

using vs::Printout;
using vs::says_only;

// More than the largest ring holds.
static const long long FLOOD = 1000000;
static const std::string flood = "emit=" + std::to_string(FLOOD);

// How many sends the trace has, and the number of the last.
static std::pair<long long, long long> sends(const vs::Scratch &dir)
{
	Printout last(dir, "t",
		      "awk '/mpi_send/ { n++; last = $0 } END { print last, \"n =\", n }'");

	return { last.events.at(0).num("n"), last.events.at(0).num("count") };
}

// Floods the ring while the collector and all below it are stopped.
static vs::Result flood_unheard(const vs::Scratch &dir, const std::string &options,
				const std::string &steps = flood)
{
	vs::Child run =
		dir.start("exec verbscope record -o t " + options +
			  " env RANK=1 scripted-rank ready await " + steps + " ready await=2");

	vs::await_ready(run);
	const std::string victims = vs::BELOW + "recorder=" + std::to_string(run.pid()) +
				    "; victims=\"$(below $recorder verbscope-coll) "
				    "$(below $recorder verbscope-drain)\"; ";

	dir.must(victims +
		 "kill -STOP $victims; while ps -o stat= $victims | grep -qv T; do :; done");
	dir.write("go1", "");
	vs::await_ready(run, 2);
	dir.must(victims + "kill -CONT $victims");
	dir.write("go2", "");
	return run.finish();
}

TEST(Buffers, TheJobNeverWaitsAndTheNewestEventsStay)
{
	vs::Scratch dir;
	vs::Result result = flood_unheard(dir, "");
	auto [count, last] = sends(dir);

	EXPECT_TRUE(says_only(result, "rank 1 lost " + std::to_string(FLOOD - count) + " events"));
	EXPECT_GT(count, FLOOD / 2);
	EXPECT_EQ(last, FLOOD);
}

TEST(Buffers, AnErrorOutlastsTheTrafficThatOverwritesItsNeighbours)
{
	vs::Scratch dir;

	EXPECT_EQ(flood_unheard(dir, "--ring 128K", "emit=9 fail " + flood).err, "");
	EXPECT_EQ(Printout(dir, "t", "grep RETRY_EXC").only("completion").num("seq"), 10);
}

TEST(Buffers, AWildWriteCostsOnlyTheEventsThatItHits)
{
	vs::Scratch dir;
	// A send takes 80 bytes.
	vs::Result result = flood_unheard(dir, "", "emit=100 scribble=800 emit=100");

	EXPECT_TRUE(says_only(result, "rank 1 lost 10 events"));
	EXPECT_EQ(sends(dir), std::pair(190LL, 200LL));
}

TEST(Buffers, ALossIsReportedThoughNoEventFollowsIt)
{
	vs::Scratch dir;

	EXPECT_TRUE(says_only(dir.record("t", "env RANK=1 scripted-rank emit=3 unplaced=5"),
			      "rank 1 lost 5 events"));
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
	EXPECT_TRUE(says_only(result, "rank 1 lost "));
}

TEST(Buffers, ARingKeepsTheLatestTraffic)
{
	for (long long kib : { 128, 3000 }) {
		vs::Scratch dir;
		vs::Result result = dir.record("t", "scripted-rank " + flood + " tear",
					       "--lossless --ring " + std::to_string(kib) + "K");
		long long size =
			std::stoll(dir.must("find t -name 'traffic*' | xargs cat | wc -c").out);

		EXPECT_EQ(result.err, "");
		EXPECT_EQ(sends(dir).second, FLOOD);
		EXPECT_GT(size, kib * 1024 * 3 / 4);
		EXPECT_LE(size, kib * 1024 + std::max(kib / 8, 64LL) * 1024);
		EXPECT_EQ(Printout(dir, "t", "grep record_start").events.at(0).num("ring"),
			  kib * 1024);
	}
}

// All live at once, and all are killed.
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

	EXPECT_EQ(with_tmpfs(dir, "32M", record + crowd(100) + " && ls -A small").out, "");
	EXPECT_TRUE(vs::contains(dir.read("err"), "went untraced, for want of buffers: No space"))
		<< dir.read("err");
	Printout trace(dir);
	size_t traced = 0;

	for (const vs::Printed &end : trace.all("process_end"))
		traced += !end.num("untraced");
	EXPECT_GT(traced, 0U);
	EXPECT_EQ(trace.all("mpi_send").size(), 5 * traced);
}

TEST(Buffers, AFullDiskIsReportedAndTheLastEventsStay)
{
	// The trace fills it; or the job does, and later makes room.
	for (const std::string job : { "scripted-rank emit=200000 exit=3",
				       "sh -c 'cat /dev/zero >small/all 2>/dev/null; scripted-rank "
				       "emit=200000 sleep=1500; rm small/all; exit 3'" }) {
		vs::Scratch dir;

		VS_SKIP_IF(vs::missing_container(dir));
		vs::Result result = with_tmpfs(dir, "4M",
					       "verbscope record -o small/t " + job +
						       "; echo $?; cp -r small/t t");

		EXPECT_EQ(result.out, "3\n");
		EXPECT_TRUE(vs::contains(result.err, "No space left on device")) << result;
		EXPECT_EQ(sends(dir).second, 200000) << result;
	}
}

// The daemons are held to 100 MiB, of which the file system's figures show nothing.
TEST(Buffers, AQuotaIsReportedAndTheLastEventsStay)
{
	vs::Scratch dir;

	dir.write("lttng-sessiond",
		  "#!/bin/sh\nPATH=${PATH#*:} QUOTA_MIB=100 QUOTA_OF=" + dir.path() +
			  "/t LD_PRELOAD=" + vs::built("programs/libquota.so") +
			  " exec lttng-sessiond \"$@\"\n");
	vs::Result result =
		dir.run("chmod +x lttng-sessiond; PATH=$PWD:$PATH verbscope record -o t "
			"--lossless scripted-rank emit=3000000 exit=3");

	EXPECT_EQ(result.status, 3);
	EXPECT_TRUE(vs::contains(result.err, "the disk is full")) << result;
	EXPECT_EQ(sends(dir).second, 3000000) << result;
}

TEST(Buffers, ALimitOnTheSizeOfFilesCostsNeitherTheJobNorItsEvents)
{
	vs::Scratch dir;
	vs::Result result = dir.run(
		"ulimit -f 1024; verbscope record -o t --lossless scripted-rank emit=100000");

	EXPECT_EQ(result.status, 0);
	EXPECT_EQ(result.err, "");
	EXPECT_EQ(sends(dir), std::pair(100000LL, 100000LL));
}

// Runs `line` where both versions of control groups show these figures.
static vs::Result under_memory_limit(const vs::Scratch &dir, int limit_mib, int used_mib,
				     const std::string &line)
{
	dir.write("groups", "limit=$((" + std::to_string(limit_mib) + " << 20)) used=$((" +
				    std::to_string(used_mib) + R"sh( << 20))
		mount -t tmpfs tmpfs /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir memory
		echo $limit | tee memory.max >memory/memory.limit_in_bytes
		echo $used | tee memory.current >memory/memory.usage_in_bytes)sh");
	return dir.must(vs::in_container("sh -e groups && rm -rf t && " + line));
}

// The MiB of the journal after a flood.
static int journal_under(const vs::Scratch &dir, int limit_mib, int used_mib)
{
	dir.write("job", "scripted-rank sleep=500 " + flood + "; du -ms $VERBSCOPE_PAGES/..\n");
	return std::stoi(
		under_memory_limit(dir, limit_mib, used_mib, "verbscope record -o t sh job").out);
}

TEST(Buffers, ADeadRanksLastEventsOutlastTheNeedForItsRings)
{
	vs::Scratch dir;

	VS_SKIP_IF(vs::missing_container(dir));
	dir.write("job", "RANK=0 scripted-rank sleep=300 emit=100001 fail raise=9\n"
			 "RANK=1 scripted-rank sleep=3000 emit=100000\n");
	under_memory_limit(dir, 128, 0, "verbscope record -o t --ring 1M --lossless sh job");
	EXPECT_EQ(Printout(dir, "t", "grep RETRY_EXC").only("completion").num("seq"), 100002);
	EXPECT_EQ(Printout(dir, "t", "grep 'count = 100001,'").all("mpi_send").size(), 1U);
}

TEST(Buffers, TakeLittleOfAMemoryLimitAndNoneOfItsLast)
{
	vs::Scratch dir;

	VS_SKIP_IF(vs::missing_container(dir));
	EXPECT_GT(journal_under(dir, 16384, 0), 16);
	EXPECT_LE(journal_under(dir, 256, 0), 256 / 32);
	EXPECT_LE(journal_under(dir, 16384, 16000), 1);
}
