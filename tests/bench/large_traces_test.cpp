// Forged traces that are too long to wait for in silence, or have more files than may be open.
#include "tests/bench/forged.hpp"

#include <regex>

TEST(LargeTraces, MayHaveMoreFilesThanCanBeOpen)
{
	vs::Scratch dir;

	vs::forge(dir, "300 100 300000 deadlock");
	vs::Result free = dir.run("verbscope diagnose t", 300);

	EXPECT_TRUE(vs::contains(free.out, "(deadlock/cycle)")) << free;
	EXPECT_TRUE(vs::contains(free.out, "Seen: 300 ranks")) << free;
	EXPECT_EQ(dir.run("ulimit -n 128; verbscope diagnose t", 300).out, free.out);
}

// The command is stopped for a while as soon as it reads, so that it is slow on any machine.
static std::string slowly_on(const vs::Scratch &dir, const std::string &terminal,
			     const std::string &arguments)
{
	dir.write("slowly", "verbscope " + arguments + R"( &
		while [ $(ls /proc/$!/task | wc -l) = 1 ]; do :; done
		kill -STOP $!; sleep 1.2; kill -CONT $!; wait)");
	return dir
		.must("NO_COLOR=1 TERM=" + terminal +
			      " script -qec 'bash slowly' /dev/null </dev/null",
		      300)
		.out;
}

TEST(LargeTraces, GetAProgressBarThatIsWipedBeforeTheResult)
{
	VS_SKIP_IF(vs::missing_program("script"));
	const std::string wipe = "\r\033[K";
	vs::Scratch dir;

	vs::forge(dir, "4 1 1500000 well");
	for (const std::string arguments :
	     { "diagnose t", "stats --json t", "report -o t.html t" }) {
		std::string shown = slowly_on(dir, "xterm", arguments);
		size_t end = shown.rfind(wipe);

		ASSERT_NE(end, std::string::npos) << arguments;
		EXPECT_TRUE(
			std::regex_match(shown.substr(0, end),
					 std::regex("(\r\033\\[KReading \\[#* *\\] +[0-9]+%)+")))
			<< shown;
		EXPECT_EQ(shown.substr(end + wipe.size()), slowly_on(dir, "dumb", arguments));
	}
}

// babeltrace 2.1 opens a file again by its name for each 8 MiB, and any release a stream's next
// file. So the links through which a trace is read must stay for as long as it is.
TEST(LargeTraces, AreReadWholeThroughLinks)
{
	vs::Scratch dir;

	vs::forge(dir, "12 1 1500000 well");
	dir.must("test $(find t -name 'traffic*' -size +9M | wc -l) -ge 3");
	vs::Json whole = dir.diagnose("t");

	EXPECT_EQ(whole["outcome"].str(), "healthy");
	EXPECT_EQ(whole["coverage"]["events_lost"].num(), 0);
	EXPECT_EQ(dir.must("taskset -c 0 verbscope diagnose t").out,
		  dir.must("verbscope diagnose t").out);
	dir.must("mkdir $(dirname $(find t -name metadata))/index");
	EXPECT_EQ(dir.diagnose("t").dump(), whole.dump());
}

TEST(LargeTraces, HaveEveryByteChecked)
{
	vs::Scratch dir;

	vs::forge(dir, "2 1 2200000 well");
	dir.must("test $(cat $(find t -name 'traffic*') | wc -c) -gt $((65 << 20))");
	dir.must("printf x | dd of=$(find t -name traffic_0_0) bs=1 seek=5000 conv=notrunc");
	vs::Json verdict = dir.diagnose("t");

	EXPECT_EQ(verdict["outcome"].str(), "unknown");
	EXPECT_TRUE(
		vs::contains(verdict["coverage"]["blind_spots"].dump(), "traffic_0_0 is corrupt"));
}

TEST(LargeTraces, NameAHostThatHasLostItsHeartbeat)
{
	vs::Scratch dir;

	vs::forge(dir, "6 3 1000 well");
	dir.must("rm t/hosts/host-node1.json");
	vs::Json hosts = dir.diagnose("t")["coverage"]["hosts"];

	ASSERT_EQ(hosts.size(), 3U);
	EXPECT_EQ(hosts.at(2)["host"].str(), "node1");
	EXPECT_FALSE(vs::contains(hosts.dump(), "true")) << "none is missing";
}
