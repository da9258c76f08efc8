// The stacks of conda-forge on the software device. Each would load its own libibverbs.
#include "tests/softdev/rc_mlx5.hpp"

static void expect_pi_on_device(const std::string &stack, const std::string &options)
{
	vs::Mpi mpi(stack);

	VS_SKIP_IF(mpi.missing);
	if (vs::contains(stack, "ofi"))
		VS_SKIP_IF(vs::Scratch().run("ip -4 -o address show up | grep -qv ' lo '").status
				   ? "libfabric takes no loopback address"
				   : "");

	vs::Scratch dir;

	dir.must(mpi.cc + " " + vs::source("tests/e2e/jobs/pi.c") + " -o pi");
	EXPECT_TRUE(vs::printed(dir.must(mpi.soft_roce + " verbscope record --soft -o t " +
					 options + " -- " + mpi.run(2, "./pi")),
				"pi 3.141593 cells 21 3\n"));
	EXPECT_GE(vs::named(dir.replay("t"), "post_send").size(), 16);
	vs::expect_healthy(dir, "t", 2);
}

using SoftStack = testing::TestWithParam<const char *>;

TEST_P(SoftStack, SendsThroughTheDevice)
{
	expect_pi_on_device(GetParam(), "");
}

INSTANTIATE_TEST_SUITE_P(Conda, SoftStack,
			 testing::Values("conda-openmpi", "conda-mvapich", "conda-mvapich-ofi"),
			 vs::stack_name);

using NewUcx = testing::TestWithParam<const char *>;

TEST_P(NewUcx, RunsRcMlx5)
{
	vs::Mpi mpi(GetParam());

	VS_SKIP_IF(mpi.missing);

	vs::SizesJob job(mpi);

	for (const char *settings :
	     { "UCX_IB_MLX5_DEVX=n", "UCX_IB_MLX5_DEVX=y", "UCX_TLS=rc_x,self" })
		job.expect_all_to_arrive(settings);
}

INSTANTIATE_TEST_SUITE_P(Conda, NewUcx,
			 testing::Values("conda-mpich", "conda-openmpi", "conda-mvapich"),
			 vs::stack_name);

TEST(Libfabric, SendsThroughTheDeviceAsIwarp)
{
	expect_pi_on_device("conda-mvapich-ofi", "--iwarp");
}
