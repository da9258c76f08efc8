// What a verdict may claim, and the graph that it is derived from.
#include "tests/unit/verbs_job.hpp"

#include <cerrno>
#include <set>

using namespace vs;

static Call wildcard(int from, int tag = 0)
{
	return { recv(ANY, tag, "site=7").event, format("source=%d tag=%d", from, tag) };
}

TEST(Graph, LeadsFromTheRootToEveryWait)
{
	Job job(3);

	job.call(0, send(1, 7)).block(1, recv(0, 8));
	job.block(0, collective("MPI_Barrier")).block(2, collective("MPI_Barrier")).time_out();
	ASSERT_EQ(job.says(), "hung: unmatched-message/tag 0,1");

	Json graph = job.verdict()["graph"];
	std::set<long long> reached, waiting;

	for (const Json &node : graph["nodes"].items())
		if (contains(node.dump(), "asked for tag 8"))
			reached.insert(node["id"].num());
	ASSERT_EQ(reached.size(), 1U) << graph;
	for (size_t step = 0; step < graph["nodes"].size(); step++)
		for (const Json &edge : graph["edges"].items()) {
			EXPECT_NE(edge["reason"].str(), "");
			if (reached.count(edge["from"].num()))
				reached.insert(edge["to"].num());
		}
	for (const Json &node : graph["nodes"].items())
		if (reached.count(node["id"].num()) && contains(node.dump(), " waits in "))
			waiting.insert(node["ranks"].nums().at(0));
	EXPECT_EQ(waiting, (std::set<long long>{ 0, 1, 2 })) << graph;
}

TEST(Graph, GrowsWithTheRanksOfACollectiveAndNotWithTheirPairs)
{
	constexpr int RANKS = 400;
	Job job(RANKS);

	for (int rank = 0; rank < RANKS / 2; rank++)
		job.block(rank, collective("MPI_Barrier"));
	EXPECT_EQ(job.time_out().verdict()["outcome"].str(), "hung");
	EXPECT_LT(job.verdict()["graph"]["edges"].size(), 3U * RANKS);
}

TEST(Summary, NamesEveryRankThatMadeTheMistake)
{
	Job job(3);

	for (int rank : { 1, 0, 2 })
		job.block(rank, send(0, 0, "count=-5")).leave(rank, "error=MPI_ERR_COUNT");
	EXPECT_EQ(job.finish().says(), "failed: mpi-error/argument 0,1,2");
	EXPECT_TRUE(contains(job.root("summary"), "rank 1 called MPI_Send"));
	EXPECT_TRUE(contains(job.root("summary"), "likewise ranks 0 and 2"));
}

TEST(Outcome, OfAJobThatWasEndedAsHungIsNeverRunning)
{
	for (const char *trigger : { "hang-timeout", "stall-timeout" }) {
		Job job(2);

		job.all(collective("MPI_Barrier")).pass(4);
		job.recorder(format("job_ending trigger=%s", trigger));
		EXPECT_EQ(job.says(), "hung: unexplained") << trigger;
	}
}

TEST(Outcome, IsJudgedEvenIfARingKeptNoTraffic)
{
	Job job(2);

	EXPECT_EQ(job.drop(0, 500).drop(1, 500).finish().says(), "healthy");
}

TEST(RuledOut, HasNoCollectivesWhileARankIsInOneThatIsNotModelled)
{
	Job seen(2), hidden(2);

	seen.block(0, collective("MPI_Barrier")).block(1, collective("MPI_Barrier")).time_out();
	EXPECT_TRUE(contains(seen.root("ruled_out"), "collectives that disagree"));
	hidden.block(0, other("MPI_File_write_all")).block(1, other("MPI_File_close")).time_out();
	EXPECT_EQ(hidden.says(), "hung: unexplained");
	EXPECT_FALSE(contains(hidden.root("ruled_out"), "collectives"));
}

TEST(LostEvents, LeaveNoClaimThatARankNeverReturned)
{
	Job job(2);
	Call barrier = collective("MPI_Barrier");

	job.block(0, barrier).block(1, barrier).leave(0).lose(1, 3);
	job.block(0, recv(1, 0)).block(1, recv(0, 0)).time_out();
	EXPECT_EQ(job.says(), "hung: deadlock/cycle 0,1");
	EXPECT_EQ(job.root("confidence"), "likely");
	EXPECT_FALSE(contains(job.verdict().dump(), "never did")) << job.verdict();
}

