// Every file of a trace, damaged in turn.
#include "tests/cluster/expect.hpp"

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
	EXPECT_GT(count, 15);
}

// It holds no evidence, and the programs stand in for it.
static const std::string LINES = "t/job/lines.json";

TEST(Damage, ToABystandersFilesLeavesTheCauseNamed)
{
	vs::Scratch dir;

	dir.run(vs::marathon(3, "--hang-timeout 2", "exchange 100 in_deadlock"));
	auto folder = [&](int rank) {
		return "-" + dir.replay("t", "--rank " + std::to_string(rank)).at(0)["pid"].dump() +
		       "-";
	};
	const std::string first = folder(0), second = folder(1);

	damage_in_turn(dir, [&](const std::string &file, const vs::Result &result) {
		if (file == "t/verbscope.json")
			return;
		vs::Json verdict = vs::Json::parse(result.out);
		std::string gist = vs::gist(verdict);

		EXPECT_EQ(verdict["coverage"]["blind_spots"].size() > 0, file != LINES);
		if (gist != "hung deadlock/cycle 0,1") {
			EXPECT_TRUE(vs::contains(file, first) || vs::contains(file, second))
				<< verdict;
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
				  file == LINES ? "healthy" : "unknown");
		}
	});
	dir.must("rm -r $(ls -d t/job/ust/pid/marathon* | head -n 1)");
	EXPECT_EQ(vs::gist(dir.diagnose("t")), "unknown");
}

TEST(Damage, AnotherRunsProcessesAreLeftOut)
{
	vs::Scratch dir;

	dir.run(vs::marathon(2, "--hang-timeout 1", "exchange 1 in_deadlock") + "; mv t other");
	dir.must(vs::marathon(2, "", "exchange 1 well") +
		 " && cp -r other/job/ust/pid/marathon* t/job/ust/pid");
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
