// The bundled MPI is proof against the classic failures that were a library's fault.
#include "tests/mpi/expect.hpp"

#include <sstream>

using vs::all_passed;
using vs::having;
using vs::mpirun;

constexpr int CROWD_LIMIT_S = 600;

TEST(Crossovers, At128RanksLeaveOneQpForEachPeerAndLoseNoData)
{
	constexpr int ranks = 128;
	vs::Result result = vs::Scratch().run("VERBSCOPE_MPI_CONNECT=cm" +
						      mpirun(ranks, "mpi-crossing all_to_all 1024"),
					      CROWD_LIMIT_S);
	std::istringstream lines(result.out);
	int reports = 0, early_rejects = 0;

	ASSERT_TRUE(all_passed(result, ranks));
	for (std::string word; lines >> word;) {
		int qps = 0, rejects = 0;

		if (word != "qps")
			continue;
		lines >> qps >> word >> rejects;
		EXPECT_EQ(qps, ranks - 1);
		early_rejects += rejects;
		reports++;
	}
	EXPECT_EQ(reports, ranks);
	EXPECT_GE(early_rejects, ranks / 2 * ranks / 2);
}

TEST(Crossovers, ThatEndWellRaiseNoAlarm)
{
	vs::Scratch dir;

	EXPECT_TRUE(all_passed(dir.run("VERBSCOPE_MPI_CONNECT=cm" +
				       mpirun(6, "--trace t mpi-crossing all_to_all 1024")),
			       6));
	EXPECT_GE(having(dir.replay("t"), "peer_link", "state", "yielded").size(), 9);
	vs::expect_healthy(dir, "t", 6);
}

TEST(Queues, OfSixteenServe320Ranks)
{
	EXPECT_TRUE(all_passed(
		vs::Scratch().run(mpirun(320,
					 "--fault limit:max_qp_wr=16,max_srq_wr=16,max_cqe=128 "
					 "mpi-strain split 1 flood 2"),
				  CROWD_LIMIT_S),
		320));
}

TEST(Split, WorksAcrossConnectionsOnAnSrq)
{
	for (const std::string way : { "qp", "cm" }) {
		vs::Scratch dir;

		EXPECT_TRUE(all_passed(dir.run("VERBSCOPE_MPI_CONNECT=" + way +
					       mpirun(7, "--trace t mpi-strain split 4")),
				       7));
		EXPECT_EQ(vs::named(dir.replay("t"), "srq_create").size(), 7);
		vs::expect_healthy(dir, "t", 7);
	}
}

TEST(Cache, SmallerThanEitherOfTwoSendsEvictsNothingInUse)
{
	vs::Scratch dir;

	EXPECT_TRUE(all_passed(dir.run("VERBSCOPE_MPI_CACHE=256M" +
				       mpirun(3, "--trace t mpi-strain converge 512")),
			       3));
	vs::expect_healthy(dir, "t", 3);

	std::vector<vs::Json> events = dir.replay("t");

	EXPECT_FALSE(having(events, "cache", "step", "evicted").empty());
	for (const vs::Json &event : having(events, "cache", "step", "evicted"))
		EXPECT_EQ(event["fields"]["users"].num(), 0) << event;
	for (const vs::Json &event : vs::named(events, "cache"))
		EXPECT_LE(event["fields"]["pinned"].num(), 256 << 20) << event;
}

TEST(Fork, AndSystemBetweenBroadcastsHarmNothing)
{
	vs::Scratch dir;

	EXPECT_TRUE(all_passed(dir.run(mpirun(4, "--trace t mpi-strain forks 8")), 4));
	vs::expect_healthy(dir, "t", 4);
}

TEST(Message, Above2GibArrivesWhole)
{
	EXPECT_TRUE(all_passed(vs::Scratch().run(mpirun(2, "mpi-strain huge 2050")), 2));
}
