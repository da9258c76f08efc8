// The interface: C, C++, Fortran, profiling, and programs that were built for MPICH.
#include "tests/mpi/expect.hpp"

using vs::job_source;
using vs::mpirun;
using vs::printed;

TEST(Calls, DoAsTheStandardSaysAndAsMpichDoes)
{
	vs::Mpi mpich("mpich");
	vs::Scratch dir;

	VS_SKIP_IF(mpich.missing);
	dir.must(mpich.cc + job_source("calls/*.c") + "-o theirs && verbscope-mpicc" +
		 job_source("calls/*.c") + "-o ours && verbscope-mpicc -mpi_abi" +
		 job_source("calls/*.c") + "-o standard");
	for (const std::string &line : { mpich.run(2, "./theirs"), mpirun(2, "./theirs all"),
					 mpirun(5, "./ours all"), mpirun(3, "./standard all") })
		EXPECT_TRUE(printed(dir.must(line), "as the standard says\n"));
}

TEST(Calls, ThatAreMissingFailByName)
{
	vs::Result result = vs::Scratch().run(mpirun(2, "mpi-strain missing 8"));

	EXPECT_NE(result.status, 0);
	EXPECT_TRUE(printed(result, "MPIX_Waitall_enqueue is not implemented"));
}

TEST(Calls, OfAProgramBuiltForMpichAllLink)
{
	vs::Mpi mpich("mpich");
	vs::Scratch dir;

	VS_SKIP_IF(mpich.missing);
	EXPECT_EQ(vs::calls_lacking(dir, "$(" + mpich.cc + " -print-file-name=libmpich.so)",
				    "libmpi_verbscope.so"),
		  "");
}

using Fortran = testing::TestWithParam<const char *>;

TEST_P(Fortran, RunsWhicheverLibraryItWasBuiltWith)
{
	const std::string source = job_source("fortran/" + std::string(GetParam()) + ".f*");
	vs::Mpi mpich("mpich");
	vs::Scratch dir;

	VS_SKIP_IF(mpich.missing);
	for (const std::string &compiler :
	     { std::string("verbscope-mpifort"), mpich.fortran + " -fallow-argument-mismatch" }) {
		dir.must(compiler + source + "-o program");
		EXPECT_EQ(dir.must(mpirun(3, "./program")).out, "total 6\n") << compiler;
	}
}

INSTANTIATE_TEST_SUITE_P(Bindings, Fortran,
			 testing::Values("header", "module", "f08", "window_and_file", "spawning"),
			 vs::stack_name);

// Old programs do that, and MPICH's module allows it in 4.0, though not in 4.2.
TEST(FortranModule, TakesAScalarWhereAnArrayBelongs)
{
	vs::Scratch dir;

	dir.must("verbscope-mpifort" + job_source("fortran/scalars.f90") + "-o program");
	EXPECT_EQ(dir.must(mpirun(1, "./program")).out, "gathered 7\n");
}

TEST(Header, IsQuietInEveryLanguage)
{
	for (const std::string compiler :
	     { "verbscope-mpicc -std=c99 -Wstrict-prototypes", "verbscope-mpicc -std=c2x",
	       "verbscope-mpicxx -x c++ -std=c++98", "verbscope-mpicxx -x c++ -mpi_abi" })
		EXPECT_TRUE(vs::succeeded(vs::Scratch().run(
			compiler + " -Wall -Wextra -pedantic -Werror -c" + job_source("hello.c"))));
}

TEST(Profiling, ToolSeesTheProgramsCallsAndNoOthers)
{
	vs::Scratch dir;

	dir.must("verbscope-mpicc -shared -fPIC" + job_source("profiler.c") + "-o libtool.so && " +
		 "verbscope-mpicc" + job_source("hello.c") + "$PWD/libtool.so -o linked && " +
		 "verbscope-mpicc" + job_source("hello.c") + "-o bare");
	EXPECT_TRUE(printed(dir.must(mpirun(2, "./linked")), "saw 1 MPI_Allreduce\n"));
	EXPECT_TRUE(printed(dir.must("LD_PRELOAD=$PWD/libtool.so" + mpirun(2, "--trace t ./bare")),
			    "saw 1 MPI_Allreduce\n"));
	vs::expect_healthy(dir, "t", 2);
}

TEST(FindMpi, AcceptsTheWrappers)
{
	vs::Scratch dir;

	dir.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\n"
				    "project(app C CXX Fortran)\n"
				    "find_package(MPI 4.0 REQUIRED)\n"
				    "add_executable(hello hello.c)\n"
				    "add_executable(f08 f08.f90)\n"
				    "target_link_libraries(hello MPI::MPI_C)\n"
				    "target_link_libraries(f08 MPI::MPI_Fortran)\n");
	dir.must("cp " + vs::source("tests/mpi/jobs") +
		 "/{hello.c,fortran/f08.f90} . && " VS_CMAKE
		 " -B b -G Ninja -DMPI_C_COMPILER=verbscope-mpicc "
		 "-DMPI_CXX_COMPILER=verbscope-mpicxx"
		 " -DMPI_Fortran_COMPILER=verbscope-mpifort && " VS_CMAKE " --build b");
	EXPECT_EQ(dir.must(mpirun(2, "b/hello")).out, "2 ranks on verbscope MPI\n");
	EXPECT_EQ(dir.must(mpirun(2, "b/f08")).out, "total 3\n");
}

TEST(Manual, ListsEveryMissingCall)
{
	vs::Scratch dir;

	dir.write("check", R"(
import fnmatch, re, sys
sys.path.insert(0, sys.argv[1] + "/transport/api")
from table import read_calls
part = open(sys.argv[1] + "/docs/mpi.md").read().split("## Missing calls")[1].split("## ")[0]
missing = [call.symbol for call in read_calls() if "missing" in call.flags]
listed = [each + end for each in re.findall(r"`(MPIX_[\w*]+)`", part) for end in ("", "_c")]
assert missing
print(*(name for name in missing if not any(fnmatch.fnmatch(name, each) for each in listed)))
)");
	EXPECT_EQ(dir.must("python3 -B check " + vs::source("")).out, "\n");
}
