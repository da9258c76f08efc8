// `doctor` on the stacks of conda-forge, which bring their own UCX, libfabric and libibverbs.
#include "tests/doctor/checkup.hpp"

using Stack = testing::TestWithParam<const char *>;

// Each keeps the traffic of one host to itself, so neither UCX nor libfabric has a send.
TEST_P(Stack, HasTheLayersThatARecordingShows)
{
	vs::Mpi mpi(GetParam());
	vs::Scratch dir;

	VS_SKIP_IF(mpi.missing);
	dir.must(mpi.cc + " " + vs::source("tests/e2e/jobs/pi.c") + " -o pi -lm");

	vs::Json checkup = vs::check_program(dir, "./pi");
	std::string bin = mpi.launcher.substr(0, mpi.launcher.find("/mpiexec")) + "'";
	vs::Json found =
		vs::Json::parse(dir.run("PATH=" + bin + ":$PATH verbscope doctor --json").out);

	EXPECT_EQ(vs::layers_of(checkup["stacks"].at(0)),
		  "mpi recorded, ucx recorded, libfabric recorded, verbs recorded, mlx5 partly, "
		  "shared-memory unseen");
	EXPECT_THAT(vs::problems(found, "mpi-library"), testing::IsEmpty());
	EXPECT_THAT(vs::problems(found, "blind-spot"), testing::IsEmpty());
	ASSERT_EQ(dir.record("t", "env UCX_TLS=sm,self FI_PROVIDER=shm OMPI_MCA_pml=ob1 "
				  "OMPI_MCA_btl=sm,self " +
					  mpi.run(2, "./pi"))
			  .status,
		  0);
	for (const vs::Json &post : dir.replay("t", "--event ucp_post,fi_post"))
		EXPECT_FALSE(vs::contains(post["mpi_call"].dump(), "MPI_Bcast")) << post;
}

INSTANTIATE_TEST_SUITE_P(Conda, Stack,
			 testing::Values("conda-mpich", "conda-openmpi", "conda-mvapich"));
