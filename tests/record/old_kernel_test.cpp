// Jobs, and all of verbscope, without the system calls and flags that came after Linux 4.18.
#include "tests/record/mishaps.hpp"

#include <csignal>
#include <unistd.h>

class OldKernel : public testing::Test
{
      protected:
	vs::Result record(const std::string &scene, const std::string &options = "")
	{
		return dir.run("old-kernel verbscope record -o t --timeout 100 " + options +
			       vs::mpirun(2, "mishaps " + scene));
	}

	vs::Scratch dir;
};

TEST_F(OldKernel, HasNoPidfds)
{
	EXPECT_EQ(dir.must("old-kernel perl -e 'syscall(434, $$ + 0, 0); print $! + 0'").out,
		  std::to_string(ENOSYS));
}

TEST_F(OldKernel, LeavesAHealthyJobSoThoughItsMainThreadsEndFirst)
{
	EXPECT_EQ(record("heir").out, "done\n");
	EXPECT_EQ(vs::gist(dir.diagnose("t")), "healthy");

	const std::vector<vs::Json> events = dir.replay("t"),
				    ends = vs::named(events, "process_end");

	ASSERT_EQ(ends.size(), 2);
	for (const vs::Json &end : ends) {
		EXPECT_EQ(end["fields"]["status"].num(), 0);
		EXPECT_GT(end["time_ns"].num(),
			  vs::named(events, "mpi_init").at(0)["time_ns"].num() + 1000000000);
	}
}

TEST_F(OldKernel, NamesADeadlockAndKeepsItsStacks)
{
	EXPECT_EQ(record("deadlock", "--hang-timeout 1").status, 124);
	EXPECT_EQ(vs::gist(dir.diagnose("t")), "hung deadlock/cycle 0,1");
	EXPECT_THAT(dir.must("verbscope stacks t").out, HasSubstr(vs::mishap_at(dir, "STUCK")));
}

TEST_F(OldKernel, NamesARankThatDiesWithoutAWord)
{
	record("killed");
	EXPECT_EQ(vs::gist(dir.diagnose("t")), "failed rank-died/signal 1");
	EXPECT_THAT(dir.run("verbscope diagnose t").out, HasSubstr("SIGALRM"));
}

// Else the launcher's kill of the other rank would seem to have come first.
TEST_F(OldKernel, NamesItThoughTheRecorderIsLate)
{
	vs::Child job = dir.start("exec old-kernel verbscope record -o t" +
				  vs::mpirun(2, "mishaps killed"));

	ASSERT_TRUE(vs::eventually([&] { return vs::contains(job.out_so_far(), "ready"); }));
	kill(job.pid(), SIGSTOP);
	EXPECT_TRUE(vs::eventually([&] { return vs::contains(job.out_so_far(), "TERMINATED"); }));
	sleep(2);
	kill(job.pid(), SIGCONT);
	job.finish();
	EXPECT_EQ(vs::gist(dir.diagnose("t")), "failed rank-died/signal 1");
}

TEST_F(OldKernel, AttachesToAJobThatIsNotRecorded)
{
	vs::Child job = dir.start("exec old-kernel" + vs::mpirun(2, "mishaps deadlock"));

	ASSERT_TRUE(vs::eventually([&] { return job.out_so_far() == "ready\nready\n"; }));
	EXPECT_THAT(dir.run("old-kernel verbscope attach -o t " + std::to_string(job.pid())).out,
		    HasSubstr(vs::mishap_at(dir, "STUCK")));
	EXPECT_THAT(dir.must("verbscope stacks t").out, HasSubstr("MPI_Probe"));
}

TEST_F(OldKernel, EndsARankThatReadsFromAStuckOneUnlessTheReadHasALimit)
{
	const std::string record = "old-kernel verbscope record --soft --hang-timeout 1 ";
	vs::Child limited = dir.start(record + "-o limited --timeout 4 side-channel limit");

	EXPECT_THAT(dir.run(record + "-o t --timeout 60 side-channel peer").err,
		    HasSubstr("(--hang-timeout)"));
	EXPECT_THAT(limited.finish().err, HasSubstr("(--timeout)"));
}

TEST_F(OldKernel, LetsTheSoftwareDeviceRefuseMemoryThatCannotBePinned)
{
	EXPECT_THAT(dir.must("old-kernel verbscope soft soft-conformance /dev/null "
			     "registration_refused")
			    .out,
		    HasSubstr("read-only EFAULT, unmapped EFAULT"));
}
