// The stacks of conda-forge, which bring their own UCX, libfabric and libibverbs, over Soft-RoCE.
#include "tests/e2e/batch.hpp"
#include "tests/e2e/expect.hpp"

static const char *const STACKS[] = { "conda-mpich", "conda-mpich-abi", "conda-openmpi",
				      "conda-mvapich", "conda-mvapich-ofi" };

static vs::Batch &jobs()
{
	static vs::Batch batch;

	if (batch.empty())
		for (const char *stack : STACKS)
			batch.add_pi(stack);
	return batch;
}

using Stack = testing::TestWithParam<const char *>;

TEST_P(Stack, RunsTracedOverSoftRoce)
{
	VS_SKIP_IF(vs::Mpi(GetParam()).missing);
	VS_SKIP_IF(vs::missing_guest());
	vs::expect_pi_traced(jobs(), GetParam());
}

INSTANTIATE_TEST_SUITE_P(Conda, Stack, testing::ValuesIn(STACKS), vs::stack_name);
