// Other tests trust the harness to notice failures and to clean up, so it has tests of its own.
#include "tests/harness/harness.hpp"

#include <csignal>
#include <gtest/gtest-spi.h>

static bool is_alive(const std::string &pid)
{
	return !kill(std::stoi(pid), 0);
}

TEST(Harness, CapturesStatusAndStreams)
{
	vs::Scratch dir;
	vs::Result result = dir.run("echo " + vs::quote("it's $HOME") + "; echo err >&2; exit 3");

	EXPECT_EQ(result.status, 3);
	EXPECT_EQ(result.out, "it's $HOME\n");
	EXPECT_EQ(result.err, "err\n");
	EXPECT_FALSE(result.timed_out);
	EXPECT_EQ(result.leftovers, 0);
	EXPECT_EQ(dir.run("kill -KILL $$").status, 128 + SIGKILL);
	EXPECT_THROW(dir.must("false"), std::runtime_error);
}

TEST(Harness, EndsACommandAtItsLimit)
{
	EXPECT_TRUE(vs::Scratch().run("exec sleep 600", 0).timed_out);
}

TEST(Harness, EndsItsOwnLeftoversOnly)
{
	vs::Scratch dir;
	vs::Child bystander = dir.start("exec sleep 600");
	vs::Result result = dir.run("setsid sleep 600 & echo $!");

	EXPECT_EQ(result.leftovers, 1);
	EXPECT_FALSE(is_alive(result.out));
	EXPECT_TRUE(is_alive(std::to_string(bystander.pid())));
}

TEST(Harness, RunsAsAnOrdinaryUser)
{
	vs::Result result = vs::Scratch().run_as_user("touch file && [ $(id -u) != 0 ] && "
						      "[ -x \"$(command -v verbscope)\" ]");

	EXPECT_EQ(result.status, 0) << result;
}

TEST(Harness, RefusesMissingJsonMembers)
{
	vs::Json json = vs::Json::parse(R"({"ranks": [1, 2]})");

	EXPECT_EQ(json["ranks"].nums(), (std::vector<long long>{ 1, 2 }));
	EXPECT_THROW(json["rank"], std::runtime_error);
	EXPECT_THROW(json["ranks"].str(), std::runtime_error);
}

static void lack_something()
{
	VS_SKIP_IF("no such tool");
}

TEST(Harness, FailsATestThatCannotRunWhereSkipsAreForbidden)
{
	setenv("VERBSCOPE_NO_SKIPS", "1", 1);
	EXPECT_FATAL_FAILURE(lack_something(), "cannot run: no such tool");
}
