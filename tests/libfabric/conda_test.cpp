// conda-forge's MPI libraries and its libfabric 2.
#include "tests/libfabric/traffic.hpp"

#include <algorithm>

using Pair = std::tuple<const char *, const char *>;

static std::string name_of(const testing::TestParamInfo<Pair> &info)
{
	std::string name = std::string(std::get<0>(info.param)) + "_" + std::get<1>(info.param);

	std::replace(name.begin(), name.end(), '-', '_');
	return name;
}

static const auto stacks = testing::Values("conda-mpich", "conda-openmpi");

using NewestProvider = testing::TestWithParam<Pair>;

TEST_P(NewestProvider, CarriesAJobAsUntracedAndEverySendIsReceived)
{
	auto [stack, provider] = GetParam();

	VS_SKIP_IF(vs::Mpi(stack).missing);
	VS_SKIP_IF(vs::missing_provider(provider));
	vs::expect_mpi_traced(vs::Mpi(stack), provider);
}

INSTANTIATE_TEST_SUITE_P(Conda, NewestProvider,
			 testing::Combine(stacks, testing::Values("tcp", "verbs")), name_of);
// Open MPI 5 does not take shm.
INSTANTIATE_TEST_SUITE_P(CondaOnOneHost, NewestProvider,
			 testing::Values(Pair{ "conda-mpich", "shm" }), name_of);

using PeerOverNewestTcp = testing::TestWithParam<Pair>;

TEST_P(PeerOverNewestTcp, IsNamed)
{
	auto [stack, fault] = GetParam();

	VS_SKIP_IF(vs::Mpi(stack).missing);
	vs::expect_mpi_fault_named(vs::Mpi(stack), fault);
}

INSTANTIATE_TEST_SUITE_P(Conda, PeerOverNewestTcp,
			 testing::Combine(stacks,
					  testing::Values("killed", "stopped", "unanswered")),
			 name_of);

using NewestLibrary = testing::TestWithParam<Pair>;

TEST_P(NewestLibrary, RecordsAProgramThatWasBuiltForAnOlderOne)
{
	auto [provider, scenario] = GetParam();
	vs::Mpi mpi("conda-mpich");

	VS_SKIP_IF(mpi.missing);

	std::vector<vs::Json> events = vs::expect_sound(
		provider, scenario, "LD_LIBRARY_PATH=$(dirname " + mpi.launcher + ")/../lib");

	EXPECT_EQ(vs::named(events, "fi_library").at(0)["fields"]["version"].str().substr(0, 2),
		  "2.");
}

INSTANTIATE_TEST_SUITE_P(Conda, NewestLibrary,
			 testing::Combine(testing::Values("shm", "tcp"),
					  testing::Values("messages", "context-format",
							  "no-contexts", "multi-receive", "peeks",
							  "threads")),
			 name_of);
