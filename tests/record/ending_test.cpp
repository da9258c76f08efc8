// Timeouts, signals and captures.
#include "tests/record/babeltrace.hpp"

#include <csignal>
#include <sstream>

using vs::Printout;
using vs::says_only;

static const char *const RECORD = "exec env --default-signal verbscope record -o t ";

static vs::Printed main_thread(const Printout &trace)
{
	for (const vs::Printed &thread : trace.all("thread_state"))
		if (thread.num("thread") == thread.num("pid"))
			return thread;
	throw std::runtime_error("no main thread in " + trace.outline());
}

// Runs the steps until the rank is in `state`, and then asks the recorder to end the job.
static Printout captured_in(const vs::Scratch &dir, const std::string &steps, char state)
{
	vs::Child run = dir.start(RECORD + ("scripted-rank emit ready " + steps));
	int rank = vs::await_ready(run);

	EXPECT_TRUE(vs::eventually([&] { return vs::state_of(rank) == state; }));
	kill(run.pid(), SIGTERM);
	EXPECT_EQ(run.finish().status, 124);
	return Printout(dir);
}

// The functions of the test program that lie on a stack.
static std::string functions(const vs::Scratch &dir, const Printout &trace,
			     const vs::Printed &thread)
{
	std::ostringstream command;

	for (const vs::Printed &module : trace.all("module")) {
		if (!vs::contains(module.str("path"), "/scripted-rank"))
			continue;
		command << "addr2line -fi -e " << vs::quote(module.str("path")) << std::hex;
		for (long long frame : thread.nums("frames"))
			if (frame >= module.num("start") && frame < module.num("end"))
				command << " " << frame - module.num("bias");
	}
	return dir.must(command.str()).out;
}

TEST(Ending, ATimeoutEndsEveryProcessOfTheJob)
{
	vs::Scratch dir;
	vs::Result result =
		dir.record("t", "sh -c '(setsid sleep 1000 &); sleep 1000'", "--timeout 200ms");
	Printout trace(dir);

	EXPECT_EQ(result.status, 124);
	EXPECT_TRUE(vs::contains(result.err, "after 0.2 s (--timeout)")) << result;
	EXPECT_EQ(result.leftovers, 0);
	EXPECT_EQ(trace.outline(), "record_start capture job_ending record_end");
	EXPECT_EQ(trace.only("job_ending").str("trigger"), "timeout");
}

TEST(Ending, ProcessesThatAreNotTheJobsAreSpared)
{
	vs::Scratch dir;

	dir.write("script", "(until [ -e go1 ]; do sleep 0.01; done; touch spared) &\n"
			    "exec verbscope record -o t --timeout 0.1 sleep 1000\n");
	dir.must("sh script; touch go1");
	EXPECT_TRUE(dir.exists("spared"));
}

class BySignal : public testing::TestWithParam<int>
{
};

TEST_P(BySignal, CapturesAndThenEndsTheJob)
{
	vs::Scratch dir;
	vs::Child run = dir.start(RECORD + std::string("scripted-rank ready futex"));

	vs::await_ready(run);
	kill(run.pid(), GetParam());
	vs::Result result = run.finish();
	Printout trace(dir, "t", "grep -v verbscope:module");

	EXPECT_EQ(result.status, 124);
	EXPECT_TRUE(says_only(result, "ending the job on SIG"));
	EXPECT_EQ(trace.outline(), "record_start process_seen capture qp_state thread_state "
				   "job_ending process_end record_end");
	EXPECT_EQ(trace.only("job_ending").num("signal"), GetParam());
	EXPECT_EQ(trace.only("process_end").num("status"), SIGTERM);
}

// As a terminal sends Ctrl-C, and timeout(1) its SIGTERM.
TEST_P(BySignal, ThatTheWholeGroupHadIsNotRepeated)
{
	vs::Scratch dir;
	vs::Child run = dir.start(
		"exec setsid env --default-signal verbscope record -o t --grace 1h sh -c 'env "
		"--ignore-signal=HUP,INT sleep 1000 & exec scripted-rank catch=15 catch=" +
		std::to_string(GetParam()) + " ready await'");

	vs::await_ready(run);
	kill(-run.pid(), GetParam());
	EXPECT_TRUE(
		vs::eventually([&] { return !dir.run("babeltrace2 t | grep job_ending").status; }));
	dir.write("go1", "");
	vs::Result result = run.finish();

	EXPECT_EQ(result.status, 124);
	EXPECT_EQ(result.out.substr(result.out.find('\n')), "\ncaught\n");
}

INSTANTIATE_TEST_SUITE_P(Ending, BySignal, testing::Values(SIGTERM, SIGINT, SIGHUP));

// As a scheduler does it, to every process at once.
TEST(Ending, TheDaemonsOutliveASignalToAll)
{
	vs::Scratch dir;
	vs::Child run =
		dir.start(RECORD + std::string("--grace 0 scripted-rank ignore=15 ready futex"));

	vs::await_ready(run);
	dir.must("all() { for p in $(pgrep -P $1); do all $p; done; echo $1; }; kill $(all " +
		 std::to_string(run.pid()) + ")");
	EXPECT_EQ(run.finish().status, 124);
	Printout trace(dir);

	EXPECT_EQ(trace.all("qp_state").size(), 1U);
	EXPECT_EQ(trace.only("process_end").num("status"), SIGKILL);
	EXPECT_EQ(trace.only("process_end").num("oom_kill"), 0);
}

