// What keeps a library from connecting at all, on made-up events, and the look-alikes.
#include "tests/unit/verbs_job.hpp"

using namespace vs;

namespace
{

const std::string REGISTER = "mr_reg verb=ibv_reg_mr pd=3 length=1000000 memlock=65536 ";
const std::string REFUSED = REGISTER + format("access=15 error=%d", ENOMEM);

std::string ended(Verbs &job)
{
	job.recorder("capture trigger=hang-timeout");
	return job.recorder("job_ending trigger=hang-timeout").says();
}

// Rank 1 waits for rank 0's message, whose library asks five times for a connection.
std::string verdict_on_requests(bool do_arrive, bool is_polled, bool times_out = false)
{
	Verbs job(2, "IBV_QPT_UD", "", Verbs::UNDER_MPI);

	job.block(0, send(1, 1)).block(1, recv(0, 1));
	job.on(0, "ah_create ah=9 dlid=2");
	for (int i = 0; i < 5; i++) {
		job.post(0, "ah=9 remote_qpn=0x11 remote_qkey=7").after(1);
		if (do_arrive)
			job.complete(1, "opcode=IBV_WC_RECV byte_len=2040 src_qp=0x10").receive(1);
		if (is_polled)
			job.on(1, "cq_polling cq=2 empty_polls=100000");
	}
	if (!times_out)
		return ended(job);
	job.on(0, "ucp_error failure=timed-out code=-80 text=timeout").after(0.04);
	return job.exits(0, 1).says();
}

TEST(StartUp, DatagramsAreLostOnlyIfTheirReceiverPollsInVain)
{
	EXPECT_EQ(verdict_on_requests(false, true), "hung: fabric 0,1");
	EXPECT_FALSE(contains(verdict_on_requests(true, true), "fabric"));
	EXPECT_FALSE(contains(verdict_on_requests(false, false), "fabric"));
}

TEST(StartUp, TheLibrarysTimeOutHidesNoCause)
{
	EXPECT_EQ(verdict_on_requests(false, true, true), "hung: fabric 0,1");
	EXPECT_EQ(verdict_on_requests(true, true, true), "hung: delivered-but-ignored 1");
	EXPECT_EQ(verdict_on_requests(false, false, true), "hung: unexplained");
}

// While the ranks wait for 5 s, rank 1's library is refused memory `tries` times.
std::string verdict_on_refusals(int tries, const std::string &between = "")
{
	Verbs job(2, "IBV_QPT_RC", "", Verbs::UNDER_MPI);

	job.block(0, recv(1, 1)).block(1, send(0, 1));
	for (int i = 0; i < 50; i++) {
		if (i < tries && !between.empty())
			job.on(1, between + format(" mr=%d", 20 + i));
		if (i < tries)
			job.on(1, REFUSED);
		job.after(0.1);
	}
	return ended(job);
}

TEST(StartUp, ARegistrationHoldsARankUpOnlyWhileItIsTriedAgain)
{
	EXPECT_EQ(verdict_on_refusals(50), "hung: registration-failed/memlock 1");
	EXPECT_EQ(verdict_on_refusals(50, REGISTER + "access=1"),
		  "hung: registration-failed/memlock 1");
	EXPECT_FALSE(contains(verdict_on_refusals(5), "registration"));
	EXPECT_FALSE(contains(verdict_on_refusals(50, REGISTER + "access=15"), "registration"));
}

} // namespace
