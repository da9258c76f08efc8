// Debian's MPIs and UCX over rc_mlx5: sound jobs, and a QP that is pointed at a wrong number.
#include "tests/mlx5/recorded.hpp"

using OverMlx5 = testing::TestWithParam<const char *>;

TEST_P(OverMlx5, ASoundJobIsUnchangedAndRaisesNoAlarm)
{
	vs::Mpi mpi(GetParam());

	VS_SKIP_IF(mpi.missing);

	vs::SizesJob job(mpi);

	vs::expect_no_alarm(job, vs::MLX5DV, 2);
	vs::expect_no_alarm(job, vs::DEVX, 2);
	if (!getenv("VERBSCOPE_THOROUGH"))
		return;
	for (const vs::Transport *transport : { &vs::MLX5DV, &vs::DEVX })
		vs::expect_no_alarm(job, *transport, 4, "UCX_TLS=rc_x,self");
	vs::expect_no_alarm(job, vs::DEVX, 2, "UCX_IB_MLX5_DEVX_OBJECTS=dct");
}

TEST_P(OverMlx5, AWrongQpNumberIsProvenWithItsLine)
{
	vs::Mpi mpi(GetParam());

	VS_SKIP_IF(mpi.missing);
	vs::expect_headline(mpi);
}

INSTANTIATE_TEST_SUITE_P(Debian, OverMlx5, testing::Values("mpich", "openmpi"), vs::stack_name);

TEST(Demo, Mlx5RetryExceeded)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing);

	vs::Scratch dir;
	vs::Result result = dir.run_as_user("verbscope demo -o t mlx5-retry-exceeded");

	EXPECT_EQ(result.status, 0) << result;
	EXPECT_TRUE(vs::printed(result, "Transport retry count exceeded on soft0:1/IB"));
	EXPECT_TRUE(vs::printed(result, "rank 0 returned from MPI_Bcast #1; rank 1 never did"));
	EXPECT_TRUE(vs::printed(result, vs::headline_at("MPI_Bcast(&")));
	vs::expect_wrong_qpn_proven(dir, vs::DEVX);
}
