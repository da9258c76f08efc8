// `stats`, `stacks` and `report` on large forged traces. In a deadlock, ranks 0 and 1 wait for each
// other.
#include "tests/bench/forged.hpp"

#include <algorithm>
#include <map>
#include <regex>

using std::to_string;

static long lines_of(const std::string &text)
{
	return std::count(text.begin(), text.end(), '\n');
}

static testing::AssertionResult has(const std::string &text, const std::string &pattern)
{
	if (std::regex_search(text, std::regex(pattern)))
		return testing::AssertionSuccess();
	return testing::AssertionFailure() << "no '" << pattern << "' in\n" << text;
}

static vs::Json data_of(const std::string &page)
{
	const std::string opening = "type=\"application/json\">";
	size_t start = page.find(opening) + opening.size();

	return vs::Json::parse(page.substr(start, page.find("</script>", start) - start));
}

TEST(LargeJobs, HaveFiguresAsShortAsSmallOnes)
{
	vs::Scratch few, many;

	vs::forge(few, "4 1 80 deadlock");
	vs::forge(many, "2000 1 40000 deadlock");
	std::string text = many.must("verbscope stats t").out;

	EXPECT_LE(lines_of(text), lines_of(few.must("verbscope stats t").out));
	EXPECT_TRUE(has(text, "collectives\n +2-1999 .* 3\n +0-1 .* 2\n\n"));
	EXPECT_TRUE(has(text, "it waited for others\n +0-1 .*\n +2-1999 .*\n\n"));

	vs::Json figures = vs::Json::parse(many.must("verbscope stats --json t").out);
	vs::Json first = figures["waiting"].items().at(0);

	EXPECT_EQ(figures["ranks"].items().size(), 2000U);
	// Half of the wait of each of 1998 ranks, and all of the other's.
	EXPECT_LE(first["rank"].num(), 1);
	EXPECT_EQ((first["kept_waiting_ns"].num() + first["waited_ns"].num() / 2) /
			  first["waited_ns"].num(),
		  1000);
}

TEST(LargeJobs, AreComparedInGroupsAndListedWholeOnRequest)
{
	vs::Scratch dir;

	vs::forge(dir, "100 1 2000 deadlock");
	EXPECT_TRUE(has(dir.must("verbscope stats --compare t t").out, "\n +0-99 .*\n\n"));
	EXPECT_TRUE(has(dir.must("verbscope stats --all t").out, "\n +57 +node0 "));
}

TEST(LargeJobs, HaveAPageWithTheRanksThatStandOut)
{
	vs::Scratch dir;

	vs::forge(dir, "2000 1 100000 deadlock");
	dir.must("verbscope report -o page.html t");
	vs::Json data = data_of(dir.read("page.html"));
	auto lanes = data["lanes"].items(), tracks = data["timeline"]["tracks"].items();

	EXPECT_LT(dir.read("page.html").size(), 300000U);
	EXPECT_EQ(data["parties"].num(), 2000);
	ASSERT_GE(lanes.size(), 3U);
	EXPECT_LE(lanes.size(), 12U);
	EXPECT_EQ(lanes.back()["rank"].num(), 1999);
	EXPECT_EQ(data["groups"].items().back()["size"].num(), 1998);
	EXPECT_EQ(data["groups"].items().back()["edges"].items().size(), 2U);
	for (int rank : { 0, 1 }) {
		auto last = tracks[rank]["items"].items().back().items();

		EXPECT_EQ(lanes[rank]["rank"].num(), rank);
		EXPECT_TRUE(has(data["timeline"]["texts"].items().at(last[4].num()).str(),
				"from rank " + to_string(1 - rank) + ", tag 0"));
	}
}

// All but the first events are put into words only after the reading.
TEST(LongTraces, KeepEachRanksLastEventsInWords)
{
	vs::Scratch dir;

	vs::forge(dir, "4 1 200000 well");
	dir.must("verbscope report -o page.html t");
	vs::Json timeline = data_of(dir.read("page.html"))["timeline"];
	auto texts = timeline["texts"].items(), tracks = timeline["tracks"].items();
	auto items = tracks.at(3)["items"].items();
	std::string replayed = dir.must("verbscope replay --rank 3 t | tail -n 60").out;

	EXPECT_LT(dir.read("page.html").size(), 10U << 20);
	EXPECT_LT(tracks[3]["kept"].num(), tracks[3]["events"].num());
	ASSERT_GT(items.size(), 10000U);
	for (auto item = items.end() - 30; item != items.end(); item++) {
		std::string text = texts.at(item->items()[4].num()).str();

		EXPECT_TRUE(vs::contains(replayed, text)) << text << " is not in\n" << replayed;
	}
}

