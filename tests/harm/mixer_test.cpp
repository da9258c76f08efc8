// Seeded programs that mix signals, forks, threads, descriptors and exits with their traffic.
#include "tests/harness/harness.hpp"

static std::string mixers(int first, int count)
{
	return "bash -c 'ulimit -c 0; for ((seed = " + std::to_string(first) + "; seed < " +
	       std::to_string(first + count) +
	       "; seed++)); do timeout 60 mixer $seed; echo seed $seed: status $?; done "
	       "2>/dev/null | cat'";
}

TEST(Mixer, DoesTheSameRecordedAsPlain)
{
	const char *seeds = getenv("VERBSCOPE_SEEDS");
	const int count = seeds ? std::stoi(seeds) : 60;

	for (const auto &[first, options] : { std::pair{ 1, "" },
					      { 1 + count, "--ring 128K" },
					      { 1 + 2 * count, "--lossless" } }) {
		vs::Scratch dir;
		vs::Result plain = dir.must(mixers(first, count), 1000);
		vs::Result recorded = dir.must(std::string("verbscope record -o t ") + options +
						       " " + mixers(first, count),
					       1000);
		std::string started =
			dir.must("babeltrace2 t | grep -c 'process_start.*forked = 0'", 1000).out;

		EXPECT_FALSE(vs::contains(plain.out, "status 124"));
		EXPECT_EQ(recorded.out, plain.out) << options;
		EXPECT_EQ(recorded.leftovers, 0);
		EXPECT_EQ(std::stoi(started), count);
	}
}

TEST(Mixer, ThreadsThatComeAndGoShareAFewRings)
{
	vs::Scratch dir;
	vs::Result result = dir.must("verbscope record -o t sh -c 'mixer threads; ls "
				     "$VERBSCOPE_PAGES/../journal | wc -l'");

	EXPECT_EQ(result.err, "");
	// Two each for the recorder, the main thread, and four threads at a time.
	EXPECT_LE(std::stoi(result.out), 12);
	EXPECT_EQ(dir.must("babeltrace2 t | grep -c post_send").out, "4000\n");
	EXPECT_EQ(dir.diagnose("t")["coverage"]["events_lost"].num(), 0);
}

TEST(Mixer, HoldsNoDescriptorAndNoThreadOfLttngs)
{
	vs::Scratch dir;

	EXPECT_EQ(dir.must("verbscope record -o t mixer look").out,
		  dir.must("mixer look").out + "verbscope\n");
}

TEST(Mixer, LeavesTheLoaderUnlockedForAChild)
{
	EXPECT_EQ(vs::Scratch().must("verbscope record -o t --ring 1M mixer forks").out,
		  "child: 0\n");
}
