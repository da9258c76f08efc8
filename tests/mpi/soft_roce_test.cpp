// The bundled MPI on real verbs.
#include "tests/e2e/batch.hpp"
#include "tests/mpi/expect.hpp"

TEST(BundledMpi, DeliversEveryByteOnSoftRoce)
{
	VS_SKIP_IF(vs::missing_guest());

	vs::Batch batch;

	for (const std::string way : { "qp", "cm" })
		batch.add(way,
			  "VERBSCOPE_MPI_CONNECT=" + way + " verbscope-mpirun -n 3 --trace " + way +
				  " --timeout 200 mpi-strain all_to_all 80000 split 2 "
				  "flood 100 withdraw 8 threads 3 remap 3 forks 1 puts_and_gets "
				  "80000 locks 5 atomics 3 attach 1 passive 4 family 1");
	for (const std::string way : { "qp", "cm" }) {
		EXPECT_TRUE(vs::all_passed(batch.result(way), 3));
		EXPECT_TRUE(vs::printed(batch.result(way), "using the RDMA device rxe0"));
		vs::expect_healthy(batch.dir, way, 5);
	}
}
