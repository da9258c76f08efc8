// The commands on recorded traces: whole, damaged and foreign. traces/README.md says what they
// hold.
#include "tests/harness/harness.hpp"

#include <gmock/gmock.h>
#include <random>

using testing::HasSubstr;
using testing::Not;
using Numbers = std::vector<long long>;

class Traces : public testing::Test
{
      protected:
	void SetUp() override
	{
		dir.must("tar --no-same-owner -xzf " +
			 vs::source("tests/unit/traces/format-1.tar.gz"));
	}

	// One message, which has `cause` in it, and the status of a bad call.
	void expect_refused(const std::string &arguments, const std::string &cause)
	{
		vs::Result result = dir.run("verbscope " + arguments);

		EXPECT_EQ(result.status, 2) << arguments;
		EXPECT_EQ(result.out, "") << arguments;
		EXPECT_THAT(result.err, HasSubstr(cause));
		EXPECT_EQ(std::count(result.err.begin(), result.err.end(), '\n'), 1) << result.err;
	}

	// A file of the rank that made the mistake in wrong-qpn.
	std::string culprits(const std::string &name)
	{
		std::string pid = dir.replay("wrong-qpn", "--rank 0").at(0)["pid"].dump();
		std::string path =
			dir.must("echo wrong-qpn/job/ust/pid/*-" + pid + "-*/" + name).out;

		return path.substr(0, path.size() - 1);
	}

	vs::Scratch dir;
};

TEST_F(Traces, OfFormat1OpenWholeAndKeepTheirVerdicts)
{
	const struct {
		const char *trace, *outcome, *kind;
		Numbers ranks;
		int events, status;
	} expected[] = {
		{ "wrong-tag", "hung", "unmatched-message", { 1, 2 }, 301, 1 },
		{ "wrong-qpn", "hung", "qp-misconnected", { 0 }, 181, 1 },
		{ "rping", "healthy", nullptr, {}, 523, 0 },
	};

	for (const auto &each : expected) {
		vs::Json verdict = dir.diagnose(each.trace);

		EXPECT_EQ(verdict["outcome"].str(), each.outcome);
		EXPECT_EQ(verdict["coverage"]["events"].num(), each.events);
		EXPECT_EQ(verdict["coverage"]["events_lost"].num(), 0);
		EXPECT_EQ(dir.replay(each.trace).size(), each.events);
		EXPECT_EQ(dir.run(std::string("verbscope diagnose ") + each.trace).status,
			  each.status);
		ASSERT_EQ(verdict["findings"].size(), each.kind ? 1 : 0) << verdict;
		if (!each.kind)
			continue;
		EXPECT_EQ(verdict["findings"].at(0)["kind"].str(), each.kind);
		EXPECT_EQ(verdict["findings"].at(0)["ranks"].nums(), each.ranks);
	}
}

TEST_F(Traces, OfFormat1WithARingOpenWhole)
{
	dir.must("tar --no-same-owner -xzf " +
		 vs::source("tests/unit/traces/format-1-ring.tar.gz"));
	vs::Json verdict = dir.diagnose("ring"), coverage = verdict["coverage"];

	EXPECT_EQ(verdict["findings"].at(0)["kind"].str(), "deadlock");
	EXPECT_THAT(verdict["findings"].dump(), HasSubstr("tag 99")) << "that receive is restated";
	EXPECT_EQ(coverage["events"].num(), 6189);
	EXPECT_EQ(coverage["events_lost"].num(), 0);
	EXPECT_EQ(coverage["events_before_ring"].num(), 66628);
	EXPECT_EQ(coverage["blind_spots"].size(), 0);
	dir.must("printf x | dd of=$(ls ring/job/ust/pid/marathon*/traffic* | head -n 1) bs=1 "
		 "seek=500 conv=notrunc");
	EXPECT_THAT(dir.diagnose("ring")["coverage"]["blind_spots"].dump(),
		    HasSubstr("is corrupt"));
}

TEST_F(Traces, HaveAsManyEventsAsBabeltracePrints)
{
	VS_SKIP_IF(vs::missing_program("babeltrace2"));
	EXPECT_EQ(std::stoul(dir.must("babeltrace2 rping | wc -l").out),
		  dir.replay("rping").size());
}

