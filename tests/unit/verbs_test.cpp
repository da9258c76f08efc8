// Causes in verbs that the software device cannot stage, and the look-alikes that are none.
#include "tests/unit/verbs_job.hpp"

#include <cerrno>

using namespace vs;

static const std::string WRITE = "opcode=IBV_WR_RDMA_WRITE remote_addr=0x1000 rkey=0x101 ";
static const std::string RECEIVED = "opcode=IBV_WC_RECV wr_id=99 byte_len=2000 ";
static const std::string DEREGISTER = "destroy verb=ibv_dereg_mr object=4";
static const std::string DESTROY_QP = "destroy verb=ibv_destroy_qp object=5";

static std::string says_at_exit(Verbs &job)
{
	return job.exits(0, 1).exits(1, 0).says();
}

TEST(Access, AKeyThatWasGivenOutAgainIsStillTheOldRegions)
{
	Verbs job(2);

	job.pair().on(1, DEREGISTER);
	job.on(1, "mr_reg mr=7 verb=ibv_reg_mr pd=3 addr=0x9000 iova=0x9000 length=4096 access=15 "
		  "rkey=0x101");
	EXPECT_EQ(says_at_exit(job.post(0, WRITE).fail(0, "REM_ACCESS_ERR")),
		  "failed: remote-access/deregistered 1");
}

TEST(Access, ADeregistrationUnderARequestCountsOnlyIfItFails)
{
	Verbs failed(2), passed(2);

	failed.pair().post(0, WRITE).on(1, DEREGISTER).fail(0, "REM_ACCESS_ERR");
	EXPECT_EQ(says_at_exit(failed), "failed: remote-access/deregistered 1");
	passed.pair().post(0, WRITE).on(1, DEREGISTER).on(0, DEREGISTER);
	EXPECT_EQ(passed.exits(0, 0).exits(1, 0).says(), "healthy");
}

TEST(Access, IsNoCleanUpIfTheOwnerDiesOfIt)
{
	Verbs job(2);

	job.pair().on(1, DEREGISTER).post(0, WRITE);
	job.complete(1, "status=IBV_WC_WR_FLUSH_ERR wr_id=99").exits(1, 1);
	EXPECT_EQ(job.fail(0, "REM_ACCESS_ERR").exits(0, 1).says(),
		  "failed: remote-access/deregistered 1");
}

TEST(Access, NeedsNoPolledError)
{
	Verbs job(2);

	job.pair().post(0, WRITE + "remote_addr=0x1f00").exits(0, 0).exits(1, 0);
	EXPECT_EQ(job.says(), "failed: remote-access/out-of-range 0");
	EXPECT_TRUE(contains(job.root("summary"), "ends 1744 bytes after it"));
	EXPECT_TRUE(contains(job.root("advice"), "advertised"));
}

TEST(Access, IsNotAKeyThatIsNeverLookedAt)
{
	Verbs job(2);

	job.pair().post(0, WRITE + "rkey=0 sge_length=0").post(0, WRITE + "flags=8 sge_lkey=0");
	EXPECT_EQ(job.hang(0).says(), "running");
}

TEST(Access, FollowsAWindowUntilItIsInvalidated)
{
	for (bool invalidated : { false, true }) {
		Verbs job(2);

		job.pair().on(1, "mw_alloc mw=8 pd=3");
		job.on(1, "mw_bind qp=5 mw=8 mr=4 rkey=0x777 addr=0x1000 length=2048 access=2");
		if (invalidated)
			job.post(1, "opcode=IBV_WR_LOCAL_INV rkey=0x777 sge_length=0");
		job.post(0, WRITE + "rkey=0x777").exits(0, 0).exits(1, 0);
		EXPECT_EQ(job.says(),
			  invalidated ? "failed: remote-access/deregistered 1" : "healthy");
	}
}

