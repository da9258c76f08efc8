// What the end-to-end tests expect of verdicts.
#ifndef VS_TESTS_E2E_EXPECT_HPP
#define VS_TESTS_E2E_EXPECT_HPP

#include "tests/harness/harness.hpp"

namespace vs
{

constexpr int ENDED_BY_RECORD = 124;

// No finding, every rank seen, and no event lost.
void expect_healthy(const Scratch &dir, const std::string &trace, int ranks);

// Exactly one finding, an error, such as "deadlock/cycle 0,1". Returns it.
Json expect_cause(const Scratch &dir, const std::string &trace, const std::string &cause);

// Runs tests/cases/run on `sources`, a piece of a command line that starts in tests/cases.
void expect_cases_pass(const std::string &target, const std::string &sources);

// Put after the sources: every Nth case from the Kth, or all if VERBSCOPE_THOROUGH is set.
std::string share(int k, int n);

// For INSTANTIATE_TEST_SUITE_P, as test names may hold no dashes.
std::string stack_name(const testing::TestParamInfo<const char *> &info);

} // namespace vs

#endif
