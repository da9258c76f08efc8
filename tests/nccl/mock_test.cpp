// The NCCL layer from end to end, under a stand-in for NCCL. jobs/training.c has the scenarios.
#include "tests/nccl/rings.hpp"

#include <algorithm>
#include <csignal>

static const std::string STALL = "--stall-timeout 3";

static std::string training(const std::string &scenario, const std::string &variables = "",
			    const std::string &program = "nccl-training")
{
	return "env MOCK_NCCL_NET=steps " + variables + " " +
	       vs::ranks(3, program + " " + scenario);
}

static std::string blind_spots(const vs::Scratch &dir)
{
	return dir.diagnose("t")["coverage"]["blind_spots"].dump();
}

// The ranks meet through files, so each run has a folder of its own. Returns the output.
static std::string expect_unharmed(const vs::Scratch &dir, const std::string &job,
				   const std::string &outcome = "healthy")
{
	vs::Result plain = vs::Scratch().must(job), traced = dir.record("t", job);
	std::string sorted[] = { plain.out, traced.out };

	EXPECT_EQ(traced.status, 0) << traced;
	EXPECT_TRUE(vs::contains(plain.out, "sum "));
	// The ranks print in any order.
	for (std::string &text : sorted)
		std::sort(text.begin(), text.end());
	EXPECT_EQ(sorted[0], sorted[1]) << plain << traced;
	vs::Json verdict = dir.diagnose("t");

	EXPECT_EQ(verdict["outcome"].str(), outcome) << verdict;
	EXPECT_EQ(verdict["findings"].size(), 0) << verdict;
	return traced.out;
}

struct Case {
	const char *name, *scenario, *variables, *program;
	const char *cause = "", *confidence = "", *words = "";
};

static std::string name_of(const testing::TestParamInfo<Case> &info)
{
	return info.param.name;
}

#define SHARED "nccl-training"
#define STATIC "nccl-training-static"

// ---- Jobs that only look wrong ----

static const Case SOUND[] = {
	{ "OtherTypesOrdersAndSplits", "everything", "", SHARED },
	{ "TheSameOnInterface4", "everything", "MOCK_NCCL_PROFILER=4", SHARED },
	{ "TheSameWithNoPlugIn", "everything", "NCCL_PROFILER_PLUGIN=none", SHARED },
	{ "TheSameLinkedStatically", "everything", "", STATIC },
	{ "TheSameStaticOnInterface4", "everything", "MOCK_NCCL_PROFILER=4", STATIC },
	{ "SeveralGpusInAProcess", "devices", "", SHARED },
	{ "HandlesThatShareAPlace", "grouped", "", SHARED },
	{ "ARankThatIsOnlySlow", "slow", "", SHARED },
	{ "TwoCommunicatorsInOneOrder", "uncrossed", "", SHARED },
	{ "MessagesThatMatch", "messages", "VERBSCOPE_NCCL_KERNELS=1", SHARED },
	{ "AGraphThatOneRankCaptures", "graph", "", SHARED },
};

using Sound = testing::TestWithParam<Case>;

TEST_P(Sound, IsUnharmedAndHealthy)
{
	const Case &job = GetParam();
	vs::Scratch dir;

	expect_unharmed(dir, training(job.scenario, job.variables, job.program));
	EXPECT_GE(vs::named(dir.replay("t"), "nccl_post", 2).size(), 4);
}

INSTANTIATE_TEST_SUITE_P(Nccl, Sound, testing::ValuesIn(SOUND), name_of);

// ---- Faults ----

