// A job whose events a test makes up. Each takes a microsecond, unless the test lets time pass.
//
//	vs::Job job(2);
//
//	job.block(0, vs::recv(1, 7)).block(1, vs::recv(0, 7)).time_out();
//	EXPECT_EQ(job.says(), "hung: deadlock/cycle 0,1");
#ifndef VS_TESTS_UNIT_JOB_HPP
#define VS_TESTS_UNIT_JOB_HPP

#include "tests/harness/harness.hpp"

#include <map>
#include <optional>

extern "C" {
#include "tests/unit/script.h"
}

namespace vs
{

constexpr int ANY = INT32_MIN, WORLD = 1;

// An MPI call's opening event, and for a receive what it learns when it ends.
struct Call {
	std::string event, result;
};

std::string format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

// `more` overrides fields, such as "count=9 function=MPI_Isend".
Call send(int to, int tag, const std::string &more = "");
Call recv(int from, int tag, const std::string &more = "");
Call collective(const std::string &function, const std::string &more = "");
Call other(const std::string &function);

// "deadlock/cycle 0,1".
std::string named(const Json &finding);

class Job
{
      public:
	explicit Job(int ranks, bool mpi = true, bool threaded = false);
	Job(const Job &) = delete;
	Job &operator=(const Job &) = delete;
	~Job();

	Job &event(int rank, const std::string &line);
	Job &recorder(const std::string &line);
	Job &pass(double seconds);
	Job &lose(int rank, int events);
	Job &drop(int rank, int events); // as the size bound does
	// The rank's next events come from this thread; 0 is the first.
	Job &on_thread(int rank, int thread);

	Job &block(int rank, const Call &call); // enters it
	Job &leave(int rank, const std::string &exit = "");
	Job &call(int rank, const Call &call); // both
	Job &all(const Call &call);
	int start(int rank, const Call &call); // a request
	Job &wait(int rank, const std::string &function, const std::vector<int> &requests);
	Job &duplicate(int comm);
	Job &split(int comm, const std::vector<std::vector<int>> &groups);

	Job &finalize(int rank);
	Job &ends(int rank, const std::string &how); // the fields of process_end
	Job &finish();				     // for every rank
	// After `seconds`, a capture finds the threads in `states`, or running; then the job is
	// ended.
	Job &time_out(const std::map<int, char> &states = {}, double seconds = 5);
	Job &stay_live();
	long long now() const;
	vs_script *script() const;

	// These end the script.
	Json verdict();
	// "hung: deadlock/cycle 0,1 + ...". It also expects another order of analyzers to agree.
	std::string says();
	std::string root(const std::string &key);
	// Plays it again, with the analyzers shuffled by this seed.
	Json verdict_in_order(unsigned seed) const;

      private:
	struct Thread {
		int call = 0;
		std::string result;
	};
	struct Rank {
		int seq = 0, lost = 0, dropped = 0, thread = 0;
		std::map<int, Thread> threads;
		std::map<int, int> collectives;
		bool has_ended = false;
	};

	struct Line {
		int source;
		long long time;
		int lost, dropped;
		std::string text;
	};

	static bool play(vs_script *script, const Line &line);
	Json diagnose(vs_script *script) const;

	vs_script *running;
	std::vector<Line> lines;
	std::vector<Rank> ranks; // and the recorder
	long long time = 0;
	bool live = false;
	std::optional<Json> result;
};

} // namespace vs

#endif
