// What the tests of recording on a cluster share.
#ifndef VS_TESTS_CLUSTER_EXPECT_HPP
#define VS_TESTS_CLUSTER_EXPECT_HPP

#include "tests/e2e/expect.hpp"
#include "tests/mpi/expect.hpp"

namespace vs
{

// Shell functions: `below PID` lists its descendants, and `slay PID...` kills them as in one
// moment.
inline const std::string FAMILY =
	"below() { for p in $(pgrep -P $1); do echo $p; below $p; done; }; "
	"slay() { kill -STOP \"$@\" 2>/dev/null; kill -KILL \"$@\" 2>/dev/null; true; }; ";

inline int rounds(int usual, int thorough)
{
	return getenv("VERBSCOPE_THOROUGH") ? thorough : usual;
}

// jobs/marathon.c on the bundled MPI, recorded in `t`.
inline std::string marathon(int ranks, const std::string &options, const std::string &arguments)
{
	return mpirun(ranks, "--quiet --trace t " + options + " marathon " + arguments);
}

// As ./marathon, for a stack of the system's.
inline void build_marathon(const Scratch &dir, const Mpi &mpi)
{
	dir.must(mpi.cc + " -g -w " + source("tests/cluster/jobs/marathon.c") + " -o marathon");
}

inline void await_laps(const Child &job)
{
	ASSERT_TRUE(eventually([&] { return contains(job.out_so_far(), "ready "); }))
		<< job.out_so_far();
}

// "hung deadlock/cycle 0,1", or only the outcome.
inline std::string gist(const Json &verdict)
{
	std::string text = verdict["outcome"].str();

	for (const Json &finding : verdict["findings"].items()) {
		std::string reason = finding["reason"].dump(), ranks;

		for (const Json &rank : finding["ranks"].items())
			ranks += (ranks.empty() ? " " : ",") + rank.dump();
		text += " " + finding["kind"].str() +
			(reason == "null" ? "" : "/" + finding["reason"].str()) + ranks;
	}
	return text;
}

// Of a job that still runs.
inline testing::AssertionResult comes_to(const Scratch &dir, const std::string &wanted)
{
	std::string last;

	if (eventually(
		    [&] {
			    Result result = dir.run("verbscope diagnose --json t");

			    last = result.out.empty() ? result.err : gist(Json::parse(result.out));
			    return last == wanted;
		    },
		    60))
		return testing::AssertionSuccess();
	return testing::AssertionFailure() << last;
}

// For every receive that is joined to its send. Returns how many are.
inline size_t expect_sends_first(const Scratch &dir, const std::string &trace,
				 const std::string &name)
{
	size_t joined = 0;

	for (const Json &event : named(dir.replay(trace), name)) {
		if (!contains(event.dump(), "\"send\":"))
			continue;
		EXPECT_LE(event["send"]["time_ns"].num(), event["time_ns"].num()) << event;
		joined++;
	}
	return joined;
}

} // namespace vs

#endif
