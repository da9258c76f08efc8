// Jobs that meet: spawn, connect and accept.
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
