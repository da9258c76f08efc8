// MPI jobs over UCX's rc_mlx5 on the software device.
#ifndef VS_TESTS_SOFTDEV_RC_MLX5_HPP
#define VS_TESTS_SOFTDEV_RC_MLX5_HPP

#include "tests/softdev/expect.hpp"

namespace vs
{

// jobs/sizes.c, built for one MPI.
struct SizesJob {
	explicit SizesJob(const Mpi &mpi) : mpi(mpi)
	{
		dir.must(mpi.cc + " -O2 " + source("tests/softdev/jobs/sizes.c") + " -o sizes");
	}

	// `settings` go before the command, and `options` after --mlx5.
	Result run(const std::string &settings, const std::string &options = "", int ranks = 2,
		   const std::string &job = "./sizes") const
	{
		return dir.run(settings + " verbscope soft --mlx5 " + options + " " +
			       mpi.run(ranks, job));
	}

	void expect_all_to_arrive(const std::string &settings, int ranks = 2) const
	{
		Result result = run("UCX_LOG_LEVEL=info " + settings, "", ranks);

		EXPECT_TRUE(succeeded(result)) << settings;
		EXPECT_TRUE(printed(result, "all arrived")) << settings;
		EXPECT_TRUE(printed(result, "tag(rc_mlx5/soft0:1")) << settings;
		EXPECT_FALSE(printed(result, "failed on soft0")) << settings;
	}

	const Mpi &mpi;
	Scratch dir;
};

} // namespace vs

#endif
