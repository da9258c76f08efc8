// The user's line behind a call that a library makes.
#include "tests/live/live.hpp"

#include <unistd.h>

TEST(Sites, NameThePetscFunctionAndSayWhereRanksCameFrom)
{
	vs::Mpi mpi("openmpi");
	vs::Scratch dir;
	const std::string norm = vs::line_of("solver.c", "NORM"),
			  dot = vs::line_of("solver.c", "DOT");

	VS_SKIP_IF(mpi.missing);
	VS_SKIP_IF(dir.run("pkg-config petsc").status ? "PETSc is not installed" : "");
	dir.must(mpi.cc + " -O2 -g " + vs::job_file("solver.c") +
		 " $(pkg-config --cflags --libs petsc) -o solver");
	std::string verdict =
		vs::unwrapped(dir.record("t", mpi.run(3, "./solver"), "--hang-timeout 2").err);

	EXPECT_THAT(verdict, HasSubstr("from different places: rank 0 from VecNorm, " + norm +
				       "; ranks 1 and 2 from VecDot, " + dot));
	EXPECT_THAT(dir.must("verbscope replay --rank 0 t").out,
		    HasSubstr("  VecNorm, " + norm + "\n"));
	vs::Json last = vs::named(dir.replay("t"), "mpi_collective", 0).back();
	EXPECT_EQ(last["through"].str() + " " + last["site"].str(), "VecDot " + dot);
}

TEST(Sites, NameTheHdf5FunctionOfCallsThatReturned)
{
	vs::Mpi mpi("mpich");
	vs::Scratch dir;
	size_t creations = 0;

	VS_SKIP_IF(mpi.missing);
	VS_SKIP_IF(dir.run("pkg-config hdf5-mpich").status ? "libhdf5-mpich-dev is not installed"
							   : "");
	dir.must(mpi.cc + " -O2 -g " + vs::source("tests/cases/hdf5/ok_empty_selection.c") +
		 " $(pkg-config --cflags --libs hdf5-mpich) -o writer");
	ASSERT_EQ(dir.record("t", mpi.run(2, "./writer")).status, 0);
	for (const vs::Json &call : vs::named(dir.replay("t"), "mpi_collective")) {
		EXPECT_THAT(call["site"].dump(), Not(HasSubstr("libhdf5")));
		creations += call.has("through") && call["through"].str() == "H5Fcreate";
	}
	EXPECT_GT(creations, 0);
}

TEST(Sites, TellApartManyDeepWaysToOneCall)
{
	vs::Mpi mpi("mpich");
	vs::Scratch dir;

	VS_SKIP_IF(mpi.missing);
	dir.must(mpi.cc + " -O1 -shared -fPIC -DLIBRARY " + vs::job_file("deep.c") +
		 " -o libdeep.so && " + mpi.cc + " -g " + vs::job_file("deep.c") +
		 " ./libdeep.so -o deep");
	ASSERT_EQ(dir.record("t", mpi.run(1, "./deep")).status, 0);
	std::vector<vs::Json> sends = vs::named(dir.replay("t"), "mpi_send");

	ASSERT_EQ(sends.size(), 126);
	for (const vs::Json &send : sends) {
		ASSERT_EQ(send["site"].str(), "deep.c:" + send["fields"]["tag"].dump());
		EXPECT_EQ(send["through"].str(), "descend");
	}
}
