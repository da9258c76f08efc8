#include "tests/stats/scripted.hpp"

using vs::columns, vs::figures_of, vs::row_of;

static vs::Call receive_of(int from, int bytes)
{
	vs::Call call = vs::recv(from, 0, "count=9999");

	call.result += vs::format(" bytes=%d", bytes);
	return call;
}

TEST(Counting, MessagesGoByWhatWasSentAndReceived)
{
	vs::Job job(3);

	job.call(0, vs::send(1, 0, "count=100")).call(1, receive_of(0, 100));
	job.call(0, vs::send(1, 0, "count=5 type_size=8")).call(1, receive_of(0, 40));
	job.call(2, vs::send(0, 0)).call(0, receive_of(2, 4));
	job.call(2, vs::send(INT32_MIN + 1, 0)); // MPI_PROC_NULL
	job.all(vs::collective("MPI_Barrier"));

	vs::Json figures = figures_of(job.finish());

	EXPECT_EQ(
		columns(figures["ranks"], { "rank", "messages_sent", "bytes_sent",
					    "messages_received", "bytes_received", "collectives" }),
		"0 2 140 1 4 1; 1 0 0 2 140 1; 2 1 4 0 0 1");
	EXPECT_EQ(columns(figures["matrix"], { "from", "to", "messages", "bytes" }),
		  "0 1 2 140; 2 0 1 4");
	EXPECT_EQ(row_of(figures["mpi_calls"], "function", "MPI_Send")["calls"].num(), 4);
	EXPECT_EQ(columns(figures["communicators"], { "name", "messages", "collective_calls" }),
		  "MPI_COMM_WORLD 3 3");
}

TEST(Counting, TheMatrixHasMessagesToARankThatWasStillStarting)
{
	vs::Job job(3, false);
	auto start = [&](int rank) {
		job.block(rank, vs::other("MPI_Init"));
		job.event(rank, vs::format("mpi_init rank=%d ranks=3 tag_ub=32767", rank));
		job.event(rank, vs::format("mpi_comm comm=1 rank=%d members=0,3,1", rank));
		job.leave(rank);
	};

	start(0);
	job.call(0, vs::send(1, 0, "count=100")).call(0, vs::send(2, 0));
	start(1);
	job.call(0, vs::send(1, 0, "count=11"));

	vs::Json figures = figures_of(job);

	EXPECT_EQ(columns(figures["matrix"], { "from", "to", "messages", "bytes" }), "0 1 2 111");
	EXPECT_TRUE(vs::contains(figures["notes"].dump(), "the matrix lacks 1 message whose"));
}

TEST(Counting, ACallThatNeverReturnedLastsUntilTheEnd)
{
	vs::Job job(2);

	job.block(0, vs::recv(1, 0)).time_out({}, 5);

	vs::Json call = row_of(figures_of(job)["mpi_calls"], "function", "MPI_Recv");

	EXPECT_EQ(call["unfinished"].num(), 1);
	EXPECT_EQ(call["total_ns"].num() / 1000000, 5000);
}

TEST(Counting, SumsStopAtTheirLimit)
{
	vs::Job job(2);

	for (int i = 0; i < 3; i++)
		job.call(0, vs::send(1, 0, "count=0x4000000000000000"));
	EXPECT_EQ(figures_of(job)["ranks"].at(0)["bytes_sent"].num(), INT64_MAX);
}

TEST(Counting, ARefusedPostIsNoTrafficAndTakesNoRoom)
{
	vs::Verbs job(2);

	job.pair().post(0).post(0).post(0).post(0, "sge_length=7");
	job.on(0, "post_failed verb=ibv_post_send queue=5 wqe=3 count=2 accepted=2 error=22");

	vs::Json figures = figures_of(job), queue = figures["queues"].at(0);

	EXPECT_EQ(columns(figures["work_requests"], { "opcode", "posts", "bytes" }),
		  "IBV_WR_SEND 2 4000");
	EXPECT_EQ(queue["kind"].str(), "send");
	EXPECT_EQ(queue["high_water"].num(), 2);
	EXPECT_EQ(queue["capacity"].num(), 8);
	EXPECT_EQ(queue["refused"].num(), 2);
}

TEST(Counting, UnsignaledSendsHoldTheirPlacesUntilALaterOneCompletes)
{
	vs::Verbs job(2);

	job.pair().post(0).post(0).post(0, "flags=2").complete(0).post(0).post(0);
	EXPECT_EQ(row_of(figures_of(job)["queues"], "kind", "send")["high_water"].num(), 3);
}

