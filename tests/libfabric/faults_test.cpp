// Programs that use libfabric by themselves, and fail.
#include "tests/libfabric/traffic.hpp"

namespace
{

struct Failure {
	const char *name, *provider, *scenario, *cause;
	const char *words; // of the verdict
};

const Failure failures[] = {
	{ "Killed", "tcp", "killed", "rank-died/signal 1", "SIGKILL" },
	{ "Stopped", "tcp", "stopped", "rank-stalled/stopped 1", "rank 0 waits for it" },
	{ "Unanswered", "tcp", "unanswered", "unmatched-message/absent 0,1",
	  "polls and never posts a receive" },
	{ "Refused", "tcp", "refused", "rank-stalled/stopped 1", "room for 8 bytes to rank 1" },
	{ "WrongTagAsleep", "tcp", "wrong-tag-asleep", "unmatched-message/tag 0,1", "fi_cq_sread" },
	{ "UnreadEntries", "tcp", "unread", "deadlock/cycle 0,1", "wait for each other" },
#ifdef VS_EVERY_FAILURE
	{ "KilledConnected", "tcp", "killed-connected", "rank-died/signal 1", "SIGKILL" },
	{ "WrongTagCounted", "tcp", "wrong-tag-counted", "unmatched-message/tag 0,1",
	  "fi_cntr_wait" },
	{ "WrongTagInNaps", "tcp", "wrong-tag-in-naps", "unmatched-message/tag 0,1", "tag 0x8" },
	{ "WrongPeek", "tcp", "wrong-peek", "unmatched-message/tag 0,1", "tag 0x8" },
	{ "NeverSent", "shm", "never-sent", "unmatched-message/absent 0,1",
	  "finished without sending it" },
	{ "BothReceive", "tcp", "both-receive", "deadlock/cycle 0,1", "wait for each other" },
	{ "WrongKey", "tcp", "wrong-key", "unexplained",
	  "fi_read Operation canceled, with rank 1" },
	{ "WrongTagOverVerbs", "verbs", "wrong-peek", "unmatched-message/tag 0,1", "tag 0x8" },
	{ "Truncated", "tcp", "truncated", "message-truncated 0,1", "had room for 16" },
#endif
};

void PrintTo(const Failure &failure, std::ostream *stream)
{
	*stream << failure.name;
}

using FaultyProgram = testing::TestWithParam<Failure>;

} // namespace

TEST_P(FaultyProgram, IsNamed)
{
	const Failure &failure = GetParam();
	vs::Scratch dir;

	VS_SKIP_IF(vs::missing_provider(failure.provider));
	dir.record("t", vs::fi_pair("fi-faulty", failure.provider, failure.scenario),
		   vs::options_for(failure.provider) + (vs::contains(failure.cause, "stalled")
								? " --stall-timeout 4"
								: " --hang-timeout 2"));
	vs::expect_cause(dir, "t", failure.cause);

	// As one line, wherever it was broken.
	std::string verdict = dir.run("verbscope diagnose t | tr -s ' \\n' ' '").out;

	EXPECT_TRUE(vs::contains(verdict, failure.words)) << verdict;
	EXPECT_TRUE(vs::contains(verdict, "faulty.c:")) << verdict;
}

INSTANTIATE_TEST_SUITE_P(Libfabric, FaultyProgram, testing::ValuesIn(failures),
			 testing::PrintToStringParamName());
