// Whole programs: random ones against MPICH, NetPIPE, and the MPI cases.
#include "tests/mpi/expect.hpp"

using vs::mpirun;

// VERBSCOPE_FIRST_SEED and VERBSCOPE_SEEDS choose other programs, and more.
TEST(Differential, JobsGetTheSameBytesAsOnMpich)
{
	const int first = std::stoi(getenv("VERBSCOPE_FIRST_SEED") ?: "1");
	const int seeds = std::stoi(getenv("VERBSCOPE_SEEDS") ?: "9");
	const std::string napping = "env LD_PRELOAD=" + vs::built("programs/libnapping.so") + " ";
	vs::Mpi mpich("mpich");
	vs::Scratch dir;

	VS_SKIP_IF(mpich.missing);
	dir.must(mpich.cc + " -O2" + vs::job_source("differential/*.c") + "-o job");
	for (int seed = first; seed < first + seeds; seed++) {
		const int ranks = 1 + (seed - 1) % 9, steps = 24;
		const std::string job =
			"./job " + std::to_string(seed) + " " + std::to_string(steps);

		SCOPED_TRACE(job + " on " + std::to_string(ranks) + " ranks");
		dir.must("rm -f theirs.* ours.*; " + mpich.run(ranks, napping + job + " theirs"));
		dir.must(mpirun(ranks, job + " ours"));
		ASSERT_EQ(std::stoi(dir.must("cat ours.* | wc -l").out), ranks * steps);
		ASSERT_EQ(dir.run("diff <(cat theirs.*) <(cat ours.*)").out, "");
	}
}

TEST(NetPipe, PassesItsIntegrityCheck)
{
	VS_SKIP_IF(vs::missing_program("NPmpich2"));

	vs::Result result = vs::Scratch().must(mpirun(2, "NPmpich2 -i -n 5 -u 4194304 -o out"));

	EXPECT_TRUE(vs::printed(result, "3145729 bytes      5 times -->  Integrity check passed"));
	EXPECT_FALSE(vs::printed(result, "failed"));
}

TEST(MpiCases, GetTheirVerdictsOnTheBundledMpi)
{
	vs::expect_cases_pass("bundled", "mpi/*.c mpi/*.f90" + vs::share(0, 4));
}
