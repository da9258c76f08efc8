// A trace keeps the names of programs, and no argument or variable's value.
#include "tests/record/babeltrace.hpp"

static const std::string SECRET = "hunter2";

class Arguments : public testing::TestWithParam<std::string>
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpi.missing);
		dir.must(mpi.cc + " -g " + vs::source("tests/cases/mpi/both_probe_first.c") +
			 " -o stuck");
	}

	std::string job() const
	{
		return mpi.run(2, (GetParam() == "mpich" ? "-genv PASSWORD " : "-x PASSWORD=") +
					  SECRET + " " + program);
	}

	// The files, of the trace and of all that is made from it, that hold `text`.
	std::string files_with(const std::string &text) const
	{
		dir.must(
			"mkdir out; verbscope replay t >out/replay && verbscope replay --json t "
			">out/json && verbscope stats --json t >out/stats && verbscope report -o "
			"out/report.html t && verbscope export --format perfetto -o out/perfetto t "
			"&& verbscope export --format otf2 -o out/otf2 t && babeltrace2 t "
			">out/ctf");
		EXPECT_EQ(dir.run("verbscope diagnose --json t >out/verdict").status, 1);
		return dir.run("grep -rlaF " + text + " t out; find t out | grep -F " + text).out;
	}

	const std::string program =
		"env A=" + SECRET + " sh -c 'B=" + SECRET + " exec ./stuck --token=" + SECRET + "'";
	const vs::Mpi mpi{ GetParam() };
	vs::Scratch dir;
};

TEST_P(Arguments, StayOutAroundALauncher)
{
	EXPECT_EQ(dir.record("t", job(), "--stall-timeout 2").status, 124);
	EXPECT_EQ(files_with(SECRET), "");
	EXPECT_TRUE(vs::contains(dir.read("out/json"), "/stuck\""));
}

TEST_P(Arguments, StayOutInsideOne)
{
	dir.run("KEY=" + SECRET + " " +
		mpi.run(2, "verbscope record -o t --stall-timeout 2 -- " + program));
	EXPECT_EQ(files_with(SECRET), "");
	// Hydra's control port is given as HOST:PORT.
	EXPECT_FALSE(vs::contains(
		vs::Json::parse(dir.read("t/verbscope.json"))["launch"]["job"].str(), ":"));
}

TEST_P(Arguments, AreKeptOnRequest)
{
	EXPECT_EQ(dir.record("t", job(), "--stall-timeout 2 --keep-arguments").status, 124);
	EXPECT_TRUE(vs::contains(files_with("token=" + SECRET), "out/replay\n"));
}

INSTANTIATE_TEST_SUITE_P(Stacks, Arguments, testing::Values("mpich", "openmpi"),
			 [](const auto &info) { return info.param; });