TEST_F(Traces, AVerdictHasTheKeysOfTheContract)
{
	vs::Json verdict = dir.diagnose("wrong-qpn"), finding = verdict["findings"].at(0);

	EXPECT_EQ(verdict["schema"].num(), 1);
	EXPECT_EQ(finding["reason"].str(), "qpn");
	EXPECT_EQ(finding["severity"].str(), "error");
	EXPECT_EQ(finding["confidence"].str(), "proven");
	EXPECT_EQ(
		finding["where"].dump(),
		vs::Json::parse(R"([{"rank":0,"host":"node1","device":"rxe0","port":1}])").dump());
	for (const char *key : { "rank", "time_ns", "event", "text", "site" })
		EXPECT_TRUE(finding["evidence"].at(0).has(key)) << key;
	for (const char *key : { "kind", "ranks", "text" })
		EXPECT_TRUE(finding["consequences"].at(0).has(key)) << key;
	EXPECT_THAT(finding["consequences"].dump(), Not(HasSubstr("RETRY_EXC")))
		<< "it is evidence already";
}

TEST_F(Traces, AWaitNamesOnlyWhatHoldsItUp)
{
	EXPECT_THAT(dir.must("verbscope replay --at end --rank 2 wrong-tag").out,
		    HasSubstr("in MPI_Waitall for a message from rank 1 with tag 2, among 4"));
}

// babeltrace2 2.0 leaves the previous event's text in a string field that is empty.
TEST_F(Traces, AnEmptyStringIsNotAnEarlierOne)
{
	int checked = 0;

	for (const vs::Json &call : vs::named(dir.replay("rping"), "cm_call")) {
		if (call["fields"]["id"].num())
			continue;
		EXPECT_EQ(call["fields"]["source"].str(), "") << call;
		checked++;
	}
	EXPECT_GT(checked, 4);
}

TEST_F(Traces, ReplayJoinsCompletionsToPostsAndReceivesToSends)
{
	std::vector<vs::Json> events = dir.replay("rping");
	int receives = 0;

	for (const vs::Json &completion : vs::named(events, "completion")) {
		EXPECT_EQ(completion["post"]["rank"].num(), completion["rank"].num());
		EXPECT_LT(completion["post"]["time_ns"].num(), completion["time_ns"].num());
		if (completion["fields"]["opcode"].str() != "IBV_WC_RECV")
			continue;
		EXPECT_EQ(completion["send"]["rank"].num(), 1 - completion["rank"].num());
		EXPECT_LT(completion["send"]["time_ns"].num(), completion["time_ns"].num());
		receives++;
	}
	EXPECT_EQ(receives, 5 * 4) << "each of five pings has four messages";
}

TEST_F(Traces, ReplayFilters)
{
	std::vector<vs::Json> of_qp = dir.replay("wrong-qpn", "--qp 0x15");
	std::vector<vs::Json> window = dir.replay("wrong-qpn", "--from 3.05 --to 3100ms");
	std::set<long long> ranks;

	EXPECT_EQ(of_qp.size(), 6);
	EXPECT_EQ(of_qp.back()["fields"]["status"].str(), "IBV_WC_RETRY_EXC_ERR");
	for (const char *typed : { "--qp 21", "--qp 021", "--qp=0X15", "--qp ' 0x000015 '" })
		EXPECT_EQ(dir.replay("wrong-qpn", typed).size(), of_qp.size()) << typed;
	EXPECT_EQ(vs::named(window, "post_send").size(), 2);
	EXPECT_GE(window.front()["time_ns"].num(), 3050000000);
	EXPECT_LE(window.back()["time_ns"].num(), 3100000000);
	for (const vs::Json &event : dir.replay("wrong-tag", "--rank '0, 2-3'"))
		ranks.insert(event["rank"].num());
	EXPECT_EQ(ranks, (std::set<long long>{ 0, 2, 3 }));
	EXPECT_THAT(dir.must("verbscope replay --rank 9 rping").err, HasSubstr("has 2 ranks"));
}

TEST_F(Traces, ReplayShowsOneMoment)
{
	auto at = [&](const std::string &time) {
		return vs::Json::parse(
			dir.must("verbscope replay --json wrong-qpn --at " + time).out)["ranks"];
	};

	EXPECT_EQ(at("0").at(1)["state"].str(), "not-started");
	EXPECT_EQ(at("3.5").at(0)["qps"].at(0)["sends"].num(), 1);
	EXPECT_EQ(at("3.5").at(1)["qps"].at(0)["receives"].num(), 1);
	EXPECT_EQ(at("end").at(0)["state"].str(), "ended");
	EXPECT_EQ(at("end").at(2)["state"].str(), "waiting");
}

