// Small failures that can be staged on any ranks of a larger job of MPI and verbs.
#ifndef VS_TESTS_UNIT_FAILURES_HPP
#define VS_TESTS_UNIT_FAILURES_HPP

#include "tests/unit/verbs_job.hpp"

#include <functional>

namespace vs
{

// Where a failure is staged. `on` has the job's rank for each of the failure's own.
struct Stage {
	Verbs &job;
	std::vector<int> on;
	std::function<void(int rank)> done; // what a rank goes on to when its part is over
	int sites;			    // the first call site that is the failure's alone

	Call send(int to, int tag, const std::string &more = "") const;
	Call recv(int from, int tag) const;
	// On communicator TEAM, which must hold the ranks `on` in that order.
	Call collective(const std::string &function, const std::string &more = "") const;
	void pair() const;
	void await(int rank) const;
};

constexpr int TEAM = 3;

struct Failure {
	std::string finding;
	int ranks;
	std::vector<int> blamed;
	std::function<void(const Stage &)> stage; // leaves a rank waiting for ever
};

const std::vector<Failure> &failures();

} // namespace vs

#endif
