// Who can record, what survives a kill, and what is left afterwards.
#include "tests/record/babeltrace.hpp"

#include <csignal>

using vs::Printout;

// A job that leaves the path of the scratch folder in the file `scratch`.
static std::string telling(const std::string &steps)
{
	return "sh -c 'printf %s \"${VERBSCOPE_PAGES%/*}\" >scratch; exec scripted-rank " + steps +
	       "'";
}

static bool scratch_is_gone(const vs::Scratch &dir)
{
	return access(dir.read("scratch").c_str(), F_OK) && errno == ENOENT;
}

static bool is_recording(const vs::Scratch &dir)
{
	return dir.run("flock -n -s t/job/.recording true").status != 0;
}

static void expect_clean_run(const vs::Scratch &dir, const vs::Result &result)
{
	EXPECT_EQ(result.status, 0) << result;
	EXPECT_EQ(result.err, "");
	EXPECT_EQ(result.leftovers, 0);
	EXPECT_TRUE(scratch_is_gone(dir));
	EXPECT_FALSE(is_recording(dir));
	EXPECT_EQ(Printout(dir).all("mpi_send").size(), 5U);
}

TEST(Life, WorksForAnOrdinaryUser)
{
	vs::Scratch dir;

	expect_clean_run(
		dir, dir.run_as_user("HOME=/missing verbscope record -o t " + telling("emit=5")));
}

TEST(Life, WorksForRoot)
{
	vs::Scratch dir;

	VS_SKIP_IF(geteuid() ? "the tests do not run as root" : "");
	dir.must("chmod 700 .");
	expect_clean_run(dir, dir.record("t", telling("emit=5")));
}

TEST(Life, WorksForRootOfAContainerAndLeavesNothingThere)
{
	vs::Scratch dir;

	VS_SKIP_IF(vs::missing_container(dir));
	expect_clean_run(dir,
			 dir.run(vs::in_container(
				 "mkdir tmp && TMPDIR=$PWD/tmp verbscope record -o t " +
				 telling("emit=5") + " && find /dev/shm tmp -mindepth 1 >left")));
	// All programs that use LTTng-UST share these, and it never removes them.
	EXPECT_EQ(dir.must("sort left").out,
		  "/dev/shm/lttng-ust-wait-8\n/dev/shm/lttng-ust-wait-8-65531\n");
}

TEST(Life, NamesAnotherUsersFileThatStopsLttng)
{
	vs::Scratch dir;

	VS_SKIP_IF(geteuid() || dir.run("unshare -m true").status ? "only root can give a file away"
								  : "");
	vs::Result result = dir.run("unshare -m sh -c 'mount -t tmpfs tmpfs /dev/shm && "
				    "install -o 1 /dev/null /dev/shm/lttng-ust-wait-8-65530 && "
				    "verbscope record -o t true'");

	EXPECT_EQ(result.status, 125);
	EXPECT_TRUE(vs::says_only(result, "lttng-ust-wait-8-65530 belongs to another user"));
}

TEST(Life, NamesADaemonOfAnotherRelease)
{
	vs::Scratch dir;

	dir.write("lttng-sessiond", "#!/bin/sh\n[ $1 = --version ] && echo 2.12.11\n");
	vs::Result result =
		dir.run("chmod +x lttng-sessiond; PATH=$PWD:$PATH verbscope record -o t touch ran");

	EXPECT_EQ(result.status, 125);
	EXPECT_TRUE(vs::says_only(result, "lttng-sessiond on PATH is version 2.12.11"));
	EXPECT_FALSE(dir.exists("ran"));
}

TEST(Life, ConcurrentRunsStayApart)
{
	vs::Scratch dir;
	vs::Child first =
		dir.start("verbscope record -o a scripted-rank emit=1 ready await emit=1");

	vs::await_ready(first);
	dir.must("verbscope record -o b scripted-rank emit=5 && touch go1");
	EXPECT_EQ(first.finish().status, 0);
	EXPECT_EQ(Printout(dir, "a").all("mpi_send").size(), 2U);
	EXPECT_EQ(Printout(dir, "b").all("mpi_send").size(), 5U);
}

TEST(Life, TheTraceCanBeReadWhileTheJobHangs)
{
	vs::Scratch dir;
	vs::Child run = dir.start("verbscope record -o t scripted-rank emit=5 ready await");

	vs::await_ready(run);
	EXPECT_TRUE(is_recording(dir));
	EXPECT_TRUE(vs::eventually(
		[&] { return dir.run("babeltrace2 t | grep -c mpi_send").out == "5\n"; }));
	dir.write("go1", "");
	EXPECT_EQ(run.finish().status, 0);
}

TEST(Life, AHalfWrittenEventCostsNoOther)
{
	vs::Scratch dir;

	EXPECT_EQ(dir.record("t", "scripted-rank emit=20000 tear").status, 128 + SIGSEGV);
	Printout trace(dir);

	EXPECT_EQ(trace.all("mpi_send").size(), 20000U);
	EXPECT_EQ(trace.only("process_end").num("events"), 20000);
	EXPECT_EQ(trace.only("process_end").num("status") & 0x7f, SIGSEGV);
}

