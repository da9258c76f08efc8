// What the figures span: a part of a run, the whole of one whose ring has wrapped, and two runs.
#include "tests/stats/scripted.hpp"

using vs::columns, vs::figures_of, vs::row_of, vs::seconds;

constexpr int64_t SECOND = 1000000000;

// Rank 0 waits for each of the others in turn, for 4 s.
static vs::Job &take_turns(vs::Job &job)
{
	for (int rank : { 1, 2 })
		job.block(0, vs::recv(rank, 0)).pass(4).call(rank, vs::send(0, 0)).leave(0);
	return job.finish();
}

TEST(Selection, ASpanOfTimeCutsCallsAndWaits)
{
	vs_select(-1, 3 * SECOND, 7 * SECOND);

	vs::Job job(3);
	vs::Json figures = figures_of(take_turns(job));

	EXPECT_EQ(vs::blame(job), "2:3 1:1 -> 2");
	EXPECT_EQ(columns(figures["ranks"], { "mpi_calls", "messages_sent" }), "1 0; 1 1; 0 0");
	EXPECT_EQ(seconds(figures["ranks"].at(0)["mpi_ns"]), 4);
	EXPECT_EQ(figures["coverage"]["to_ns"].num(), 7 * SECOND);
}

TEST(Selection, ARankHasItsOwnRowsAndSums)
{
	vs_select(2, 0, INT64_MAX);

	vs::Job job(3);
	vs::Json figures = figures_of(take_turns(job));

	EXPECT_EQ(vs::blame(job), "2:4 -> null");
	EXPECT_EQ(columns(figures["ranks"], { "rank" }), "2");
	EXPECT_EQ(columns(figures["matrix"], { "from", "to" }), "2 0");
	EXPECT_EQ(columns(figures["communicators"], { "messages" }), "1");
	EXPECT_EQ(row_of(figures["mpi_calls"], "function", "MPI_Send")["calls"].num(), 1);
	EXPECT_FALSE(vs::contains(figures["mpi_calls"].dump(), "MPI_Recv"));
}

// Rank 0's ring has wrapped. Function 4 is MPI_Send.
static vs::Json wrapped(bool has_totals)
{
	vs::Job job(2);

	job.pass(1).drop(0, 198).call(0, vs::send(1, 0)).call(1, vs::send(0, 0)).pass(2);
	if (has_totals)
		job.recorder(vs::format("process_totals pid=%d functions=4 calls=100 "
					"message_bytes=400 messages_sent=100 bytes_sent=400",
					VS_FIRST_PID));
	return figures_of(job.finish());
}

TEST(Totals, StandInForTheCountsOfARankWithGaps)
{
	vs::Json figures = wrapped(true), partial = figures["coverage"]["partial"];

	EXPECT_EQ(columns(figures["ranks"], { "messages_sent", "bytes_sent" }), "100 400; 1 4");
	EXPECT_EQ(row_of(figures["mpi_calls"], "function", "MPI_Send")["calls"].num(), 101);
	EXPECT_TRUE(vs::contains(partial["ranks"].dump(), "mpi_ns"));
	EXPECT_FALSE(vs::contains(partial["ranks"].dump(), "bytes_sent"));
	EXPECT_TRUE(vs::contains(partial["matrix"].dump(), "messages"));
}

TEST(Totals, WithoutThemOrForAPartOfTheRunCountsAreMarked)
{
	for (bool has_totals : { false, true }) {
		vs_select(-1, 0, has_totals ? 2 * SECOND : INT64_MAX);

		vs::Json figures = wrapped(has_totals);

		EXPECT_EQ(columns(figures["ranks"], { "messages_sent" }), "1; 1");
		EXPECT_TRUE(
			vs::contains(figures["coverage"]["partial"]["ranks"].dump(), "bytes_sent"));
	}
}

TEST(Totals, ASpanAfterTheGapIsWhole)
{
	vs_select(-1, 2 * SECOND, INT64_MAX);
	EXPECT_EQ(wrapped(true)["coverage"]["partial"].dump(), "{}");
}

// Rank 1 comes late to a barrier.
static vs::Json run(int ranks, double late)
{
	vs::Job job(ranks);
	vs::Call barrier = vs::collective("MPI_Barrier");

	for (int rank = 0; rank < ranks; rank++)
		if (rank != 1)
			job.block(rank, barrier);
	job.pass(late).block(1, barrier);
	for (int rank = 0; rank < ranks; rank++)
		job.leave(rank);
	return figures_of(job.finish());
}

TEST(Comparison, NamesTheRankAndThePlacesThatChanged)
{
	vs_compare_next();
	run(2, 1);

	vs::Json changes = run(3, 5), between = changes["between"].at(0);

	EXPECT_EQ(changes["largest_change"].str(), "The largest change is between MPI_Init and "
						   "MPI_Barrier, on rank 1: from 1.0 s to 5.0 s");
	EXPECT_EQ(seconds(between["change_ns"]), 4);
	EXPECT_EQ(columns(changes["ranks"], { "rank", "mpi_calls_a", "mpi_calls_b" }),
		  "1 3 3; 0 3 3; 2 null 3");
	EXPECT_EQ(row_of(changes["lines"], "function", "MPI_Barrier")["calls_b"].num(), 1);
	EXPECT_TRUE(vs::contains(changes["notes"].dump(), "different numbers of ranks"));
}

TEST(Comparison, OfLikeRunsOrOfDifferentProgramsSinglesNothingOut)
{
	vs_compare_next();
	run(2, 1);
	EXPECT_TRUE(run(2, 1)["largest_change"].is_null());

	vs_compare_next();
	run(2, 1);

	vs::Job other(1, false);
	vs::Json changes = figures_of(other.pass(9));

	EXPECT_TRUE(changes["largest_change"].is_null());
	EXPECT_TRUE(changes["lines"].at(0)["calls_b"].is_null());
	EXPECT_TRUE(vs::contains(changes["notes"].dump(), "different programs"));
}