TEST(Counting, LostCompletionsDoNotFillAQueue)
{
	vs::Verbs job(2);

	job.pair().post(0, "flags=2 wr_id=1").post(0, "flags=2 wr_id=2").lose(0, 2);
	job.post(0, "flags=2 wr_id=3").complete(0, "wr_id=3");

	vs::Json figures = figures_of(job);

	EXPECT_EQ(row_of(figures["queues"], "kind", "send")["high_water"].num(), 2);
	EXPECT_TRUE(vs::contains(figures["notes"].dump(), "2 lost events"));
}

TEST(Counting, TheMatrixFollowsTheDataEvenToAnEndThatConnectsLater)
{
	vs::Verbs job(3);

	job.connect(0, 1).post(0).connect(1, 0);
	job.post(0, "opcode=IBV_WR_RDMA_READ sge_length=300 rkey=0x101 remote_addr=0x1000");
	job.connect(2, 7).post(2);

	vs::Json figures = figures_of(job);

	EXPECT_EQ(columns(figures["matrix"], { "from", "to", "work_requests", "verbs_bytes" }),
		  "0 1 1 2000; 1 0 1 300");
	EXPECT_TRUE(vs::contains(figures["notes"].dump(), "lacks 1 work request"));
}

TEST(Counting, DatagramsCountWithoutTheirHeader)
{
	vs::Verbs job(2, "IBV_QPT_UD");

	job.on(0, "ah_create ah=9 dlid=2").post(0, "ah=9 remote_qpn=0x11 remote_qkey=7");
	job.complete(1, "opcode=IBV_WC_RECV wr_id=99 src_qp=0x10 byte_len=2040");
	EXPECT_EQ(columns(figures_of(job)["matrix"], { "from", "to", "verbs_bytes" }), "0 1 2000");
}

TEST(Counting, LatenciesAreOfSuccessesAndErrorsAreCountedApart)
{
	vs::Verbs job(2);

	job.pair().post(0, "flags=2").after(0.25).complete(0);
	job.after(0.25).complete(1, "opcode=IBV_WC_RECV wr_id=99 byte_len=2000");
	job.post(0, "flags=2").after(9).fail(0, "RETRY_EXC_ERR").fail(0, "WR_FLUSH_ERR");

	vs::Json figures = figures_of(job), latencies = figures["latencies"];

	EXPECT_EQ(row_of(latencies, "completion", "IBV_WC_SEND")["max_ns"].num(), 250001000);
	EXPECT_EQ(row_of(latencies, "completion", "delivery")["p50_ns"].num(), 500002000);
	EXPECT_EQ(columns(figures["verbs"], { "completions", "errors", "flushed" }),
		  "3 1 1; 1 0 0");
}

TEST(Counting, RegisteringOneRangeAgainIsChurn)
{
	vs::Verbs job(1);

	for (int mr = 10; mr < 14; mr++) {
		job.on(0,
		       vs::format("mr_reg mr=%d verb=ibv_reg_mr pd=3 addr=0x9000 length=8192", mr));
		job.on(0, vs::format("destroy verb=ibv_dereg_mr object=%d", mr));
	}
	job.on(0, "mr_reg verb=ibv_reg_mr pd=3 addr=0x9000 length=8192 error=12");
	EXPECT_EQ(columns(figures_of(job)["registrations"],
			  { "registered", "deregistered", "repeated", "failed",
			    "most_pinned_bytes" }),
		  "5 4 3 1 12288");
}

TEST(Counting, QuantilesAreGoodToASixteenth)
{
	for (int64_t step : { 1LL, 7LL, 1000003LL, INT64_MAX / 1000 + 0LL }) {
		std::vector<int64_t> durations;

		for (int64_t i = 1; i <= 1000; i++)
			durations.push_back(i * step);
		for (unsigned percent : { 1, 50, 90, 99, 100 }) {
			int64_t exact = step * 10 * percent;

			EXPECT_LE(std::abs(vs_quantile_of(durations.data(), 1000, percent) - exact),
				  exact / 16);
		}
	}
}

TEST(Counting, NonsenseStillGivesADocumentWithNoNegativeFigure)
{
	for (unsigned round = 1; round <= 100; round++) {
		vs::Verbs job(3, "IBV_QPT_RC", "", vs::Verbs::UNDER_MPI);
		unsigned seed = round;

		job.pair();
		for (int i = 0; i < 2000; i++)
			vs_script_noise(job.script(), job.pass(1e-4).now(), &seed);

		vs::Json figures = figures_of(job);

		EXPECT_GT(figures["coverage"]["events"].num(), 1000);
		EXPECT_FALSE(vs::contains(vs_eavesdropped(), "\": -")) << vs_eavesdropped();
	}
}
