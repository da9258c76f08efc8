// Which rank keeps the others waiting.
#include "tests/stats/scripted.hpp"

using vs::blame;

TEST(Delays, TheLastToEnterACollectiveKeepsAllWaiting)
{
	vs::Job job(3);
	vs::Call barrier = vs::collective("MPI_Barrier");

	job.block(0, barrier).pass(1).block(2, barrier).pass(2).block(1, barrier);
	EXPECT_EQ(blame(job.leave(0).leave(1).leave(2).finish()), "1:5 -> 1");
}

TEST(Delays, ABroadcastWaitsForItsRootOnly)
{
	vs::Job job(3);
	vs::Call bcast = vs::collective("MPI_Bcast", "root=0");

	job.block(1, bcast).pass(3).block(0, bcast).block(2, bcast);
	EXPECT_EQ(blame(job.leave(0).leave(1).leave(2).finish()), "0:3 -> 0");
}

TEST(Delays, AScanWaitsForTheLastOfTheRanksBelow)
{
	vs::Job job(4);
	vs::Call scan = vs::collective("MPI_Scan");

	job.block(1, scan).block(2, scan).pass(2).block(0, scan).pass(1).block(3, scan);
	EXPECT_EQ(blame(job.leave(0).leave(1).leave(2).leave(3).finish()), "0:4 -> 0");
}

TEST(Delays, ARankThatWasWaitingItselfPassesTheBlameOn)
{
	vs::Job job(4);

	for (int rank = 1; rank < 4; rank++)
		job.block(rank, vs::recv(rank - 1, 0));
	job.pass(4).call(0, vs::send(1, 0)).leave(1);
	job.call(1, vs::send(2, 0)).leave(2);
	job.pass(1).call(2, vs::send(3, 0)).leave(3);
	EXPECT_EQ(blame(job.finish()), "0:12 2:1 -> 0");
}

TEST(Delays, ALateReceiverHoldsUpASendThatBlocks)
{
	for (bool sender_returns_first : { false, true }) {
		vs::Job job(2);

		job.block(0, vs::send(1, 0)).pass(2).block(1, vs::recv(0, 0));
		job.leave(!sender_returns_first).leave(sender_returns_first);
		EXPECT_EQ(blame(job.finish()), "1:2 -> 1");
	}
}

TEST(Delays, AnEagerSendAndASlowTransferBlameNobody)
{
	vs::Job job(2);

	job.block(0, vs::send(1, 0)).pass(0.001).leave(0).pass(2).call(1, vs::recv(0, 0));
	job.block(0, vs::send(1, 0)).block(1, vs::recv(0, 0)).pass(3).leave(0).leave(1);
	EXPECT_EQ(blame(job.finish()), "-> null");
}

TEST(Delays, RanksThatTakeTurnsHaveNoStraggler)
{
	vs::Job job(2);

	for (int rank : { 0, 1 })
		job.block(rank, vs::recv(!rank, 0))
			.pass(2)
			.call(!rank, vs::send(rank, 0))
			.leave(rank);
	EXPECT_TRUE(vs::contains(blame(job.finish()), ":2 -> null"));
}

TEST(Delays, AHangLeadsToTheRankThatWaitsForNobody)
{
	vs::Job job(4);

	job.block(0, vs::recv(1, 0)).block(1, vs::recv(3, 0)).block(2, vs::recv(0, 0));
	EXPECT_EQ(blame(job.time_out({}, 5)), "3:15 -> 3");
}

TEST(Delays, InACycleEachIsBlamedForItsNeighbour)
{
	vs::Job job(3);

	for (int rank = 0; rank < 3; rank++)
		job.block(rank, vs::recv((rank + 1) % 3, 0));
	EXPECT_EQ(blame(job.time_out({}, 5)), "1:5 2:5 0:5 -> null");
}