TEST(Access, AnUnreliableWriteFailsWithoutAWord)
{
	Verbs job(2, "IBV_QPT_UC");

	job.pair().on(1, DEREGISTER).post(0, WRITE + "flags=2").complete(0).hang(2);
	EXPECT_EQ(job.says(), "hung: remote-access/deregistered 1");
}

TEST(Access, AValidKeyThatIsRefusedPointsBelowVerbs)
{
	Verbs job(2, "IBV_QPT_RC", "vendor=0x2c9");

	job.pair().post(0, WRITE).fail(0, "REM_ACCESS_ERR vendor_err=0x88");
	EXPECT_EQ(says_at_exit(job), "failed: fabric 0,1");
	EXPECT_EQ(job.root("confidence"), "likely");
	EXPECT_TRUE(contains(job.root("evidence"), "vendor_err 0x88 (mlx5: the peer refused"));
}

TEST(Access, IsNotForgottenAmongThousandsOfRegions)
{
	Verbs job(2);

	job.pair();
	for (int i = 0; i < 9000; i++)
		job.on(1, format("mr_reg mr=%d verb=ibv_reg_mr pd=3 addr=0x1000 iova=0x1000 "
				 "length=4096 access=15 "
				 "lkey=%d rkey=%d",
				 10 + i, 0x1000 + i % 200, 0x1000 + i % 200))
			.on(1, format("destroy verb=ibv_dereg_mr object=%d", 10 + i));
	job.post(0, WRITE + "rkey=0x1007").fail(0, "REM_ACCESS_ERR");
	EXPECT_EQ(says_at_exit(job), "failed: remote-access/deregistered 1");
}

TEST(Datagrams, NeedRoomForTheHeader)
{
	Verbs job(2, "IBV_QPT_UD");

	job.on(0, "ah_create ah=9 dlid=2")
		.post(0, "ah=9 remote_qpn=0x11 remote_qkey=7 sge_length=4096");
	EXPECT_EQ(job.fail(1, "LOC_LEN_ERR wr_id=99").hang(2).says(),
		  "hung: recv-buffer-too-small 1");
	EXPECT_TRUE(contains(job.root("advice"), "4136 bytes"));
}

TEST(Datagrams, AreDroppedWhereNoReceiveIsPosted)
{
	Verbs job(2, "IBV_QPT_UD");
	std::string send = "ah=9 remote_qpn=0x11 remote_qkey=7";

	job.on(0, "ah_create ah=9 dlid=2").post(0, send);
	job.complete(1, RECEIVED + "byte_len=2040 src_qp=0x10").post(0, send).after(0.1).receive(1);
	EXPECT_EQ(job.hang(2).says(), "hung: receiver-not-ready/rq 1");
}

static std::string verdict_on_repeats(bool are_answered)
{
	Verbs job(2, "IBV_QPT_UD");

	job.on(0, "ah_create ah=9 dlid=2").on(1, "ah_create ah=9 dlid=1");
	for (int i = 0; i < 5; i++) {
		job.post(0, "ah=9 remote_qpn=0x11 remote_qkey=7").after(0.3);
		job.complete(1, RECEIVED + "byte_len=2040 src_qp=0x10").receive(1);
		if (are_answered)
			job.post(1, "ah=9 remote_qpn=0x10 remote_qkey=7")
				.complete(0, RECEIVED + "byte_len=2040 src_qp=0x11")
				.receive(0);
	}
	return job.hang(2).says();
}

TEST(Datagrams, ThatAreRepeatedInVainAreIgnored)
{
	EXPECT_EQ(verdict_on_repeats(false), "hung: delivered-but-ignored 1");
	EXPECT_EQ(verdict_on_repeats(true), "hung: unexplained");
}

TEST(Peers, AStraySendAtTeardownIsNoHarm)
{
	Verbs job(2);

	EXPECT_EQ(job.pair().on(1, DESTROY_QP).exits(1, 0).post(0).exits(0, 0).says(), "healthy");
}

