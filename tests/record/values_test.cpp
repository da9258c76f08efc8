#include <gtest/gtest.h>

extern "C" {
#include "base/values.h"
}

using Accepted = std::initializer_list<std::pair<const char *, uint64_t>>;

static void check(int (*parse)(const char *, uint64_t *), Accepted accepted,
		  std::initializer_list<const char *> refused, const char *too_large)
{
	uint64_t value = 0;

	for (const auto &[text, expected] : accepted) {
		EXPECT_EQ(parse(text, &value), 0) << text;
		EXPECT_EQ(value, expected) << text;
	}
	for (const char *text : refused)
		EXPECT_EQ(parse(text, &value), -EINVAL) << text;
	EXPECT_EQ(parse(too_large, &value), -ERANGE);
}

TEST(Values, Durations)
{
	check(vs_parse_duration,
	      { { "6", 6000000000 },
		{ "0", 0 },
		{ "0.5", 500000000 },
		{ ".25", 250000000 },
		{ "30s", 30000000000 },
		{ "0.412 s", 412000000 },
		{ "500ms", 500000000 },
		{ "250us", 250000 },
		{ "7ns", 7 },
		{ "2m", 120000000000 },
		{ "1m30s", 90000000000 },
		{ "2min", 120000000000 },
		{ "1.5h", 5400000000000 },
		{ "86400.000000001", 86400000000001 } },
	      { "", "s", ".", "-1", "+1", " 1", "1 ", "1x", "1e3", "0x10", "nan", "inf", "1,5",
		"1.2.3", "1m30" },
	      "9999999999999h");
}

TEST(Values, Sizes)
{
	check(vs_parse_size,
	      { { "4096", 4096 },
		{ "12B", 12 },
		{ "512k", 512 << 10 },
		{ "64M", 64 << 20 },
		{ "64MiB", 64 << 20 },
		{ "64 MB", 64 << 20 },
		{ "64Mi", 64 << 20 },
		{ "1g", 1 << 30 },
		{ "1.5G", 3 << 29 },
		{ "2T", UINT64_C(2) << 40 } },
	      { "", "M", "-1M", "64Q", "64MM", "64iB", "64MiBs", "0x40" }, "99999999999T");
}
