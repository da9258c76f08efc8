// What the tests of libfabric share: how a job is led to a provider, and what its trace must hold.
#ifndef VS_TESTS_LIBFABRIC_TRAFFIC_HPP
#define VS_TESTS_LIBFABRIC_TRAFFIC_HPP

#include "tests/e2e/expect.hpp"

#include <map>

namespace vs
{

using Counts = std::map<std::string, int>;

// A post, and one of the events that ended it.
struct Ending {
	Json post, done;
	long long rank;
	std::string function, kind, outcome;
};

// Also expects that each post has its end, unless its endpoint was closed.
std::vector<Ending> endings(const std::vector<Json> &events);
// How many of a rank's operations ended how, as "fi_send ok".
Counts outcomes(const std::vector<Json> &events, int rank);

// That each message that was sent was received, by the rank that it was sent to, and with its tag
// and its size where the receiver was told those.
void expect_sends_to_equal_receives(const std::vector<Json> &events);

// Two ranks of a program of tests/libfabric/jobs, with no MPI.
std::string fi_pair(const std::string &program, const std::string &provider,
		    const std::string &scenario);
// That a scenario of fi-sound is healthy, and wholly in the trace. Returns the events.
std::vector<Json> expect_sound(const std::string &provider, const std::string &scenario,
			       const std::string &settings = "");

// Compiles jobs/mpi_job.c, and returns the command that runs it over that provider.
std::string build_mpi_job(const Scratch &dir, const Mpi &mpi, const std::string &provider);
// That it gave the same output in both runs, and that the trace has its messages.
void expect_mpi_job_traced(const Scratch &dir, const std::string &trace, const Result &plain,
			   const Result &traced, const std::string &provider);
// Both.
void expect_mpi_traced(const Mpi &mpi, const std::string &provider);
// A killed peer, a stopped one and an unanswered rendezvous, over tcp.
void expect_mpi_fault_named(const Mpi &mpi, const std::string &fault);

// Of `record`. "verbs" is on the software device.
std::string options_for(const std::string &provider);
// For VS_SKIP_IF.
std::string missing_provider(const std::string &provider);

} // namespace vs

#endif
