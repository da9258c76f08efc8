// The cases of tests/cases/mpi, shared between Debian's MPI libraries; and of mixed and hdf5.
#include "tests/e2e/expect.hpp"

#include <unistd.h>

using MpiCases = testing::TestWithParam<const char *>;

TEST_P(MpiCases, GetTheirVerdicts)
{
	VS_SKIP_IF(vs::Mpi(GetParam()).missing);
	vs::expect_cases_pass(GetParam(), "mpi/*.c mpi/*.f90" +
						  vs::share(GetParam() == std::string("mpich"), 2));
}

INSTANTIATE_TEST_SUITE_P(Debian, MpiCases, testing::Values("mpich", "openmpi"), vs::stack_name);

TEST(MixedCases, GetTheirVerdicts)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing);
	vs::expect_cases_pass("mixed", "mixed/*.c");
}

TEST(Hdf5Cases, GetTheirVerdicts)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing);
	VS_SKIP_IF(access("/usr/include/hdf5/mpich/hdf5.h", R_OK)
			   ? "libhdf5-mpich-dev is not installed"
			   : "");
	vs::expect_cases_pass("mpich", "hdf5/*.c");
}
