// What the analyzers make of readings, on made-up events: faults, and the look-alikes that are
// none.
#include "tests/unit/verbs_job.hpp"

using namespace vs;

namespace
{

const std::string SEND = "opcode=IBV_WR_SEND bytes=2000 ";
const std::string WRITE = "opcode=IBV_WR_RDMA_WRITE bytes=64 remote_addr=0x1000 ";

// The ranks drive the rings of their QPs and CQs.
struct Direct : Verbs {
	explicit Direct(Mpi mpi = NO_MPI) : Verbs(2, "IBV_QPT_RC", "vendor=0x02c9", mpi)
	{
		for (int rank : { 0, 1 })
			on(rank, "mlx5_direct object=5").on(rank, "mlx5_direct object=2");
	}

	Direct &finds(int rank, const std::string &wqe, const std::string &counts = "")
	{
		on(rank, "mlx5_queue qp=5 send_doorbell=1 " + counts)
			.on(rank, "mlx5_wqe qp=5 " + wqe);
		return *this;
	}

	// Rank 0's send has failed, and it gives up.
	std::string fails(const std::string &wqe, const std::string &error)
	{
		after(1);
		finds(0, wqe).on(0, "mlx5_error qp=5 " + error);
		return exits(0, 1).exits(1, 0).says();
	}

	// Rank 1 waits for a message that rank 0 has sent, and rank 0 for the answer.
	Direct &awaits_answer()
	{
		call(0, send(1, 1)).block(0, recv(1, 2)).block(1, recv(0, 1));
		return captured();
	}

	Direct &captured()
	{
		pass(5).recorder("capture trigger=hang-timeout");
		return *this;
	}

	std::string with_psns(int sent_by_0, int received_by_1)
	{
		on(0, format("mlx5_state qp=5 state=IBV_QPS_RTS next_send_psn=%d", sent_by_0));
		on(1,
		   format("mlx5_state qp=5 state=IBV_QPS_RTS next_receive_psn=%d", received_by_1));
		return recorder("job_ending trigger=hang-timeout").says();
	}

