// The recorder's tests read traces with stock babeltrace2, which is itself one of its promises.
#ifndef VS_TESTS_RECORD_BABELTRACE_HPP
#define VS_TESTS_RECORD_BABELTRACE_HPP

#include "tests/harness/harness.hpp"

namespace vs
{

// One line of its output. A missing field throws.
struct Printed {
	std::string name, line;

	long long num(const std::string &field) const;
	std::string str(const std::string &field) const; // also the label of an enumeration
	std::vector<unsigned long long> nums(const std::string &field) const;
};

class Printout
{
      public:
	// `filter` is a shell command, for traces that are too long to keep. Throws if
	// babeltrace2 fails.
	explicit Printout(const Scratch &dir, const std::string &trace = "t",
			  const std::string &filter = "cat");

	std::vector<Printed> all(const std::string &name) const;
	Printed only(const std::string &name) const; // throws unless there is just one
	// The events' names in order, with each run of one name given once.
	std::string outline() const;

	std::vector<Printed> events;
};

// Waits until `count` ranks have printed "ready N", and returns the first N.
int await_ready(const Child &child, int count = 1);

// The state letter of a process, or 0 if there is none.
char state_of(int pid);

// A shell function: `below PID NAME` prints the descendants of that name.
extern const std::string BELOW;

// A command that runs `line` as root of a new user namespace, with an empty /dev/shm.
std::string in_container(const std::string &line);
std::string missing_container(const Scratch &dir); // for VS_SKIP_IF

// Whether `err` is a single line from verbscope that holds `part`.
testing::AssertionResult says_only(const Result &result, const std::string &part);

} // namespace vs

#endif
