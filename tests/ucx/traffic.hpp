// What the tests of UCX share: how a job is led to a transport, and what its trace must hold.
#ifndef VS_TESTS_UCX_TRAFFIC_HPP
#define VS_TESTS_UCX_TRAFFIC_HPP

#include "tests/e2e/expect.hpp"

namespace vs
{

struct Transport {
	explicit Transport(const std::string &name);

	std::string name;
	std::string settings; // "NAME=value ...", to go before a command
	std::string options;  // of `record`
};

// Two ranks of a program of tests/ucx/jobs, with no MPI.
std::string ucp_pair(const std::string &program, const std::string &scenario);

// That `transport` carried traffic, that each active message arrived as it was sent, and that each
// operation has its end.
void expect_posts_to_equal_arrivals(const std::vector<Json> &events, const std::string &transport);

// That tests/ucx/jobs/mixture.c runs over it as it does untraced, and is all in the trace.
void expect_mpi_traced(const Mpi &mpi, const Transport &transport);

// An MPI library and a transport, as the parameter of a test.
using Stack = std::tuple<const char *, const char *>;

inline auto every_stack()
{
	return testing::Combine(testing::Values("mpich", "openmpi"),
				testing::Values("posix", "cma", "tcp", "rc_verbs", "rc_mlx5"));
}

inline std::string name_of_stack(const testing::TestParamInfo<Stack> &info)
{
	return std::string(std::get<0>(info.param)) + "_" + std::get<1>(info.param);
}

// With these, Open MPI takes UCX for any transport, and MPICH for ranks of one host.
extern const std::string MPI_OVER_UCX;

} // namespace vs

#endif