static const Case FAULTS[] = {
	{ "Operation", "operation", "", SHARED, "collective-mismatch/operation 1", "proven",
	  "collective #4 on NCCL communicator 1, rank 1 has ncclAllGather" },
	{ "OperationWhenStatic", "operation", "", STATIC, "collective-mismatch/operation 1",
	  "proven", "rank 1 has ncclAllGather" },
	{ "SizeOnInterface4", "size", "MOCK_NCCL_PROFILER=4", SHARED, "collective-mismatch/size 1",
	  "likely", "rank 1 has 512 x ncclFloat32" },
	{ "Root", "root", "", SHARED, "collective-mismatch/root 1", "proven", "root 1, but" },
	{ "Reduction", "reduction", "", SHARED, "collective-mismatch/reduction 1", "proven",
	  "ncclMax, but" },
	{ "Skipped", "skipped", "", SHARED, "collective-mismatch/skipped 1", "proven",
	  "without calling ncclAllReduce #4" },
	{ "OwnId", "own-id", "", SHARED, "collective-mismatch/communicator 0,1,2", "likely",
	  "ncclCommInitRank" },
	{ "MessageSize", "message-size", "", SHARED, "collective-mismatch/size 1,2", "proven",
	  "rank 1 sends 4 x ncclInt32" },
	{ "MessageAbsent", "message-absent", "", SHARED, "unmatched-message/absent 1,2", "proven",
	  "ncclRecv #4 from rank 1" },
	{ "Crossed", "crossed", "", SHARED, "deadlock/cycle 0,1,2", "likely",
	  "rank 1 in ncclAllReduce #1 on communicator 2" },
	{ "Late", "late", "", SHARED, "rank-stalled/sleeping 1", "likely", "sleep (training.c:" },
	{ "LateWithinAHost", "late", "env -u MOCK_NCCL_NET VERBSCOPE_NCCL_KERNELS=1", SHARED,
	  "rank-stalled/sleeping 1", "likely", "sleep (training.c:" },
	{ "LateToJoin", "late-to-join", "", SHARED, "rank-stalled/sleeping 1", "likely",
	  "sleep (training.c:" },
	{ "LateUntilAWatchdogAborts", "watchdog", "", SHARED, "rank-stalled/sleeping 1", "likely",
	  "waits for it" },
	{ "Killed", "killed", "", SHARED, "rank-died/signal 1", "proven", "SIGKILL" },
	{ "RootOutOfRange", "bad-root", "", SHARED, "post-rejected 1", "proven",
	  "ncclInvalidArgument from ncclBroadcast" },
};

using Fault = testing::TestWithParam<Case>;

TEST_P(Fault, IsNamed)
{
	const Case &job = GetParam();
	vs::Scratch dir;

	// The watchdog ends its job itself.
	ASSERT_FALSE(dir.record("t", training(job.scenario, job.variables, job.program),
				job.scenario == std::string("watchdog") ? "" : STALL)
			     .timed_out);

	vs::Json finding = vs::expect_cause(dir, "t", job.cause);

	EXPECT_EQ(finding["confidence"].str(), job.confidence);
	EXPECT_TRUE(vs::contains(finding["summary"].str(), job.words)) << finding;
}

INSTANTIATE_TEST_SUITE_P(Nccl, Fault, testing::ValuesIn(FAULTS), name_of);

// Nothing shows the recorder that it waits, but the calls tell who is behind.
TEST(Nccl, ASnapshotNamesALateRankWithNoPlugIn)
{
	vs::Scratch dir;
	vs::Child job = dir.start("exec verbscope record -o t -- " +
				  training("late", "NCCL_PROFILER_PLUGIN=none"));

	ASSERT_TRUE(vs::eventually([&] {
		return vs::contains(dir.run("verbscope snapshot t && verbscope diagnose t").out,
				    "ncclAllReduce #4");
	}));
	kill(job.pid(), SIGTERM);
	job.finish();
	vs::expect_cause(dir, "t", "rank-stalled/sleeping 1");
}

TEST(Nccl, AMismatchIsNamedForAnOrdinaryUser)
{
	vs::Scratch dir;

	dir.must("cp " + vs::source("tests/nccl/jobs/ranks") + " .");

	vs::Result job =
		dir.run_as_user("verbscope record -o t " + STALL +
				" -- env MOCK_NCCL_NET=steps ./ranks 3 nccl-training size");

	EXPECT_EQ(job.status, vs::ENDED_BY_RECORD) << job;
	EXPECT_TRUE(vs::contains(vs::expect_cause(dir, "t", "collective-mismatch/size 1").dump(),
				 "training.c:"));
}

