// Starting jobs: verbscope-mpirun, and other launchers.
#include "tests/mpi/expect.hpp"

using vs::job_source;
using vs::mpirun;
using vs::printed;

static void expect_refusal(const vs::Result &result, const std::string &reason, int status = 125)
{
	EXPECT_EQ(result.status, status) << result;
	EXPECT_TRUE(printed(result, reason));
	EXPECT_FALSE(vs::contains(result.out, "ranks on")) << result;
}

TEST(Mpirun, RunsAnMpichBinaryOnOurLibraryAndNamesTheDevice)
{
	vs::Mpi mpich("mpich");
	vs::Scratch dir;

	VS_SKIP_IF(mpich.missing);
	dir.must(mpich.cc + job_source("hello.c") +
		 "-o hello -Wl,--disable-new-dtags,-rpath,$(dirname $(" + mpich.cc +
		 " -print-file-name=libmpich.so))");

	vs::Result result = dir.must(mpirun(1, "./hello : -np 2 env A=1 ./hello"));

	EXPECT_EQ(result.out, "3 ranks on verbscope MPI\n");
	EXPECT_EQ(result.err, "verbscope-mpirun: using the software device\n");
}

TEST(Mpirun, NeverRunsAnotherMpi)
{
	vs::Mpi other("openmpi");
	vs::Scratch dir;

	VS_SKIP_IF(other.missing);
	dir.must(other.cc + job_source("hello.c") + "-o hello");
	dir.write("script", "#!/bin/sh\nexec ./hello\n");
	expect_refusal(dir.run(mpirun(2, "./hello")), "an MPI without the MPICH ABI");
	expect_refusal(dir.run("chmod +x script;" + mpirun(2, "./script")),
		       "which the bundled MPI cannot replace", 1);
}

TEST(Mpirun, RefusesAModuleThatWasBuiltForAnotherMpi)
{
	const std::string python =
		"/usr/bin/python3 -c 'from mpi4py import MPI; MPI.COMM_WORLD.rank'";
	vs::Scratch dir;

	VS_SKIP_IF(dir.run("/usr/bin/python3 -c 'import mpi4py'").status
			   ? "python3-mpi4py is not installed"
			   : "");
	expect_refusal(dir.run(mpirun(2, "--indirect " + python)),
		       "libmpi.so.40, which the bundled MPI cannot replace", 1);
}

TEST(Mpirun, FindsTheStandardAbiOrIsToldOfIt)
{
	vs::Scratch dir;

	dir.must("verbscope-mpicc -mpi_abi" + job_source("hello.c") + "-o hello");
	dir.write("script", "#!/bin/sh\nexec ./hello\n");
	EXPECT_EQ(dir.must(mpirun(2, "--trace t ./hello")).out, "2 ranks on verbscope MPI\n");
	vs::expect_healthy(dir, "t", 2);
	EXPECT_EQ(dir.must("chmod +x script;" + mpirun(2, "--abi ./script")).out,
		  "2 ranks on verbscope MPI\n");
	expect_refusal(dir.run(mpirun(2, "./script")), "give verbscope-mpirun --abi", 1);
	expect_refusal(dir.run(mpirun(1, "./hello : -n 1 mpi-strain")),
		       "beside one of the standard ABI");
}

TEST(Mpirun, RefusesWhatItCannotRun)
{
	vs::Scratch dir;

	expect_refusal(dir.run(mpirun(2, "true")), "would not load the bundled MPI");
	expect_refusal(dir.run(mpirun(2, "./absent")), "./absent: no such program", 127);
	expect_refusal(dir.run(mpirun(2, "")), "no program given");
	expect_refusal(dir.run(mpirun(2, "--tracing t mpi-strain")), "no option '--tracing'");
	expect_refusal(dir.run(mpirun(2, "--stall-timeout 5 --keep-arguments mpi-strain")),
		       "--stall-timeout needs --trace");
	expect_refusal(dir.run(mpirun(2, "--timeout 5 mpi-strain")), "--timeout needs --trace");
	for (const std::string count : { "0", "-1", "two", "2x", "" })
		expect_refusal(dir.run("verbscope-mpirun -n '" + count + "' mpi-strain split 1"),
			       "needs a number of ranks");
	expect_refusal(dir.run("VERBSCOPE_MPI_EAGER=lots" + mpirun(2, "mpi-strain split 1")),
		       "VERBSCOPE_MPI_EAGER needs a number", 1);
}

TEST(Mpirun, TracesForAnOrdinaryUserFromAMovedTree)
{
	vs::Scratch dir;
	vs::Result result = dir.run_as_user(
		"cat >hello.c <<'E'\n" +
		dir.must("cat " + vs::source("tests/mpi/jobs/hello.c")).out +
		"E\nverbscope-mpicc hello.c -o hello &&" + mpirun(3, "--trace t ./hello"));

	EXPECT_TRUE(vs::succeeded(result));
	EXPECT_EQ(result.out, "3 ranks on verbscope MPI\n");
	vs::expect_healthy(dir, "t", 3);
}

TEST(Start, NeedsNoLauncherForOneRank)
{
	EXPECT_TRUE(vs::all_passed(vs::Scratch().run("mpi-strain all_to_all 80000 threads 9"), 1));
}

TEST(Start, WorksThroughPmix)
{
	vs::Mpi launcher("openmpi");

	VS_SKIP_IF(launcher.missing);
	EXPECT_TRUE(vs::all_passed(
		vs::Scratch().run("verbscope soft -- " + launcher.run(3, "mpi-strain split 2")),
		3));
}
