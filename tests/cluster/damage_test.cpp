// Every file of a trace, damaged in turn.
#include "tests/cluster/expect.hpp"

#include <array>
#include <cstring>
#include <random>
#include <sstream>

// Calls `check` with each file in each kind of damage, and mends it again.
static void
damage_in_turn(const vs::Scratch &dir,
	       const std::function<void(const std::string &, const vs::Result &)> &check)
{
	std::istringstream files(dir.must("find t -type f -size +0").out);
	std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
	int count = 0;

	for (std::string file; std::getline(files, file); count++) {
		const std::string whole = dir.read(file);
		std::string flipped = whole;
		auto look = [&](const char *damage) {
			SCOPED_TRACE(file + damage);
			vs::Result result = dir.run("verbscope diagnose --json t", 60);

			EXPECT_LE(result.status, 2) << result;
			EXPECT_NE(result.out.empty(), result.err.empty()) << result;
			check(file, result);
		};

		for (size_t flips = 0; flips < 8; flips++)
			flipped[random() % whole.size()] ^= (char)(1 << flips);
		dir.write(file, whole.substr(0, whole.size() / 2));
		look(" cut");
		dir.write(file, flipped);
		look(" flipped");
		dir.must("rm " + vs::quote(file));
		look(" deleted");
		dir.write(file, whole);
	}
	EXPECT_GT(count, 10);
}

// The programs stand in for the first, and the others are spare copies. So damage to these must
// leave the whole verdict as it was, down to its source lines.
static bool is_dispensable(const std::string &file)
{
	return file == "t/job/lines.json" || vs::contains(file, "/.metadata") ||
	       vs::contains(file, "/.setup");
}

static std::string folder_of(const vs::Scratch &dir)
{
	return dir.must("printf %s/ t/job/events-1/ust/uid/*/64-bit").out;
}

static long long events_in(const vs::Json &verdict)
{
	return verdict["coverage"]["events"].num();
}

TEST(Damage, ToAnyFileButTheTrafficLeavesTheCauseNamed)
{
	vs::Scratch dir;

	dir.run(vs::marathon(3, "--hang-timeout 2", "exchange 100 in_deadlock"));
	const vs::Json intact = dir.diagnose("t");

	ASSERT_TRUE(dir.exists("t/job/lines.json"));
	ASSERT_TRUE(vs::contains(intact["findings"].dump(), "marathon.c:")) << intact;
	damage_in_turn(dir, [&](const std::string &file, const vs::Result &result) {
		if (file == "t/verbscope.json")
			return;
		vs::Json verdict = vs::Json::parse(result.out);
		std::string gist = vs::gist(verdict);

		EXPECT_EQ(verdict["coverage"]["blind_spots"].size() == 0, is_dispensable(file));
		EXPECT_EQ(vs::contains(verdict["findings"].dump(), "proven"), is_dispensable(file));
		if (is_dispensable(file)) {
			EXPECT_EQ(verdict.dump(), intact.dump());
		} else if (!vs::contains(file, "/traffic")) {
			EXPECT_EQ(gist, "hung deadlock/cycle 0,1");
			EXPECT_EQ(events_in(verdict), events_in(intact));
		} else if (gist != "hung deadlock/cycle 0,1") {
			EXPECT_TRUE(gist == "unknown" || gist == "hung unexplained") << verdict;
		}
	});
}

TEST(Damage, IsNeverCalledHealthyAndBlamesNobody)
{
	vs::Scratch dir;

	dir.must(vs::marathon(3, "", "exchange 100 well"));
	damage_in_turn(dir, [&](const std::string &file, const vs::Result &result) {
		if (file != "t/verbscope.json") {
			EXPECT_EQ(vs::gist(vs::Json::parse(result.out)),
				  is_dispensable(file) ? "healthy" : "unknown");
		}
	});
}

// Where the fields of a packet's header lie, and their sizes.
constexpr size_t PACKET_SIZE_AT = 56;
static const std::pair<size_t, size_t> HEADER[] = {
	{ 0, 4 },  { 4, 8 },  { 20, 4 }, { 24, 8 },
	{ 32, 8 }, { 40, 8 }, { 48, 8 }, { PACKET_SIZE_AT, 8 },
	{ 64, 8 }, { 72, 8 }, { 80, 4 }
};

// A healthy job with many packets of traffic, of which one in the middle gets damaged.
class DamagedPacket : public testing::Test
{
      protected:
	void SetUp() override
	{
		dir.must(vs::marathon(2, "--lossless", "exchange 2500 well"));
		events = events_in(dir.diagnose("t"));
		file = folder_of(dir) + "traffic_0_0";
		whole = dir.read(file);
		for (; start + size < whole.size() / 2; size /= 8) {
			start += size;
			memcpy(&size, &whole.at(start + PACKET_SIZE_AT), sizeof(size));
		}
		ASSERT_LT(size, whole.size() / 4);
		in_packet = numbered_events();
		dir.write(file, std::string(whole).erase(start, size));
		in_packet -= numbered_events();
		dir.write(file, whole);
	}

	// With restatements, which a gap cannot tell from other events.
	long long numbered_events()
	{
		return std::stoll(dir.must("babeltrace2 t | awk '{ n += /mpi_done_exit/ ? 2 : 1 } "
					   "END { print n }'")
					  .out);
	}

