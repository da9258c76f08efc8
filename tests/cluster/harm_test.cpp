// Whatever becomes of the recording, the job goes on.
#include "tests/cluster/expect.hpp"

// For a script that the recorder runs: signals its consumer.
static const std::string TO_CONSUMER =
	vs::FAMILY + "to_consumer() { for p in $(below $PPID); do "
		     "[[ $(ps -o comm= -p $p) != lttng-consumerd ]] || kill -$1 $p; done; }; ";

// The signal comes before far more events than LTTng's buffers hold.
TEST(Consumer, StoppedOrKilledCostsNoEventThatTheRingsHold)
{
	for (const std::string signal : { "STOP", "KILL" }) {
		vs::Scratch dir;

		dir.write("job", TO_CONSUMER + "to_consumer " + signal +
					 "; RANK=0 scripted-rank emit=400000 exit=3\n");
		vs::Result result = dir.record("t", "bash job");

		EXPECT_EQ(result.status, 3);
		EXPECT_EQ(result.leftovers, 0);
		EXPECT_FALSE(vs::printed(result, " lost "));
		EXPECT_EQ(dir.must("babeltrace2 t | grep -c mpi_send").out, "400000\n") << signal;
	}
}

TEST(Consumer, KilledLeavesFilesThatTheRingDropsWithoutDamage)
{
	vs::Scratch dir;
	const std::string job = vs::mpirun(2, "--quiet marathon exchange 20000 well");

	dir.write("job", TO_CONSUMER + job +
				 " &\nuntil ls t/job/events-1/ust/uid/*/*/traffic_0_* | grep -qv "
				 "'_[01]$'; do "
				 "sleep 0.01; done; to_consumer KILL; wait\n");
	dir.record("t", "bash job", "--ring 256K --lossless");
	vs::Json verdict = dir.diagnose("t");

	EXPECT_EQ(dir.run("test -d t/job/events-2").status, 0);
	EXPECT_FALSE(vs::contains(verdict["coverage"]["blind_spots"].dump(), "missing")) << verdict;
}

TEST(Fork, BeforeAnyCallGivesTheChildAPageOfItsOwn)
{
	vs::Scratch dir;

	dir.write("forks.c", R"(
		#include <mpi.h>
		#include <sys/wait.h>
		#include <unistd.h>
		int main(void)
		{
			return fork() ? wait(0) < 0 : MPI_Init(0, 0) || MPI_Finalize();
		})");
	dir.must("verbscope-mpicc forks.c -o forks &&" + vs::mpirun(1, "--trace t ./forks"));
	EXPECT_EQ(dir.must("babeltrace2 t | grep -c process_end").out, "2\n");
}

TEST(Consumer, StoppedBeforeARankStartsDoesNotKeepIt)
{
	vs::Scratch dir;

	dir.write("job", TO_CONSUMER + "to_consumer STOP;" +
				 vs::mpirun(2, "--quiet marathon exchange 10 well"));
	EXPECT_EQ(dir.record("t", "bash job").err, "");
	vs::expect_healthy(dir, "t", 2);
}

TEST(Limits, ThatWouldFailAreFoundBeforeTheJobStarts)
{
	vs::Scratch dir;
	vs::Result around = dir.run("ulimit -n 512;" + vs::marathon(320, "", "exchange 1 well"));
	vs::Result inside = dir.run("ulimit -n 512; PMI_RANK=0 PMI_SIZE=640 MPI_LOCALNRANKS=320 "
				    "verbscope record -o t echo ran");

	for (const vs::Result &result : { around, inside }) {
		EXPECT_EQ(result.status, 125);
		EXPECT_EQ(result.out, "");
		EXPECT_TRUE(vs::printed(result, "`ulimit -Hn` must be at least 740"));
	}
	EXPECT_EQ(dir.must("ulimit -n 512; PMI_RANK=0 PMI_SIZE=640 MPI_LOCALNRANKS=320 "
			   "verbscope record -o t --best-effort echo ran")
			  .out,
		  "ran\n");
}

// A rank's descriptors, and the KiB that it maps of the scratch folder.
static std::string footprint(const vs::Scratch &dir, const std::string &cpus)
{
	dir.write("job", "RANK=0 scripted-rank emit ready await >out &\n"
			 "until [[ -s out ]]; do sleep 0.1; done\n"
			 "ls /proc/$!/fd | wc -l; pmap -p $! | awk '/journal/ { n += $2 } "
			 "END { print n }'\n"
			 "touch go1; wait; rm go1 out\n");
	return dir
		.must("echo " + cpus +
		      " >possible; unshare -rm sh -ec 'mount -t tmpfs tmpfs /dev/shm; "
		      "mount --bind possible /sys/devices/system/cpu/possible; verbscope record -o "
		      "t" +
		      cpus + " bash job'")
		.out;
}

TEST(Limits, ARankCostsTheSameWith256PossibleCpus)
{
	vs::Scratch dir;

	VS_SKIP_IF(dir.run("unshare -rm true").status ? "no user namespaces" : "");
	std::string few = footprint(dir, "0-1");

	EXPECT_GT(std::stoi(few.substr(few.find('\n'))), 128);
	EXPECT_EQ(footprint(dir, "0-255"), few);
}

TEST(Sigterm, AProgramSeesNoHandlerOfOurs)
{
	vs::Scratch dir;

	dir.write("plain.c", R"(
		#include <mpi.h>
		#include <signal.h>
		#include <stddef.h>
		int main(void)
		{
			struct sigaction old;

			MPI_Init(NULL, NULL);
			sigaction(SIGTERM, NULL, &old);
			return old.sa_handler != SIG_DFL || signal(SIGTERM, SIG_IGN) != SIG_DFL || MPI_Finalize();
		})");
	dir.must("verbscope-mpicc plain.c -o plain &&" + vs::mpirun(1, "--trace t ./plain"));
}