// Only the first daemon starts, and it is killed.
TEST(Life, SaysSoWhenTheLastEventsCannotBeWritten)
{
	vs::Scratch dir;

	dir.write("lttng-sessiond", "#!/bin/sh\n[ $1 = --version ] || mkdir " + dir.path("once") +
					    " && PATH=${PATH#*:} exec lttng-sessiond \"$@\"\n");
	dir.write("job",
		  vs::BELOW + "kill -KILL $(below $PPID lttng-sessiond); scripted-rank emit");
	vs::Result result =
		dir.must("chmod +x lttng-sessiond; PATH=$PWD:$PATH verbscope record -o t bash job");

	EXPECT_TRUE(vs::contains(result.err, "the trace is incomplete")) << result;
	EXPECT_EQ(result.leftovers, 0);
}

TEST(Life, SaysSoWhenItTracedNoRank)
{
	vs::Scratch dir;

	EXPECT_TRUE(vs::says_only(dir.must("verbscope record -o t true"), "traced no rank"));
	EXPECT_TRUE(vs::contains(dir.must("PMI_RANK=0 PMI_SIZE=2 verbscope record -o u true").err,
				 "traced no rank on "));
}

TEST(Life, AnExecKeepsBothHalves)
{
	vs::Scratch dir;

	EXPECT_EQ(dir.must("verbscope record -o t scripted-rank emit=2 exec emit=3").err, "");
	Printout trace(dir);

	EXPECT_EQ(trace.all("mpi_send").size(), 5U);
	EXPECT_EQ(trace.only("process_end").num("events"), 3);
}

TEST(Life, AKilledRecorderLeavesTheJobAndATrace)
{
	vs::Scratch dir;
	vs::Child run = dir.start("exec verbscope record -o t " +
				  telling("emit=5 ready await emit=9 ready"));

	vs::await_ready(run);
	kill(run.pid(), SIGKILL);
	EXPECT_TRUE(vs::eventually([&] { return !is_recording(dir); }));
	EXPECT_TRUE(scratch_is_gone(dir));
	EXPECT_EQ(Printout(dir).all("mpi_send").size(), 5U);
	dir.write("go1", "");
	vs::await_ready(run, 2);
	EXPECT_EQ(run.finish().leftovers, 0);
}

class KilledHelper : public testing::TestWithParam<std::string>
{
};

// It strikes with some events on the disk, some in LTTng's buffers, and some only in the ring.
TEST_P(KilledHelper, CostsNoEvent)
{
	vs::Scratch dir;
	vs::Child run = dir.start("exec verbscope record -o t " +
				  telling("emit=5 sleep=600 emit=20000 ready await emit=4 exit=3") +
				  " 2>err");

	vs::await_ready(run);
	dir.must(vs::BELOW + "kill -KILL $(below " + std::to_string(run.pid()) + " " + GetParam() +
		 ")");
	EXPECT_TRUE(vs::eventually([&] { return !dir.read("err").empty(); }));
	dir.write("go1", "");
	vs::Result result = run.finish();

	result.err = dir.read("err");
	EXPECT_EQ(result.status, 3);
	EXPECT_TRUE(vs::says_only(result, "has died; another takes over"));
	EXPECT_EQ(result.leftovers, 0);
	EXPECT_TRUE(scratch_is_gone(dir));
	EXPECT_EQ(dir.must("babeltrace2 t | grep mpi_send | grep -o 'count = [0-9]*' | sort -u | "
			   "wc -l")
			  .out,
		  "20009\n");
}

INSTANTIATE_TEST_SUITE_P(Life, KilledHelper,
			 testing::Values("verbscope-coll", "verbscope-drain", "lttng-sessiond",
					 "lttng-consumerd"),
			 [](const auto &info) {
				 return info.param.substr(info.param.find('-') + 1);
			 });

TEST(Life, NamesARankThatWentUntraced)
{
	vs::Scratch dir;
	vs::Result result = dir.record("t", "env RANK=3 FILE_LIMIT=1 scripted-rank emit");

	EXPECT_EQ(result.status, 0);
	EXPECT_TRUE(
		vs::says_only(result, "rank 3 went untraced, for want of buffers: File too large"));
	EXPECT_EQ(Printout(dir).only("process_end").num("untraced"), 1);
}

TEST(Life, NamesRanksThatItNeverSaw)
{
	vs::Scratch dir;

	EXPECT_TRUE(vs::says_only(dir.record("t", "env RANK=1 WORLD_SIZE=3 scripted-rank emit"),
				  "rank 0, rank 2 went untraced"));
}

TEST(Life, ARankThatOutlivesTheCommandIsLeftAlone)
{
	vs::Scratch dir;

	dir.write("job", "RANK=2 scripted-rank emit=5 ready await >out &\n"
			 "until [ -s out ]; do sleep 0.01; done\n");
	vs::Result result = dir.must("verbscope record -o t sh job && read -r _ rank <out && "
				     "kill -0 $rank && touch go1");

	EXPECT_TRUE(vs::says_only(result, "rank 2 outlived the command"));
	EXPECT_EQ(Printout(dir).all("mpi_send").size(), 5U);
}
