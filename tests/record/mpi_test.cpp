// The recorder with the preload, on real MPI libraries and their launchers.
#include "tests/record/babeltrace.hpp"

#include <csignal>
#include <random>
#include <set>

using vs::Printout;

static void compile(const vs::Scratch &dir, const vs::Mpi &mpi, const std::string &name)
{
	dir.must(mpi.cc + " -g -O2 -pthread " + vs::source("tests/record/" + name + ".c") + " -o " +
		 name);
}

// Prints, for each thread, the last send that has its mpi_exit too.
static const char *const LAST_FINISHED = R"(awk '
	{ match($0, / (tid|thread) = -?[0-9]+/); tid = substr($0, RSTART, RLENGTH) }
	/verbscope:mpi_send/ { open[tid] = $0 }
	/verbscope:mpi_exit/ && tid in open { last[tid] = open[tid] }
	END { for (tid in last) print last[tid] }')";

class Killed : public testing::TestWithParam<int>
{
};

TEST_P(Killed, ItsLastFinishedCallIsInTheTraceAndASurvivorLosesNothing)
{
	vs::Mpi mpi("mpich");
	VS_SKIP_IF(mpi.missing);
	vs::Scratch dir;
	std::vector<int32_t> finished(GetParam());
	std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat

	compile(dir, mpi, "killed");
	for (int run = 0; run < (getenv("VERBSCOPE_THOROUGH") ? 100 : 10); run++) {
		std::string job = "scripted-rank emit=3000 await emit=3000 & ./killed " +
				  std::to_string(finished.size()) + " " +
				  std::to_string(500 + random() % 20000) +
				  "; status=$?; touch go1; wait; exit $status";

		dir.must("rm -rf t go1");
		ASSERT_EQ(dir.record("t", "sh -c " + vs::quote(job)).status, 128 + SIGKILL);
		ASSERT_EQ(dir.must("babeltrace2 t | grep -c 'mpi_send.* tid = 0,'").out, "6000\n");
		dir.read("finished")
			.copy(reinterpret_cast<char *>(finished.data()),
			      finished.size() * sizeof(int32_t));
		Printout last(dir, "t", LAST_FINISHED);

		ASSERT_EQ(last.events.size(), finished.size()) << job;
		// It may have died between its return and its note.
		for (const vs::Printed &send : last.events) {
			EXPECT_GE(send.num("count"), finished.at(send.num("tag"))) << job;
			EXPECT_LE(send.num("count"), finished.at(send.num("tag")) + 1) << job;
		}
	}
}

INSTANTIATE_TEST_SUITE_P(Threads, Killed, testing::Values(1, 4));

class OnMpi : public testing::TestWithParam<std::string>
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpi.missing);
		compile(dir, mpi, "stuck");
	}

	vs::Mpi mpi{ GetParam() };
	vs::Scratch dir;
};

TEST_P(OnMpi, AHangIsCapturedAndEnded)
{
	vs::Result result = dir.record("t", mpi.run(2, "./stuck"), "--hang-timeout 1");
	Printout trace(dir);
	std::set<long long> seen;

	EXPECT_EQ(result.status, 124) << result;
	EXPECT_EQ(result.leftovers, 0);
	for (const vs::Printed &thread : trace.all("thread_state"))
		seen.insert(thread.num("pid"));
	EXPECT_EQ(seen.size(), 2U);
	EXPECT_EQ(trace.all("process_end").size(), 2U);
}

TEST_P(OnMpi, AfterCtrlCTheLauncherCleansUp)
{
	vs::Child run = dir.start(
		"mkdir tmp; export TMPDIR=$PWD/tmp OMPI_MCA_btl_vader_backing_directory=$PWD/tmp; "
		"exec setsid env --default-signal verbscope record -o t --grace 1m -- " +
		mpi.run(2, "./stuck"));

	vs::await_ready(run, 2);
	kill(-run.pid(), SIGINT);
	vs::Result result = run.finish();

	EXPECT_EQ(result.status, 124) << result;
	EXPECT_EQ(result.leftovers, 0);
	EXPECT_EQ(dir.must("find tmp -type f").out, "");
	EXPECT_EQ(Printout(dir).all("process_end").size(), 2U);
}

TEST_P(OnMpi, TheLauncherMayStartTheRecorders)
{
	std::string job = mpi.run(2, "verbscope record -o t -- ./stuck send");

	EXPECT_EQ(dir.must(job).err, "");
	Printout trace(dir);

	EXPECT_EQ(trace.all("record_end").size(), 1U);
	EXPECT_EQ(trace.only("mpi_send").num("peer"), 0);
	EXPECT_EQ(trace.only("mpi_recv").num("peer"), 1);

	vs::Result again = dir.run(mpi.run(3, "verbscope record -o t -- ./stuck send"));

	EXPECT_NE(again.status, 0);
	EXPECT_TRUE(vs::contains(again.err, "already exists")) << again;
	EXPECT_EQ(Printout(dir).events.size(), trace.events.size());
}

TEST_P(OnMpi, InsideALauncherATimeoutCapturesEveryRank)
{
	vs::Result result = dir.run(mpi.run(2, "verbscope record -o t --timeout 3 -- ./stuck"));

	EXPECT_NE(result.status, 0);
	EXPECT_EQ(result.leftovers, 0);
	EXPECT_EQ(Printout(dir).all("job_ending").size(), 1U);
}

INSTANTIATE_TEST_SUITE_P(Stacks, OnMpi, testing::Values("mpich", "openmpi"),
			 [](const auto &info) { return info.param; });
