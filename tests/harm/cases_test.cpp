// The programs of tests/cases/harm give the same status and output recorded as plain.
#include "tests/harness/harness.hpp"

#include <algorithm>
#include <filesystem>
#include <unistd.h>

static std::vector<std::string> cases()
{
	std::vector<std::string> names;

	for (const auto &file :
	     std::filesystem::directory_iterator(VS_SOURCE_DIR "/tests/cases/harm"))
		names.push_back(file.path().stem());
	std::sort(names.begin(), names.end());
	return names;
}

class Unharmed : public testing::TestWithParam<std::tuple<std::string, std::string>>
{
      protected:
	// The value of a line such as "// ranks: 2", or "".
	std::string header(const std::string &key) const
	{
		return dir.must("sed -n 's|^// " + key + ": *||p' job.c | tr -d '\\n'").out;
	}

	vs::Result run(const std::string &line, bool as_user) const
	{
		return as_user ? dir.run_as_user(line) : dir.run(line);
	}

	vs::Scratch dir;
};

TEST_P(Unharmed, AsRootAndAsAUser)
{
	const auto &[stack, name] = GetParam();
	vs::Mpi mpi(stack);

	VS_SKIP_IF(mpi.missing);
	dir.must("cp " + vs::source("tests/cases/harm/" + name + ".c") + " job.c && " + mpi.cc +
		 " -g -O1 -w job.c -o job -lpthread");
	const std::string job = mpi.run(std::stoi(header("ranks")), "./job");
	const std::string record =
		"verbscope record -o t --timeout 60 " + header("record") + " -- ";
	const int runs = header("runs").empty() ? 1 : std::stoi(header("runs"));
	const vs::Result plain = dir.run(job);

	ASSERT_FALSE(plain.timed_out) << plain;
	for (int i = 0; i < std::max(runs, geteuid() ? 1 : 2); i++) {
		dir.must("rm -rf t out.*");
		vs::Result recorded = run(record + job, i % 2);

		ASSERT_EQ(recorded.status, plain.status) << recorded;
		ASSERT_EQ(recorded.out, plain.out) << recorded;
		ASSERT_EQ(dir.run("babeltrace2 t | grep -c mpi_init").out, header("ranks") + "\n");
	}
}

INSTANTIATE_TEST_SUITE_P(Cases, Unharmed,
			 testing::Combine(testing::Values("mpich", "openmpi"),
					  testing::ValuesIn(cases())),
			 [](const auto &info) {
				 return std::get<0>(info.param) + "_" + std::get<1>(info.param);
			 });
