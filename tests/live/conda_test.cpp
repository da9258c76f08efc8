// conda-forge's Pythons and PyTorch, which tests/lab/install-stacks installs.
#include "tests/live/live.hpp"

#include <unistd.h>

static std::string installed(const std::string &path)
{
	const char *stacks = getenv("VERBSCOPE_STACKS");

	return (stacks ? std::string(stacks) : VS_BUILD_DIR "/stacks") + "/" + path;
}

static std::string missing(const std::string &path)
{
	return access(path.c_str(), X_OK) ? path + " is missing; see tests/lab/install-stacks" : "";
}

using CondaPython = testing::TestWithParam<const char *>;

TEST_P(CondaPython, HasItsOwnLines)
{
	std::string python = installed(std::string("python-") + GetParam() + "/bin/python");

	VS_SKIP_IF(vs::Mpi("mpich").missing + missing(python));
	vs::expect_python_lines(vs::quote(python));
}

INSTANTIATE_TEST_SUITE_P(Releases, CondaPython,
			 testing::Values("3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.14t",
					 "3.15"));

TEST(PyTorch, ARankAsleepIsNamedWithNoRecordedCall)
{
	std::string torchrun = installed("pytorch-cpu/bin/torchrun");
	vs::Scratch dir;

	VS_SKIP_IF(missing(torchrun));
	vs::Result result = dir.record("t",
				       "env GLOO_SOCKET_IFNAME=lo " + vs::quote(torchrun) +
					       " --nproc-per-node 2 --master-addr 127.0.0.1 " +
					       vs::job_file("torch_gloo.py"),
				       "--stall-timeout 4 --timeout 100");
	vs::Json verdict = dir.diagnose("t");

	EXPECT_THAT(result.err, HasSubstr("(--stall-timeout)"));
	ASSERT_EQ(vs::gist(verdict), "hung rank-stalled/sleeping 1") << result;
	EXPECT_THAT(vs::cited(verdict, 0),
		    testing::ElementsAre(vs::line_of("torch_gloo.py", "WAIT")));
	EXPECT_THAT(vs::cited(verdict, 1),
		    testing::ElementsAre(vs::line_of("torch_gloo.py", "SLEEP")));
}
