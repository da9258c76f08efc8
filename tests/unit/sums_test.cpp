// The checksums of a CTF trace's files.
#include "tests/harness/harness.hpp"

#include <fstream>
#include <jansson.h>

extern "C" {
#include "format/documents.h"
#include "format/sums.h"
}

// Empty packets, as short as they can be.
static void append_packets(const vs::Scratch &dir, size_t count)
{
	std::ofstream file(dir.path("stream"), std::ios::app);
	vs_packet packet{};

	packet.magic = 0xc1fc1fc1;
	packet.content_size = packet.packet_size = 8 * sizeof(packet);
	while (count--)
		file.write(reinterpret_cast<const char *>(&packet), sizeof(packet));
}

static off_t summed_bytes(const vs::Scratch &dir)
{
	json_t *list = vs_load_sealed(dir.path(VS_SUMS).c_str());
	vs_sums sums = vs_load_sums(dir.path().c_str(), "stream", list);
	off_t bytes = 0;

	for (size_t i = 0; i < sums.count; i++)
		bytes += sums.pieces[i].length;
	free(sums.pieces);
	json_decref(list);
	return bytes;
}

// So many packets of 256 KiB make a file of 250 GiB.
TEST(Sums, OfAMillionPacketsCoverAllInASmallDocument)
{
	vs::Scratch dir;

	append_packets(dir, 1000000);
	ASSERT_EQ(vs_write_sums(dir.path().c_str()), 0);
	EXPECT_EQ(summed_bytes(dir), 1000000 * sizeof(vs_packet));
	EXPECT_LT(dir.read(VS_SUMS "-stream").size(), VS_MAX_DOCUMENT / 8);
}

TEST(Sums, AreMadeAgainOnlyForAFileThatHasGrown)
{
	vs::Scratch dir;

	append_packets(dir, 3);
	ASSERT_EQ(vs_sum_file(dir.path().c_str(), "stream"), 0);
	const std::string early = dir.read(VS_SUMS "-stream");

	dir.must("printf x | dd of=stream bs=1 seek=10 conv=notrunc");
	ASSERT_EQ(vs_write_sums(dir.path().c_str()), 0);
	EXPECT_EQ(dir.read(VS_SUMS "-stream"), early);
	append_packets(dir, 1);
	ASSERT_EQ(vs_write_sums(dir.path().c_str()), 0);
	EXPECT_EQ(summed_bytes(dir), 4 * sizeof(vs_packet));
	vs_forget_sum(dir.path().c_str(), "stream");
	EXPECT_FALSE(dir.exists(VS_SUMS "-stream"));
}
