// The bundled MPI under a real Slurm.
#include "tests/mpi/expect.hpp"

TEST(Slurm, StartsTheBundledMpiThroughEitherInterface)
{
	VS_SKIP_IF(vs::missing_program("slurmctld") + vs::missing_program("slurmd") +
		   vs::missing_program("srun"));
	VS_SKIP_IF(vs::Scratch().run("test $EUID = 0 && unshare --net true").status
			   ? "Slurm needs root and a network namespace"
			   : "");
	for (const std::string interface : { "pmi2", "pmix" }) {
		vs::Scratch dir;

		EXPECT_TRUE(vs::printed(dir.must(vs::source("tests/lab/slurm") +
						 " verbscope soft -- srun -n 3 --mpi=" + interface +
						 " verbscope record -o t -- mpi-strain split 2"),
					"3 ranks passed\n"));
		vs::expect_healthy(dir, "t", 3);
	}
}
