// `doctor` under a real Slurm.
#include "tests/doctor/checkup.hpp"

TEST(DoctorUnderSlurm, NamesTheRankThatDiffersThroughEveryInterface)
{
	VS_SKIP_IF(vs::missing_program("slurmctld") + vs::missing_program("slurmd"));
	vs::Scratch dir;

	VS_SKIP_IF(dir.run("unshare --net true").status ? "Slurm needs root" : "");
	vs::write_uneven_rank(dir);
	dir.must(vs::source("tests/lab/slurm") +
		 " sh -c 'for way in none pmi2 pmix; do "
		 "srun -n 4 --mpi=$way sh rank --json >$way.json || exit; done'");
	for (const std::string way : { "none", "pmi2", "pmix" })
		vs::expect_rank_2_differs(dir.read(way + ".json"));
}
