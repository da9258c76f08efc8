// conda-forge's UCX over rc_mlx5.
#include "tests/mlx5/recorded.hpp"

using OverMlx5 = testing::TestWithParam<const char *>;

TEST_P(OverMlx5, ASoundJobIsUnchangedAndRaisesNoAlarm)
{
	vs::Mpi mpi(GetParam());

	VS_SKIP_IF(mpi.missing);

	vs::SizesJob job(mpi);

	vs::expect_no_alarm(job, vs::MLX5DV, 2);
	vs::expect_no_alarm(job, vs::DEVX, 2);
}

TEST_P(OverMlx5, AWrongQpNumberIsProvenWithItsLine)
{
	vs::Mpi mpi(GetParam());

	VS_SKIP_IF(mpi.missing);
	vs::expect_headline(mpi);
}

INSTANTIATE_TEST_SUITE_P(Conda, OverMlx5,
			 testing::Values("conda-mpich", "conda-openmpi", "conda-mvapich"),
			 vs::stack_name);
