// Debian's Open MPI over libfabric. Its MPICH is built for UCX alone.
#include "tests/libfabric/traffic.hpp"

using Provider = testing::TestWithParam<const char *>;

TEST_P(Provider, CarriesAJobAsUntracedAndEverySendIsReceived)
{
	vs::Mpi mpi("openmpi");

	VS_SKIP_IF(mpi.missing);
	VS_SKIP_IF(vs::missing_provider(GetParam()));
	vs::expect_mpi_traced(mpi, GetParam());
}

INSTANTIATE_TEST_SUITE_P(Libfabric, Provider, testing::Values("shm", "tcp", "verbs"),
			 vs::stack_name);

using PeerOverTcp = testing::TestWithParam<const char *>;

TEST_P(PeerOverTcp, IsNamed)
{
	vs::Mpi mpi("openmpi");

	VS_SKIP_IF(mpi.missing);
	vs::expect_mpi_fault_named(mpi, GetParam());
}

INSTANTIATE_TEST_SUITE_P(Libfabric, PeerOverTcp, testing::Values("killed", "stopped", "unanswered"),
			 vs::stack_name);
