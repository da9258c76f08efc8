// What the preload records of verbs. The scenes are those of verbs_job.c.
#include "tests/interpose/recorded.hpp"

#include <algorithm>
#include <cerrno>
#include <sstream>

using std::to_string;
using vs::Recorded;
using vs::Strings;

TEST(Verbs, ObjectsHaveTheirAttributesAndTheirEnds)
{
	Recorded job("verbs-job life");
	std::vector<long long> said = job.printed();

	EXPECT_EQ(job.result.err, "");
	EXPECT_EQ(job.table("device_open", "context device firmware ports max_qp_wr"),
		  Strings{ "1 mock0 1.2.3 1 255" });
	EXPECT_EQ(job.table("port", "context port state lid active_mtu"),
		  Strings{ "1 1 IBV_PORT_ACTIVE 7 2048" });
	EXPECT_EQ(job.table("gid", "context port index gid"), Strings{ "1 1 0 fe80::7" });
	EXPECT_EQ(job.table("pd_alloc", "pd context"), Strings{ "2 1" });
	EXPECT_EQ(job.table("cq_create", "cq asked_cqe cqe adopted"), Strings{ "3 16 256 0" });
	// The second QP gets the first one's memory, but not its number.
	EXPECT_EQ(job.table("qp_create", "qp pd type send_cq recv_cq asked_send_wr max_send_wr"),
		  (Strings{ "4 2 IBV_QPT_RC 3 3 3 4", "8 2 IBV_QPT_RC 3 3 3 4" }));
	EXPECT_EQ(job.table("qp_create", "qpn").at(0), to_string(said.at(0)));
	EXPECT_EQ(job.table("mr_reg", "mr pd length access lkey rkey"),
		  Strings{ "5 2 64 4 " + to_string(said.at(1)) + " " + to_string(said.at(2)) });
	EXPECT_EQ(job.table("srq_create", "srq pd asked_wr max_wr"), Strings{ "6 2 5 6" });
	EXPECT_EQ(job.table("ah_create", "ah pd dlid sl is_global"), Strings{ "7 2 9 2 0" });
	EXPECT_EQ(job.table("destroy", "verb object error"),
		  (Strings{ "ibv_destroy_ah 7 0", "ibv_destroy_srq 6 0", "ibv_dereg_mr 5 0",
			    "ibv_destroy_qp 4 0", "ibv_destroy_qp 8 0", "ibv_destroy_cq 3 0",
			    "ibv_close_device 1 0" }));
	EXPECT_EQ(job.table("verb_wait", "object"), (Strings{ "6", "4", "8", "3" }));
}

TEST(Verbs, ATransitionHasOnlyTheAttributesOfItsMask)
{
	Recorded job("process-job once");

	EXPECT_EQ(job.table("qp_modify", "state port pkey path_mtu rq_psn dlid sq_psn timeout"),
		  (Strings{ "IBV_QPS_INIT 1 32769 0 0 0 0 0", "IBV_QPS_RTR 0 0 1024 77 7 0 0",
			    "IBV_QPS_RTS 0 0 0 0 0 77 14" }));
	EXPECT_EQ(job.table("qp_modify", "dgid sgid").at(1), "fe80::7 fe80::7");
}

TEST(Verbs, FailuresHaveTheirErrors)
{
	Recorded job("verbs-job failures");
	std::string invalid = to_string(EINVAL);

	EXPECT_EQ(job.table("qp_create", "qp asked_send_wr max_send_wr error").back(),
		  "0 1000 0 " + invalid);
	EXPECT_EQ(job.table("cq_create", "cq asked_cqe error").back(), "0 1000 " + invalid);
	EXPECT_EQ(job.table("mr_reg", "mr length error"), Strings{ "0 4096 " + to_string(EFAULT) });
	EXPECT_EQ(job.table("qp_modify", "state error").back(), "IBV_QPS_RTS " + invalid);
	EXPECT_EQ(job.table("destroy", "verb error"),
		  Strings{ "ibv_dealloc_pd " + to_string(EBUSY) });
}

TEST(Verbs, RegionsOfNewerVerbsAreRecordedOnceAsTheOlderOnesAre)
{
	Recorded job("verbs-job newer_regions");
	std::vector<long long> said = job.printed();
	std::string addr = to_string(said.at(0)), host = "ibv_reg_mr " + addr + " ";

	EXPECT_EQ(job.table("mr_reg", "verb addr iova length access error"),
		  (Strings{ host + addr + " 64 4 0", host + "7000 64 4 0",
			    "ibv_reg_dmabuf_mr 0 7000 64 4 0", "ibv_reg_dmabuf_mr 512 7000 64 4 0",
			    "ibv_reg_mr 0 0 64 4 " + to_string(EINVAL), host + addr + " 16 1 0" }));
	EXPECT_EQ(job.table("mr_reg", "mr lkey rkey").at(0),
		  "5 " + to_string(said.at(1)) + " " + to_string(said.at(2)));
	EXPECT_EQ(job.table("mr_reg", "site").at(5), vs::line_of("verbs_job.c", "ibv_reg_buf_mr"));
	EXPECT_EQ(job.table("destroy", "verb object"), Strings{ "ibv_dereg_mr 5" });
}

