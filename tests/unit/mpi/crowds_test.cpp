// What holds for a few ranks holds for many, though the model takes short cuts for them.
#include "tests/unit/job.hpp"

using namespace vs;

TEST(Members, AreTheSameHoweverTheirRunsAreCut)
{
	const std::vector<std::string> runs = { "0,4,2", "0,1,1,2,3,2", "0,2,2,4,2,2",
						"0,1,9,9,0,1,2,1,0,4,2,2" };
	Job job(8);

	for (int member = 0; member < 4; member++)
		job.event(2 * member, format("mpi_comm comm=3 lineage=7 rank=%d members=", member) +
					      runs[member]);
	for (int member = 0; member < 4; member++)
		job.call(2 * member,
			 collective("MPI_Bcast", format("comm=3 coll_seq=1 root=%d", member == 2)));
	EXPECT_EQ(job.finish().says(), "failed: collective-mismatch/root 4");
}

TEST(Members, MayBeInAnyOrder)
{
	Job job(5);

	job.split(3, { { 4, 2, 0, 3, 1 } });
	for (int rank = 0; rank < 5; rank++)
		job.call(rank,
			 collective("MPI_Bcast", format("comm=3 coll_seq=1 root=%d", rank == 3)));
	EXPECT_EQ(job.finish().says(), "failed: collective-mismatch/root 3");
	EXPECT_TRUE(contains(job.root("summary"), "rank 3 named root 1"));
}

TEST(Crowds, AllWhoSkipACollectiveAreBlamed)
{
	const int pairs = 40;
	Job job(2 * pairs);
	Call sum = collective("MPI_Allreduce");
	std::string odd;

	for (int round = 0; round < 4; round++) {
		for (int rank = 0; rank < 2 * pairs; rank += 2)
			job.call(rank, send(rank + 1, 0))
				.call(rank + 1, recv(rank, 0))
				.call(rank + 1, send(rank, 0))
				.call(rank, recv(rank + 1, 0));
		if (round < 3)
			job.all(sum);
	}
	for (int rank = 0; rank < 2 * pairs; rank += 2) {
		job.block(rank, sum).block(rank + 1, recv(rank, 0));
		odd += (rank ? "," : "") + std::to_string(rank + 1);
	}
	EXPECT_EQ(job.time_out().says(), "hung: collective-mismatch/skipped " + odd);
}

TEST(Crowds, OneRanksLeftoversHideNoOthers)
{
	Job job(4);

	for (int message = 0; message < 1100; message++)
		job.call(0, send(1, 0));
	job.call(2, send(3, 0));
	EXPECT_EQ(job.finish().says(), "failed: unmatched-message/absent 0,1,2,3");
}

TEST(Crowds, ARingThatNeedsBufferingIsOneWarning)
{
	const int ranks = 300;
	Job job(ranks);

	for (int rank = 0; rank < ranks; rank++)
		job.call(rank, send((rank + 1) % ranks, 0));
	for (int rank = 0; rank < ranks; rank++)
		job.call(rank, recv((rank + ranks - 1) % ranks, 0));
	Json findings = job.finish().verdict()["findings"];

	ASSERT_EQ(findings.size(), 1U);
	EXPECT_EQ(findings.at(0)["reason"].str(), "buffered");
	EXPECT_EQ(findings.at(0)["ranks"].size(), (size_t)ranks);
}
