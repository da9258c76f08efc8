// qp-misconnected, reason by reason.
#include "tests/unit/verbs_job.hpp"

#include <infiniband/verbs.h>

using namespace vs;

namespace
{

// Rank 0 sends, and no error is ever polled.
std::string verdict_on(const std::string &sender, const std::string &receiver,
		       const std::string &send = "")
{
	return Verbs(2).connect(0, 1, sender).connect(1, 0, receiver).post(0, send).hang(2).says();
}

} // namespace

TEST(Misconnected, BlamesWhoHoldsTheWrongNumber)
{
	EXPECT_EQ(verdict_on("dest_qp_num=0x99", ""), "hung: qp-misconnected/qpn 0");
	EXPECT_EQ(verdict_on("", "dest_qp_num=0x99"), "hung: qp-misconnected/qpn 1");
	EXPECT_EQ(verdict_on("dest_qp_num=0x1100", "dest_qp_num=0x1000"),
		  "hung: qp-misconnected/qpn 0,1");
}

TEST(Misconnected, TellsAnAddressFromAPort)
{
	EXPECT_EQ(verdict_on("dlid=77", ""), "hung: qp-misconnected/address 0");
	EXPECT_EQ(verdict_on("dlid=102", ""), "hung: qp-misconnected/port 0");
}

TEST(Misconnected, NamesAGidIndexThatWouldWork)
{
	Verbs job(2);

	job.connect(0, 1, "is_global=1 dgid=fd1::1 sgid_index=0 sgid=fd0::0");
	job.connect(1, 0, "is_global=1 dgid=fd1::0 sgid_index=1 sgid=fd1::1").post(0).hang(2);
	EXPECT_EQ(job.says(), "hung: qp-misconnected/gid-index 0");
	EXPECT_EQ(job.root("advice"), "use GID index 1");
	EXPECT_EQ(job.verdict()["findings"].at(0)["where"].at(0)["device"].str(), "hca0");
}

TEST(Misconnected, ComparesTheOtherAttributes)
{
	EXPECT_EQ(verdict_on("sq_psn=0x123456", "rq_psn=0x3456"), "hung: qp-misconnected/psn 1");
	EXPECT_EQ(verdict_on("pkey=0x8001", ""), "hung: qp-misconnected/pkey 0,1");
	EXPECT_EQ(verdict_on("pkey=0x7fff", "pkey=0x7fff"), "hung: qp-misconnected/pkey 0,1");
	EXPECT_EQ(verdict_on("path_mtu=4096", ""), "hung: qp-misconnected/mtu 0,1");
	EXPECT_EQ(verdict_on("", "max_dest_rd_atomic=0", "opcode=IBV_WR_RDMA_READ"),
		  "hung: qp-misconnected/read-depth 1");
}

TEST(Misconnected, IsNotADifferenceThatDoesNoHarm)
{
	EXPECT_EQ(verdict_on("", ""), "hung: unexplained");
	EXPECT_EQ(verdict_on("path_mtu=4096", "path_mtu=2048"), "hung: unexplained");
	EXPECT_EQ(verdict_on("pkey=0x7fff", ""), "hung: unexplained");
	EXPECT_EQ(verdict_on("", "max_dest_rd_atomic=0"), "hung: unexplained");
	EXPECT_EQ(Verbs(2).connect(0, 1, "dest_qp_num=0x99").connect(1, 0).hang(2).says(),
		  "hung: unexplained");
}

TEST(Misconnected, IsNotAnUnsignaledSendThatThePeerHasPolled)
{
	Verbs job(2);

	job.connect(0, 1, "path_mtu=4096").connect(1, 0).post(0);
	job.event(1, "completion cq=2 qpn=0x11 opcode=IBV_WC_RECV byte_len=2000");
	EXPECT_EQ(job.hang(2).says(), "hung: missed-completion/unsignaled 0");
}

TEST(Misconnected, IsNotAPeerThatHasYetToConnect)
{
	EXPECT_EQ(Verbs(4).connect(0, 1).connect(2, 3).post(0).post(2).hang(4).says(),
		  "hung: peer-not-ready 1,3");
}

TEST(Misconnected, AQpThatNamesItselfInsteadOfItsPeer)
{
	for (int sender : { 0, 1 })
		EXPECT_EQ(Verbs(2).connect(0, 0).connect(1, 0).post(sender).hang(2).says(),
			  "hung: qp-misconnected/qpn 0");
	EXPECT_EQ(Verbs(2).connect(0, 0).connect(1, 1).post(0).hang(2).says(), "hung: unexplained");
}

TEST(Misconnected, APsnThatMakesEverySendADuplicate)
{
	Verbs job(2);

	job.connect(0, 1, "sq_psn=5").connect(1, 0, "rq_psn=900").post(0, "flags=2").complete(0);
	EXPECT_EQ(job.hang(2).says(), "hung: qp-misconnected/psn 1");
}

TEST(Misconnected, ExplainsTheErrorAndTheExitThatFollow)
{
	Verbs job(2);

	job.connect(0, 1).connect(1, 0, "dest_qp_num=0x99").post(0).pass(0.5);
	job.event(0, "completion cq=2 qpn=0x10 status=IBV_WC_RETRY_EXC_ERR");
	job.event(0, "completion cq=2 qpn=0x10 status=IBV_WC_WR_FLUSH_ERR");
	job.event(0, "process_exit how=exit code=1").ends(0, "status=256").ends(1, "status=256");
	EXPECT_EQ(job.says(), "failed: qp-misconnected/qpn 1");
	EXPECT_EQ(job.root("confidence"), "proven");
	EXPECT_TRUE(contains(job.root("evidence"), "IBV_WC_RETRY_EXC_ERR"));
	EXPECT_TRUE(contains(job.root("consequences"), "1 flushed work request on rank 0"));
}

TEST(Misconnected, AnExitOverAnErrorIsNoCause)
{
	Verbs job(2);

	job.connect(0, 1).connect(1, 0).post(0);
	job.event(0, "completion cq=2 qpn=0x10 status=IBV_WC_GENERAL_ERR");
	job.event(0, "process_exit how=exit code=1").ends(0, "status=256").ends(1, "status=0");
	EXPECT_EQ(job.says(), "failed: unexplained");
}

TEST(Misconnected, FollowsAQpThatWasPointedElsewhereLater)
{
	Verbs job(2);

	job.connect(0, 1).connect(1, 0).event(1, format("qp_modify qp=5 mask=%d", IBV_QP_STATE));
	job.connect(1, 0, "dest_qp_num=0x99").post(0).hang(2);
	EXPECT_EQ(job.says(), "hung: qp-misconnected/qpn 1");
}

static std::string verdict_on_datagram(const std::string &address, const std::string &send)
{
	Verbs job(2, "IBV_QPT_UD");

	job.event(0, "ah_create ah=9 dlid=2 " + address);
	return job.post(0, "ah=9 remote_qpn=0x11 remote_qkey=7 " + send).hang(2).says();
}

TEST(Misconnected, Datagrams)
{
	EXPECT_EQ(verdict_on_datagram("", "remote_qkey=8"), "hung: qp-misconnected/qkey 0");
	EXPECT_EQ(verdict_on_datagram("", "remote_qpn=0x99"), "hung: qp-misconnected/qpn 0");
	EXPECT_EQ(verdict_on_datagram("dlid=77", ""), "hung: qp-misconnected/address 0");
	EXPECT_EQ(verdict_on_datagram("", ""), "hung: unexplained");
}
