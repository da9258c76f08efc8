// Typing mistakes, terminals, pipes, and values and paths as people give them.
#include "tests/harness/harness.hpp"

#include <csignal>

extern "C" {
#include "base/values.h"
}

// Standard output becomes a pipe whose reader has gone.
static const std::string NO_READER = "exec > >(:); wait $!; ";

class Manners : public testing::Test
{
      protected:
	void SetUp() override
	{
		dir.must("tar xf " + vs::source("tests/unit/traces/format-1.tar.gz"));
	}

	std::string on_terminal(const std::string &settings, const std::string &arguments) const
	{
		return dir
			.run("env -u NO_COLOR " + settings + " script -qec 'verbscope " +
			     arguments + "' /dev/null </dev/null | tr -d '\\r'")
			.out;
	}

	vs::Scratch dir;
};

TEST_F(Manners, AMistypedNameGetsASuggestion)
{
	for (const auto &[typed, meant] : std::vector<std::pair<std::string, std::string>>{
		     { "diagnoze", "diagnose" },
		     { "recrod", "record" },
		     { "reprot", "report" },
		     { "relpay", "replay" },
		     { "Stats", "stats" },
		     { "diag", "diagnose" },
		     { "recording", "record" },
		     { "--doctor", "doctor" },
		     { "--verison", "version" },
		     { "help exprot", "export" },
		     { "demo bcast", "bcast-one-sided" },
		     { "demo last_wqe_reached", "last-wqe-reached" } }) {
		vs::Result result = dir.run("verbscope " + typed);

		EXPECT_EQ(result.status, 2) << typed;
		EXPECT_EQ(result.out, "") << typed;
		EXPECT_TRUE(vs::contains(result.err, "did you mean '" + meant + "'?")) << result;
	}
}

TEST_F(Manners, AWordLikeNoNameGetsNone)
{
	for (const std::string &typed :
	     std::vector<std::string>{ "''", "x", "mpirun", "--json", std::string(5000, 'r') }) {
		vs::Result result = dir.run("verbscope " + typed);

		EXPECT_EQ(result.status, 2) << typed;
		EXPECT_TRUE(vs::contains(result.err, "see 'verbscope --help'")) << result;
	}
}

TEST_F(Manners, TheVersionIsGivenHoweverItIsAskedFor)
{
	for (const std::string way : { "--version", "-V", "version" })
		EXPECT_EQ(dir.must("verbscope " + way).out.rfind("verbscope " VS_VERSION " ", 0),
			  0);
}

TEST_F(Manners, ColourIsOnlyForATerminalThatWantsIt)
{
	VS_SKIP_IF(vs::missing_program("script"));
	std::string plain = dir.run("TERM=xterm verbscope diagnose wrong-qpn").out;
	std::string coloured = on_terminal("TERM=xterm", "diagnose wrong-qpn");

	EXPECT_TRUE(vs::contains(plain, "\nCause (proven)") && !vs::contains(plain, "\033"));
	EXPECT_TRUE(vs::contains(coloured, "\033[1;31mCause\033[0m (proven)")) << coloured;
	EXPECT_EQ(on_terminal("TERM=xterm NO_COLOR=", "diagnose wrong-qpn"), coloured);
	EXPECT_EQ(on_terminal("TERM=xterm NO_COLOR=1", "diagnose wrong-qpn"), plain);
	EXPECT_EQ(on_terminal("TERM=dumb", "diagnose wrong-qpn"), plain);
	EXPECT_EQ(on_terminal("TERM=xterm", "diagnose --json wrong-qpn"),
		  dir.run("verbscope diagnose --json wrong-qpn").out);
}

TEST_F(Manners, AClosedPipeIsMetInSilence)
{
	for (const std::string arguments :
	     { "--help", "--version", "record --help", "soft --help", "demo", "diagnose rping",
	       "diagnose --json rping", "replay rping", "replay --json rping",
	       "demo -o t bcast-one-sided" }) {
		vs::Result usual = dir.run(NO_READER + "exec verbscope " + arguments);
		vs::Result deaf = dir.run(NO_READER + "trap '' PIPE; exec verbscope " + arguments);

		EXPECT_EQ(usual.status, 128 + SIGPIPE) << arguments;
		EXPECT_NE(deaf.status, 0) << arguments;
		EXPECT_EQ(usual.err + deaf.err, "") << arguments;
	}
}

