// The unmapping of registered memory. The scenes are those of unmap_job.c.
#include "tests/interpose/recorded.hpp"

#include <unistd.h>

using std::to_string;
using vs::Recorded;
using vs::Strings;

static const long long PAGE = getpagesize();

static std::string gone(const std::string &by, long long addr, long long pages)
{
	return by + " " + to_string(addr) + " " + to_string(pages * PAGE);
}

// The one binds lazily; the other has no PLT, and a GOT that is read-only.
TEST(Unmap, BySystemCalls)
{
	for (std::string program : { "unmap-job", "unmap-job-hardened" }) {
		Recorded job(program + " system_calls");
		std::vector<long long> at = job.printed();

		ASSERT_EQ(
			job.table("unmap", "by addr length"),
			(Strings{ gone("munmap", at.at(0) + PAGE, 1), gone("madvise", at.at(1), 2),
				  gone("mremap", at.at(2) + 3 * PAGE, 1),
				  gone("mremap", at.at(2), 3) }));
		EXPECT_EQ(job.table("unmap", "site")[0],
			  vs::line_of("unmap_job.c", "munmap(first"));
	}
}

TEST(Unmap, InsideTheAllocator)
{
	constexpr long long LARGE = 1 << 22;
	Recorded job("unmap-job allocator");
	std::vector<long long> at = job.printed();
	std::vector<vs::Json> unmaps = job.all("unmap");
	auto covers = [&](size_t index, long long addr) {
		vs::Json fields = unmaps[index]["fields"];

		return addr >= fields["addr"].num() &&
		       addr < fields["addr"].num() + fields["length"].num();
	};

	ASSERT_EQ(job.table("unmap", "by"), (Strings{ "free", "realloc", "free" }));
	EXPECT_TRUE(covers(0, at.at(0)) && covers(0, at.at(0) + LARGE - 1));
	EXPECT_FALSE(covers(1, at.at(1) + LARGE / 2 - 1));
	EXPECT_TRUE(covers(1, at.at(1) + LARGE / 2 + PAGE) && covers(1, at.at(1) + LARGE - 1));
	EXPECT_TRUE(covers(2, at.at(2) + LARGE / 2 - 1));
}

TEST(Unmap, IsNotRecordedWhereNoRegionSuffers)
{
	Recorded job("unmap-job harmless");

	EXPECT_EQ(job.all("mr_reg").size(), 4);
	EXPECT_EQ(job.table("unmap", "by site"), Strings{});
}

TEST(Unmap, FollowsRegionsThatOverlap)
{
	Recorded job("unmap-job overlapping");
	Strings expected;

	for (int page = 7; page < 107; page++)
		expected.push_back(gone("munmap", job.printed().at(0) + page * PAGE, 1));
	EXPECT_EQ(job.table("unmap", "by addr length"), expected);
}

// UCX overwrites the C library's code (bistro), or else GOT slots (reloc).
TEST(Unmap, UcxHearsAllThatItHearsUntraced)
{
	Recorded job;

	VS_SKIP_IF(job.dir.run("PATH=$PATH:/sbin ldconfig -p | grep -F libucs.so.0").status
			   ? "UCX is not installed"
			   : "");
	for (std::string mode : { "bistro", "reloc" }) {
		for (std::string scene : { "ucx_first", "ucx_later" }) {
			std::string line =
				"env UCX_MEM_MMAP_HOOK_MODE=" + mode + " unmap-job " + scene;

			SCOPED_TRACE(line);
			job.record(line);
			EXPECT_EQ(job.result.out, job.dir.must(line).out);
			EXPECT_GT(job.printed().at(0), 0);
			if (mode == "reloc")
				continue;
			EXPECT_GT(job.printed().at(1), 0);
			EXPECT_EQ(job.table("unmap", "by"), (Strings{ "munmap", "free" }));
		}
	}
}
