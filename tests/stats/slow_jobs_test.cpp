// `verbscope stats` on recorded jobs that are slow, or longer than their rings.
#include "tests/cluster/expect.hpp"
#include "tests/stats/figures.hpp"

using vs::columns, vs::row_of;

static vs::Json stats(const vs::Scratch &dir, const std::string &words)
{
	return vs::Json::parse(dir.must("verbscope stats --json " + words).out);
}

class SlowJob : public testing::TestWithParam<const char *>
{
      protected:
	void record(const std::string &job, int ranks)
	{
		dir.must(mpi.cc + " -g " + vs::source("tests/stats/jobs/" + job + ".c") +
			 " -o job");
		ASSERT_EQ(dir.record("t", mpi.run(ranks, "./job")).status, 0);
	}

	vs::Mpi mpi{ GetParam() };
	vs::Scratch dir;
};

INSTANTIATE_TEST_SUITE_P(On, SlowJob, testing::Values("mpich", "openmpi"));

TEST_P(SlowJob, NamesTheRankThatOthersPollForAndItsLines)
{
	VS_SKIP_IF(mpi.missing);
	record("straggler_polled", 3);

	vs::Result text = dir.must("verbscope stats t");
	vs::Json part = stats(dir, "t")["slow_between"];

	EXPECT_TRUE(vs::printed(text, "The others wait for rank 1,"));
	EXPECT_TRUE(vs::printed(text, " between MPI_Test at "));
	EXPECT_TRUE(vs::contains(part["after"].str(), "straggler_polled.c:17")) << part;
	EXPECT_TRUE(vs::contains(part["before"].str(), "straggler_polled.c:15")) << part;
}

TEST_P(SlowJob, EveryLoopThatOnlyPollsIsWaiting)
{
	VS_SKIP_IF(mpi.missing);
	record("polls", 2);

	std::vector<long long> barriers;

	for (const vs::Json &event : vs::named(dir.replay("t"), "mpi_collective", 1))
		if (vs::contains(event.dump(), "MPI_Barrier"))
			barriers.push_back(event["time_ns"].num());
	ASSERT_EQ(barriers.size(), 12U);
	for (size_t phase = 0; phase < 9; phase++) {
		vs::Json figures =
			stats(dir, "--from " + std::to_string(barriers[phase]) + "ns --to " +
					   std::to_string(barriers[phase + 1]) + "ns t");

		EXPECT_EQ(figures["keeps_others_waiting"].dump(), "1")
			<< phase << ": " << figures["waiting"];
	}

	// A test that yields the processor may take any time, so this asks for the time between.
	vs::Json rest = stats(dir, "--rank 0 --from " + std::to_string(barriers[9]) + "ns t");
	long long tests = 0;

	for (const vs::Json &row : rest["between"].items())
		if (row["after"].dump() == row["before"].dump())
			tests += row["total_ns"].num();
	EXPECT_GE(tests, 100000000) << rest["between"];
	EXPECT_TRUE(vs::contains(rest["notes"].dump(), "do not count as waiting")) << rest["notes"];
}

TEST(LongJob, CountsCoverTheWholeRunAndTheRestIsMarked)
{
	vs::Scratch dir;

	dir.must(vs::marathon(2, "--lossless", "pipeline 3000 well") + " && mv t whole");
	dir.must(vs::marathon(2, "--ring 128K", "pipeline 3000 well"));

	vs::Json whole = stats(dir, "whole"), ring = stats(dir, "t");
	vs::Result text = dir.must("verbscope stats t");
	std::vector<std::string> counts = { "mpi_calls",	 "messages_sent",  "bytes_sent",
					    "messages_received", "bytes_received", "collectives" };
	std::vector<vs::Json> totals =
		vs::named(dir.replay("whole", "--event process_totals"), "process_totals");

	ASSERT_GT(ring["coverage"]["events_before_ring"].num(), 0);
	EXPECT_EQ(columns(ring["ranks"], counts), columns(whole["ranks"], counts));
	for (const vs::Json &row : whole["mpi_calls"].items())
		for (const char *key : { "calls", "message_bytes" })
			EXPECT_EQ(row_of(ring["mpi_calls"], "function", row["function"].str())[key]
					  .num(),
				  row[key].num())
				<< row;
	// How many credits go back by themselves differs from run to run, so one run must agree.
	ASSERT_EQ(totals.size(), 2U);
	for (const auto &[total, key] : { std::pair{ "sends", "sends" },
					  { "send_bytes", "bytes" },
					  { "receives", "receives" } })
		EXPECT_EQ(totals[0]["fields"][total].num() + totals[1]["fields"][total].num(),
			  whole["verbs"].at(0)[key].num() + whole["verbs"].at(1)[key].num())
			<< key;
	EXPECT_GE(ring["verbs"].at(0)["sends"].num(), 4 * 3000);
	EXPECT_EQ(whole["coverage"]["partial"].dump(), "{}");
	EXPECT_TRUE(vs::printed(text, "events*  MPI calls  in MPI*"));
	EXPECT_TRUE(vs::printed(text, "Rank to rank, in MPI messages*"));

	text = dir.must("verbscope stats --compare whole t");
	EXPECT_TRUE(vs::printed(text, "B is t: 2 ranks"));
	EXPECT_TRUE(vs::printed(text, "no change is singled out"));
	EXPECT_EQ(columns(stats(dir, "--rank 1 --compare whole t")["ranks"],
			  { "rank", "bytes_sent_a", "bytes_sent_b" }),
		  "1 48000 48000");
	for (const auto &[words, complaint] :
	     { std::pair{ "--rank 2 t", "no rank of t, which has 2 ranks" },
	       { "--from 1h t", "past the end of t" },
	       { "--compare t absent", "absent" } }) {
		text = dir.run(std::string("verbscope stats ") + words);
		EXPECT_EQ(text.status, 2);
		EXPECT_EQ(text.out, "");
		EXPECT_TRUE(vs::printed(text, complaint));
	}
}

TEST(LongJob, TotalsOfListsBuildersAndRefusalsAgreeWithTheTrace)
{
	vs::Scratch dir;
	long long posts = 0;

	dir.must("verbscope record --lossless -o t -- sh -c 'random-posts 1 && "
		 "verbs-job failures && verbs-job lists && verbs-job builders' >/dev/null");

	std::vector<vs::Json> totals =
		vs::named(dir.replay("t", "--event process_totals"), "process_totals");
	vs::Json figures = stats(dir, "t");

	for (const auto &[total, key] : { std::pair{ "sends", "sends" },
					  { "send_bytes", "bytes" },
					  { "receives", "receives" } }) {
		long long counted = 0, traced = 0;

		for (const vs::Json &event : totals)
			counted += event["fields"][total].num();
		for (const vs::Json &row : figures["verbs"].items())
			traced += row[key].num();
		EXPECT_EQ(counted, traced) << key;
		posts += traced;
	}
	EXPECT_GT(posts, 0);
}
