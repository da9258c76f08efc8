// MPICH's own tests, from Debian's source package. They take about half an hour for each library.
#include "tests/mpi/expect.hpp"

using MpichSuite = testing::TestWithParam<const char *>;

TEST_P(MpichSuite, PassesOnTheBundledMpi)
{
	const char *work = getenv("VERBSCOPE_MPICH_SUITE");

	VS_SKIP_IF(work ? vs::Mpi("mpich").missing
			: "VERBSCOPE_MPICH_SUITE names no folder for the suite");

	const std::string line = vs::source("tests/lab/mpich-suite") + " --prefix " +
				 vs::built("") + " --work \"$VERBSCOPE_MPICH_SUITE\" " + GetParam();

	// NOLINTNEXTLINE(cert-env33-c): it outlasts the limit of a Scratch
	EXPECT_EQ(std::system(line.c_str()), 0);
}

INSTANTIATE_TEST_SUITE_P(Debian, MpichSuite,
			 testing::Values("pt2pt", "coll", "comm", "datatype", "topo", "rma", "io",
					 "spawn"),
			 vs::stack_name);