TEST(Verbs, ErrnoIsKept)
{
	EXPECT_EQ(Recorded("verbs-job keeps_errno").all("post_send").size(), 2);
}

TEST(Verbs, TheRefusedPartOfAListIsTakenBack)
{
	Recorded job("verbs-job lists");
	std::string full = " " + to_string(ENOMEM);

	EXPECT_EQ(job.table("post_send", "wqe wr_id"),
		  (Strings{ "1 100", "2 101", "3 102", "4 103", "5 104", "6 105", "7 105" }));
	EXPECT_EQ(job.table("post_send", "opcode remote_addr rkey sge_addr sge_length sge_lkey")[0],
		  "IBV_WR_RDMA_WRITE 36864 51 [4096,8192] [10,20] [33,34]");
	EXPECT_EQ(job.table("post_recv", "queue wqe"),
		  (Strings{ "4 1", "4 2", "4 3", "5 1", "5 2", "5 3", "6 1", "6 2", "6 3" }));
	EXPECT_EQ(job.table("post_failed", "verb queue wqe count error"),
		  (Strings{ "ibv_post_send 4 5 2" + full, "ibv_post_recv 4 3 1" + full,
			    "ibv_post_srq_recv 5 2 2" + full,
			    "ibv_post_recv 6 1 3 " + to_string(EINVAL) }));
}

TEST(Verbs, AnyListComesBackAsItWasPosted)
{
	const std::string sges = " sge_addr sge_length sge_lkey";
	Recorded job("random-posts 1");
	std::string raw =
		job.dir.must("babeltrace2 t | grep -o 'verbscope:[a-z_1]*' | sort -u").out;

	job.dir.write("said", job.result.out);
	for (const auto &[event, fields] : std::vector<std::pair<std::string, std::string>>{
		     { "post_send", "wr_id opcode flags remote_addr rkey" + sges },
		     { "post_recv", "wr_id" + sges },
		     { "completion", "wr_id opcode qpn byte_len" } }) {
		std::istringstream said(job.dir.must("sed -n 's/^" + event + " //p' said").out);

		for (const std::string &row : job.table(event, fields)) {
			std::string line;

			std::getline(said, line);
			ASSERT_EQ(row, line) << event;
		}
		EXPECT_EQ(said.peek(), EOF) << event;
		EXPECT_TRUE(vs::contains(raw, event + "_1\n")) << raw;
	}
}

TEST(Verbs, MalformedRequestsStillReachTheProvider)
{
	vs::Scratch dir;

	dir.must("verbscope record -o t -- verbs-job malformed");
	EXPECT_TRUE(vs::contains(dir.must("babeltrace2 t | tail -n 9").out, "post_failed"));
}

TEST(Verbs, ADatagramNamesItsDestination)
{
	Recorded job("verbs-job datagram");

	EXPECT_EQ(job.table("post_send", "ah remote_qpn remote_qkey remote_addr"),
		  Strings{ job.table("ah_create", "ah").at(0) + " 68 4369 0" });
}

// The mock swaps wr_complete at RTS, as mlx5 does. Request 2 is aborted.
TEST(Verbs, BuildersPostAtComplete)
{
	Recorded job("verbs-job builders");

	EXPECT_EQ(job.table("post_send", "wqe wr_id opcode flags rkey sge_length sge_lkey"),
		  (Strings{ "1 1 IBV_WR_SEND 10 0 [64] [0]", "2 3 IBV_WR_SEND 10 0 [64] [0]",
			    "3 4 IBV_WR_RDMA_WRITE_WITH_IMM 0 51 [10,20] [33,34]" }));
	EXPECT_EQ(job.table("post_failed", "verb wqe count"), Strings{ "ibv_wr_complete 1 1" });
	EXPECT_EQ(job.table("completion", "wr_id"), Strings{ "3" });
}

TEST(Verbs, EmptyPollsAreFoldedAndUndefinedFieldsAreZero)
{
	Recorded job("verbs-job polls");

	EXPECT_EQ(
		job.table("completion", "cqe wr_id status byte_len src_qp vendor_err empty_polls"),
		(Strings{ "1 2 IBV_WC_SUCCESS 0 0 0 100000", "2 1 IBV_WC_SUCCESS 24 0 0 0",
			  "3 3 IBV_WC_RETRY_EXC_ERR 0 0 129 0" }));
	EXPECT_LT(job.events.size(), 100);
}