TEST(LostEvents, OfABystanderLeaveACycleProven)
{
	Job job(3);

	job.lose(2, 3).finalize(2).block(0, recv(1, 0)).block(1, recv(0, 0)).time_out();
	EXPECT_EQ(job.says(), "hung: deadlock/cycle 0,1");
	EXPECT_EQ(job.root("confidence"), "proven");
}

TEST(Finalize, OutranksAGuessThatAnotherSenderWasMeant)
{
	Job job(3);

	job.call(0, send(2, 5)).block(2, recv(1, 5)).finalize(0).finalize(1).time_out();
	EXPECT_EQ(job.verdict()["findings"].at(0)["reason"].str(), "absent");
	EXPECT_EQ(job.root("ranks"), "[1, 2]");
}

TEST(Skips, ACallOfEveryEarlierRoundIsTheRootOfTheCycle)
{
	Job job(2);
	Call sum = collective("MPI_Allreduce");

	for (int round = 0; round < 4; round++) {
		job.call(0, send(1, 0)).call(1, recv(0, 0)).call(1, send(0, 0)).call(0, recv(1, 0));
		if (round < 3)
			job.all(sum);
	}
	job.block(0, sum).block(1, recv(0, 0)).time_out();
	EXPECT_EQ(job.says(), "hung: collective-mismatch/skipped 1");
	EXPECT_TRUE(contains(job.root("summary"), "left out MPI_Allreduce"));
}

TEST(Wildcards, AreNoRaceWhereEveryMessageIsTaken)
{
	Job job(3);

	job.call(1, send(0, 0)).call(2, send(0, 0)).call(0, wildcard(2)).call(0, wildcard(1));
	EXPECT_EQ(job.finish().says(), "healthy");
}

// The standard gives a message to the receive that was posted first, whichever ends first.
TEST(Wildcards, ThatAreStillOpenHaveTakenTheFirstMessage)
{
	Job job(2);

	job.start(1, recv(ANY, 0));
	job.call(0, send(1, 0)).block(1, recv(0, 0)).finalize(0).time_out();
	EXPECT_EQ(job.says(), "hung: unmatched-message/absent 0,1");
}

TEST(Mixed, TheProgramsOwnVerbsAreJudgedBesideMpi)
{
	for (Verbs::Mpi mpi : { Verbs::BESIDE_MPI, Verbs::UNDER_MPI }) {
		Verbs job(2, "IBV_QPT_RC", "", mpi);

		job.pair().post(0, "opcode=IBV_WR_RDMA_WRITE remote_addr=0x1000 rkey=0x999");
		job.fail(0, "REM_ACCESS_ERR").finish();
		EXPECT_EQ(job.says(), mpi == Verbs::BESIDE_MPI
					      ? "failed: remote-access/unknown-key 0"
					      : "healthy");
	}
}

TEST(Refusals, ALibrarysProbeIsNoCauseOfALaterCrash)
{
	Verbs job(2, "IBV_QPT_RC", "", Verbs::UNDER_MPI);

	job.block(0, collective("MPI_Barrier"));
	job.on(0, format("cq_create context=1 asked_cqe=1 error=%d", EOPNOTSUPP));
	job.call(1, collective("MPI_Barrier")).leave(0).ends(0, "status=11");
	EXPECT_EQ(job.time_out({}, 0.1).says(), "failed: rank-died/signal 0");
}

TEST(Refusals, ARegistrationIsTheRootOfTheReceiveThatItKeptFromBeingPosted)
{
	Verbs job(2);

	job.pair().post(0).complete(1, "opcode=IBV_WC_RECV wr_id=99 byte_len=2000");
	job.on(1, format("mr_reg verb=ibv_reg_mr pd=3 addr=0x8000 length=8192 access=1 error=%d "
			 "memlock=8192",
			 ENOMEM));
	job.post(0, "flags=2").fail(0, "RNR_RETRY_EXC_ERR").hang(2);
	EXPECT_EQ(job.says(), "hung: registration-failed/memlock 1");
}

TEST(Refusals, OversizedPrivateDataIsNamedWithItsLimit)
{
	Verbs job(1);
	std::string call = "cm_call function=rdma_connect id=21 private_data_len=100 ";

	job.on(0, call).on(0, call + format("returned=1 error=%d", EINVAL)).exits(0, 1);
	EXPECT_EQ(job.says(), "failed: setup-rejected/capacity 0");
	EXPECT_TRUE(contains(job.root("summary"), "100 bytes, and the limit is 56"));
}