// A trace of one host, event by event.
class Scripted : public testing::Test
{
      protected:
	static constexpr int RECORDER = -1;

	static std::string pid(int rank)
	{
		return to_string(100 + rank);
	}

	void put(int rank, const std::string &event)
	{
		script += "events-1 " + to_string(now += 1000) + " " + pid(rank) + " 0 " + event +
			  " tid=" + pid(rank) + " seq=" + to_string(++seqs[rank]) + "\n";
	}

	void start(int ranks)
	{
		put(RECORDER, "record_start run=ours host=node rank=-1");
		for (int rank = 0; rank < ranks; rank++)
			put(rank, "process_start run=ours host=node uses_mpi=1 pid=" + pid(rank) +
					  " rank=" + to_string(rank) +
					  " ranks=" + to_string(ranks));
	}

	void finish()
	{
		put(RECORDER, "record_end");
		dir.write("script", script);
		dir.must("verbscope record -o real -- true");
		dir.must("forged-script \"$(find real -name metadata | head -n 1)\" t <script");
	}

	vs::Json page()
	{
		dir.must("verbscope report -o page.html t");
		return data_of(dir.read("page.html"));
	}

	vs::Scratch dir;
	std::string script;
	std::map<int, long long> seqs;
	long long now = 1000000000;
};

// Rank 777 is alone, the even ranks are in one place, and the others are in 250 places.
TEST_F(Scripted, StacksOfManyRanksKeepTheRarestAndTheCommonest)
{
	start(2000);
	for (int rank = 0; rank < 2000; rank++)
		put(rank, "module start=1000 end=10000 path=/absent/solver pid=" + pid(rank));
	put(RECORDER, "capture");
	for (int rank = 0; rank < 2000; rank++)
		put(RECORDER, "thread_state state=83 pid=" + pid(rank) + " thread=" + pid(rank) +
				      " frames=" +
				      to_string(rank == 777 ? 9000
						: rank % 2  ? 5000 + rank % 500
							    : 4000));
	finish();
	std::string text = dir.must("verbscope stacks t").out;

	EXPECT_LE(lines_of(text), 40);
	EXPECT_TRUE(has(text, "^rank 777:\n"));
	EXPECT_TRUE(has(text, "\nranks 0, 2, 4, .* and 988 more:\n"));
	EXPECT_TRUE(has(text, "\nand 244 more branches, of ranks "));
	EXPECT_EQ(vs::Json::parse(dir.must("verbscope stacks --json t").out)["branches"].size(),
		  252U);

	vs::Json stacks = page()["stacks"];

	EXPECT_EQ(stacks["branches"].size(), 40U);
	EXPECT_EQ(stacks["branches"].at(0)["who"].str(), "rank 777");
}

// Each event has a long text of its own, which the page must escape. So not all fit.
TEST_F(Scripted, APageStaysUnder10MiBWhateverItsTexts)
{
	start(2);
	for (int i = 0; i < 12000; i++)
		put(i % 2, "uncaught_exception type=" + to_string(i) + std::string(200, '<'));
	finish();
	vs::Json tracks = page()["timeline"]["tracks"];

	EXPECT_LT(dir.read("page.html").size(), 10U << 20);
	for (const vs::Json &track : tracks.items()) {
		EXPECT_GT(track["kept"].num(), 3000);
		EXPECT_LT(track["kept"].num(), track["events"].num());
	}
}

TEST_F(Scripted, APageKeepsTheEventsAroundAnEarlyFailure)
{
	long long failed = 0;

	start(2);
	for (int i = 0; i < 90000; i++) {
		put(0, i == 500 ? "cq_arm cq=1 error=22" : "cq_arm cq=1");
		failed = i == 500 ? now - 1000000000 : failed;
	}
	finish();
	vs::Json track = page()["timeline"]["tracks"].at(0);
	auto around = track["exact"].at(0).nums();

	EXPECT_EQ(track["exact"].size(), 2U);
	EXPECT_NEAR(around[0], failed - 33000, 2000);
	EXPECT_NEAR(around[1], failed + 33000, 2000);
}
