// What the tests of the software device share.
#ifndef VS_TESTS_SOFTDEV_EXPECT_HPP
#define VS_TESTS_SOFTDEV_EXPECT_HPP

#include "tests/e2e/expect.hpp"

#include <regex>

namespace vs
{

inline testing::AssertionResult succeeded(const Result &result)
{
	if (!result.status && !result.timed_out && !result.leftovers)
		return testing::AssertionSuccess();
	return testing::AssertionFailure() << result.leftovers << " left over; " << result;
}

// In either stream.
// A line that was wrapped counts as one.
inline testing::AssertionResult printed(const Result &result, const std::string &part)
{
	std::string text = result.out + result.err;

	if (contains(text, part) ||
	    contains(std::regex_replace(text, std::regex("\n +"), " "), part))
		return testing::AssertionSuccess();
	return testing::AssertionFailure() << "no '" << part << "' in " << result;
}

} // namespace vs

#endif
