// conda-forge's MPI libraries, with its newest UCX.
#include "tests/ucx/traffic.hpp"

using Stack = std::tuple<const char *, const char *>;

class Newest : public testing::TestWithParam<Stack>
{
};

TEST_P(Newest, RunsAsUntracedAndEveryPostArrives)
{
	vs::Mpi mpi(std::string("conda-") + std::get<0>(GetParam()));

	VS_SKIP_IF(mpi.missing);
	vs::expect_mpi_traced(mpi, vs::Transport(std::get<1>(GetParam())));
}

INSTANTIATE_TEST_SUITE_P(Conda, Newest,
			 testing::Combine(testing::Values("mpich", "openmpi"),
					  testing::Values("posix", "cma", "tcp", "rc_verbs",
							  "rc_mlx5")),
			 [](const testing::TestParamInfo<Stack> &info) {
				 return std::string(std::get<0>(info.param)) + "_" +
					std::get<1>(info.param);
			 });