TEST(Starvation, OfARankThatIsItselfStarvedIsNoCause)
{
	Verbs job(3);
	std::string received = "opcode=IBV_WC_RECV wr_id=99 byte_len=2000 ";

	job.on(1, "qp_create qp=7 context=1 pd=3 qpn=0x77 send_cq=2 recv_cq=2 max_send_wr=8 "
		  "type=IBV_QPT_RC");
	job.pair().connect(1, 2, "qp=7").connect(2, 1, "dest_qp_num=0x77");
	job.post(1, "qp=7").complete(2, received).post(1, "qp=7 flags=2");
	job.post(0).complete(1, received).post(0, "flags=2");
	EXPECT_EQ(job.hang(3).says(), "hung: receiver-not-ready/rq 2");
}

TEST(Refusals, InsideALibraryYieldToTheErrorThatEndedItsRank)
{
	Verbs job(2, "IBV_QPT_RC", "", Verbs::UNDER_MPI);
	std::string call = "cm_call function=rdma_reject id=22 ";

	job.connect(0, 1, "dest_qp_num=0x999").connect(1, 0).block(0, send(1, 7));
	job.post(0, "flags=2").fail(0, "RETRY_EXC_ERR");
	job.on(0, call).on(0, call + format("returned=1 error=%d", EINVAL));
	job.event(0, "process_exit how=abort-job code=1").ends(0, "status=256");
	EXPECT_EQ(job.time_out({}, 0.1).says(), "failed: qp-misconnected/qpn 0");
}

TEST(Consequences, NameTheRanksThatSawTheSameError)
{
	Verbs job(3);

	job.ends(2, "status=11");
	for (int rank : { 0, 1 })
		job.on(rank, "async_event context=1 type=IBV_EVENT_QP_FATAL object=5")
			.exits(rank, 1);
	EXPECT_EQ(job.says(), "failed: rank-died/signal 2");
	EXPECT_TRUE(contains(job.root("consequences"), "ranks 0 and 1 saw an error"))
		<< job.verdict();
}

TEST(Lengths, ASendThatItsOwnDeviceRefusedMeetsNoReceive)
{
	Verbs job(2);

	job.on(0, "port context=1 port=1 lid=1 link_layer=1 state=IBV_PORT_ACTIVE max_msg_sz=5000");
	job.pair().post(0, "sge_length=6000 flags=8").fail(0, "LOC_LEN_ERR");
	job.complete(1, "status=IBV_WC_WR_FLUSH_ERR wr_id=99").hang(2);
	EXPECT_EQ(job.says(), "hung: post-rejected/message-size 0");
}

TEST(Unmatched, AReceiveThatNamesSenderAndTagFitsBetterThanAWildcard)
{
	Job job(3);

	job.call(0, send(1, 2)).block(1, recv(ANY, 3)).block(2, recv(0, 2));
	job.block(0, collective("MPI_Barrier")).time_out();
	EXPECT_EQ(job.says(), "hung: unmatched-message/peer 0,2");
}

TEST(Refusals, AQueueThatFilledBehindALostSendIsNoCauseEvenAfterItsQpIsGone)
{
	Verbs job(2);

	job.pair();
	for (int i = 0; i < 8; i++)
		job.post(0, "flags=2 opcode=IBV_WR_RDMA_WRITE remote_addr=0x1000 rkey=0x101");
	job.on(0, format("post_failed verb=ibv_post_send queue=5 wqe=9 count=1 error=%d", ENOMEM));
	job.after(0.5).fail(0, "RETRY_EXC_ERR").on(0, "destroy verb=ibv_destroy_qp object=5");
	EXPECT_EQ(job.exits(0, 1).exits(1, 0).says(), "failed: fabric 0,1");
}

TEST(Cycles, OfASendAndAReceiveThatMissEachOtherAreOnlyLikely)
{
	Job job(2);

	job.call(0, send(1, 0)).call(1, recv(0, 0)).call(0, send(1, 1)).call(1, recv(0, 1));
	job.block(0, send(1, 1)).block(1, recv(0, 0)).time_out();
	EXPECT_EQ(job.says(), "hung: deadlock/cycle 0,1");
	EXPECT_EQ(job.root("confidence"), "likely");
}
