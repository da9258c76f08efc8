// How long the recorder waits: --stall-timeout, and the grace.
#include "tests/record/babeltrace.hpp"

#include <csignal>

using vs::Printout;

static std::string two_ranks(const std::string &first, const std::string &second)
{
	return "env WORLD_SIZE=2 sh -c 'RANK=0 scripted-rank " + first +
	       " & RANK=1 scripted-rank " + second + "; wait'";
}

TEST(StallTimeout, EndsAJobThatBlocksOrPollsInVain)
{
	for (const char *wait : { "block futex", "poll=1000000" }) {
		vs::Scratch dir;
		vs::Result result =
			dir.record("t", two_ranks(wait, "sleep=1000000"), "--stall-timeout 0.5");

		EXPECT_EQ(result.status, 124);
		EXPECT_TRUE(vs::contains(result.err, "(--stall-timeout)")) << result;
		EXPECT_EQ(Printout(dir).only("job_ending").str("trigger"), "stall-timeout");
	}
}

TEST(StallTimeout, LeavesAJobWhoseRanksAllCompute)
{
	vs::Scratch dir;

	// One poll in vain is no wait.
	EXPECT_EQ(
		dir.record("t", two_ranks("poll=1 sleep=1000", "sleep=1000"), "--stall-timeout 0.2")
			.status,
		0);
}

TEST(StallTimeout, LeavesAJobInWhichAnyRankGetsOn)
{
	vs::Scratch dir;

	EXPECT_EQ(
		dir.record("t", two_ranks("block sleep=2500", "progress=3000"), "--stall-timeout 2")
			.status,
		0);
}

// The script can read what the recorder has said in the file `err`.
static vs::Result run_script(const std::string &script)
{
	vs::Scratch dir;

	dir.write("job", script);
	return dir.run("verbscope record -o t --stall-timeout 0.2 sh job 2>err; s=$?; cat err >&2; "
		       "exit $s");
}

TEST(StallTimeout, EndsAJobOnceALateRankHasCome)
{
	vs::Result result = run_script("export WORLD_SIZE=2\n"
				       "RANK=0 scripted-rank block futex &\n"
				       "until grep -q running err; do sleep 0.01; done\n"
				       "RANK=1 scripted-rank block futex\n");

	EXPECT_EQ(result.status, 124) << result;
}

TEST(StallTimeout, CountsARankThatWentBeforeTheOthersCame)
{
	vs::Result result = run_script("export WORLD_SIZE=2\n"
				       "RANK=1 scripted-rank; sleep 0.3\n"
				       "RANK=0 scripted-rank block futex\n");

	EXPECT_EQ(result.status, 124) << result;
}

TEST(StallTimeout, DoesNotCountTheRanksOfAnEarlierJob)
{
	vs::Result result =
		run_script("export WORLD_SIZE=2\n"
			   "RANK=0 scripted-rank; RANK=1 scripted-rank\n"
			   "while [ -n \"$(ls $VERBSCOPE_PAGES)\" ]; do sleep 0.01; done\n"
			   "RANK=0 scripted-rank block await &\n"
			   "until grep -q running err; do sleep 0.01; done; touch go1; wait\n");

	EXPECT_EQ(result.status, 0) << result;
}

TEST(Grace, AJobThatASchedulerEndsHasTimeForItsCheckpoint)
{
	vs::Scratch dir;
	vs::Child run = dir.start(
		"exec verbscope record -o t scripted-rank ignore=15 ready sleep=4000 exit=9");

	vs::await_ready(run);
	kill(run.pid(), SIGTERM);
	EXPECT_EQ(run.finish().status, 124);
	EXPECT_EQ(Printout(dir).only("process_end").num("status"), 9 << 8);
}
