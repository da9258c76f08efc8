// The connection manager. Rank R listens at port 700R with id 20, and dials from 800R with id 21.
#include "tests/unit/verbs_job.hpp"

using namespace vs;

namespace
{

class Dialing : public Verbs
{
      public:
	explicit Dialing(const std::string &device = "") : Verbs(2, "IBV_QPT_RC", device)
	{
	}

	Dialing &cm(int rank, const std::string &function, const std::string &fields)
	{
		on(rank, "cm_call function=rdma_" + function + " " + fields);
		on(rank, "cm_call returned=1 function=rdma_" + function + " " + fields);
		return *this;
	}

	Dialing &hears(int rank, const std::string &type, const std::string &fields,
		       bool acks = true)
	{
		cm(rank, "get_cm_event", "")
			.on(rank, "cm_event type=RDMA_CM_EVENT_" + type + " " + fields);
		if (acks)
			cm(rank, "ack_cm_event",
			   fields.substr(0, fields.find(' ')) +
				   (type == "CONNECT_REQUEST" ? " value=4" : ""));
		return *this;
	}

	Dialing &listens(int rank)
	{
		return cm(rank, "listen", format("id=20 source=0.0.0.0:700%d", rank));
	}

	Dialing &dials(int rank, const std::string &more = "")
	{
		return cm(rank, "connect",
			  format("id=21 qp=5 source=h%d:800%d destination=h%d:700%d ", rank, rank,
				 !rank, !rank) +
				  more);
	}

	// The request gets id 22.
	Dialing &is_asked(int rank, bool acks = true)
	{
		return hears(rank, "CONNECT_REQUEST",
			     format("id=22 listen_id=20 source=h%d:700%d destination=h%d:800%d",
				    rank, rank, !rank, !rank),
			     acks);
	}

	Dialing &accepts(int rank)
	{
		return cm(rank, "accept", "id=22 qp=5")
			.hears(!rank, "ESTABLISHED", "id=21")
			.hears(rank, "ESTABLISHED", "id=22");
	}

	Dialing &rejects(int rank)
	{
		return cm(rank, "reject", "id=22").hears(!rank, "REJECTED", "id=21 status=28");
	}

	std::string says_once_stuck()
	{
		for (int rank : { 0, 1 })
			on(rank, "cm_call function=rdma_get_cm_event");
		return time_out().says();
	}

	std::string says_once_rank_0_fails()
	{
		return exits(0, 1).exits(1, 0).says();
	}
};

} // namespace

TEST(ConnectFailed, NoListenerBlamesThePassiveEndIfThereIsOne)
{
	EXPECT_EQ(Dialing()
			  .dials(0)
			  .hears(0, "REJECTED", "id=21 status=8")
			  .listens(1)
			  .says_once_rank_0_fails(),
		  "failed: connect-failed/no-listener 1");
	EXPECT_EQ(Dialing()
			  .listens(1)
			  .dials(0, "destination=h1:22811")
			  .hears(0, "REJECTED", "id=21 status=8")
			  .says_once_rank_0_fails(),
		  "failed: connect-failed/no-listener 0");
}

TEST(ConnectFailed, Rejected)
{
	EXPECT_EQ(Dialing().listens(1).dials(0).is_asked(1).rejects(1).says_once_rank_0_fails(),
		  "failed: connect-failed/rejected 1");
}

TEST(ConnectFailed, Unanswered)
{
	EXPECT_EQ(Dialing().listens(1).dials(0).is_asked(1).says_once_stuck(),
		  "hung: connect-failed/unanswered 1");
	EXPECT_EQ(Dialing()
			  .listens(1)
			  .dials(0)
			  .hears(0, "UNREACHABLE", "id=21 status=-110")
			  .says_once_rank_0_fails(),
		  "failed: connect-failed/unanswered 1");
}

TEST(ConnectFailed, Unresolved)
{
	EXPECT_EQ(Dialing()
			  .cm(0, "resolve_addr", "id=21 destination=h9:1")
			  .hears(0, "ADDR_ERROR", "id=21 status=-110")
			  .says_once_rank_0_fails(),
		  "failed: connect-failed/unresolved 0");
}

TEST(ConnectFailed, IsNotARejectionThatARetryMakesGood)
{
	Dialing job;

	job.dials(0)
		.hears(0, "REJECTED", "id=21 status=8")
		.listens(1)
		.dials(0)
		.is_asked(1)
		.accepts(1);
	EXPECT_EQ(job.says_once_stuck(), "hung: unexplained");
}

TEST(ConnectFailed, YieldsToTheDeathOfTheListener)
{
	Dialing job;

	job.listens(1).ends(1, "status=11");
	job.dials(0).hears(0, "REJECTED", "id=21 status=8").exits(0, 1);
	EXPECT_EQ(job.says(), "failed: rank-died/signal 1");
}

TEST(Crossover, ARejectThatComesFirstIsTakenAsFinal)
{
	Dialing job;

	job.listens(0).listens(1).dials(0).dials(1).is_asked(1).rejects(1);
	EXPECT_EQ(job.says_once_rank_0_fails(), "failed: connect-crossover 0,1");
	EXPECT_TRUE(contains(job.root("summary"),
			     "rank 0 took the rejection of its own request as final"));
}

TEST(Crossover, BeginsWhenTheAddressIsResolved)
{
	Dialing job;

	job.listens(0).listens(1).dials(1).cm(0, "resolve_addr", "id=21 destination=h1:7001");
	job.is_asked(0).rejects(0).dials(0).is_asked(1).rejects(1);
	EXPECT_EQ(job.says_once_rank_0_fails(), "failed: connect-crossover 0,1");
}

TEST(Crossover, TheSurvivorIsNeverUsed)
{
	Dialing job;

	job.listens(0).listens(1).dials(0).dials(1).is_asked(1).rejects(1).is_asked(0).accepts(0);
	EXPECT_EQ(job.says_once_stuck(), "hung: connect-crossover 0,1");
}

TEST(Acks, ARequestIsOwedByItsListener)
{
	for (bool acks : { false, true }) {
		Dialing job;

		job.listens(1).dials(0).is_asked(1, acks).accepts(1);
		job.on(1, "cm_call function=rdma_destroy_id id=20").time_out();
		EXPECT_EQ(job.says(), acks ? "hung: unexplained" : "hung: unacked-event/cm 1");
	}
}

// The QPs are never seen to leave INIT, and name no peer.
TEST(Iwarp, ItsEndsAreJoinedThroughTheConnectionManager)
{
	Dialing bad_key("transport=IBV_TRANSPORT_IWARP"), gone("transport=IBV_TRANSPORT_IWARP");

	bad_key.listens(1).dials(0).is_asked(1).accepts(1);
	bad_key.post(0, "opcode=IBV_WR_RDMA_WRITE remote_addr=0x1f00 rkey=0x101")
		.fail(0, "WR_FLUSH_ERR");
	EXPECT_EQ(bad_key.says_once_rank_0_fails(), "failed: remote-access/out-of-range 0");
	gone.listens(1).dials(0).is_asked(1).accepts(1).cm(1, "disconnect", "id=22 qp=5");
	gone.post(0).fail(0, "WR_FLUSH_ERR");
	EXPECT_EQ(gone.says_once_rank_0_fails(), "failed: peer-qp-gone/error 1");
}
