#include "replay/ctf/sample.h"

#include "base/units.h"
#include "replay/clock/clocks.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#define SHORTEST ((off_t)(4 * VS_MIB))
/* As parts of the traffic. A size bound has hosts begin at different times, but seldom by more. */
#define STRETCH 32
#define EARLY 8
/* A file of which more is wanted is read whole, so that little is copied. */
#define LARGEST_COPY ((off_t)(2 * VS_MIB))

/* The start of a packet, in the bytes of all traffic files. */
struct place {
	off_t offset;
	int64_t time;
};

static void search_file(struct place *found, const char *path, struct place limit, off_t size)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct vs_packet packet;
	off_t first = found->offset;

	for (off_t at = 0;
	     fd >= 0 && first + at <= limit.offset && vs_read_packet(fd, at, size, &packet) &&
	     (!at || packet.timestamp_begin <= (uint64_t)limit.time);
	     at += (off_t)(packet.packet_size / 8))
		*found = (struct place){ first + at,
					 (int64_t)(packet.timestamp_begin & VS_TIME_MASK) };
	if (fd >= 0)
		close(fd);
}

/* The last packet that begins within both limits, or else the first. */
static struct place find_packet(const struct vs_folder *folder, off_t offset, int64_t time)
{
	const struct vs_stream_file *last = NULL;
	struct place found = { 0 };
	char path[PATH_MAX];

	VS_EACH(file, folder->files.all) {
		if (!vs_holds_traffic(file))
			continue;
		if (last && (found.offset + last->size > offset || file->began > (uint64_t)time))
			break;
		found.offset += last ? last->size : 0;
		last = file;
	}
	if (last)
		search_file(&found, vs_path(path, folder->path, last->name),
			    (struct place){ offset, time }, last->size);
	return found;
}

struct vs_sample_times vs_sample_times_of(const struct vs_folder *folder)
{
	off_t bytes = vs_traffic_bytes(&folder->files);

	if (bytes < SHORTEST || !folder->metadata)
		return (struct vs_sample_times){ -1, -1 };
	return (struct vs_sample_times){
		find_packet(folder, bytes / EARLY, INT64_MAX).time,
		find_packet(folder, bytes - bytes / STRETCH, INT64_MAX).time,
	};
}

/* Of a file that begins at `first`. */
static struct vs_span overlap(const struct vs_stream_file *file, off_t first, off_t from, off_t to)
{
	from = MAX(from - first, 0);
	return (struct vs_span){ from, MAX(MIN(to - first, file->size) - from, 0) };
}

struct vs_stream_files vs_sample_of(const struct vs_folder *folder, int64_t from)
{
	off_t bytes = vs_traffic_bytes(&folder->files), first = 0;
	off_t late = find_packet(folder, bytes - bytes / STRETCH, INT64_MAX).offset;
	off_t early = find_packet(folder, late, MAX(from, 0)).offset;
	/* `from` may lie at the very end of that packet. */
	off_t length = VS_LARGEST_PACKET + MAX(bytes / STRETCH, VS_LARGEST_PACKET);
	off_t end = find_packet(folder, MIN(early + length, late), INT64_MAX).offset;
	struct vs_stream_files sample = { 0 };

	VS_EACH(each, folder->files.all) {
		struct vs_stream_file file = *each;
		off_t wanted = file.size;

		if (vs_holds_traffic(&file)) {
			file.only[0] = overlap(each, first, early, end);
			file.only[1] = overlap(each, first, late, bytes);
			wanted = file.only[0].length + file.only[1].length;
			first += file.size;
		}
		if (wanted > LARGEST_COPY || wanted == file.size)
			file.only[0].length = file.only[1].length = 0;
		else
			file.packets = 1 + file.packets * (uint64_t)wanted / (uint64_t)file.size;
		if (wanted)
			VS_PUSH(sample.all, file);
	}
	return sample;
}
