// Programs that use UCP by themselves, rightly. Each checks what UCP has promised it.
#include "tests/ucx/traffic.hpp"

#include <algorithm>

namespace
{

struct Sound {
	explicit Sound(const std::string &scenario, const std::string &over = "tcp",
		       const std::string &settings = "")
	{
		vs::Transport transport(over);
		vs::Result result = dir.record("t",
					       "env " + transport.settings + " " + settings + " " +
						       vs::ucp_pair("ucp-sound", scenario),
					       "--timeout 60 " + transport.options);

		EXPECT_EQ(result.status, 0) << result;
		vs::expect_healthy(dir, "t", 2);
		events = dir.replay("t");
		vs::expect_posts_to_equal_arrivals(events, over);
		EXPECT_EQ(dir.diagnose("t")["coverage"]["blind_spots"].dump(), "[]");
	}

	// Rank 0's events of that name whose text has `words`.
	long count(const std::string &name, const std::string &words) const
	{
		std::vector<vs::Json> all = vs::named(events, name, 0);

		return std::count_if(all.begin(), all.end(), [&](const vs::Json &event) {
			return vs::contains(event["text"].str(), words);
		});
	}

	vs::Scratch dir;
	std::vector<vs::Json> events;
};

} // namespace

TEST(Sound, EachMessageIsJoinedToItsPeer)
{
	for (const char *scenario : { "sizes", "sockets" }) {
		Sound job(scenario);

		EXPECT_EQ(job.count("ucp_post", "to rank 1 with tag"), 12) << scenario;
		EXPECT_EQ(job.count("ucp_done", "sent by rank 1"), 12) << scenario;
		EXPECT_EQ(job.count("uct_post", "to rank 1 over tcp: rts, tag 0x400000"), 1);
	}
}

TEST(Sound, PayloadIsNeverRead)
{
	Sound job("sizes");
	vs::Result found = job.dir.run("grep -rla -e AAAAAAAA -e BBBBBBBB t");

	EXPECT_EQ(found.status, 1) << found;
}

TEST(Sound, ARefusalForLackOfRoomIsRecordedOnceUntilTheNextPost)
{
	Sound job("burst", "posix");

	EXPECT_GE(job.count("uct_full", "no room to rank 1"), 1);
	EXPECT_LE(job.count("uct_full", ""), job.count("uct_post", ""));
}

TEST(Sound, ALateReceiverIsNoFault)
{
	Sound("late-receiver");
}

TEST(Sound, CallbacksComeAsWithoutUs)
{
	EXPECT_EQ(Sound("callbacks").count("ucp_done", "cancelled"), 1);
}

TEST(Sound, OlderCallsAreRecordedOnce)
{
	Sound job("older-calls");

	EXPECT_EQ(job.count("ucp_post", "ucp_tag_send"), 2);
	EXPECT_EQ(job.count("ucp_post", "ucp_tag_recv"), 2);
}

TEST(Sound, AProbedMessageIsJoinedToItsSend)
{
	EXPECT_EQ(Sound("probes").count("ucp_done", "sent by rank 1"), 5);
}

TEST(Sound, ThreadsShareAWorker)
{
	EXPECT_EQ(Sound("threads").count("ucp_post", "ucp_tag_send"), 900);
}

TEST(Sound, RemoteMemory)
{
	EXPECT_EQ(Sound("remote-memory").count("ucp_post", "4194304 bytes"), 2);

	Sound job("remote-memory", "rc_verbs");

	EXPECT_GE(job.count("uct_post", "uct_ep_put"), 1);
	EXPECT_GE(job.count("uct_post", "uct_ep_get"), 1);
}

TEST(Sound, ActiveMessagesAndStreams)
{
	Sound job("active-messages");

	EXPECT_EQ(job.count("ucp_post", "to rank 1 with id 3"), 2);
	EXPECT_EQ(job.count("ucp_post", "ucp_stream_"), 2);
}

TEST(Sound, AWorkerThatSleeps)
{
	EXPECT_GE(Sound("late-receiver", "tcp", "PAIR_SLEEPS=1").count("ucp_wait", "wait"), 2);
}

TEST(Sound, AsAnOrdinaryUser)
{
	vs::Scratch dir;

	dir.must("cp " + vs::source("tests/cases/launch") + " \"$(command -v ucp-sound)\" .");

	vs::Result result =
		dir.run_as_user(vs::Transport("cma").settings +
				" verbscope record -o t -- ./launch 2 ./ucp-sound sizes");

	EXPECT_EQ(result.status, 0) << result;
	vs::expect_healthy(dir, "t", 2);
	vs::expect_posts_to_equal_arrivals(dir.replay("t"), "posix");
}