	bool shows(const std::string &part)
	{
		std::ostringstream text;

		text << verdict();
		return contains(text.str(), part);
	}
};

TEST(Readings, AnErrorCqeProvesAsMuchAsACompletion)
{
	Direct job;

	job.connect(0, 1, "dest_qp_num=0x99 via=DEVX").connect(1, 0);
	EXPECT_EQ(job.fails(SEND, "syndrome=0x15 vendor_err=0x81"),
		  "failed: qp-misconnected/qpn 0");
	EXPECT_EQ(job.root("confidence"), "proven");
	for (const char *part : { "transport retry count exceeded", "no acknowledgement came",
				  "mlx5dv_devx_obj_modify", "send ring", "2000 bytes" })
		EXPECT_TRUE(job.shows(part)) << part;
	EXPECT_FALSE(job.shows("ibv_post_send"));
}

TEST(Readings, AQpWhoseEarlierSendsWereAcknowledgedIsNotMisconnected)
{
	Direct job;

	job.connect(0, 1, "dest_qp_num=0x99").connect(1, 0, "dest_qp_num=0x98");
	EXPECT_EQ(job.fails(SEND + "index=40", "index=40 syndrome=0x15"), "failed: unexplained");
}

TEST(Readings, AFailedWritesKeyIsLookedUp)
{
	Direct unknown, late, gone, opaque;

	unknown.pair();
	EXPECT_EQ(unknown.fails(WRITE + "rkey=0x555", "syndrome=0x13"),
		  "failed: remote-access/unknown-key 0");
	gone.pair().on(1, "destroy verb=ibv_dereg_mr object=4");
	EXPECT_EQ(gone.fails(WRITE + "rkey=0x101", "syndrome=0x13"),
		  "failed: remote-access/deregistered 1");
	// The write may have failed long before the region went.
	late.pair().on(1, "mr_reg mr=7 verb=ibv_reg_mr pd=3 addr=0x1000 iova=0x1000 length=64 "
			  "access=1 rkey=0x200");
	late.on(1, "destroy verb=ibv_dereg_mr object=7");
	EXPECT_EQ(late.fails(WRITE + "rkey=0x200", "syndrome=0x13"),
		  "failed: remote-access/rights 1");
	opaque.pair().on(1, "mr_reg mr=7 verb=mlx5dv_create_mkey pd=3 rkey=0x555");
	EXPECT_EQ(opaque.fails(WRITE + "rkey=0x555", "syndrome=0x13"), "failed: fabric 0,1");
}

TEST(Readings, OnlyTheDeviceCanSayThatAReceiveWasMissing)
{
	Direct told, seen_sender;

	told.pair();
	EXPECT_EQ(told.fails(SEND, "syndrome=0x16"), "failed: receiver-not-ready/rq 1");
	EXPECT_FALSE(contains(told.root("summary"), "in all"));
	// Rank 1 has posted one receive through verbs, and perhaps more past them.
	seen_sender.pair().post(0).post(0, "wr_id=2 flags=2").hang(2);
	EXPECT_FALSE(contains(seen_sender.says(), "receiver-not-ready"));
}

TEST(Readings, ARankThatSleepsOnItsOwnRingHasMissedNothing)
{
	Direct job;

	job.pair().post(0, "flags=2").after(0.1).on(1, "cq_arm cq=2").hang(2);
	EXPECT_FALSE(contains(job.says(), "missed-completion")) << job.verdict();
}

TEST(Readings, AnUnsignaledSendIsLostOnlyIfThePsnsDiffer)
{
	Direct lost(Verbs::UNDER_MPI), arrived(Verbs::UNDER_MPI), unshown(Verbs::UNDER_MPI);

	lost.pair();
	EXPECT_EQ(lost.awaits_answer().finds(0, SEND).with_psns(7, 5), "hung: fabric 0,1");
	arrived.pair();
	EXPECT_FALSE(contains(arrived.awaits_answer().finds(0, SEND).with_psns(7, 7), "fabric"));
	unshown.pair();
	EXPECT_EQ(unshown.awaits_answer().with_psns(7, 5), "hung: fabric 0,1");
}

TEST(Readings, AMisconnectionNeedsNoErrorCqe)
{
	Direct job(Verbs::UNDER_MPI);

	job.connect(0, 1, "dest_qp_num=0x99").connect(1, 0);
	EXPECT_EQ(job.awaits_answer().finds(0, SEND).with_psns(2, 0),
		  "hung: qp-misconnected/qpn 0");
}

TEST(Readings, ADeadlockStaysOneWithASendInFlightAndOldKeysInTheRing)
{
	Direct job(Verbs::UNDER_MPI);

	job.pair().on(1, "destroy verb=ibv_dereg_mr object=4");
	job.block(0, recv(1, 2)).block(1, recv(0, 1));
	EXPECT_EQ(job.captured().finds(0, WRITE + "rkey=0x101 awaited=1").with_psns(8, 7),
		  "hung: deadlock/cycle 0,1");
}

TEST(Readings, AQpThatIsClosedAfterItsFlushWasFailedByTheDevice)
{
	const std::string flush = "mlx5_error qp=5 syndrome=0x5", close = "qp_modify qp=5 mask=1 "
									  "state=IBV_QPS_ERR";
	Direct failed(Verbs::UNDER_MPI), closed(Verbs::UNDER_MPI), refusing(Verbs::UNDER_MPI);

	failed.pair().on(1, flush).on(1, close);
	EXPECT_EQ(failed.fails(SEND, "syndrome=0x15"), "failed: peer-qp-gone/error 1");
	EXPECT_EQ(failed.root("confidence"), "likely");
	EXPECT_TRUE(contains(failed.root("summary"), "the device put"));
	closed.pair().on(1, close).on(1, flush);
	EXPECT_EQ(closed.fails(SEND, "syndrome=0x15"), "failed: peer-qp-gone/error 1");
	EXPECT_TRUE(contains(closed.root("summary"), "rank 1 set the error state"));
	refusing.pair().on(1, flush);
	EXPECT_EQ(refusing.fails(WRITE + "rkey=0x555", "syndrome=0x13"),
		  "failed: remote-access/unknown-key 0");
}

TEST(Coverage, ListsTheLayerAndNamesWhatItCannotSee)
{
	Direct idle, used, tried_dc, on_dc, on_gpu;

	EXPECT_FALSE(idle.exits(0, 0).exits(1, 0).verdict()["coverage"]["layers"].size());
	used.pair().exits(0, 0).exits(1, 0);
	EXPECT_EQ(used.says(), "healthy");
	EXPECT_EQ(used.verdict()["coverage"]["layers"].at(0).str(), "mlx5");
	tried_dc.on(0, "mlx5_dct dct=9").on(0, "destroy verb=mlx5dv_devx_obj_destroy object=9");
	EXPECT_FALSE(tried_dc.shows("DC transport"));
	on_dc.on(0, "mlx5_dct dct=9");
	EXPECT_TRUE(on_dc.shows("DC transport"));
	on_gpu.on(1, "mlx5_queue qp=5 unreadable=1");
	EXPECT_TRUE(on_gpu.shows("rank 1: some mlx5 rings could not be read"));
}

} // namespace
