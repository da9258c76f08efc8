#include "replay/ctf/packets.h"

#include "base/threads.h"
#include "format/documents.h"
#include "replay/ctf/event.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define METADATA_MAGIC 0x75d11d57U
/* LTTng pads packets to whole pages. */
#define PAGE 4096
/* So many packets at the start of a file vote on which stream it is of. */
#define VOTERS 3
#define MOST_CHANNELS 256
#define MOST_CPUS 65536

/* Sizes are in bits. */
struct __attribute__((packed)) metadata_packet {
	uint32_t magic;
	uint8_t uuid[16];
	uint32_t checksum, content_size, packet_size;
	uint8_t compression, encryption, checksum_scheme, major, minor;
};

static void keep(struct vs_checked_file *file, off_t offset, off_t length)
{
	struct vs_span *last = file->good.len ? &file->good.at[file->good.len - 1] : NULL;

	file->good_bytes += length;
	if (last && last->offset + last->length == offset)
		last->length += length;
	else if (length)
		VS_PUSH(file->good, (struct vs_span){ offset, length });
}

static bool is_sane(const struct metadata_packet *packet, off_t room)
{
	return packet->magic == METADATA_MAGIC && packet->content_size / 8 >= sizeof(*packet) &&
	       packet->content_size <= packet->packet_size && packet->packet_size / 8 <= room;
}

static off_t whole_metadata(int fd, off_t size)
{
	struct metadata_packet packet = { 0 };
	off_t at = 0;

	if (pread(fd, &packet.magic, sizeof(packet.magic), 0) > 0 &&
	    packet.magic != METADATA_MAGIC && packet.magic != __builtin_bswap32(METADATA_MAGIC))
		return size; /* plain text */
	while (pread(fd, &packet, sizeof(packet), at) == sizeof(packet) &&
	       is_sane(&packet, size - at))
		at += packet.packet_size / 8;
	return at;
}

void vs_check_metadata(struct vs_checked_file *file)
{
	file->is_unverified = !file->sums.count;
	if (file->size <= VS_MAX_DOCUMENT &&
	    (file->is_unverified || file->sums.pieces->sum == vs_sum_of(file->fd, 0, file->size)))
		keep(file, 0, whole_metadata(file->fd, file->size));
}

/* Returns the text's length, or 0 if a packet is broken. */
static size_t strip_packets(char *bytes, size_t size)
{
	struct metadata_packet packet;
	size_t length = 0;

	for (size_t at = 0; at < size; at += packet.packet_size / 8) {
		if (size - at < sizeof(packet))
			return 0;
		memcpy(&packet, bytes + at, sizeof(packet));
		if (packet.magic != METADATA_MAGIC)
			return at ? 0 : size;
		if (!is_sane(&packet, (off_t)(size - at)))
			return 0;
		memmove(bytes + length, bytes + at + sizeof(packet),
			packet.content_size / 8 - sizeof(packet));
		length += packet.content_size / 8 - sizeof(packet);
	}
	return length;
}

char *vs_read_metadata(const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
	char *text = size > 0 && size <= VS_MAX_DOCUMENT ? vs_alloc((size_t)size + 1, 1) : NULL;

	if (text)
		text[pread(fd, text, (size_t)size, 0) == size ? strip_packets(text, (size_t)size)
							      : 0] = '\0';
	if (fd >= 0)
		close(fd);
	return text;
}

static off_t length_of(const struct vs_packet *packet)
{
	return (off_t)(packet->packet_size / 8);
}

/* babeltrace takes the highest counts for unknown ones, and then aborts. */
static bool read_sane(const struct vs_checked_file *file, off_t at, struct vs_packet *packet)
{
	return vs_read_packet(file->fd, at, file->size, packet) && !(packet->packet_size % 8) &&
	       !(packet->content_size % 8) && packet->timestamp_begin <= packet->timestamp_end &&
	       packet->timestamp_end <= VS_TIME_MASK && packet->seq_num <= INT64_MAX &&
	       packet->events_discarded <= INT64_MAX && packet->stream_id < MOST_CHANNELS &&
	       packet->stream_instance_id < MOST_CPUS;
}

