// The figures of UCX, libfabric, mlx5 and NCCL, on made-up events.
#include "tests/stats/scripted.hpp"

using vs::columns, vs::figures_of, vs::format, vs::row_of;

// Two ranks. Each has the endpoint 1, and the other as the peer 2.
struct Pair : vs::Job {
	explicit Pair(const std::string &library) : Job(2, false), library(library)
	{
		bool is_ucx = library == "ucp";

		for (int rank : { 0, 1 })
			on(rank, is_ucx ? "worker" : "endpoint",
			   format("endpoint=1 address=%d send_queue=1 recv_queue=1 transport=%s",
				  10 + rank, is_ucx ? "" : "verbs;ofi_rxm"));
		for (int rank : { 0, 1 })
			on(rank, is_ucx ? "ep" : "peer",
			   format("peer=2 endpoint=1 address=%d", 11 - rank));
	}

	Pair &on(int rank, const std::string &name, const std::string &fields)
	{
		event(rank, library + "_" + name + " " + fields);
		return *this;
	}

	// Each rank gets the interface `id`, and the UCT endpoint `id` + 1 to the other's.
	void connect(int id, const std::string &names)
	{
		for (int rank : { 0, 1 }) {
			event(rank, format("uct_iface iface=%d worker=1 ", id) + names);
			event(rank, format("uct_address iface=%d address=%d", id, 100 * id + rank));
		}
		for (int rank : { 0, 1 })
			event(rank, format("uct_connect ep=%d iface=%d address=%d", id + 1, id,
					   100 * id + 1 - rank));
	}

	std::string library;
};

TEST(LayerCounting, EachTransportAndDeviceHasWhatItCarried)
{
	Pair job("ucp");

	job.connect(10, "transport=rc_mlx5 device=mlx5_0:1");
	job.connect(20, "transport=rc_mlx5 device=mlx5_1:1");
	job.connect(30, "transport=tcp device=eth0");
	job.event(0, "uct_post function=uct_ep_am_short ep=11 step=eager bytes=16");
	job.event(1, "uct_arrival iface=10 step=eager bytes=16");
	job.event(0, "uct_full function=uct_ep_am_bcopy ep=11");
	job.event(0, "uct_post function=uct_ep_am_bcopy ep=11 step=rts bytes=40");
	job.event(1, "uct_post function=uct_ep_get_zcopy ep=21 op=7 bytes=9000").pass(0.5);
	job.event(1, "uct_done op=7");
	job.event(0, "uct_error iface=10 ep=11 status=-80 text=timeout");

	vs::Json figures = figures_of(job);
	vs::Json get = row_of(figures["operations"], "call", "uct_ep_get_zcopy");

	EXPECT_EQ(columns(figures["transports"],
			  { "rank", "device", "posts", "bytes", "eager", "rendezvous", "refused",
			    "errors", "addressed", "arrived" }),
		  "0 mlx5_0:1 2 56 1 1 1 1 0 0; 1 mlx5_1:1 1 9000 0 0 0 0 0 0; 1 mlx5_0:1 0 0 0 0 "
		  "0 0 2 1");
	EXPECT_EQ(columns(figures["routes"],
			  { "rank", "peer", "transport", "bytes_sent", "bytes_fetched" }),
		  "0 1 rc_mlx5 56 0; 1 0 rc_mlx5 0 9000");
	EXPECT_EQ(get["completed"].num(), 1);
	EXPECT_NEAR(get["max_ns"].num(), 5e8, 1e4);
	EXPECT_EQ(figures["notes"].dump().find("no traffic"), std::string::npos);
}

TEST(LayerCounting, ACompletionAfterAGapIsNotTimed)
{
	Pair job("ucp");

	job.connect(10, "transport=cma device=memory");
	job.event(0, "uct_post function=uct_ep_put_zcopy ep=11 op=7 bytes=9000").lose(0, 2);
	job.event(0, "uct_done op=7");
	EXPECT_EQ(columns(figures_of(job)["operations"], { "posts", "completed", "max_ns" }),
		  "1 0 null");
}

