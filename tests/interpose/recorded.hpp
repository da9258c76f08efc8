// A job that has been recorded, as the tests of the preload look at it.
#ifndef VS_TESTS_INTERPOSE_RECORDED_HPP
#define VS_TESTS_INTERPOSE_RECORDED_HPP

#include "tests/harness/harness.hpp"

namespace vs
{

using Strings = std::vector<std::string>;

class Recorded
{
      public:
	Recorded() = default;
	explicit Recorded(const std::string &job, const std::string &options = "", int status = 0);

	// Throws unless `record` exits with `status`. Only the latest trace is kept.
	void record(const std::string &job, const std::string &options = "", int status = 0);

	std::vector<Json> all(const std::string &event, int rank = -1) const;
	Json only(const std::string &event) const; // throws unless there is just one
	// For each event of a name, the fields that `fields` lists, with spaces between. Besides
	// its own, an event has "site" and "mpi_call".
	Strings table(const std::string &event, const std::string &fields, int rank = -1) const;
	// The numbers that the job printed.
	std::vector<long long> printed() const;

	Scratch dir;
	Result result{};
	std::vector<Json> events;
};

// A library among the test programs, quoted for the shell.
std::string library(const std::string &name);
// "FILE:LINE" of the first line of tests/interpose/`path` that holds `part`.
std::string line_of(const std::string &path, const std::string &part);

constexpr int ENDED_BY_RECORD = 124;

} // namespace vs

#endif