TEST(Peers, ASendThatOutwaitsALatePeerIsNoHarm)
{
	Verbs job(2);

	job.connect(0, 1)
		.post(0, "flags=2")
		.after(0.2)
		.connect(1, 0)
		.complete(0)
		.complete(1, RECEIVED);
	EXPECT_EQ(job.exits(0, 0).exits(1, 0).says(), "healthy");
}

TEST(Peers, CleaningUpBeforeAFailingExitIsNotTheCause)
{
	Verbs job(2);

	job.pair().on(1, DESTROY_QP).exits(1, 3).post(0).after(0.5).fail(0, "RETRY_EXC_ERR");
	EXPECT_EQ(job.exits(0, 1).says(), "failed: rank-died/exit 1");
}

TEST(Peers, AQpThatWasResetAndConnectedAnewHasLostItsPlace)
{
	Verbs job(2);

	job.pair().post(0, "flags=2").complete(0).complete(1, RECEIVED);
	job.on(1, format("qp_modify qp=5 mask=%d", IBV_QP_STATE)).connect(1, 0).receive(1);
	EXPECT_EQ(says_at_exit(job.post(0).fail(0, "RETRY_EXC_ERR")),
		  "failed: peer-qp-gone/reset 1");
}

TEST(Peers, OneThatIsNotInTheTraceIsABlindSpot)
{
	Verbs job(1);

	job.connect(0, 7).post(0).fail(0, "RETRY_EXC_ERR").exits(0, 1);
	EXPECT_EQ(job.says(), "failed: unexplained");
	EXPECT_TRUE(contains(job.verdict()["coverage"]["blind_spots"].dump(), "not in the trace"));
}

TEST(Starvation, YieldsOnlyToACrashThatKeptTheReceiverBusy)
{
	for (bool is_its_peer : { true, false }) {
		Verbs job(3);

		job.pair().post(0).post(0).complete(1, RECEIVED);
		job.on(1, "qp_create qp=7 context=1 pd=3 qpn=0x77 send_cq=2 recv_cq=2 "
			  "type=IBV_QPT_RC");
		if (is_its_peer)
			job.connect(1, 2, "qp=7")
				.connect(2, 1, "dest_qp_num=0x77")
				.receive(1, "queue=7");
		job.on(1, "verb_wait verb=ibv_get_cq_event object=6").after(3).ends(2, "status=11");
		EXPECT_EQ(job.pass(3).recorder("job_ending").says(),
			  is_its_peer ? "hung: rank-died/signal 2"
				      : "hung: rank-died/signal 2 + receiver-not-ready/rq 1");
	}
}

TEST(Starvation, BlamesAllOfARing)
{
	Verbs job(2);

	job.pair().post(0).post(1).complete(0, RECEIVED).complete(1, RECEIVED).post(0).post(1);
	EXPECT_EQ(job.hang(2).says(), "hung: receiver-not-ready/rq 0,1");
}

static Verbs &poll_in_vain(Verbs &job, int tenths)
{
	for (int tenth = 1; tenth <= tenths; tenth++)
		for (int rank : { 0, 1 })
			job.after(0.05).on(rank,
					   format("cq_polling cq=2 empty_polls=%d since_ns=%lld",
						  1000 * tenth, job.now()));
	return job.after(0.01);
}

static Verbs &give_up(Verbs &job, int rank, bool cleans_up)
{
	return (cleans_up ? job.on(rank, DESTROY_QP).after(0.01) : job).exits(rank, 1);
}

TEST(GivingUp, HidesNoCauseByCleaningUp)
{
	for (int tired : { 0, 1 })
		for (bool cleans_up : { false, true }) {
			Verbs starved(2), lost(2);

			starved.pair().post(0).complete(1, RECEIVED);
			lost.pair();
			for (Verbs *job : { &starved, &lost }) {
				give_up(poll_in_vain(job->post(0, "flags=2"), 9), tired, cleans_up);
				if (tired)
					job->after(0.5).fail(0, "RETRY_EXC_ERR");
				give_up(*job, !tired, cleans_up);
			}
			SCOPED_TRACE(format("rank %d, clean-up %d", tired, cleans_up));
			EXPECT_EQ(starved.says(), "failed: receiver-not-ready/rq 1");
			EXPECT_EQ(lost.says(), "failed: fabric 0,1");
		}
}

