// The clocks of a long trace are set by a sample of it, where that is enough.
#include "tests/bench/forged.hpp"

namespace
{

struct Fit {
	bool is_by_sample;
	long long ahead, uncertainty; // of the second host against the first
};

// The job is sound, so a receive that came before its send would show as a finding.
Fit fit_of(const std::string &fault)
{
	vs::Scratch dir;

	vs::forge(dir, "4 2 400000 well " + fault);
	const std::string log = dir.run("VERBSCOPE_LOG=model verbscope diagnose t").err;
	vs::Json verdict = dir.diagnose("t"), hosts = verdict["coverage"]["hosts"];

	EXPECT_EQ(verdict["outcome"].str(), "healthy");
	EXPECT_EQ(verdict["findings"].size(), 0U) << verdict;
	EXPECT_EQ(verdict["coverage"]["events_lost"].num(), 0);
	EXPECT_EQ(verdict["coverage"]["events_before_ring"].num(), 0);
	EXPECT_TRUE(vs::contains(log, "not kept")) << "the first pass has read all";
	return { !vs::contains(log, "all is read to set them"),
		 hosts.at(1)["clock_ahead_ns"].num() - hosts.at(0)["clock_ahead_ns"].num(),
		 hosts.at(1)["clock_uncertainty_ns"].num() +
			 hosts.at(0)["clock_uncertainty_ns"].num() };
}

} // namespace

TEST(SampledClocks, FindAHostThatIsAhead)
{
	Fit fit = fit_of("ahead");

	EXPECT_TRUE(fit.is_by_sample);
	EXPECT_NEAR(fit.ahead, 1e6, 1e4);
	EXPECT_LT(fit.uncertainty, 10000);
}

// Each host's stretch is then shorter than a packet, and their packets begin at different times.
TEST(SampledClocks, AreEnoughForHostsThatAreBarelyLong)
{
	vs::Scratch dir;

	vs::forge(dir, "96 6 520000 well");
	const std::string log = dir.must("VERBSCOPE_LOG=model verbscope diagnose t").err;

	EXPECT_TRUE(vs::contains(log, "not kept"));
	EXPECT_FALSE(vs::contains(log, "all is read to set them"));
}

TEST(SampledClocks, GiveWayToAWholeReadingWhereTheHostsSamplesMissEachOther)
{
	Fit fit = fit_of("far-ahead");

	EXPECT_FALSE(fit.is_by_sample);
	EXPECT_NEAR(fit.ahead, 5e9, 1e4);
}

// It is off by 1% of a quarter of the run's 246 ms.
TEST(SampledClocks, OwnUpToAClockThatLeftItsLineBetweenTheSamples)
{
	for (const char *fault : { "steered", "hurried" }) {
		Fit fit = fit_of(fault);

		EXPECT_TRUE(fit.is_by_sample);
		EXPECT_NEAR(fit.uncertainty, 615000, 30000) << fault;
	}
}
