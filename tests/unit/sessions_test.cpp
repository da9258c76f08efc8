// Traces that the preload alone wrote, under a user's own LTTng session.
#include "tests/harness/harness.hpp"

#include <gmock/gmock.h>

using testing::HasSubstr;

// How long `timeout` gives a job, and what it then returns.
static const struct Ending {
	const char *limit_s;
	int status;
} FINISHES = { "100", 0 }, HANGS = { "8", 124 };

// Not as root, whose daemon would be the whole machine's.
static vs::Json trace_in_session(const vs::Scratch &dir, const std::string &channel,
				 const std::string &job, const Ending &ending)
{
	dir.write("session",
		  R"sh(
		export LTTNG_HOME=$PWD
		lttng-sessiond --no-kernel >/dev/null 2>&1 &
		trap 'kill $!; wait' EXIT
		lttng() { command lttng --no-sessiond --group none "$@" >/dev/null; }
		until lttng create mine --output "$PWD/t" 2>/dev/null; do sleep 0.1; done
		lttng enable-channel --userspace --subbuf-size 1M )sh" +
			  channel + R"sh( any
		lttng enable-event --userspace --channel any 'verbscope:*'
		lttng start
		preload=$(dirname "$(command -v verbscope)")/../lib/verbscope/libverbscope-preload.so
		status=0
		timeout )sh" +
			  ending.limit_s +
			  R"sh( verbscope-mpirun --soft --quiet -n 2 env LD_PRELOAD=$preload )sh" +
			  job + R"sh( || status=$?
		lttng destroy
		exit $status
	)sh");
	vs::Result result = dir.run_as_user("bash -e session");

	EXPECT_EQ(result.status, ending.status) << result;
	return dir.diagnose("t");
}

TEST(Sessions, OfAHealthyJobAreReadWithWhatTheyLack)
{
	for (const char *buffers : { "--buffers-uid", "--buffers-pid" }) {
		vs::Scratch dir;
		vs::Json verdict =
			trace_in_session(dir, buffers, "marathon exchange 200 well", FINISHES);

		EXPECT_EQ(verdict["outcome"].str(), "healthy") << verdict;
		EXPECT_EQ(verdict["coverage"]["ranks"].num(), 2);
		EXPECT_EQ(verdict["coverage"]["events_lost"].num(), 0);
		EXPECT_THAT(verdict["coverage"]["blind_spots"].dump(),
			    HasSubstr("without 'verbscope record'"));
		EXPECT_EQ(vs::named(dir.replay("t"), "mpi_send", 1).size(), 200);
	}
}

TEST(Sessions, ShowADeadlockButDoNotProveIt)
{
	vs::Scratch dir;
	vs::Json verdict = trace_in_session(dir, "", "marathon exchange 20 in_deadlock", HANGS);

	ASSERT_EQ(verdict["findings"].size(), 1) << verdict;
	EXPECT_EQ(verdict["findings"].at(0)["kind"].str(), "deadlock");
	EXPECT_EQ(verdict["findings"].at(0)["confidence"].str(), "likely");
}

TEST(Sessions, AreNotWhatARecorderWroteWithoutItsManifest)
{
	vs::Scratch dir;

	dir.must("verbscope record -o t -- true && rm t/verbscope.json");
	EXPECT_THAT(dir.run("verbscope diagnose t").err, HasSubstr("not a verbscope trace"));
}
