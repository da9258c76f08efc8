// A trace of format 2 from each release of LTTng, under whichever babeltrace this is.
#include "tests/harness/harness.hpp"

extern "C" {
#include "replay/ctf/metadata.h"
}

class Releases : public testing::TestWithParam<const char *>
{
      protected:
	void SetUp() override
	{
		dir.must("tar --no-same-owner -xzf " +
			 vs::source("tests/unit/traces/format-2.tar.gz") + " && mv lttng-" +
			 GetParam() + " t");
	}

	vs::Scratch dir;
};

TEST_P(Releases, OpenWholeAndKeepTheirVerdict)
{
	vs::Json verdict = dir.diagnose("t"), finding = verdict["findings"].at(0);

	EXPECT_EQ(finding["kind"].str(), "qp-misconnected");
	EXPECT_EQ(finding["confidence"].str(), "proven");
	EXPECT_TRUE(vs::contains(finding.dump(), "bcast-one-sided.c:33")) << finding;
	EXPECT_EQ(verdict["coverage"]["events"].num(), 825);
	EXPECT_EQ(verdict["coverage"]["events_lost"].num(), 0);
}

// Without $TMPDIR, babeltrace gets the metadata as it is.
TEST_P(Releases, HaveAPlainFormThatGivesTheSameEvents)
{
	const std::string folder = dir.path("t/job/events-1/ust/uid/65530/64-bit");
	const std::string events = dir.must("TMPDIR=. verbscope replay --json t").out;
	vs_plain_forms known = {};
	vs_stream_clock clock;
	const std::string plain = vs_plain_metadata(&known, folder.c_str(), &clock) ?: "";

	vs_plain_forms_clear(&known);
	EXPECT_TRUE(vs::contains(plain, " _word__u32_process__u16_writer;"));
	EXPECT_TRUE(vs::contains(plain, "__s32_signal"));
	EXPECT_TRUE(events == dir.must("TMPDIR=absent verbscope replay --json t").out);
}

INSTANTIATE_TEST_SUITE_P(Lttng, Releases, testing::Values("2.13", "2.16"));

TEST(OwnSession, InCtf2IsRefusedWithTheWayOut)
{
	vs::Scratch dir;

	dir.must("mkdir -p t/ust/uid/0/64-bit");
	dir.write("t/ust/uid/0/64-bit/metadata",
		  "\x1e{\"type\": \"event-record-class\", \"name\": \"verbscope:fork\"}\n");
	vs::Result result = dir.run("verbscope diagnose t");

	EXPECT_EQ(result.status, 2);
	EXPECT_TRUE(vs::contains(result.err, "t is in CTF 2")) << result;
	EXPECT_TRUE(vs::contains(result.err, "--trace-format=ctf-1.8")) << result;
}
