// Debian's Open MPI over libfabric's verbs provider, on the kernel's Soft-RoCE.
#include "tests/e2e/batch.hpp"
#include "tests/libfabric/traffic.hpp"

TEST(LibfabricOnSoftRoce, CarriesAJobAsUntracedAndEverySendIsReceived)
{
	vs::Mpi mpi("openmpi");
	vs::Batch batch;

	VS_SKIP_IF(mpi.missing);
	VS_SKIP_IF(vs::missing_guest());

	std::string job = vs::build_mpi_job(batch.dir, mpi, "verbs");

	batch.add("plain", job);
	batch.add_recorded("t", job);
	vs::expect_mpi_job_traced(batch.dir, "t", batch.result("plain"), batch.result("t"),
				  "verbs");
}
