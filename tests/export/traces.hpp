// The traces that the tests export.
#ifndef VS_TESTS_EXPORT_TRACES_HPP
#define VS_TESTS_EXPORT_TRACES_HPP

#include "tests/harness/harness.hpp"

#include <gmock/gmock.h>

namespace vs
{

// wrong-tag, wrong-qpn and rping; see tests/unit/traces.
inline void unpack_traces(const Scratch &dir)
{
	dir.must("tar --no-same-owner -xzf " + source("tests/unit/traces/format-1.tar.gz"));
}

// Gives the host of wrong-qpn a name with an escape, a quote, a tag's start and an invalid byte.
inline void spoil_host_name(const Scratch &dir)
{
	dir.must(R"(LC_ALL=C sed -i 's/node1/\x1b"<b\xff/g' wrong-qpn/job/ust/pid/*/setup_0)");
}
constexpr const char *SPOILT_HOST = R"(\x1b"<b\xff)";

// Records jobs/sampler.c as the trace t.
inline Result record_sampler(const Scratch &dir, int ranks, const std::string &arguments,
			     const std::string &options = "--lossless")
{
	return dir.record("t",
			  "verbscope-mpirun -n " + std::to_string(ranks) + " export-sampler " +
				  arguments,
			  "--soft " + options);
}

// Halfway through the wait of wrong-tag's ranks, in seconds.
inline double in_the_hang(const Scratch &dir)
{
	Json end = Json::parse(dir.must("verbscope replay --json --at end wrong-tag").out);
	long long since = 0;

	for (const Json &rank : end["ranks"].items())
		since = std::max(since, rank["since_ns"].num());
	return static_cast<double>(since + end["time_ns"].num()) / 2e9;
}

} // namespace vs

#endif