/* The first sane packet from `at` on, or the file's end. */
static off_t find_packet(const struct vs_checked_file *file, off_t at, struct vs_packet *packet)
{
	while (at < file->size && !read_sane(file, at, packet))
		at += PAGE - at % PAGE;
	return at < file->size ? at : file->size;
}

static bool same_stream(const struct vs_packet *a, const struct vs_packet *b)
{
	return !memcmp(a, b, offsetof(struct vs_packet, timestamp_begin));
}

static struct vs_packet typical_packet(const struct vs_checked_file *file)
{
	struct vs_packet packets[VOTERS] = { 0 };
	size_t count = 0;

	for (off_t at = 0;
	     count < VOTERS && (at = find_packet(file, at, &packets[count])) < file->size;)
		at += length_of(&packets[count++]);
	return packets[count == VOTERS && same_stream(&packets[1], &packets[2])];
}

static bool follows(const struct vs_packet *packet, const struct vs_packet *before)
{
	return packet->timestamp_begin >= before->timestamp_begin &&
	       packet->timestamp_end >= before->timestamp_end &&
	       packet->seq_num >= before->seq_num &&
	       packet->events_discarded >= before->events_discarded;
}

/* A value that is too high would otherwise cost all later packets. */
static bool is_outlier(const struct vs_checked_file *file, off_t at, const struct vs_packet *packet,
		       const struct vs_packet *before)
{
	struct vs_packet next;

	return read_sane(file, at + length_of(packet), &next) && same_stream(packet, &next) &&
	       !follows(&next, packet) && follows(&next, before);
}

static bool is_undecodable(const struct vs_checked_file *file, const struct vs_packet *packet)
{
	for (size_t i = 0; file->undecodable && i < file->undecodable->count; i++)
		if (file->undecodable->packets[i].channel == packet->stream_id &&
		    file->undecodable->packets[i].began == packet->timestamp_begin)
			return true;
	return false;
}

/* Of the packets that begin from `at` up to `last`, keeps those that agree with their neighbours.
 */
static off_t keep_plausible(struct vs_checked_file *file, off_t at, off_t last)
{
	struct vs_packet typical = typical_packet(file), before = { 0 }, packet;
	off_t end = at;

	while ((at = find_packet(file, at, &packet)) < file->size && at <= last) {
		if (!same_stream(&packet, &typical) || !follows(&packet, &before) ||
		    is_outlier(file, at, &packet, &before) || is_undecodable(file, &packet)) {
			at += PAGE - at % PAGE;
			continue;
		}
		keep(file, at, length_of(&packet));
		file->has_events |= packet.content_size / 8 > sizeof(packet);
		before = packet;
		end = at += length_of(&packet);
	}
	return end;
}

/* Leaves the piece its length if it is intact, and else none. Format 1 gave no lengths. */
static void check_piece(void *data, size_t number)
{
	const struct vs_checked_file *file = data;
	struct vs_piece *piece = &file->sums.pieces[number];
	struct vs_packet packet;
	off_t length = piece->length;

	if (!length && read_sane(file, piece->offset, &packet))
		length = length_of(&packet);
	piece->length = piece->sum == vs_sum_of(file->fd, piece->offset, length) ? length : 0;
}

/* Returns where the good bytes end. */
static off_t keep_intact(struct vs_checked_file *file, struct vs_piece piece, off_t end)
{
	struct vs_packet packet;
	off_t at = piece.offset;

	if (at < end || !piece.length || !read_sane(file, at, &packet))
		return end;
	do {
		file->has_events |= packet.content_size / 8 > sizeof(packet);
		at += length_of(&packet);
	} while (at - piece.offset < piece.length && read_sane(file, at, &packet));
	keep(file, piece.offset, at - piece.offset);
	return at;
}

void vs_check_stream(struct vs_checked_file *file)
{
	const struct vs_sums *sums = &file->sums;
	off_t end = 0;

	if (!sums->pieces) {
		file->is_unverified = keep_plausible(file, 0, file->size);
		return;
	}
	if (sums->unsummed >= 0)
		end = keep_plausible(file, 0, sums->unsummed);
	vs_share_work(sums->count, check_piece, file);
	for (size_t i = 0; i < sums->count; i++)
		end = keep_intact(file, sums->pieces[i], end);
}
