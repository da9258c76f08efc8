/*
 * The packet headers of CTF. The input is a file, read as a stream and as metadata.
 *
 * libFuzzer: -max_len=512
 */
#include "replay/repair.c"
#include "tests/fuzz/fuzz.h"

static off_t whole_stream(int fd, off_t size)
{
	struct passage file = { .from = fd, .to = -1, .size = size };

	pass_stream(&file);
	return file.good;
}

/* What repair keeps of a file lies within it, and needs no repair itself. */
static void check_repair(off_t (*whole)(int, off_t), const uint8_t *data, size_t size)
{
	int fd = vs_fuzz_file(data, size);
	off_t kept = whole(fd, (off_t)size);

	VS_HOLDS(kept >= 0 && kept <= (off_t)size);
	VS_HOLDS(!ftruncate(fd, kept) && whole(fd, kept) == kept);
	close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = vs_fuzz_file(data, size);
	struct vs_packet packet;

	for (size_t at = 0; vs_read_packet(fd, (off_t)at, (off_t)size, &packet);
	     at += packet.packet_size / 8) {
		VS_HOLDS(packet.packet_size / 8 >= sizeof(packet));
		VS_HOLDS(packet.packet_size / 8 <= size - at);
		VS_HOLDS(packet.content_size <= packet.packet_size);
		VS_HOLDS(!memcmp(&packet, data + at, sizeof(packet)));
	}
	close(fd);
	check_repair(whole_stream, data, size);
	check_repair(whole_metadata, data, size);
	return 0;
}
