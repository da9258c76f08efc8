// The preload among threads, forks and execs, and what it tells --hang-timeout. The scenes are
// those of process_job.c.
#include "tests/interpose/recorded.hpp"

#include <cerrno>
#include <map>
#include <set>

using vs::Recorded;
using vs::Strings;

TEST(Threads, LoseNothingAndNeverMixUpObjects)
{
	constexpr size_t ROUNDS = 4 * 200;
	Recorded job("process-job threads", "--lossless");
	std::map<long long, long long> qpn_of;
	std::set<long long> shared_wqes;
	Strings destroyed = job.table("destroy", "object");

	for (const vs::Json &qp : job.all("qp_create"))
		qpn_of[qp["fields"]["qp"].num()] = qp["fields"]["qpn"].num();
	for (const vs::Json &post : job.all("post_send")) {
		vs::Json fields = post["fields"];

		if (fields["wr_id"].num())
			ASSERT_EQ(qpn_of[fields["qp"].num()], fields["wr_id"].num());
		else
			shared_wqes.insert(fields["wqe"].num());
	}
	EXPECT_EQ(qpn_of.size(), ROUNDS + 1);
	EXPECT_EQ(shared_wqes.size(), ROUNDS);
	EXPECT_EQ(job.all("completion").size(), 2 * ROUNDS);
	EXPECT_EQ(std::set<std::string>(destroyed.begin(), destroyed.end()).size(), 2 * ROUNDS);
}

TEST(Fork, AChildThatGoesOnHasATraceOfItsOwn)
{
	Recorded job("process-job child_goes_on");

	EXPECT_EQ(job.table("process_start", "forked"), (Strings{ "0", "1" }));
	EXPECT_EQ(job.only("fork")["site"].str(), vs::line_of("process_job.c", "fork()"));
	EXPECT_EQ(job.table("qp_create", "adopted"), (Strings{ "0", "1" }));
	EXPECT_EQ(job.all("device_open").size(), 2);
	ASSERT_EQ(job.all("completion").size(), 3);
	for (const vs::Json &completion : job.all("completion")) {
		EXPECT_TRUE(completion.has("post")) << completion;
		EXPECT_EQ(completion["pid"].num() == job.only("fork")["pid"].num(),
			  completion["fields"]["wr_id"].num() != 3);
	}
}

TEST(Fork, AChildThatRunsAShellIsNoRank)
{
	Recorded job("process-job child_runs_a_shell");

	EXPECT_EQ(job.result.out + job.result.err, "child\n");
	EXPECT_EQ(job.all("process_start").size(), 1);
	EXPECT_EQ(job.all("fork").size(), 1);
	EXPECT_EQ(job.table("completion", "wr_id"), (Strings{ "1", "2" }));
}

TEST(Exec, BothProgramsAreRecorded)
{
	Recorded job("process-job execs");
	Strings pids = job.table("process_start", "pid");

	ASSERT_EQ(pids.size(), 2);
	EXPECT_EQ(pids[0], pids[1]);
	EXPECT_EQ(job.all("completion").size(), 2);
}

TEST(VerbsHang, OfAPollerIsEndedAndItsStateCaptured)
{
	Recorded job("process-job polls_in_vain", "--hang-timeout 0.5", vs::ENDED_BY_RECORD);
	long long captured = job.only("capture")["time_ns"].num();

	EXPECT_EQ(job.table("qp_state", "qp state"), Strings{ "8 IBV_QPS_ERR" });
	EXPECT_EQ(job.table("port", "context"), (Strings{ "1", "5", "5" }));
	ASSERT_FALSE(job.all("cq_polling").empty());
	EXPECT_GT(job.all("cq_polling").back()["time_ns"].num(), captured);
	EXPECT_EQ(job.table("cq_polling", "cq site").back(),
		  "7 " + vs::line_of("process_job.c", "POLLS HERE"));
}

TEST(VerbsHang, OfAThreadThatAwaitsAnEventIsEnded)
{
	Recorded job("process-job blocks", "--hang-timeout 0.3", vs::ENDED_BY_RECORD);

	EXPECT_EQ(job.table("verb_wait", "verb"), Strings{ "ibv_get_cq_event" });
}

// The wait that is cancelled lasts far less than the limit, as the thread is cancelled at once.
TEST(VerbsHang, IsNotSeenInCancelledWaitsOrInThoseForTrouble)
{
	Recorded job("process-job computes", "--stall-timeout 1");

	EXPECT_EQ(job.table("verb_call", "verb error"),
		  Strings{ "ibv_get_cq_event " + std::to_string(ECANCELED) });
}
