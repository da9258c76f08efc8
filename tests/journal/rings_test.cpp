// Seeded properties of a ring's writer and reader; ring_properties.c says what each holds.
#include "tests/harness/harness.hpp"

class Rings : public testing::TestWithParam<std::string>
{
};

TEST_P(Rings, HoldForEverySeed)
{
	vs::Scratch dir;
	vs::Result result = dir.run("mkdir journal && ring-properties " + GetParam());

	EXPECT_EQ(result.status, 0) << result;
	EXPECT_EQ(result.out, "held\n");
}

INSTANTIATE_TEST_SUITE_P(Journal, Rings,
			 testing::Values("every_event", "overwriting", "growth", "wild_writes",
					 "race"),
			 [](const auto &info) { return info.param; });

TEST(Drainer, GivesAThreadsEventsOfOneStampEachItsOwnTime)
{
	vs::Scratch dir;

	dir.must("verbscope record -o t -- scripted-rank emit=1 tie=20");
	dir.must("babeltrace2 --clock-cycles t | grep mpi_send | cut -d' ' -f1 >times");
	EXPECT_EQ(dir.must("uniq times | wc -l").out, "21\n");
}
