// How many recorders share the work of hearing each other: see crowd.h.
#include "tests/harness/harness.hpp"

#include <algorithm>

extern "C" {
#include "tests/cluster/crowd.h"
}

namespace
{

struct Crowd {
	Crowd(int size, crowd_conduct conduct, int limit_s = 2)
	    : first(crowd_open(dir.path().c_str(), size, limit_s)), last(first + size - 1)
	{
		std::for_each(first, last + 1, [&](crowd_host &host) { host.conduct = conduct; });
	}
	Crowd(const Crowd &) = delete;
	Crowd &operator=(const Crowd &) = delete;
	~Crowd()
	{
		crowd_close();
	}

	// How many hosts have it.
	template <typename T> long with(T crowd_host::*member) const
	{
		return std::count_if(first, last + 1,
				     [&](crowd_host &host) { return host.*member; });
	}
	long that(crowd_conduct conduct) const
	{
		return std::count_if(first, last + 1,
				     [&](crowd_host &host) { return host.conduct == conduct; });
	}
	crowd_host &leader() const
	{
		crowd_host *found =
			std::find_if(first, last + 1, [](crowd_host &host) { return host.leads; });

		if (found > last)
			throw std::runtime_error("no host leads");
		return *found;
	}

	vs::Scratch dir;
	crowd_host *first, *last;
};

void pass(int seconds)
{
	crowd_run(seconds * CROWD_TICKS_IN_SECOND);
}

// From the start of a job, through a stall, to the meeting at its end.
long operations_of(int hosts)
{
	long before = crowd_operations;
	Crowd crowd(hosts, CROWD_WAITS);

	pass(4);
	EXPECT_EQ(crowd.with(&crowd_host::endings), 1);
	EXPECT_EQ(crowd.with(&crowd_host::snapshots), 0);
	EXPECT_EQ(crowd.with(&crowd_host::clocks_heard), hosts);
	EXPECT_EQ(crowd.with(&crowd_host::heard), hosts);
	std::for_each(crowd.first, crowd.last + 1,
		      [](crowd_host &host) { host.conduct = CROWD_MEETS; });
	pass(1);
	EXPECT_EQ(crowd.that(CROWD_HAS_MET), hosts);
	EXPECT_EQ(crowd.with(&crowd_host::saw_all), 1);
	return crowd_operations - before;
}

} // namespace

TEST(Crowd, TenTimesTheHostsDoTenTimesTheFileOperations)
{
	long few = operations_of(30), many = operations_of(300);

	printf("%ld operations for 30 hosts, and %ld for 300\n", few, many);
	EXPECT_LE(many, 11 * few);
}

TEST(Crowd, ProgressOnOneHostKeepsTheJobAliveUntilItStops)
{
	Crowd crowd(8, CROWD_WAITS);

	crowd.last->conduct = CROWD_GETS_ON;
	pass(12);
	crowd.last->conduct = CROWD_COMPUTES;
	crowd_run(2 * CROWD_TICKS_IN_SECOND - 1);
	EXPECT_EQ(crowd.with(&crowd_host::endings), 0);
	pass(2);
	EXPECT_EQ(crowd.with(&crowd_host::endings), 1);
	EXPECT_EQ(crowd.with(&crowd_host::snapshots), 0);
}

TEST(Crowd, ALeaderThatFallsSilentIsReplacedAndTheJobIsNotEnded)
{
	Crowd crowd(8, CROWD_WAITS);

	crowd_run(2 * CROWD_TICKS_IN_SECOND + 3);
	crowd.leader().conduct = CROWD_IS_SILENT;
	pass(12);
	EXPECT_EQ(crowd.with(&crowd_host::snapshots), 1);
	EXPECT_EQ(crowd.with(&crowd_host::endings), 0);
}

TEST(Crowd, ALeaderWhoseRankHasStoppedWaitingJudgesByTheOthers)
{
	Crowd crowd(8, CROWD_POLLS, 8);

	pass(4);
	crowd_host &leader = crowd.leader();

	leader.conduct = CROWD_COMPUTES;
	pass(4);
	EXPECT_EQ(crowd.with(&crowd_host::endings), 0);
	pass(2);
	EXPECT_GT(leader.endings, 0);
}

TEST(Crowd, AnotherTakesOverFromALeaderWhoseRankGetsOn)
{
	Crowd crowd(8, CROWD_WAITS, 8);

	pass(4);
	crowd_host &leader = crowd.leader();

	leader.conduct = CROWD_GETS_ON;
	pass(8);
	leader.conduct = CROWD_COMPUTES;
	crowd_run(8 * CROWD_TICKS_IN_SECOND - 1);
	EXPECT_EQ(crowd.with(&crowd_host::endings), 0);
	pass(2);
	EXPECT_EQ(crowd.with(&crowd_host::endings), 1);
}

TEST(Crowd, AWaitThatEndedBeforeTheLatestProgressIsNoStall)
{
	Crowd crowd(8, CROWD_POLLS);

	crowd.last->conduct = CROWD_GETS_ON;
	pass(5);
	std::for_each(crowd.first, crowd.last,
		      [](crowd_host &host) { host.conduct = CROWD_COMPUTES; });
	pass(1);
	crowd.last->conduct = CROWD_COMPUTES;
	pass(10);
	EXPECT_EQ(crowd.with(&crowd_host::endings), 0);
}

TEST(Crowd, AMeetingWaitsForTheLastAndOutlivesItsLeader)
{
	Crowd crowd(8, CROWD_MEETS);

	crowd.last->conduct = CROWD_COMPUTES;
	pass(1);
	crowd.leader().conduct = CROWD_IS_SILENT;
	pass(10);
	EXPECT_EQ(crowd.that(CROWD_HAS_MET), 0);
	crowd.last->conduct = CROWD_MEETS;
	crowd_run(3);
	EXPECT_EQ(crowd.that(CROWD_HAS_MET), 7);
	EXPECT_EQ(crowd.with(&crowd_host::saw_all), 1);
}

TEST(Crowd, AMeetingDoesNotWaitForASilentHost)
{
	Crowd crowd(8, CROWD_MEETS);

	crowd.last->conduct = CROWD_IS_SILENT;
	pass(5);
	EXPECT_EQ(crowd.that(CROWD_HAS_MET), 7);
}

TEST(Crowd, AHostAloneWaitsForNobodyAndLeavesOnlyItsHeartbeat)
{
	Crowd crowd(1, CROWD_MEETS);

	crowd_run(1);
	EXPECT_TRUE(crowd.first->saw_all);
	EXPECT_EQ(crowd.dir.must("ls -A hosts").out, "host-0.json\n");
}
