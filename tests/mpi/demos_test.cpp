// `verbscope demo`: what the user would have seen, and then the verdict.
#include "tests/mpi/expect.hpp"

static void expect_demo(const std::string &name, const std::string &kind,
			const std::vector<std::string> &parts)
{
	vs::Scratch dir;
	vs::Result result = dir.must("verbscope demo -o t " + name, 600);
	vs::Json findings = dir.diagnose("t")["findings"];

	ASSERT_EQ(findings.size(), 1) << findings;
	EXPECT_EQ(findings.at(0)["kind"].str(), kind);
	for (const std::string &part : parts)
		EXPECT_TRUE(vs::printed(result, part));
}

TEST(Demo, ListsTheSixAndRefusesOthers)
{
	vs::Scratch dir;

	EXPECT_EQ(dir.must("verbscope demo | awk '/^  / { print $1 }' | xargs").out,
		  "bcast-one-sided connect-crossover last-wqe-reached mlx5-retry-exceeded "
		  "recv-queue-overflow remote-access\n");
	EXPECT_TRUE(vs::printed(dir.run("verbscope demo bcast"), "there is no demo 'bcast'"));
}

TEST(Demo, BcastOneSided)
{
	expect_demo("bcast-one-sided", "qp-misconnected",
		    { "rank 0 has returned from MPI_Bcast", "IBV_WC_RETRY_EXC_ERR",
		      "rank 0 returned from MPI_Bcast #1; rank 1 never did", "dest_qp_num",
		      "IBV_WR_SEND" });
}

TEST(Demo, ConnectCrossover)
{
	expect_demo("connect-crossover", "connect-crossover",
		    { "rdma_connect", "rdma_reject", "queued" });
}

TEST(Demo, LastWqeReached)
{
	expect_demo("last-wqe-reached", "port-down",
		    { "in MPI_Comm_split: the connection to rank", "IBV_EVENT_QP_LAST_WQE_REACHED",
		      "any broken QP of an SRQ" });
}

TEST(Demo, RecvQueueOverflow)
{
	expect_demo("recv-queue-overflow", "recv-queue-full",
		    { "Error posting recv", "recv-queue-overflow.c:", "320 ranks" });
}

TEST(Demo, RemoteAccess)
{
	expect_demo("remote-access", "remote-access",
		    { "status 10", "async event 3", "ibv_reg_mr", "ibv_dereg_mr",
		      "rank 0 had given that key up" });
}
