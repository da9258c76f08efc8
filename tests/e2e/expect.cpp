#include "tests/e2e/expect.hpp"

#include <algorithm>
#include <utility>

namespace vs
{

constexpr int CASES_LIMIT_S = 2300;

void expect_healthy(const Scratch &dir, const std::string &trace, int ranks)
{
	Json verdict = dir.diagnose(trace);

	EXPECT_EQ(verdict["outcome"].str(), "healthy") << verdict;
	EXPECT_EQ(verdict["findings"].size(), 0) << verdict;
	EXPECT_EQ(verdict["coverage"]["ranks"].num(), ranks);
	EXPECT_EQ(verdict["coverage"]["events_lost"].num(), 0);
}

Json expect_cause(const Scratch &dir, const std::string &trace, const std::string &cause)
{
	Json verdict = dir.diagnose(trace);

	EXPECT_EQ(verdict["findings"].size(), 1) << verdict;

	Json finding = verdict["findings"].at(0);
	std::string said = finding["kind"].str();
	const char *separator = " ";

	if (contains(cause, "/") && !finding["reason"].is_null())
		said += "/" + finding["reason"].str();
	for (long long rank : finding["ranks"].nums())
		said += std::exchange(separator, ",") + std::to_string(rank);
	EXPECT_EQ(said, cause) << verdict;
	EXPECT_EQ(finding["severity"].str(), "error");
	return finding;
}

void expect_cases_pass(const std::string &target, const std::string &sources)
{
	Scratch dir;
	Result result = dir.run("cd " + source("tests/cases") + " && ./run --prefix " + built("") +
					" --work " + dir.path() + " --on " + target + " " + sources,
				CASES_LIMIT_S);

	printf("%s", result.out.c_str());
	EXPECT_EQ(result.status, 0) << result.err;
}

std::string share(int k, int n)
{
	if (getenv("VERBSCOPE_THOROUGH"))
		return "";
	return " --share " + std::to_string(k) + " " + std::to_string(n);
}

std::string stack_name(const testing::TestParamInfo<const char *> &info)
{
	std::string name = info.param;

	std::replace(name.begin(), name.end(), '-', '_');
	return name;
}

} // namespace vs
