// Debian's Python, and its mpi4py on Open MPI.
#include "tests/live/live.hpp"

static const std::string PYTHON = "/usr/bin/python3";

TEST(Python, HasItsOwnLines)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing + vs::missing_program(PYTHON));
	vs::expect_python_lines(PYTHON);
}

class Mpi4py : public testing::Test
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpi.missing);
		VS_SKIP_IF(dir.run(PYTHON + " -c 'import mpi4py'").status
				   ? "python3-mpi4py is not installed"
				   : "");
	}

	vs::Json verdict_of(const std::string &script)
	{
		dir.record("t", mpi.run(3, PYTHON + " " + vs::job_file(script)),
			   "--stall-timeout 4");
		return dir.diagnose("t");
	}

	vs::Mpi mpi{ "openmpi" };
	vs::Scratch dir;
};

TEST_F(Mpi4py, AnExceptionIsTheCauseAndNotTheFinalizeThatFollows)
{
	vs::Json verdict = verdict_of("exception.py");

	EXPECT_EQ(vs::gist(verdict), "hung rank-died/exception 1");
	EXPECT_THAT(verdict["findings"].at(0)["summary"].str(),
		    HasSubstr("ValueError (" + vs::line_of("exception.py", "RAISE") + " in step)"));
	EXPECT_THAT(verdict["findings"].at(0)["consequences"].dump(),
		    HasSubstr("(" + vs::line_of("exception.py", "WAIT") + " in step)"));
}

TEST_F(Mpi4py, ARankThatNeverLoadsMpiIsNamed)
{
	vs::Json verdict = verdict_of("stuck_before_mpi.py");

	EXPECT_EQ(vs::gist(verdict), "hung rank-stalled/sleeping 1");
	EXPECT_THAT(vs::cited(verdict, 1),
		    testing::ElementsAre(vs::line_of("stuck_before_mpi.py", "SLEEP")));
	EXPECT_THAT(verdict.dump(), HasSubstr(vs::line_of("stuck_before_mpi.py", "WAIT")));
}

TEST_F(Mpi4py, AnExceptionThatIsPrintedAndOutlivedIsNoFinding)
{
	dir.write("script", "from mpi4py import MPI\n1 / 0\nMPI.COMM_WORLD.barrier()\n");
	dir.must("verbscope record -o t -- " +
		 mpi.run(2, "sh -c 'exec " + PYTHON + " -i <script'"));
	EXPECT_EQ(vs::named(dir.replay("t"), "uncaught_exception").size(), 2);
	EXPECT_EQ(dir.diagnose("t")["outcome"].str(), "healthy");
}

TEST_F(Mpi4py, CompiledCodeThatOneLineCallsKeepsItsOwnLines)
{
	dir.must(mpi.cc + " -g -shared -fPIC " + vs::job_file("extension.c") + " -o extension.so");
	dir.must("verbscope record -o t -- " +
		 mpi.run(1, PYTHON + " -c 'import ctypes, mpi4py.MPI; "
				     "ctypes.CDLL(\"./extension.so\").step()'"));
	std::string events = dir.must("verbscope replay --json t").out;

	EXPECT_THAT(events, HasSubstr(vs::line_of("extension.c", "FIRST")));
	EXPECT_THAT(events, HasSubstr(vs::line_of("extension.c", "SECOND")));
}

// A file of that name stands in for PyTorch.
TEST_F(Mpi4py, ASnapshotOfUnrecordedRanksIsNoProgress)
{
	dir.must("mkdir -p torch/distributed");
	dir.write("torch/distributed/distributed_c10d.py",
		  "import _thread, os, time\ndef barrier():\n  lock = _thread.allocate_lock()\n"
		  "  lock.acquire()\n  lock.acquire()\n"
		  "time.sleep(600) if os.environ['PMIX_RANK'] == '1' else barrier()\n");
	vs::Result result =
		dir.record("t", mpi.run(3, PYTHON + " $PWD/torch/distributed/distributed_c10d.py"),
			   "--hang-timeout 2 --stall-timeout 8 --timeout 40");

	EXPECT_THAT(vs::unwrapped(result.err), HasSubstr("when --stall-timeout ended the job"));
	EXPECT_EQ(vs::gist(dir.diagnose("t")), "hung rank-stalled/sleeping 1");
}
