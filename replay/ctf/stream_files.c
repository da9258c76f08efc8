#include "replay/ctf/stream_files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static struct vs_stream_file survey(int fd)
{
	struct vs_stream_file file = { 0 };
	off_t size = lseek(fd, 0, SEEK_END);
	struct vs_packet packet;

	for (; vs_read_packet(fd, file.size, size, &packet); file.packets++) {
		if (!file.size) {
			file.channel = packet.stream_id;
			file.cpu = packet.stream_instance_id;
			file.began = packet.timestamp_begin;
		}
		file.size += (off_t)(packet.packet_size / 8);
	}
	return file;
}

static int by_place(const void *a, const void *b)
{
	const struct vs_stream_file *p = a, *q = b;

	if (!vs_same_stream(p, q))
		return VS_COMPARE(p->channel, q->channel) ?: VS_COMPARE(p->cpu, q->cpu);
	return VS_COMPARE(p->began, q->began) ?: strverscmp(p->name, q->name);
}

struct vs_stream_files vs_list_stream_files(struct vs_pool *pool, const char *folder)
{
	struct vs_stream_files files = { 0 };
	DIR *names = opendir(folder);

	for (const char *name; (name = vs_next_name(names));) {
		int fd = *name == '.'
				 ? -1
				 : openat(dirfd(names), name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		struct vs_stream_file file;

		if (fd < 0)
			continue;
		file = survey(fd);
		close(fd);
		if (!file.packets)
			continue;
		file.name = vs_text(pool, "%s", name);
		VS_PUSH(files.all, file);
	}
	vs_close_folder(names);
	VS_SORT(files.all, by_place);
	return files;
}

bool vs_holds_traffic(const struct vs_stream_file *file)
{
	return !strncmp(file->name, VS_TRAFFIC_CHANNEL, strlen(VS_TRAFFIC_CHANNEL));
}

size_t vs_count_streams(const struct vs_stream_files *files)
{
	size_t count = 0;

	VS_EACH(file, files->all)
		count += file == files->all.at || !vs_same_stream(file, file - 1);
	return count;
}

uint64_t vs_count_packets(const struct vs_stream_files *files)
{
	uint64_t count = 0;

	VS_EACH(file, files->all)
		count += file->packets;
	return count;
}

off_t vs_traffic_bytes(const struct vs_stream_files *files)
{
	const struct vs_stream_file *first = NULL;
	off_t bytes = 0;

	VS_EACH(file, files->all) {
		if (!vs_holds_traffic(file))
			continue;
		first = first ?: file;
		if (!vs_same_stream(first, file))
			return 0;
		bytes += file->size;
	}
	return bytes;
}
