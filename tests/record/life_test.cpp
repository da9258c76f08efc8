// Who can record, what survives a kill, and what is left afterwards.
#include "tests/record/babeltrace.hpp"

#include <csignal>

using vs::Printout;

// A job that leaves the path of the scratch folder in the file `scratch`.
static std::string telling(const std::string &steps)
{
	return "sh -c 'printf %s \"$LTTNG_HOME\" >scratch; exec scripted-rank " + steps + "'";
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
		  "/dev/shm/lttng-ust-wait-8\n/dev/shm/lttng-ust-wait-8-0\n");
}

TEST(Life, NamesAnotherUsersFileThatStopsLttng)
{
	vs::Scratch dir;

	VS_SKIP_IF(geteuid() || dir.run("unshare -m true").status ? "only root can give a file away"
								  : "");
	vs::Result result = dir.run("unshare -m sh -c 'mount -t tmpfs tmpfs /dev/shm && "
				    "install -o 1 /dev/null /dev/shm/lttng-ust-wait-8-0 && "
				    "verbscope record -o t true'");

	EXPECT_EQ(result.status, 125);
	EXPECT_TRUE(vs::says_only(result, "lttng-ust-wait-8-0 belongs to another user"));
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

TEST(Life, SaysSoWhenTheLastEventsCannotBeRecovered)
{
	vs::Scratch dir;
	vs::Result result = dir.must("ln -s /bin/false lttng-crash && "
				     "PATH=$PWD:$PATH verbscope record -o t scripted-rank emit=5");

	EXPECT_TRUE(vs::says_only(result, "the trace is incomplete: lttng-crash"));
	EXPECT_EQ(Printout(dir).all("mpi_send").size(), 5U);
}

TEST(Life, EndedRanksAreFinishedWhileTheJobRuns)
{
	vs::Scratch dir;
	vs::Child run = dir.start("verbscope record -o t sh -c 'scripted-rank emit=5 tear; "
				  "ln -s $LTTNG_HOME/buffers/ust/pid buffers; "
				  "scripted-rank ready await'");

	vs::await_ready(run);
	// The recorder's and the second rank's.
	EXPECT_TRUE(vs::eventually([&] { return dir.run("ls buffers/ | wc -l").out == "2\n"; }));
	EXPECT_TRUE(vs::eventually(
		[&] { return dir.run("babeltrace2 t | grep -c mpi_send").out == "5\n"; }));
	dir.write("go1", "");
	run.finish();
	// The second had no events, and leaves no folder.
	EXPECT_EQ(dir.must("ls t/job/ust/pid | wc -l").out, "2\n");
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

TEST(Life, AKilledCollectorOrDaemonLeavesTheJobAndATrace)
{
	for (const auto &[victim, message] :
	     { std::pair{ "echo $collector", "the collector has died" },
	       { "pgrep lttng-sessiond -P $collector", "lttng-sessiond has died" } }) {
		vs::Scratch dir;
		vs::Child run = dir.start("exec verbscope record -o t " +
					  telling("emit=5 ready await exit=3") + " 2>err");

		vs::await_ready(run);
		dir.must("collector=$(pgrep verbscope-coll -P " + std::to_string(run.pid()) +
			 "); kill -KILL $(" + victim + ")");
		EXPECT_TRUE(vs::eventually([&] { return !dir.read("err").empty(); }));
		dir.write("go1", "");
		vs::Result result = run.finish();

		result.err = dir.read("err");
		EXPECT_EQ(result.status, 3);
		EXPECT_TRUE(vs::says_only(result, message));
		EXPECT_EQ(result.leftovers, 0);
		EXPECT_TRUE(scratch_is_gone(dir));
		EXPECT_EQ(Printout(dir).all("mpi_send").size(), 5U);
	}
}

TEST(Life, NamesARankThatWentUntraced)
{
	vs::Scratch dir;
	vs::Result result = dir.record("t", "env RANK=3 LTTNG_HOME=/missing scripted-rank emit");

	EXPECT_EQ(result.status, 0);
	EXPECT_TRUE(vs::says_only(result, "rank 3 went untraced"));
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

TEST(Life, BuffersThatMoveWhileTheyAreReadAreStillRecovered)
{
	vs::Scratch dir;

	// It marks them as a daemon does that is going down. The real program is next on the path.
	dir.write("lttng-crash", R"sh(#!/bin/sh
		for file in $(find "${2%/*}/buffers" -path '*scripted*' -name 'traffic_0'); do
			mv "$file" "$file.done"
		done
		PATH=${PATH#*:} exec lttng-crash "$@")sh");
	vs::Child run =
		dir.start("chmod +x lttng-crash; PATH=$PWD:$PATH exec verbscope record -o t " +
			  telling("emit=5 ready await emit=4"));

	// With no consumer, the last four are only in the buffers.
	vs::await_ready(run);
	dir.must("daemon=$(pgrep lttng-sessiond -P $(pgrep verbscope-coll -P " +
		 std::to_string(run.pid()) + ")); kill -KILL $(pgrep lttng-consumerd -P $daemon)");
	dir.write("go1", "");
	EXPECT_EQ(run.finish().status, 0);
	EXPECT_EQ(Printout(dir).all("mpi_send").size(), 9U);
}
