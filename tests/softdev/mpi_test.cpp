// Debian's MPI libraries with their traffic on the software device.
#include "tests/softdev/expect.hpp"

using SoftMpi = testing::TestWithParam<const char *>;

TEST_P(SoftMpi, PassesTheHealthyCases)
{
	VS_SKIP_IF(vs::Mpi(GetParam()).missing);
	vs::expect_cases_pass(GetParam() + std::string("-soft"),
			      "mpi/ok_*" + vs::share(GetParam() == std::string("mpich"), 2));
}

TEST_P(SoftMpi, RunsUntracedAndHasNoOtherPath)
{
	vs::Mpi mpi(GetParam());

	VS_SKIP_IF(mpi.missing);

	vs::Scratch dir;

	dir.must(mpi.cc + " " + vs::source("tests/e2e/jobs/pi.c") + " -o pi");
	EXPECT_EQ(dir.must("verbscope soft " + mpi.run(2, "./pi")).out, "pi 3.141593 cells 21 3\n");
	EXPECT_FALSE(vs::printed(dir.run("verbscope soft --fault port-down " + mpi.run(2, "./pi")),
				 "pi 3.14"));
}

INSTANTIATE_TEST_SUITE_P(Debian, SoftMpi, testing::Values("mpich", "openmpi"), vs::stack_name);