	// An operation's start right after a gap may be a copy without its marker, and so counts
	// too.
	long long doubtful_starts()
	{
		return std::stoll(dir.run("verbscope replay --json t | "
					  "grep -c 'restated.*lost_before.*first_seq\":0,'")
					  .out);
	}

	void expect_only_it_lost(const std::string &damaged)
	{
		dir.write(file, damaged);
		vs::Json verdict = dir.diagnose("t");
		long long lost = in_packet + doubtful_starts();

		EXPECT_LE(lost, in_packet + 2);
		EXPECT_EQ(vs::gist(verdict), "unknown");
		EXPECT_GT(verdict["coverage"]["blind_spots"].size(), 0);
		// Some values in a header do no harm.
		EXPECT_EQ(verdict["coverage"]["events_lost"].num(),
			  events_in(verdict) == events ? 0 : lost);
		EXPECT_LE(events - events_in(verdict), lost);
	}

	vs::Scratch dir;
	std::string file, whole;
	uint64_t start = 0, size = 0;
	long long events = 0, in_packet = 0;
};

TEST_F(DamagedPacket, IsAllThatAFlippedBitCosts)
{
	for (size_t at : { size_t{ 0 }, PACKET_SIZE_AT + 2, size_t{ 200 }, size_t{ size - 1 } }) {
		std::string damaged = whole;

		SCOPED_TRACE(at);
		damaged[start + at] ^= 4;
		expect_only_it_lost(damaged);
	}
}

TEST_F(DamagedPacket, IsAllThatABadHeaderCostsWithoutChecksums)
{
	dir.must("rm " + folder_of(dir) + ".sums*");
	for (auto [at, bytes] : HEADER) {
		for (uint64_t value : { 0ULL, 1ULL << 40, 1ULL << 63, ~0ULL }) {
			std::string damaged = whole;

			SCOPED_TRACE(std::to_string(at) + " = " + std::to_string(value));
			memcpy(&damaged[start + at], &value, bytes);
			expect_only_it_lost(damaged);
		}
	}
}

TEST_F(DamagedPacket, IsAllThatUndecodableEventsCostWithoutChecksums)
{
	std::string damaged = whole;

	dir.must("rm " + folder_of(dir) + ".sums*");
	damaged.replace(start + 100, 400, 400, '\x7f');
	expect_only_it_lost(damaged);
}

// No later packet shows that these are too high.
TEST(Damage, TheHighestCountsInALastPacketCostOnlyThat)
{
	vs::Scratch dir;

	dir.must(vs::marathon(2, "", "exchange 20 well"));
	const std::string file = folder_of(dir) + "traffic_0_0", whole = dir.read(file);

	dir.must("rm " + folder_of(dir) + ".sums*");
	for (size_t at : { 64, 72 }) {
		dir.write(file, std::string(whole).replace(whole.rfind(whole.substr(0, 20)) + at, 8,
							   8, '\xff'));
		EXPECT_EQ(dir.diagnose("t")["coverage"]["ranks"].num(), 2) << at;
	}
}

TEST(Damage, WithoutChecksumsNeverAbortsOrHangsAReader)
{
	std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
	vs::Scratch dir;

	dir.must(vs::marathon(2, "", "exchange 20 well"));
	const std::string folder = folder_of(dir);

	dir.must("rm " + folder + ".[a-z]*");
	for (int round = 0; round < vs::rounds(30, 1500); round++) {
		const std::string file =
			folder + std::array{ "metadata", "setup_0_0", "traffic_0_0" }[round % 3];
		const std::string whole = dir.read(file);
		std::string damaged = whole;
		// The headers, and the declarations of them, come first.
		size_t reach = std::min(whole.size(),
					std::array<size_t, 3>{ 84, 3000, SIZE_MAX }[random() % 3]);

		for (int flips = 1 + (int)(random() % 3); flips > 0; flips--)
			damaged[random() % reach] ^= (char)(1 << random() % 8);
		dir.write(file, damaged);
		vs::Result result = dir.run("verbscope diagnose --json t", 60);

		ASSERT_LE(result.status, 2) << file << ", round " << round << result;
		ASSERT_NE(result.out.empty(), result.err.empty()) << result;
		EXPECT_FALSE(vs::contains(result.out, "\"healthy\"") ||
			     vs::contains(result.out, "\"proven\""))
			<< result;
		dir.write(file, whole);
	}
}

TEST(Damage, AnotherRunsProcessesAreLeftOut)
{
	vs::Scratch dir;

	dir.run(vs::marathon(2, "--hang-timeout 1", "exchange 1 in_deadlock") + "; mv t other");
	dir.must(vs::marathon(2, "", "exchange 1 well") +
		 " && cp -r other/job/events-1 t/job/events-2");
	vs::Json verdict = dir.diagnose("t");

	EXPECT_EQ(vs::gist(verdict), "unknown");
	EXPECT_TRUE(
		vs::contains(verdict["coverage"]["blind_spots"].dump(), "belongs to another run"));
}

TEST(Damage, WhatGoesPastALimitIsRefused)
{
	vs::Scratch dir;

	dir.must("mkdir huge wide && truncate -s 1T huge/verbscope.json");
	dir.write("wide/verbscope.json", R"({"format": 1, "launch": {"ranks": 2000000}})");
	EXPECT_TRUE(vs::printed(dir.run("verbscope diagnose huge"), "at most 16 MiB"));
	EXPECT_TRUE(vs::printed(dir.run("verbscope diagnose wide"), "the limit is 1048576"));
}
