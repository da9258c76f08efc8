// `doctor` as the ranks of a job.
#include "tests/doctor/checkup.hpp"

using namespace testing;

// As a plain srun starts them: with numbers, and no way to reach each other.
static const std::string STEP = "export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4\n";

class DoctorUnder : public TestWithParam<std::string>
{
};

INSTANTIATE_TEST_SUITE_P(, DoctorUnder, Values("mpich", "openmpi"),
			 [](const auto &each) { return each.param; });

TEST_P(DoctorUnder, NamesTheRankThatDiffersOnce)
{
	vs::Mpi mpi(GetParam());
	VS_SKIP_IF(mpi.missing);
	vs::Scratch dir;

	vs::write_uneven_rank(dir);
	vs::expect_rank_2_differs(dir.must(mpi.run(4, "sh rank --json")).out);
	EXPECT_THAT(dir.must(mpi.run(4, "sh rank")).out,
		    AllOf(HasSubstr("Limits that most ranks get\n  memlock          32 KiB\n"),
			  ContainsRegex("rank 2 on [^:]+: memlock 16 KiB, against 32 KiB on ranks "
					"0, 1 and 3")));
}

TEST(DoctorRanks, MeetInTheirFolderWhereTheLauncherOffersNothing)
{
	vs::Scratch dir;

	vs::write_uneven_rank(dir);
	vs::expect_rank_2_differs(dir.must(STEP + "for i in 3 2 1 0; do SLURM_PROCID=$i "
						  "SLURM_LOCALID=$i sh rank --json & done; wait")
					  .out);
	EXPECT_THAT(dir.must("ls -A").out, Not(HasSubstr("verbscope")));
}

TEST(DoctorRanks, SayWhenTheyDoNotMeet)
{
	vs::Scratch dir;
	vs::Json first = vs::Json::parse(
		dir.must(STEP + "SLURM_PROCID=0 verbscope doctor --json --timeout 1").out);
	vs::Result other =
		dir.must(STEP + "ulimit -l 16; SLURM_PROCID=3 verbscope doctor --timeout 1");

	EXPECT_THAT(first["launch"]["unheard"].nums(), ElementsAre(1, 2, 3));
	EXPECT_THAT(vs::problems(first, "ranks-unheard"), vs::one_like("ranks 1-3: no answer"));
	EXPECT_EQ(other.out, "");
	EXPECT_THAT(other.err,
		    ContainsRegex("rank 3 on .* did not reach rank 0; it has memlock 16 KiB"));
	EXPECT_THAT(dir.must("ls -A").out, Not(HasSubstr("verbscope")));
	EXPECT_FALSE(vs::Json::parse(
			     dir.must(STEP + "SLURM_PROCID=3 verbscope doctor --json --alone").out)
			     .has("launch"));
}

TEST(DoctorRanks, ReportAnotherHostThatCannotRecord)
{
	vs::Scratch dir;
	vs::Result result = dir.run(
		STEP + "export SLURM_STEP_NUM_TASKS=2 SLURM_LOCALID=0\n"
		       "SLURM_PROCID=1 VERBSCOPE_SCRATCH=absent verbscope doctor --timeout 100 &\n"
		       "SLURM_PROCID=0 verbscope doctor --timeout 100; status=$?; wait $! && exit "
		       "$status");

	EXPECT_EQ(result.status, 1);
	EXPECT_THAT(
		result.out,
		ContainsRegex(
			"error: rank 1 on [^:]+: cannot record.*\n  Fix: set VERBSCOPE_SCRATCH"));
}
