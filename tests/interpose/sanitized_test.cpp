// Recorded jobs whose preload is built with ASan and UBSan, or with TSan. Any report is a failure.
#include "tests/interpose/recorded.hpp"

using vs::Strings;

class Sanitized : public testing::TestWithParam<const char *>
{
      protected:
	void SetUp() override
	{
		job.dir.must("ln -s " + vs::built(std::string("sanitized/") + GetParam()) + " own");
		VS_SKIP_IF(job.dir.exists("own/runtime.so")
				   ? ""
				   : std::string("needs GCC with lib") + GetParam());
	}

	// The launcher keeps the usual preload. Reports go to files, which outlast a killed rank.
	static std::string sanitized(const std::string &program)
	{
		// The jobs leak. UCX's hook of madvise crashes TSan as a thread ends.
		return "env UCX_MEM_EVENTS=no "
		       "LD_PRELOAD=own/libverbscope-preload.so:own/runtime.so "
		       "ASAN_OPTIONS=log_path=report:verify_asan_link_order=0:detect_leaks=0 "
		       "UBSAN_OPTIONS=log_path=report:print_stacktrace=1 "
		       "TSAN_OPTIONS=log_path=report:atexit_sleep_ms=0 " +
		       program;
	}

	void record(const std::string &line, const std::string &options = "", int status = 0)
	{
		job.dir.must("rm -rf t");
		job.result = job.dir.record("t", line, "--lossless " + options);
		std::string reports = job.dir.run("cat report.*").out;

		ASSERT_TRUE(reports.empty()) << reports;
		ASSERT_EQ(job.result.status, status) << job.result;
		// UBSan keeps to stderr where it shares a process with ASan.
		ASSERT_FALSE(vs::contains(job.result.err, "runtime error")) << job.result;
		job.events = job.dir.replay("t");
	}

	vs::Recorded job;
};

TEST_P(Sanitized, ThreadsPostPollRegisterForkAndAreCaptured)
{
	constexpr size_t ROUNDS = 4 * 200;

	// Not --hang-timeout, which takes TSan's own thread for one that may yet send.
	ASSERT_NO_FATAL_FAILURE(
		record(sanitized("process-job crowd"), "--stall-timeout 2", vs::ENDED_BY_RECORD));
	EXPECT_EQ(job.all("fork").size(), 1);
	EXPECT_EQ(job.all("post_send").size(), 2 * ROUNDS);
	EXPECT_EQ(job.all("completion").size(), 2 * ROUNDS);
	EXPECT_EQ(job.all("mr_reg").size(), ROUNDS);
	EXPECT_EQ(job.table("qp_state", "state"), Strings{ "IBV_QPS_RTS" });
	EXPECT_FALSE(job.all("cq_polling").empty());
}

class SanitizedMpi : public Sanitized
{
      protected:
	void SetUp() override
	{
		Sanitized::SetUp();
		VS_SKIP_IF(mpi.missing);
		job.dir.must(mpi.cc + " -g -pthread -o threads " +
			     vs::source("tests/interpose/mpi/threads.c"));
	}

	vs::Mpi mpi{ "mpich" };
};

TEST_P(SanitizedMpi, ThreadsShareRequests)
{
	constexpr size_t LAPS = 4 * 20, MESSAGES_IN_A_LAP = 21;

	ASSERT_NO_FATAL_FAILURE(record(mpi.run(1, sanitized("./threads 4 20 requests"))));
	EXPECT_EQ(job.all("mpi_send").size(), LAPS * MESSAGES_IN_A_LAP);
	EXPECT_EQ(job.all("mpi_recv").size(), LAPS * MESSAGES_IN_A_LAP);
}

TEST_P(SanitizedMpi, ThreadsRestateEachOthersCalls)
{
	ASSERT_NO_FATAL_FAILURE(
		record(mpi.run(1, sanitized("./threads 4 200 requests")), "--ring 256K"));
	EXPECT_EQ(job.dir.run("babeltrace2 t | grep -c verbscope:restated").status, 0);
}

// TSan cannot follow a thread that starts in the child of a fork, as the child's agent does.
class UnderAsan : public Sanitized
{
};

TEST_P(UnderAsan, AChildGoesOn)
{
	ASSERT_NO_FATAL_FAILURE(record(sanitized("process-job child_goes_on")));
	EXPECT_EQ(job.all("completion").size(), 3);
}

TEST_P(UnderAsan, EveryKindOfVerbIsCalled)
{
	const Strings scenes = { "life",     "failures", "lists",	 "malformed",
				 "datagram", "builders", "polls",	 "extended_cq",
				 "events",   "vendor",	 "newer_regions" };
	std::string line = sanitized("random-posts 1");

	for (const std::string &scene : scenes)
		line += " && " + sanitized("verbs-job " + scene);
	ASSERT_NO_FATAL_FAILURE(record("sh -c " + vs::quote(line)));
	EXPECT_EQ(job.all("device_open").size(), 1 + scenes.size());
}

static std::string name_of(const testing::TestParamInfo<const char *> &runtime)
{
	return runtime.param;
}

INSTANTIATE_TEST_SUITE_P(Preload, Sanitized, testing::Values("asan", "tsan"), name_of);
INSTANTIATE_TEST_SUITE_P(Preload, SanitizedMpi, testing::Values("asan", "tsan"), name_of);
INSTANTIATE_TEST_SUITE_P(Preload, UnderAsan, testing::Values("asan"), name_of);