TEST(GivingUp, HidesNoOverrunByCleaningUp)
{
	for (bool cleans_up : { false, true }) {
		Verbs job(2);

		job.pair();
		for (int i = 0; i < 40; i++)
			job.post(0, WRITE + "flags=2");
		for (int i = 0; i < 16; i++)
			job.complete(0);
		give_up(poll_in_vain(job, 9), 0, cleans_up);
		EXPECT_EQ(job.exits(1, 1).says(), "failed: cq-overrun 0") << cleans_up;
	}
}

TEST(GivingUp, HidesNoRefusalThoughTheLastPollsOfTheFirstToGoAreLost)
{
	Verbs job(2);

	job.pair().receive(0).post(0, "flags=2");
	job.on(0, format("post_failed verb=ibv_post_send queue=5 wqe=1 count=1 error=%d", EINVAL));
	poll_in_vain(job.receive(0), 9).lose(1, 1);
	job.on(1, "process_exit how=exit code=1 setup_seq=9").ends(1, "status=256");
	EXPECT_EQ(job.exits(0, 1).says(), "failed: post-rejected 0");
}

TEST(GivingUp, ExplainsTheSendsThatComeTooLate)
{
	for (bool cleans_up : { false, true }) {
		Verbs job(2);

		give_up(poll_in_vain(job.pair(), 9), 1, cleans_up);
		job.post(0, "flags=2").after(0.5).fail(0, "RETRY_EXC_ERR");
		EXPECT_EQ(job.exits(0, 1).says(), "failed: rank-died/exit 1") << cleans_up;
	}
}

TEST(GivingUp, DoesNotExcuseAQpDestroyedWhileItWaited)
{
	Verbs job(2);

	poll_in_vain(job.pair(), 3).on(1, DESTROY_QP).post(0, "flags=2");
	EXPECT_EQ(poll_in_vain(job, 6).exits(1, 1).exits(0, 1).says(),
		  "failed: peer-qp-gone/destroyed 1");
}

TEST(Starvation, IsNotAReceiverThatIsStillAtWorkInALiveJob)
{
	Verbs job(2);

	job.pair().post(0).complete(1, RECEIVED).post(0, "flags=2");
	job.on(0, "verb_wait verb=ibv_get_cq_event object=6").after(3).stay_live();
	EXPECT_EQ(job.says(), "running");
}

TEST(Fabric, IsNamedWhenReceivesAreFlushedAsTheRetriesRunOut)
{
	for (double seconds : { 0.1, 0.6, 5.0 }) {
		Verbs job(2);

		job.on(0, "cq_create cq=7 context=1 cqe=16");
		job.on(0, "qp_create qp=8 context=1 pd=3 qpn=0x30 type=IBV_QPT_RC send_cq=7 "
			  "recv_cq=2 max_send_wr=8 max_recv_wr=2");
		job.on(0, format("qp_modify qp=8 mask=%d state=IBV_QPS_INIT port=1",
				 IBV_QP_STATE | IBV_QP_PORT));
		job.connect(0, 1, "qp=8 timeout=14 retry_cnt=7").connect(1, 0, "dest_qp_num=0x30");
		job.receive(0, "queue=8 wqe=1").post(0, "qp=8").after(seconds);
		job.fail(0, "WR_FLUSH_ERR qpn=0x30 wr_id=99").exits(0, 1).exits(1, 1);
		EXPECT_EQ(contains(job.says(), "fabric 0,1"), seconds == 0.6) << job.says();
	}
}

TEST(Fabric, IsNamedWhenTheSenderSleepsOnAnArmedCq)
{
	EXPECT_EQ(Verbs(2).pair().post(0, "flags=2").hang(2).says(), "hung: fabric 0,1");
}