TEST_F(Traces, BadCallsAreRefused)
{
	expect_refused("", "no command");
	expect_refused("diagnoze rping", "unknown command 'diagnoze'");
	expect_refused("diagnose", "needs a trace");
	expect_refused("diagnose rping wrong-qpn", "are traces of different jobs");
	expect_refused("diagnose --jsno rping", "no option --jsno");
	expect_refused("replay --rank", "--rank needs a value");
	expect_refused("replay --rank 3-1 rping", "not '3-1'");
	expect_refused("replay --qp 0x1000000 rping", "not '0x1000000'");
	expect_refused("replay --at soon rping", "not 'soon'");
	expect_refused("replay --from 2 --to 1 rping", "later than");
	expect_refused("replay --at 1 --to 2 rping", "does not go with");
	expect_refused("diagnose rping >/dev/full", "No space left");
}

TEST_F(Traces, WhatIsNoTraceIsRefused)
{
	dir.must("mkdir empty hollow && cp rping/verbscope.json hollow && cp -r rping newer && "
		 "cp -r rping garbled && cp -r rping/job foreign");
	dir.write("newer/verbscope.json", R"({"format": 99})");
	dir.write("garbled/verbscope.json", R"({"format": )");
	for (std::string command : { "diagnose ", "diagnose --json ", "replay " }) {
		expect_refused(command + "missing", "missing: No such file");
		expect_refused(command + "empty", "not a verbscope trace");
		expect_refused(command + "foreign", "not a verbscope trace");
		expect_refused(command + "rping/verbscope.json", "is a file");
		expect_refused(command + "hollow", "holds no events");
		expect_refused(command + "newer", "trace format 99");
		expect_refused(command + "garbled", "cannot read garbled/verbscope.json");
	}
}

TEST_F(Traces, OpenFromAnyPlace)
{
	dir.must("mv rping 'a b é' && ln -s 'a b é' link && chmod -R a-w 'a b é'");
	for (const char *path : { "a b é", "a b é/", "./link", "link/." })
		EXPECT_EQ(dir.diagnose(path)["outcome"].str(), "healthy") << path;
	dir.must("chmod -R u+w .");
}

TEST_F(Traces, ACutStreamCostsOnlyItsEndAndTheProof)
{
	dir.must("truncate -s -100 " + culprits("traffic_0"));

	vs::Json verdict = dir.diagnose("wrong-qpn");

	EXPECT_EQ(verdict["findings"].at(0)["kind"].str(), "qp-misconnected");
	EXPECT_EQ(verdict["findings"].at(0)["confidence"].str(), "likely");
	EXPECT_THAT(verdict["coverage"]["blind_spots"].dump(), HasSubstr("cut short"));
}

// babeltrace2 itself never returns from this.
TEST_F(Traces, CutMetadataCostsOnlyItsProcess)
{
	dir.must("truncate -s 5000 " + culprits("metadata"));

	vs::Json verdict = dir.diagnose("wrong-qpn");

	EXPECT_EQ(verdict["coverage"]["ranks"].num(), 2);
	EXPECT_THAT(verdict["coverage"]["blind_spots"].dump(), HasSubstr("cannot be decoded"));
	EXPECT_THAT(verdict["findings"].dump(), Not(HasSubstr("proven")));
}

TEST_F(Traces, ADamagedOneIsNeverCalledHealthy)
{
	dir.must("truncate -s -1 $(ls rping/job/ust/pid/rping*/traffic_0 | head -n 1)");
	EXPECT_NE(dir.diagnose("rping")["outcome"].str(), "healthy");
}

TEST_F(Traces, FlippedBytesNeverCrashTheReader)
{
	const std::string files[] = { culprits("setup_0"), culprits("traffic_0") };
	std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat

	for (int round = 0; round < 24; round++) {
		const std::string &file = files[round % 2];
		std::string whole = dir.read(file), damaged = whole;
		size_t used = whole.find(std::string(256, '\0'), 4200);

		for (int flips = 0; flips < 4; flips++)
			damaged[random() % std::min(used, whole.size())] = (char)random();
		dir.write(file, damaged);

		vs::Result result = dir.run("verbscope diagnose wrong-qpn");

		EXPECT_LE(result.status, 2) << round << result;
		EXPECT_THAT(result.err, Not(HasSubstr("Sanitizer")));
		dir.write(file, whole);
	}
}

TEST_F(Traces, TheirTextCannotDriveATerminal)
{
	dir.must(
		R"(LC_ALL=C sed -i 's/node1\|qpn-j/\x1b[2J\xff/g' wrong-qpn/job/ust/pid/*/setup_0)");
	for (const char *command : { "diagnose", "diagnose --json", "replay", "replay --at end" }) {
		std::string out = dir.run("verbscope " + std::string(command) + " wrong-qpn").out;

		EXPECT_THAT(out, HasSubstr("x1b[2J"));
		EXPECT_EQ(out.find_first_of("\x1b\xff"), std::string::npos) << command;
	}
}
