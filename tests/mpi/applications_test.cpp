// Libraries that were built for conda-forge's MPICH give its results on the bundled MPI.
#include "tests/mpi/expect.hpp"

#include <unistd.h>

using vs::mpirun;

class Applications : public testing::Test
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(access((prefix + "/lib/libpetsc.so").c_str(), R_OK)
				   ? "run tests/lab/install-stacks"
				   : "");
	}

	void expect_same_output(const std::string &options, const std::string &job)
	{
		const std::string theirs = dir.must(prefix + "/bin/mpiexec -n 3 " + job).out;

		EXPECT_NE(theirs, "");
		EXPECT_EQ(dir.must("rm -rf t;" + mpirun(3, options + " --trace t " + job)).out,
			  theirs);
		vs::expect_healthy(dir, "t", 3);
	}

	const std::string prefix =
		(getenv("VERBSCOPE_STACKS") ? getenv("VERBSCOPE_STACKS") : vs::built("stacks")) +
		"/petsc";
	vs::Scratch dir;
};

TEST_F(Applications, PetscSolvesAlike)
{
	dir.must("cc -I" + prefix + "/include" + vs::job_source("applications/poisson.c") +
		 "-o poisson -L" + prefix + "/lib -Wl,-rpath," + prefix + "/lib -lpetsc -lmpi");
	for (const std::string options :
	     { "", "-sf_type window", "-sf_type window -sf_window_sync lock",
	       "-sf_type window -sf_window_sync active -sf_window_flavor allocate" })
		expect_same_output("", "./poisson -ksp_type cg -viewer_binary_mpiio " + options);
}

TEST_F(Applications, Mpi4pyHasWindowsAndFiles)
{
	expect_same_output("--indirect",
			   prefix + "/bin/python " +
				   vs::source("tests/mpi/jobs/applications/windows_and_files.py"));
}

TEST(StandardAbi, RunsWhatMpichBuiltForItAndTheOtherWayRound)
{
	vs::Mpi mpich("conda-mpich-abi");
	vs::Scratch dir;

	VS_SKIP_IF(mpich.missing);
	dir.must(mpich.cc + vs::job_source("calls/*.c") + "-o theirs && verbscope-mpicc -mpi_abi" +
		 vs::job_source("hello.c") + "-o ours");
	EXPECT_TRUE(vs::printed(dir.must(mpirun(3, "./theirs all")), "as the standard says\n"));
	EXPECT_TRUE(vs::printed(dir.must("export LD_LIBRARY_PATH=$(ldd theirs | grep -o "
					 "'/.*/libmpi_abi' | xargs dirname);" +
					 mpich.run(2, "./ours")),
				"2 ranks on MPICH"));
}

TEST(Calls, OfANewerMpichAllLink)
{
	vs::Mpi mpich("conda-mpich");
	vs::Scratch dir;

	VS_SKIP_IF(mpich.missing);
	dir.must(mpich.cc + vs::job_source("hello.c") + "-o hello");
	for (const std::string library : { "mpi", "mpi_abi" })
		EXPECT_EQ(vs::calls_lacking(
				  dir,
				  "$(ldd hello | grep -o '/.*/libmpi\\.' | xargs dirname)/lib" +
					  library + ".so",
				  library == "mpi" ? "libmpi_verbscope.so" : "libmpi_abi.so"),
			  "");
}