// Rank 1's send has arrived. The link is cut before its acknowledgement, and before the answer.
TEST(CutLink, ASendThatArrivedNeedNotHaveCompleted)
{
	Verbs job(2);

	job.pair().post(0).post(1, "flags=2").on(1, "cq_event cq=2").on(1, "cq_arm cq=2");
	job.complete(1, RECEIVED).receive(1).complete(0, RECEIVED).receive(0).post(0, "flags=2");
	job.hang(2).recorder("port_counter device=hca0 port=1 name=completer_retry_err rise=99");
	EXPECT_EQ(job.says(), "hung: fabric 0,1");
}

// Rank 1 writes its sends straight to the ring, and is killed before it polls their time-out.
TEST(CutLink, APeerMayHaveTimedOutOnASendThatIsNotSeen)
{
	for (const std::string event : { "LAST_WQE_REACHED", "FATAL" }) {
		Verbs job(2);

		job.pair().on(1, "mlx5_direct object=5").post(0, "flags=2").after(0.5);
		job.on(1, "async_event context=1 object=5 type=IBV_EVENT_QP_" + event);
		job.after(0.003).fail(0, "RETRY_EXC_ERR").exits(0, 1);
		EXPECT_EQ(job.says(),
			  event == "FATAL" ? "failed: peer-qp-gone/error 1" : "failed: fabric 0,1");
	}
}

static Verbs &fill(Verbs &job, int rank)
{
	job.receive(rank).receive(rank);
	return job.on(rank, format("post_failed verb=ibv_post_recv queue=5 wqe=3 count=1 error=%d",
				   ENOMEM));
}

TEST(Refusals, FillingAQueueToTheBrimIsNoFault)
{
	Verbs fatal(2), bystander(2);

	EXPECT_EQ(says_at_exit(fill(fatal.pair(), 0)), "failed: recv-queue-full/rq 0");
	fill(bystander.pair(), 0).post(1, WRITE + "rkey=0x999").fail(1, "REM_ACCESS_ERR");
	EXPECT_EQ(bystander.exits(1, 1).exits(0, 1).says(), "failed: remote-access/unknown-key 1");
}

TEST(Refusals, ASendInFlightDoesNotExcuseOneThatIsTooLarge)
{
	Verbs job(2);

	job.pair().post(0, WRITE + "flags=2");
	job.post(0, WRITE + "flags=10 sge_length=4096");
	job.on(0, format("post_failed verb=ibv_post_send queue=5 wqe=2 count=1 error=%d", EINVAL));
	EXPECT_EQ(job.complete(0).hang(2).says(), "hung: post-rejected/inline-size 0");
	EXPECT_TRUE(contains(job.root("evidence"), "4096 inline bytes"));
}

TEST(Refusals, AFullSendQueueYieldsToWhatEndedTheJobMeanwhile)
{
	Verbs job(2);

	job.pair().post(0, WRITE + "flags=2").post(0, WRITE + "flags=2");
	job.on(0, format("post_failed verb=ibv_post_send queue=5 wqe=2 count=1 error=%d", ENOMEM));
	job.on(1, "mr_reg verb=ibv_reg_mr pd=3 addr=0x8000 length=8192 access=1 error=14");
	EXPECT_EQ(job.exits(1, 1).exits(0, 1).says(), "failed: registration-failed/invalid 1");
}

static std::string verdict_on_registration(const std::string &fields)
{
	Verbs job(2);

	return says_at_exit(job.on(
		0, "mr_reg verb=ibv_reg_mr pd=3 addr=0x8000 length=8192 access=1 " + fields));
}

TEST(Refusals, TellTheLimitsOfRegistrationApart)
{
	EXPECT_EQ(verdict_on_registration("error=12 memlock=8192 mappings=90 max_mappings=65530"),
		  "failed: registration-failed/memlock 0");
	EXPECT_EQ(
		verdict_on_registration("error=12 memlock=8192 mappings=65530 max_mappings=65530"),
		"failed: registration-failed/map-count 0");
	EXPECT_EQ(verdict_on_registration("error=14"), "failed: registration-failed/invalid 0");
}