TEST_F(Manners, AReaderThatLeavesDuringADemoIsNoFailureOfIt)
{
	vs::Result result = dir.run("verbscope demo -o t bcast-one-sided | head -n 3");

	EXPECT_TRUE(vs::contains(result.out, "$ verbscope-mpirun")) << result;
	EXPECT_FALSE(vs::contains(result.err, "verbscope: the demo")) << result;
}

TEST_F(Manners, AClosedPipeLeavesNoTemporaryCopy)
{
	dir.must("mkdir tmp && truncate -s -100 $(find rping -name traffic_0 -size +8k | head -n "
		 "1)");
	ASSERT_TRUE(vs::contains(dir.run("TMPDIR=none verbscope replay rping").err,
				 "needs a temporary copy"));
	EXPECT_EQ(dir.run(NO_READER + "TMPDIR=tmp exec verbscope replay --json rping").err, "");
	EXPECT_EQ(dir.must("ls -A tmp").out, "");
}

TEST_F(Manners, AFullDiskIsStillReported)
{
	for (const std::string arguments : { "--help", "record --help", "replay rping" }) {
		vs::Result result = dir.run("verbscope " + arguments + " >/dev/full");

		EXPECT_NE(result.status, 0) << arguments;
		EXPECT_TRUE(vs::contains(result.err, "No space left")) << result;
	}
}

TEST_F(Manners, ValuesMeanTheSameHoweverTheyAreTyped)
{
	for (const std::vector<std::string> &ways : std::vector<std::vector<std::string>>{
		     { "--rank 0,1,2", "--rank 0-2", "--rank='0-1, 2'", "--rank 2 --rank 0-1" },
		     { "--at 3", "--at 3s", "--at '3 sec'", "--at 3000ms", "--at 0:00:03" },
		     { "--at end", "--at END" } }) {
		std::string first = dir.must("verbscope replay wrong-qpn " + ways[0]).out;

		EXPECT_TRUE(vs::contains(first, "rank 2")) << first;
		for (const std::string &way : ways)
			EXPECT_EQ(dir.must("verbscope replay wrong-qpn " + way).out, first) << way;
	}
}

TEST(Durations, MayBeSpelledOutOrWrittenAsASchedulerDoes)
{
	uint64_t ns = 0;

	for (const char *text : { "90 minutes", "90mins", "1.5 Hours", "1.5hr", "5400sec",
				  "5400 seconds", "1:30:00", "01:30:00", "0.0625 days", "1h30m",
				  "1 hour 30 min", "90:00", "0-1:30", "0-01:30:00" }) {
		EXPECT_EQ(vs_parse_duration(text, &ns), 0) << text;
		EXPECT_EQ(ns, 5400000000000) << text;
	}
	for (const char *text : { "1h30", "30m1h", "0-24", "1:60:00", "1:3:00", "1:30:00s",
				  "1.5:30:00", ":30:00", "1:30:00:00" })
		EXPECT_EQ(vs_parse_duration(text, &ns), -EINVAL) << text;
}

TEST_F(Manners, APathMayHaveSpacesQuotesAndATrailingSlash)
{
	vs::Result demo = dir.must("verbscope demo -o \"Bob's run 1/\" bcast-one-sided");
	std::string timeline = dir.must("verbscope replay \"Bob's run 1\"").out;

	dir.write("said", demo.out);
	EXPECT_TRUE(vs::contains(demo.out, "Cause (proven)")) << demo;
	EXPECT_EQ(dir.must("eval \"$(sed -n 's/.* timeline: //p' said)\"").out, timeline);
	EXPECT_EQ(dir.must("cd Bob*; verbscope replay .//").out, timeline);
}
