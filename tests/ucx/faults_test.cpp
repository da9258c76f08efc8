// Programs that use UCP by themselves, and fail.
#include "tests/ucx/traffic.hpp"

namespace
{

struct Fault {
	const char *name, *scenario, *transport, *settings, *cause;
	const char *words; // of the summary
};

const Fault faults[] = {
	{ "Killed", "killed", "tcp", "", "rank-died/signal 1", "SIGKILL" },
	{ "KilledWithAHandler", "killed-and-handled", "tcp", "", "rank-died/signal 1", "SIGKILL" },
	{ "KilledClient", "killed", "tcp", "PAIR_SOCKETS=1", "rank-died/signal 1", "SIGKILL" },
	{ "Stopped", "stopped", "tcp", "", "rank-stalled/stopped 1", "rank 0 waits for it" },
	{ "Unanswered", "unanswered", "tcp", "", "unmatched-message/absent 0,1",
	  "rank 1 polls and never posts a receive" },
	{ "WrongTagAsleep", "wrong-tag", "tcp", "PAIR_SLEEPS=1", "unmatched-message/tag 0,1",
	  "tag 0x7, but rank 1 asked for tag 0x8" },
	{ "WrongTagOfAServer", "wrong-tag", "tcp", "PAIR_SOCKETS=1", "unmatched-message/tag 0,1",
	  "tag 0x7, but rank 1 asked for tag 0x8" },
	{ "WrongProbe", "wrong-probe", "posix", "", "unmatched-message/tag 0,1", "tag 0x8" },
	{ "NeverSent", "never-sent", "rc_mlx5", "", "unmatched-message/absent 0,1",
	  "rank 0 finished without sending it" },
	{ "BothSend", "both-send", "rc_verbs", "", "deadlock/cycle 0,1", "wait for each other" },
	{ "Truncated", "truncated", "tcp", "", "message-truncated 0,1",
	  "64 bytes, but rank 1 had room for 16" },
};

class Faulty : public testing::TestWithParam<Fault>
{
};

void PrintTo(const Fault &fault, std::ostream *stream)
{
	*stream << fault.name;
}

} // namespace

TEST_P(Faulty, IsNamed)
{
	const Fault &fault = GetParam();
	vs::Transport transport(fault.transport);
	std::string limit =
		vs::contains(fault.cause, "stalled") ? " --stall-timeout 4" : " --hang-timeout 2";
	vs::Scratch dir;

	dir.record("t",
		   "env " + transport.settings + " " + fault.settings + " " +
			   vs::ucp_pair("ucp-faulty", fault.scenario),
		   transport.options + " --timeout 60" + limit);

	vs::Json finding = vs::expect_cause(dir, "t", fault.cause);

	EXPECT_TRUE(vs::contains(finding["summary"].str(), fault.words)) << finding;
	EXPECT_TRUE(vs::contains(dir.run("verbscope diagnose t").out, "faulty.c:"));
}

INSTANTIATE_TEST_SUITE_P(Ucp, Faulty, testing::ValuesIn(faults), testing::PrintToStringParamName());

TEST(Ring, KeepsThePostsThatAreStillOpen)
{
	vs::Scratch dir;

	dir.record("t",
		   "env " + vs::Transport("cma").settings + " " +
			   vs::ucp_pair("ucp-faulty", "wrong-tag-long-ago"),
		   "--ring 128K --timeout 60 --hang-timeout 2");
	EXPECT_GT(dir.diagnose("t")["coverage"]["events_before_ring"].num(), 0);
	vs::expect_cause(dir, "t", "unmatched-message/tag 0,1");
}
