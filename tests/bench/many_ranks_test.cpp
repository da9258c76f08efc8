// Among thousands of ranks, a verdict names the right ones, and is as short as among a few.
#include "tests/bench/forged.hpp"

#include <algorithm>
#include <numeric>

namespace
{

constexpr int RANKS = 2000;

struct Ending {
	std::string name, finding;
	std::vector<long long> ranks;
};

std::vector<long long> all_ranks()
{
	std::vector<long long> ranks(RANKS);

	std::iota(ranks.begin(), ranks.end(), 0);
	return ranks;
}

long lines_of(const std::string &text)
{
	return std::count(text.begin(), text.end(), '\n');
}

void PrintTo(const Ending &ending, std::ostream *stream)
{
	*stream << ending.name;
}

class ManyRanks : public testing::TestWithParam<Ending>
{
};

} // namespace

TEST_P(ManyRanks, GetAShortVerdictThatNamesTheRightOnes)
{
	const Ending &ending = GetParam();
	vs::Scratch few, many;

	vs::forge(few, "6 3 60 " + ending.name);
	vs::forge(many, std::to_string(RANKS) + " 3 20000 " + ending.name);
	vs::Json verdict = many.diagnose("t"), root = verdict["findings"].at(0);
	std::string text = many.run("verbscope diagnose t").out;

	EXPECT_EQ(verdict["coverage"]["ranks"].num(), RANKS);
	EXPECT_EQ(verdict["coverage"]["events_lost"].num(), 0);
	EXPECT_EQ(verdict["findings"].size(), 1U) << text;
	EXPECT_EQ(root["kind"].str() + "/" + root["reason"].str(), ending.finding);
	EXPECT_EQ(root["ranks"].nums(), ending.ranks);
	EXPECT_TRUE(vs::contains(text, ending.finding)) << text;
	// Longer numbers make some lines wrap.
	EXPECT_LE(lines_of(text), lines_of(few.run("verbscope diagnose t").out) + 6) << text;
	EXPECT_LE(lines_of(text), 32) << text;
}

INSTANTIATE_TEST_SUITE_P(
	Endings, ManyRanks,
	testing::Values(
		Ending{ "cycle", "deadlock/cycle", { RANKS / 6, RANKS / 2, 5 * RANKS / 6 } },
		Ending{ "root", "collective-mismatch/root", { RANKS / 2 } },
		Ending{ "misconnected", "qp-misconnected/qpn", { RANKS / 2 } },
		Ending{ "killed", "rank-died/signal", { RANKS / 2 } },
		Ending{ "ring", "deadlock/cycle", all_ranks() },
		Ending{ "tags", "unmatched-message/tag", all_ranks() }),
	testing::PrintToStringParamName());