TEST(Refusals, ADeviceThatTakesNoRegionIsNotTheMemlockLimit)
{
	Verbs job(2);

	job.on(0, DEREGISTER).on(0, "device_open context=11 device=hca1 max_pd=8 max_mr=0");
	job.on(0, "pd_alloc pd=13 context=11");
	job.on(0, "mr_reg verb=ibv_reg_mr pd=13 length=16384 access=1 error=12 memlock=8192");
	EXPECT_EQ(says_at_exit(job), "failed: setup-rejected/capacity 0");
}

TEST(Refusals, OneThatARetryMadeGoodIsNotBlamedForALaterExit)
{
	Verbs job(2);

	job.on(0, "mr_reg verb=ibv_reg_mr pd=3 length=8192 error=12 memlock=8192")
		.on(0, DEREGISTER);
	job.on(0, "mr_reg mr=7 verb=ibv_reg_mr pd=3 length=8192");
	EXPECT_EQ(says_at_exit(job), "failed: rank-died/exit 0");
}

TEST(Refusals, AnAddressThatNothingAnswersIsUnreachable)
{
	Verbs job(2);

	job.on(0, format("qp_modify qp=5 mask=%d state=IBV_QPS_RTR is_global=1 sgid=fd0::0 "
			 "dgid=fd9::9 error=%d",
			 IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				 IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
			 ETIMEDOUT));
	EXPECT_EQ(says_at_exit(job), "failed: setup-rejected/unreachable 0");
	EXPECT_TRUE(contains(job.root("summary"), "fd9::9"));
}

TEST(Overrun, IsProvenByItsEvent)
{
	Verbs job(2);

	job.pair().post(0, WRITE).on(0, "async_event context=1 type=IBV_EVENT_CQ_ERR object=2");
	EXPECT_EQ(says_at_exit(job), "failed: cq-overrun 0");
	EXPECT_EQ(job.root("confidence"), "proven");
}

TEST(Overrun, IsNotASmallCqThatIsPolledInTime)
{
	Verbs job(2);

	job.pair();
	for (int i = 0; i < 40; i++)
		job.post(0, WRITE + "flags=2");
	for (int i = 0; i < 40; i++)
		job.complete(0);
	EXPECT_EQ(job.hang(2).says(), "hung: unexplained");
}

TEST(Ports, OneThatComesBackInTimeOrIsNotUsedIsNoFault)
{
	Verbs bounced(2), spare(2);
	std::string event = "async_event context=1 port=1 type=IBV_EVENT_PORT_";

	bounced.pair().on(1, event + "ERR").post(0, "flags=2").on(1, event + "ACTIVE").complete(0);
	EXPECT_EQ(bounced.exits(0, 0).exits(1, 0).says(), "healthy");
	spare.pair().on(1, event + "ERR port=2").post(0).fail(0, "RETRY_EXC_ERR");
	EXPECT_EQ(says_at_exit(spare), "failed: fabric 0,1");
}

TEST(Ports, OneThatWasDownDuringASendIsTheCause)
{
	Verbs job(2);
	std::string event = "async_event context=1 port=1 type=IBV_EVENT_PORT_";

	job.pair().on(1, event + "ERR").post(0).fail(0, "RETRY_EXC_ERR").on(1, event + "ACTIVE");
	EXPECT_EQ(says_at_exit(job), "failed: port-down 1");
}

TEST(Stale, IsOnlyTheUseOfWhatWasUnmapped)
{
	for (const char *addr : { "0x1000", "0x1800" }) {
		Verbs job(2);

		job.pair().on(0, "unmap by=free addr=0x1800 length=2048");
		job.post(0, format("flags=2 sge_addr=%s", addr))
			.complete(0)
			.exits(0, 0)
			.exits(1, 0);
		EXPECT_EQ(job.says(),
			  addr[3] == '0' ? "healthy" : "failed: stale-registration/unmapped 0");
	}
}

