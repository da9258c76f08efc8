// Jobs that meet, by spawn or by connect and accept; and those that end without MPI_Finalize.
#include "tests/mpi/expect.hpp"

using vs::all_passed;
using vs::mpirun;

TEST(Spawn, JoinsJobsThatEndApart)
{
	for (const std::string way : { "qp", "cm" }) {
		vs::Scratch dir;

		EXPECT_TRUE(all_passed(dir.run("VERBSCOPE_MPI_CONNECT=" + way +
					       mpirun(2, "--trace t mpi-strain family 2 split 1")),
				       2));
		vs::expect_healthy(dir, "t", 6);
	}
}

TEST(Spawn, WorksThroughPmix)
{
	vs::Mpi launcher("openmpi");

	VS_SKIP_IF(launcher.missing);
	EXPECT_TRUE(all_passed(
		vs::Scratch().run("verbscope soft -- " + launcher.run(2, "mpi-strain family 1")),
		2));
}

TEST(Connect, JoinsAJobAndAProcessThatHasNoLauncher)
{
	vs::Scratch dir;

	dir.write("both", "verbscope-mpirun -n 2 mpi-strain strangers 0 & mpi-strain strangers 1 "
			  "&& wait $!\n");
	for (const std::string options : { "", "--iwarp" }) {
		vs::Result result =
			dir.run("rm -f port; verbscope soft " + options + " -- sh both");

		EXPECT_TRUE(all_passed(result, 2));
		EXPECT_TRUE(all_passed(result, 1));
	}
}

TEST(Spawn, OnIwarpJoinsJobsAndKeepsWithinItsReceives)
{
	EXPECT_TRUE(all_passed(vs::Scratch().run(mpirun(1, "--iwarp mpi-strain family 2")), 1));
	EXPECT_TRUE(vs::printed(vs::Scratch().run("VERBSCOPE_MPI_RECEIVES=32" +
						  mpirun(2, "--iwarp mpi-strain family 1")),
				"raise VERBSCOPE_MPI_RECEIVES"));
}

TEST(Sessions, FinishTheirSendsAndLetEachRankEndInItsOwnTime)
{
	vs::Scratch dir;

	dir.must("verbscope-mpicc" + vs::job_source("sessions.c") + "-o sessions");

	vs::Result result = dir.run(mpirun(2, "./sessions"));

	EXPECT_EQ(result.status, 3);
	EXPECT_EQ(result.out, "got 1\ngot 2\nended late\n");
}

// The adapter's thread, and that which watches for unmapped pages, must not keep it.
TEST(Rank, EndsWithItsLastThreadIfMainEndsFirst)
{
	for (const std::string options : { "", "--trace t " }) {
		vs::Result result = vs::Scratch().run(mpirun(2, options + "mishaps heir"));

		EXPECT_EQ(result.status, 0) << result;
		EXPECT_EQ(result.out, "done\n");
	}
}
