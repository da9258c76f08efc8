// What makes the readers fast: footprints, spare blocks, and work on all cores.
#include "tests/harness/harness.hpp"

#include <atomic>
#include <set>

extern "C" {
#include "base/memory.h"
#include "base/spares.h"
#include "base/threads.h"
}

static bool has_line_of(const vs_footprint &footprint, const void *byte)
{
	uintptr_t line = reinterpret_cast<uintptr_t>(byte) / 64;

	for (size_t i = 0; i < footprint.count; i++)
		if (line - footprint.spans[i] / 64 <= footprint.spans[i] % 64)
			return true;
	return false;
}

TEST(Footprint, HasTheLinesThatWereTouchedWhileItWasOpen)
{
	alignas(64) static char memory[64 * 8];
	vs_footprint footprint{};

	vs_open_footprint = &footprint;
	vs_touch(memory + 64, 1);
	vs_touch(memory + 120, 16);
	vs_touch(memory + 70, 2);
	vs_touch(nullptr, 8);
	vs_open_footprint = nullptr;
	vs_touch(memory + 256, 1);
	EXPECT_EQ(footprint.count, 1U);
	for (size_t line = 0; line < 8; line++)
		EXPECT_EQ(has_line_of(footprint, memory + 64 * line), line == 1 || line == 2);
}

TEST(Footprint, HasWhatAMapGaveAndLeavesOutWhatDoesNotFit)
{
	alignas(64) static char values[200][64];

	for (unsigned count : { 3U, 200U }) {
		vs_footprint footprint{};
		vs_map map{};

		for (unsigned i = 0; i < count; i++)
			vs_map_put(&map, vs_key{ { i } }, values[i]);
		vs_open_footprint = &footprint;
		for (unsigned i = 1; i <= count; i++)
			EXPECT_EQ(vs_map_get(&map, vs_key{ { i } }),
				  i < count ? values[i] : nullptr);
		vs_open_footprint = nullptr;
		EXPECT_TRUE(has_line_of(footprint, values[1]));
		EXPECT_FALSE(has_line_of(footprint, values[0]));
		EXPECT_LE(footprint.count, unsigned{ VS_FOOTPRINT_SPANS });
		vs_map_clear(&map, nullptr);
		vs_prefetch_footprint(&footprint);
	}
}

TEST(Spares, ComeBackOnlyForTheirOwnSize)
{
	std::set<void *> released;

	vs_keep_spares();
	for (int i = 0; i < 10; i++)
		released.insert(vs_take_block(96));
	for (void *block : released)
		vs_release_block(block, 96);
	void *larger = vs_take_block(97), *same = vs_take_block(96);
	EXPECT_FALSE(released.count(larger));
	EXPECT_TRUE(released.count(same));
	free(larger);
	vs_free_spares();
	vs_release_block(same, 96);
}

TEST(SharedWork, IsDoneOnceForEachNumber)
{
	for (size_t count : { 0, 1, 7, 10000 }) {
		std::vector<std::atomic<int>> times(count);

		vs_share_work(
			count,
			[](void *data, size_t number) {
				static_cast<std::atomic<int> *>(data)[number]++;
			},
			times.data());
		for (const auto &each : times)
			ASSERT_EQ(each, 1);
	}
}