TEST(Nccl, AMismatchIsNamedAfterItsRingHasWrapped)
{
	vs::Scratch dir;

	dir.record("t", training("operation 3000"), STALL + " --ring 128K");

	vs::Json finding = vs::expect_cause(dir, "t", "collective-mismatch/operation 1");

	EXPECT_TRUE(vs::contains(finding["summary"].str(), "collective #3000 ")) << finding;
	EXPECT_LT(vs::named(dir.replay("t"), "nccl_post", 0).size(), 3000);
}

TEST(Nccl, ACollectiveThatIsSkippedForAnMpiBarrierIsNamed)
{
	vs::Mpi mpi("mpich");
	VS_SKIP_IF(mpi.missing);
	vs::Scratch dir;

	dir.must(mpi.cc + " -g -DWITH_MPI -I" + vs::source("") + " " +
		 vs::source("tests/nccl/jobs/training.c") + " -L" + vs::built("programs") +
		 " -Wl,-rpath," + vs::built("programs") + " -lnccl-mock -o training");
	dir.record("t", mpi.run(2, "./training skipped"), STALL);
	vs::expect_cause(dir, "t", "collective-mismatch/skipped 1");
}

TEST(Nccl, AFaultOfAQpCitesTheCollectiveThatUsedIt)
{
	vs::Scratch dir;

	dir.record("t", training("plain", "MOCK_NCCL_NET=verbs"),
		   "--soft --fault cut:between=0-1,after=2");

	std::string finding = vs::expect_cause(dir, "t", "fabric 0,1").dump();

	EXPECT_TRUE(vs::contains(finding, "#3 on communicator 1: 1024 x ncclFloat32, ncclSum; it "
					  "uses QP 0x"))
		<< finding;
}

// ---- What is left alone ----

TEST(Nccl, TheUsersPlugInKeepsWorkingHoweverItIsFound)
{
	const std::string plugin = vs::built("programs/libnccl-own-profiler.so");
	vs::Scratch own;

	own.must("cp " + plugin + " libnccl-profiler.so");
	for (const std::string &way :
	     { "NCCL_PROFILER_PLUGIN=" + plugin, "NCCL_NET_PLUGIN=" + plugin,
	       "LD_LIBRARY_PATH=" + own.path() }) {
		SCOPED_TRACE(way);
		vs::Scratch dir;

		EXPECT_TRUE(vs::contains(expect_unharmed(dir, training("plain", way)),
					 "own profiler: 4 collectives\n"));
		EXPECT_EQ(vs::named(dir.replay("t"), "nccl_post").size(), 12);
		EXPECT_TRUE(vs::contains(blind_spots(dir), "another profiler plug-in"));
	}
}

TEST(Nccl, AnUnknownVersionIsLeftAloneAndNamed)
{
	static const Case UNKNOWN[] = {
		{ "NCCL 2.33.0 is not", "everything", "MOCK_NCCL_VERSION=23300", SHARED },
		{ "NCCL 2.7.8 is not", "everything", "MOCK_NCCL_VERSION=2708", SHARED },
		{ "profiler interface v8 is not", "everything", "MOCK_NCCL_PROFILER=8", STATIC },
	};

	for (const Case &job : UNKNOWN) {
		SCOPED_TRACE(job.variables);
		vs::Scratch dir;

		expect_unharmed(dir, training(job.scenario, job.variables, job.program), "unknown");
		EXPECT_TRUE(vs::contains(blind_spots(dir), job.name)) << blind_spots(dir);
		for (const vs::Json &event : dir.replay("t"))
			EXPECT_TRUE(event["event"].str().rfind("nccl_", 0) ||
				    event["event"].str() == "nccl_library")
				<< event;
	}
}

// A GPU may be at work, which the recorder cannot see.
TEST(Nccl, HangTimeoutSparesAJobWhoseStreamIsBusy)
{
	vs::Scratch dir;
	vs::Result job = dir.record("t", training("operation"), "--hang-timeout 1 " + STALL);

	EXPECT_TRUE(vs::contains(job.err, "left the job running")) << job;
	EXPECT_TRUE(vs::contains(job.err, "(--stall-timeout)")) << job;
}
