// conda-forge's MPI libraries, with its newest UCX.
#include "tests/ucx/traffic.hpp"

class Newest : public testing::TestWithParam<vs::Stack>
{
};

TEST_P(Newest, RunsAsUntracedAndEveryPostArrives)
{
	vs::Mpi mpi(std::string("conda-") + std::get<0>(GetParam()));

	VS_SKIP_IF(mpi.missing);
	vs::expect_mpi_traced(mpi, vs::Transport(std::get<1>(GetParam())));
}

INSTANTIATE_TEST_SUITE_P(Conda, Newest, vs::every_stack(), vs::name_of_stack);