TEST(Stale, IsFoundWhateverTheSizesOfTheRegionAndTheHole)
{
	for (const char *hole : { "addr=0x41000 length=1", "addr=0 length=0x7fffffffffff",
				  "addr=0x40ff0 length=32" }) {
		Verbs job(2);

		job.pair().on(
			0,
			"mr_reg mr=77 verb=ibv_reg_mr pd=3 addr=0x3f800 iova=0x3f800 length=0x2000 "
			"lkey=0x77 rkey=0x77 access=1");
		job.on(0, format("unmap by=munmap %s", hole));
		job.post(0, "flags=2 sge_addr=0x41000 sge_lkey=0x77")
			.complete(0)
			.exits(0, 0)
			.exits(1, 0);
		EXPECT_EQ(job.says(), "failed: stale-registration/unmapped 0") << hole;
	}
}

static std::string verdict_on_fork(const std::string &safety, const std::string &then, int status)
{
	Verbs job(2);

	job.pair().on(0, "fork safety=" + safety).on(0, then).post(0, "flags=2").complete(0);
	return (status ? job.complete(1, RECEIVED).hang(2) : job.exits(0, 0).exits(1, 0)).says();
}

TEST(Stale, AForkCountsOnlyWhereItCanHurtAndHarmFollows)
{
	EXPECT_EQ(verdict_on_fork("enabled", "child_killed signal=11", 1),
		  "hung: stale-registration/fork 0");
	EXPECT_EQ(verdict_on_fork("enabled", "child_killed signal=15", 1), "hung: unexplained");
	EXPECT_EQ(verdict_on_fork("disabled", "cq_arm cq=2", 1), "hung: stale-registration/fork 0");
	EXPECT_EQ(verdict_on_fork("disabled", "cq_arm cq=2", 0), "healthy");
	EXPECT_EQ(verdict_on_fork("unneeded", "cq_arm cq=2", 1), "hung: unexplained");
}

TEST(LostEvents, LeaveNothingProven)
{
	Verbs job(2);

	job.pair().lose(1, 3);
	job.on(1, DEREGISTER).post(0, WRITE).fail(0, "REM_ACCESS_ERR");
	EXPECT_EQ(says_at_exit(job), "failed: remote-access/deregistered 1");
	EXPECT_EQ(job.root("confidence"), "likely");
}

TEST(UnderMpi, ARankOutsideMpiIsBlamedBeforeItsEmptyQueue)
{
	Verbs job(2, "IBV_QPT_RC", "", Verbs::UNDER_MPI);

	job.pair().block(0, send(1, 7));
	job.post(0).post(0).time_out({ { 1, 'S' } });
	EXPECT_EQ(job.says(), "hung: rank-stalled/sleeping 1");
}

TEST(UnderMpi, AVerbsFaultLeadsUpToTheCallsThatHang)
{
	Verbs job(2, "IBV_QPT_RC", "", Verbs::UNDER_MPI);

	job.pair().block(0, send(1, 7)).block(1, recv(0, 7));
	job.on(1, DEREGISTER).post(0, WRITE).time_out();
	EXPECT_EQ(job.says(), "hung: remote-access/deregistered 1");
	EXPECT_TRUE(contains(job.root("consequences"), "rank 1 waits in MPI_Recv"));
}

TEST(Peers, AnExitJustBeforeAnotherRankGivesUpIsNotProvenToBeFirst)
{
	for (double lead : { 0.0, 0.5 }) {
		Verbs job(2);

		job.pair().on(1, "verb_wait verb=ibv_get_cq_event object=6").after(2);
		job.exits(0, 1).after(lead).exits(1, 1);
		EXPECT_EQ(job.verdict()["findings"].at(0)["confidence"].str(),
			  lead ? "proven" : "likely")
			<< job.verdict();
	}
}
