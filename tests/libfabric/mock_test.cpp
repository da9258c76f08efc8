// The hooks on a library that does awkward things with its tables.
#include "tests/libfabric/traffic.hpp"

namespace
{

class MockFabric : public testing::Test
{
      protected:
	void record(const std::string &line, const std::string &tables = "copied\n")
	{
		vs::Result result = dir.record("t", "env RANK=0 WORLD_SIZE=1 " + line);

		EXPECT_EQ(result.status, 0) << result;
		EXPECT_EQ(result.out, tables);
		events = dir.replay("t");
		blind_spots = dir.diagnose("t")["coverage"]["blind_spots"].dump();
	}

	// Of the outermost fabric, and of the outermost calls.
	void expect_all_recorded()
	{
		EXPECT_EQ(vs::outcomes(events, 0), (vs::Counts{ { "fi_inject failed", 1 },
								{ "fi_trecv ok", 3 },
								{ "fi_tsend ok", 3 } }));
		for (const vs::Json &endpoint : vs::named(events, "fi_endpoint"))
			EXPECT_EQ(endpoint["fields"]["endpoint"].num(), 2) << endpoint;
		EXPECT_EQ(vs::named(events, "fi_done").size(), vs::named(events, "fi_post").size());
		EXPECT_FALSE(vs::contains(blind_spots, "libfabric")) << blind_spots;
	}

	vs::Scratch dir;
	std::vector<vs::Json> events;
	std::string blind_spots;
};

} // namespace

TEST_F(MockFabric, MaySwapChangeAndFreeItsTables)
{
	record("fi-on-mock other");
	expect_all_recorded();
	EXPECT_EQ(vs::named(events, "fi_error").at(0)["fields"]["text"].str(), "Invalid argument");
}

TEST_F(MockFabric, MayCompareTheTableOfItsDomain)
{
	record("fi-on-mock tcp");
	expect_all_recorded();
}

TEST_F(MockFabric, IsFoundInAHandleAndByItsOldestVersion)
{
	for (const char *way : { "dlsym", "dlvsym", "oldest" }) {
		SCOPED_TRACE(way);
		dir.must("rm -rf t");
		record(std::string("fi-on-mock other ") + way);
		expect_all_recorded();
	}
}

TEST_F(MockFabric, LeavesOneRefusalOfMany)
{
	record("MOCK_REFUSALS=100000 fi-on-mock other");
	expect_all_recorded();
	EXPECT_EQ(vs::named(events, "fi_post").size(), 8);
	EXPECT_EQ(vs::endings(events).at(0).outcome, "refused");
}

TEST_F(MockFabric, IsABlindSpotOnceItHasSwappedATableInUse)
{
	record("MOCK_SWAPS=1 fi-on-mock other");
	EXPECT_TRUE(vs::contains(blind_spots, "swapped a table of calls")) << blind_spots;
}

TEST_F(MockFabric, IsABlindSpotWithEntriesOfNoKnownSize)
{
	record("fi-on-mock other no-format");
	EXPECT_TRUE(vs::contains(blind_spots, "no known format")) << blind_spots;
	EXPECT_EQ(vs::outcomes(events, 0)["fi_trecv unseen"], 2);
}

TEST_F(MockFabric, IsLeftUntouchedInAnUnknownVersion)
{
	record("MOCK_MAJOR=3 fi-on-mock tcp", "untouched\n");
	EXPECT_EQ(vs::named(events, "fi_post").size(), 0);
	EXPECT_TRUE(vs::contains(blind_spots, "libfabric 3.17: this version is not known"))
		<< blind_spots;
}
