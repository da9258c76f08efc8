// What the tests of the software device share.
#ifndef VS_TESTS_SOFTDEV_EXPECT_HPP
#define VS_TESTS_SOFTDEV_EXPECT_HPP

#include "tests/e2e/expect.hpp"

#include <netinet/in.h>
#include <regex>
#include <unistd.h>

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

// For programs that first meet over TCP.
// Below the ports that the kernel hands out, as another job could get one of those in the meantime.
inline std::string free_port()
{
	constexpr int FIRST = 10000, COUNT = 20011, FOR_EACH_TEST = 64;
	static int next = getpid() % COUNT * FOR_EACH_TEST;
	sockaddr_in address{};
	int fd = socket(AF_INET, SOCK_STREAM, 0), failed;

	address.sin_family = AF_INET;
	do {
		address.sin_port = htons(FIRST + next++ % COUNT);
		failed = bind(fd, reinterpret_cast<sockaddr *>(&address), sizeof(address));
	} while (failed && errno == EADDRINUSE);
	EXPECT_EQ(failed, 0);
	close(fd);
	return std::to_string(ntohs(address.sin_port));
}

} // namespace vs

#endif
