// Programs that use libfabric by themselves, and do nothing wrong.
#include "tests/libfabric/traffic.hpp"

namespace
{

struct Sound {
	const char *name, *provider, *scenario;
	const char *calls; // that each rank completes, in the order of the alphabet
};

const char *const PLAIN =
	"inject injectdata recv*3 recvmsg*2 recvv*2 send*2 senddata sendmsg sendv";
const char *const EVERY_MESSAGE =
	"inject injectdata recv*2 recvmsg*2 recvv*2 send senddata sendmsg sendv tinject "
	"tinjectdata trecv*3 trecvmsg*2 trecvv*2 tsend*2 tsenddata tsendmsg tsendv";

const Sound sounds[] = {
	{ "EveryMessage", "tcp", "messages", EVERY_MESSAGE },
	{ "ContextFormat", "shm", "context-format", EVERY_MESSAGE },
	{ "MsgFormat", "net", "msg-format", EVERY_MESSAGE },
	{ "DataFormat", "shm", "data-format", EVERY_MESSAGE },
	{ "OverVerbs", "verbs", "messages", EVERY_MESSAGE },
	{ "Automatic", "tcp", "automatic", "trecv*2 tsend*2" },
	{ "Connected", "tcp", "connected", PLAIN },
	{ "Asleep", "tcp", "asleep", "trecv*2 tsend*2" },
	{ "Scalable", "sockets", "scalable", "trecv*2 tsend*2" },
	{ "Alias", "sockets", "alias", "recv send" },
	{ "NoContexts", "tcp", "no-contexts", "trecv*200 tsend*200" },
	{ "OneSided", "tcp", "one-sided",
	  "atomic atomicmsg atomicv compare_atomic compare_atomicmsg compare_atomicv fetch_atomic "
	  "fetch_atomicmsg fetch_atomicv inject_atomic inject_write inject_writedata read readmsg "
	  "readv write writedata writemsg writev" },
	{ "Counters", "tcp", "counters", "inject recv*3 send sendmsg write" },
	{ "MultiReceive", "tcp", "multi-receive", "recvmsg*8 send*8" },
	{ "Peeks", "tcp", "peeks", "trecv-cancelled trecvmsg*2 tsend*2" },
	{ "Threads", "shm", "threads", "trecv*600 tsend*600" },
};

void PrintTo(const Sound &sound, std::ostream *stream)
{
	*stream << sound.name;
}

std::string calls_of(const std::vector<vs::Json> &events, int rank)
{
	vs::Counts counts = vs::outcomes(events, rank);
	std::string calls;

	// A buffer for many messages ends with its last, or with an entry of its own.
	if (counts.count("fi_recvmsg more")) {
		counts["fi_recvmsg ok"] += counts["fi_recvmsg more"];
		counts.erase("fi_recvmsg more");
		counts.erase("fi_recvmsg cancelled");
	}
	for (const auto &[ending, count] : counts) {
		size_t space = ending.find(' ');
		std::string outcome = ending.substr(space + 1);

		calls += (calls.empty() ? "" : " ") + ending.substr(3, space - 3) +
			 (outcome == "ok" ? "" : "-" + outcome) +
			 (count > 1 ? "*" + std::to_string(count) : "");
	}
	return calls;
}

using SoundProgram = testing::TestWithParam<Sound>;

} // namespace

TEST(Counter, ThatIsLeftUnreadHoldsNoOperations)
{
	vs::Counts counts = vs::outcomes(vs::expect_sound("tcp", "unread-counter"), 0);

	EXPECT_EQ(counts["fi_write unseen"], 17000);
}

TEST_P(SoundProgram, HasEachOperationRecordedOnce)
{
	VS_SKIP_IF(vs::missing_provider(GetParam().provider));

	std::vector<vs::Json> events = vs::expect_sound(GetParam().provider, GetParam().scenario);

	EXPECT_EQ(calls_of(events, 0), GetParam().calls);
	EXPECT_EQ(calls_of(events, 1), GetParam().calls);
	for (const vs::Json &endpoint : vs::named(events, "fi_endpoint"))
		EXPECT_EQ(endpoint["fields"]["is_automatic"].num(),
			  GetParam().scenario == std::string("automatic") ||
				  GetParam().provider == std::string("sockets"));
	for (const vs::Ending &ending : vs::endings(events)) {
		vs::Json post = ending.post["fields"], done = ending.done["fields"];

		EXPECT_TRUE(vs::contains(ending.post["site"].dump(), "sound.c:") ||
			    vs::contains(ending.post["site"].dump(), "pair.c:"))
			<< ending.post;
		EXPECT_TRUE(ending.kind != "atomic" || post["bytes"].num() == 4) << post;
		EXPECT_TRUE(done["bytes"].num() < 0 ||
			    !((post["tag"].num() ^ done["tag"].num()) & post["mask"].num()))
			<< post << done;
	}
}

INSTANTIATE_TEST_SUITE_P(Libfabric, SoundProgram, testing::ValuesIn(sounds),
			 testing::PrintToStringParamName());

TEST(SoundProgramOfAUser, IsRecorded)
{
	vs::Scratch dir;

	dir.must("cp " + vs::source("tests/cases/launch") + " " + vs::built("programs/fi-sound") +
		 " .");

	vs::Result result =
		dir.run_as_user("verbscope record -o t -- ./launch 2 ./fi-sound shm messages");

	ASSERT_EQ(result.status, 0) << result;
	vs::expect_healthy(dir, "t", 2);
	EXPECT_EQ(calls_of(dir.replay("t"), 0), EVERY_MESSAGE);
}
