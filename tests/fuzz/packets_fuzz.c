/*
 * The packet headers of CTF. The input is a file, read as a stream and as metadata.
 *
 * libFuzzer: -max_len=512
 */
#include "replay/ctf/packets.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

/* What is kept of a file lies within it, in order. Returns its size. */
static off_t check_repair(void (*check)(struct vs_checked_file *), const uint8_t *data, size_t size)
{
	struct vs_checked_file file = { .fd = vs_fuzz_file(data, size), .size = (off_t)size };
	off_t end = 0, kept = 0;

	check(&file);
	VS_EACH(span, file.good) {
		VS_HOLDS(span->offset >= end && span->length > 0);
		end = span->offset + span->length;
		kept += span->length;
	}
	VS_HOLDS(end <= file.size && kept == file.good_bytes);
	free(file.good.at);
	close(file.fd);
	return kept;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = vs_fuzz_file(data, size);
	struct vs_packet packet;
	off_t kept;

	for (size_t at = 0; vs_read_packet(fd, (off_t)at, (off_t)size, &packet);
	     at += packet.packet_size / 8) {
		VS_HOLDS(packet.packet_size / 8 >= sizeof(packet));
		VS_HOLDS(packet.packet_size / 8 <= size - at);
		VS_HOLDS(packet.content_size <= packet.packet_size);
		VS_HOLDS(!memcmp(&packet, data + at, sizeof(packet)));
	}
	close(fd);
	check_repair(vs_check_stream, data, size);
	kept = check_repair(vs_check_metadata, data, size);
	VS_HOLDS(check_repair(vs_check_metadata, data, (size_t)kept) == kept);
	return 0;
}