TEST(LayerCounting, ARefusedPostIsNoMessageAndAReadFollowsItsData)
{
	Pair job("fi");
	const std::string send =
		"op=1 function=fi_tsend kind=tagged-send endpoint=1 peer=2 tag=5 bytes=100";

	job.on(0, "post", send).on(0, "done", "op=1 outcome=refused");
	job.on(0, "post", send).on(0, "done", "op=1");
	job.on(1, "post",
	       "op=1 function=fi_trecv kind=tagged-receive endpoint=1 tag=5 mask=-1 bytes=999");
	job.on(1, "done", "op=1 bytes=-1"); // as a CQ without lengths has it
	job.on(0, "post", send).on(0, "error", "endpoint=1 peer=2 op=1 text=broken");
	job.on(0, "done", "op=1 outcome=failed");
	job.on(0, "post", "op=1 function=fi_read kind=read endpoint=1 peer=2 bytes=64");

	vs::Json figures = figures_of(job);

	EXPECT_EQ(columns(figures["libraries"],
			  { "rank", "library", "messages_sent", "bytes_sent", "bytes_received",
			    "one_sided", "refused", "errors" }),
		  "0 libfabric 2 200 0 1 1 1; 1 libfabric 0 0 100 0 0 0");
	EXPECT_EQ(columns(figures["transports"], { "rank", "transport", "posts", "eager", "refused",
						   "errors", "addressed", "arrived" }),
		  "0 verbs;ofi_rxm 3 null 1 1 0 0; 1 verbs;ofi_rxm 0 null 0 0 2 1");
	EXPECT_EQ(columns(figures["matrix"],
			  { "from", "to", "messages", "operations", "operation_bytes" }),
		  "0 1 0 2 200; 1 0 0 1 64");
	EXPECT_EQ(row_of(figures["operations"], "call", "delivery")["completed"].num(), 1);
}

TEST(LayerCounting, EachRunOfEmptyPollsCountsOnce)
{
	Pair job("ucp");

	for (const char *report : { "since_ns=1 empty_polls=100", "since_ns=1 empty_polls=250",
				    "since_ns=9 empty_polls=30" })
		job.on(0, "polling", std::string("queue=1 ") + report);
	EXPECT_EQ(columns(figures_of(job)["libraries"], { "rank", "empty_polls" }), "0 280");
}

TEST(LayerCounting, SaysWhatItCannotPlaceOrSee)
{
	Pair job("ucp");

	job.on(0, "library", "version=1.90.0 unseen=no-transports");
	job.on(0, "ep", "peer=3 endpoint=1 address=77");
	job.on(0, "post", "op=1 kind=tagged-send endpoint=1 peer=3 bytes=8");

	vs::Json figures = figures_of(job);

	EXPECT_EQ(figures["matrix"].size() + figures["transports"].size(), 0U);
	EXPECT_TRUE(vs::contains(figures["notes"].dump(), "lacks 1 operation of UCX")) << figures;
	EXPECT_TRUE(vs::contains(figures["notes"].dump(), "UCX: no-transports")) << figures;
}

TEST(LayerCounting, AQpWhosePostsAreUnseenIsNotIdle)
{
	vs::Verbs job(2, "IBV_QPT_RC");

	job.pair();
	for (int rank : { 0, 1 })
		job.on(rank, "mlx5_direct object=5");
	job.on(1, "mlx5_error qp=5 syndrome=0x15");

	vs::Json figures = figures_of(job);

	EXPECT_EQ(columns(figures["direct_qps"], { "rank", "peer", "error" }),
		  "1 0 IBV_WC_RETRY_EXC_ERR; 0 1 null");
	EXPECT_EQ(columns(figures["queues"], { "kind" }).find("send"), std::string::npos);
	EXPECT_TRUE(vs::contains(figures["notes"].dump(), "2 QPs with unseen posts")) << figures;
	EXPECT_FALSE(vs::contains(figures["notes"].dump(), "no traffic")) << figures;
}

TEST(LayerCounting, NcclShowsAMemberThatCalledLess)
{
	vs::Job job(2, false);
	const std::string call = "nccl_post comm=1 count=8 datatype=ncclInt64 peer=-1 function=";

	for (int rank : { 0, 1 }) {
		job.event(rank, format("nccl_comm comm=1 key=9 rank=%d size=2 name=model", rank));
		job.event(rank, call + "ncclAllReduce op=1 number=1");
	}
	job.event(0, call + "ncclAllReduce op=2 number=2")
		.event(0, call + "ncclAllGather op=3 number=3");
	EXPECT_EQ(columns(figures_of(job)["nccl"], { "communicator", "name", "members", "function",
						     "calls", "bytes", "fewest", "most" }),
		  "1 model 2 ncclAllReduce 3 192 1 2; 1 model 2 ncclAllGather 1 64 0 1");
}