TEST(Verbs, AnExtendedCqIsAskedOnlyWhatItReports)
{
	Recorded job("verbs-job extended_cq");

	EXPECT_EQ(job.table("cq_create", "extended wc_flags").back(), "1 1");
	EXPECT_EQ(job.table("completion", "wr_id opcode byte_len qpn empty_polls"),
		  (Strings{ "2 IBV_WC_SEND 0 4294967295 5", "1 IBV_WC_RECV 24 4294967295 0" }));
}

TEST(Verbs, EventsFollowTheirWaitsAndFindingNoneIsNoEvent)
{
	Recorded job("verbs-job events");
	Strings names;

	for (const vs::Json &event : job.events)
		if (event["event"].str() != "stack")
			names.push_back(event["event"].str());
	names.erase(names.begin(), std::find(names.begin(), names.end(), "cq_arm"));
	names.erase(std::find(names.begin(), names.end(), "process_exit"), names.end());
	EXPECT_EQ(names, (Strings{ "cq_arm", "post_send", "verb_wait", "cq_event", "cq_ack",
				   "verb_wait", "async_event", "async_ack" }));
	EXPECT_EQ(job.table("cq_arm", "cq solicited_only"), Strings{ "6 1" });
	EXPECT_EQ(job.table("cq_event", "channel cq"), Strings{ "5 6" });
	EXPECT_EQ(job.table("cq_ack", "cq count"), Strings{ "6 1" });
	for (const char *event : { "async_event", "async_ack" })
		EXPECT_EQ(job.table(event, "type object"), Strings{ "IBV_EVENT_QP_FATAL 7" });
}

TEST(Verbs, EachContextKeepsItsOwnProvider)
{
	EXPECT_EQ(Recorded("verbs-job two_devices").table("completion", "wr_id"),
		  (Strings{ "1", "4097" }));
}

TEST(Verbs, AVendorsObjectsAreAdopted)
{
	Recorded job("verbs-job vendor");
	std::string cq = job.table("cq_create", "cq").at(0),
		    qp = job.table("qp_create", "qp").at(0);

	EXPECT_EQ(job.table("device_open", "device"), Strings{ "mock0" });
	EXPECT_EQ(job.table("cq_create", "adopted"), Strings{ "1" });
	EXPECT_EQ(job.table("qp_create", "adopted send_cq max_send_wr"),
		  Strings{ "1 " + cq + " 4" });
	EXPECT_EQ(job.table("post_send", "qp"), Strings{ qp });
	EXPECT_EQ(job.table("completion", "cq"), Strings{ cq });
}

static const char *const VENDORS_CQ = "a CQ was made by a vendor's own call";

TEST(Verbs, AVendorsExtendedCqIsABlindSpot)
{
	Recorded job("verbs-job vendors_cq");
	vs::Json verdict = job.dir.diagnose("t");

	EXPECT_EQ(job.all("post_send").size(), 256);
	EXPECT_TRUE(job.all("completion").empty());
	EXPECT_EQ(verdict["findings"].size(), 0) << verdict;
	EXPECT_TRUE(vs::contains(verdict["coverage"].dump(), VENDORS_CQ)) << verdict;
}

TEST(Verbs, NobodyMissedTheCompletionsOfAVendorsExtendedCq)
{
	Recorded job("verbs-job sleeps_on_vendors_cq", "--hang-timeout 1", vs::ENDED_BY_RECORD);
	vs::Json verdict = job.dir.diagnose("t");

	ASSERT_EQ(verdict["findings"].size(), 1) << verdict;
	EXPECT_EQ(verdict["findings"].at(0)["kind"].str(), "unexplained") << verdict;
	EXPECT_EQ(verdict["findings"].at(0)["ranks"].size(), 0) << verdict;
	EXPECT_TRUE(vs::contains(verdict["coverage"].dump(), VENDORS_CQ)) << verdict;
}

TEST(Verbs, NoPayloadIsRecorded)
{
	Recorded job("verbs-job payloads");

	EXPECT_EQ(job.all("post_send").size(), 4);
	EXPECT_EQ(job.dir.run("grep -rqaF mock0 t").status, 0);
	EXPECT_EQ(job.dir.run("grep -raF -e 'a secret' -e 'Zq#~' t").status, 1);
}

TEST(Verbs, APostNamesItsOwnLineAboveWrappers)
{
	std::vector<vs::Json> posts = Recorded("verbs-job sites").all("post_send");

	ASSERT_EQ(posts.size(), 6);
	for (const vs::Json &post : posts)
		EXPECT_EQ(post["site"].str(),
			  "verbs_job.c:" + to_string(post["fields"]["wr_id"].num()));
}
