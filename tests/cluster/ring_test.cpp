// --ring: runs that are far longer than their traces.
#include "tests/cluster/expect.hpp"

struct Race {
	std::string name, laps, ending, verdict;
};

class Ring : public testing::TestWithParam<Race>
{
};

TEST_P(Ring, KeepsTheVerdictInAFewRingsOfSpace)
{
	const Race &race = GetParam();
	vs::Scratch dir;

	dir.run(vs::marathon(3,
			     std::string("--ring 256K --lossless ") +
				     (race.ending == "well" ? "" : "--hang-timeout 2"),
			     race.laps + " " + race.ending));
	vs::Json verdict = dir.diagnose("t"), coverage = verdict["coverage"];

	EXPECT_EQ(vs::gist(verdict), race.verdict) << verdict;
	EXPECT_EQ(coverage["events_lost"].num(), 0);
	EXPECT_EQ(coverage["blind_spots"].size(), 0) << coverage;
	EXPECT_GT(coverage["events_before_ring"].num(), 5 * coverage["events"].num());
	EXPECT_LT(
		std::stoll(dir.must("find t -name 'setup*' -o -name 'traffic*' | xargs cat | wc -c")
				   .out),
		3 * 3 * 256 * 1024);
}

INSTANTIATE_TEST_SUITE_P(
	Marathon, Ring,
	testing::Values(Race{ "Healthy", "pipeline 3000", "well", "healthy" },
			Race{ "MessagesInFlight", "pipeline 3000", "in_deadlock",
			      "hung deadlock/cycle 0,1" },
			Race{ "AReceiveOlderThanTheRing", "exchange 9000", "waiting",
			      "hung deadlock/cycle 0,1" },
			Race{ "EndlessCommunicators", "communicators 5000", "with_wrong_root",
			      "hung collective-mismatch/root 1" },
			Race{ "ACommunicatorOlderThanTheRing", "communicators 3000", "churning",
			      "hung deadlock/cycle 0,1" },
			Race{ "EndlessRegions", "regions 3000", "with_wrong_tag",
			      "hung unmatched-message/tag 0,1" }),
	[](const auto &info) { return info.param.name; });

TEST(RingOverVerbs, NamesAPortThatGoesDownAfterManyTurns)
{
	vs::Scratch dir;

	dir.run(vs::marathon(
		3, "--ring 128K --lossless --timeout 60 --fault port-down:rank=1,after=9000",
		"exchange 20000 well"));
	vs::Json verdict = dir.diagnose("t");

	EXPECT_EQ(verdict["findings"].at(0)["kind"].str(), "port-down") << verdict;
	EXPECT_GT(verdict["coverage"]["events_before_ring"].num(), 0);
}

TEST(StallTimeout, LeavesAloneAJobWhoseRanksAllCompute)
{
	vs::Scratch dir;

	EXPECT_EQ(dir.must(vs::marathon(2, "--stall-timeout 3", "exchange 10 computing")).err, "");
	vs::expect_healthy(dir, "t", 2);
}