TEST(Ending, TheJobHasItsGrace)
{
	vs::Scratch dir;
	vs::Child run = dir.start(
		RECORD +
		std::string("--grace 1h scripted-rank ignore=15 ready await emit=4 exit=9"));

	vs::await_ready(run);
	kill(run.pid(), SIGTERM);
	EXPECT_TRUE(
		vs::eventually([&] { return !dir.run("babeltrace2 t | grep job_ending").status; }));
	dir.write("go1", "");
	EXPECT_EQ(run.finish().status, 124);
	EXPECT_EQ(Printout(dir).only("process_end").num("status"), 9 << 8);
}

TEST(Ending, IgnoredSignalsStayIgnoredAndOthersReachTheJob)
{
	vs::Scratch dir;
	vs::Child run = dir.start("exec nohup verbscope record -o t scripted-rank ready futex");

	vs::await_ready(run);
	kill(run.pid(), SIGHUP);
	kill(run.pid(), SIGUSR1);
	EXPECT_EQ(run.finish().status, 128 + SIGUSR1);
}

TEST(Ending, ASignalForTheJobArrivesOnce)
{
	vs::Scratch dir;
	vs::Child run = dir.start("exec setsid verbscope record -o t scripted-rank catch=" +
				  std::to_string(SIGUSR1) + " ready futex");

	vs::await_ready(run);
	kill(-run.pid(), SIGUSR1);
	vs::await_ready(run, 2);
	// The recorder takes the lower number first.
	kill(run.pid(), SIGUSR2);
	vs::Result result = run.finish();

	EXPECT_EQ(result.status, 128 + SIGUSR2);
	EXPECT_EQ(result.out.substr(result.out.find('\n')), "\ncaught\n");
}

TEST(Capture, ShowsARunningThreadAndItsStack)
{
	vs::Scratch dir;
	Printout trace = captured_in(dir, "spin", 'R');
	vs::Printed thread = main_thread(trace);

	EXPECT_EQ(thread.num("state"), 'R');
	EXPECT_EQ(thread.num("on_futex"), 0);
	VS_SKIP_IF(dir.run("grep -x [23] /proc/sys/kernel/yama/ptrace_scope").status
			   ? ""
			   : "ptrace is forbidden");
	std::string stack = functions(dir, trace, thread);

	EXPECT_TRUE(vs::contains(stack, "spin_for_ever\n") && vs::contains(stack, "main\n"))
		<< stack;
}

TEST(Capture, TellsAWaitForALockFromSleep)
{
	vs::Scratch locked, asleep;

	EXPECT_EQ(main_thread(captured_in(locked, "futex", 'S')).num("on_futex"), 1);
	EXPECT_EQ(main_thread(captured_in(asleep, "sleep=1000000", 'S')).num("on_futex"), 0);
}

TEST(Capture, ShowsAStoppedRankAndStillEndsIt)
{
	vs::Scratch dir;
	Printout trace = captured_in(dir, "raise=" + std::to_string(SIGSTOP) + " futex", 'T');

	EXPECT_EQ(main_thread(trace).num("state"), 'T');
	EXPECT_EQ(trace.only("process_end").num("status"), SIGTERM);
}

// Rank 0 of two is here, so its recorder may only look.
static vs::Child start_half_of_a_job(const vs::Scratch &dir, const std::string &steps)
{
	return dir.start("mkfifo in; " + std::string(RECORD) +
			 "--hang-timeout 0.2 env RANK=0 WORLD_SIZE=2 scripted-rank " + steps +
			 " <>in 2>err");
}

static void await_capture(const vs::Scratch &dir)
{
	ASSERT_TRUE(vs::eventually(
		[&] { return vs::contains(dir.read("err"), "left the job running"); }));
}

TEST(Capture, DoesNotInterruptASystemCall)
{
	vs::Scratch dir;
	vs::Child run = start_half_of_a_job(dir, "ready block epoll exit=3");

	vs::await_ready(run);
	await_capture(dir);
	dir.must("echo 1<>in");
	EXPECT_EQ(run.finish().status, 3) << dir.read("err");
	Printout trace(dir);

	EXPECT_EQ(trace.only("capture").str("trigger"), "hang-timeout");
	EXPECT_TRUE(trace.all("job_ending").empty());
}

TEST(Capture, LeavesAStoppedRankStopped)
{
	vs::Scratch dir;
	vs::Child run = start_half_of_a_job(dir, "ready block raise=" + std::to_string(SIGSTOP) +
							 " exit=3");
	int rank = vs::await_ready(run);

	await_capture(dir);
	EXPECT_TRUE(vs::eventually([&] { return vs::state_of(rank) == 'T'; }, 10));
	kill(rank, SIGCONT);
	EXPECT_EQ(run.finish().status, 3);
}
