#include "replay/ctf/extent.h"

#include "base/memory.h"
#include "format/layout.h"

#include <fcntl.h>
#include <unistd.h>

struct vs_extent vs_extent_of(const char *folder)
{
	struct vs_extent extent = { 0 };
	struct vs_map streams = { 0 };
	DIR *files = opendir(folder);

	for (const char *name; (name = vs_next_name(files));) {
		int fd = *name == '.'
				 ? -1
				 : openat(dirfd(files), name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		struct vs_packet packet;
		off_t size;

		if (fd < 0)
			continue;
		size = lseek(fd, 0, SEEK_END);
		for (off_t at = 0; vs_read_packet(fd, at, size, &packet); extent.packets++) {
			if (!at)
				vs_map_put(&streams,
					   VS_KEY(packet.stream_id, packet.stream_instance_id),
					   files);
			at += (off_t)(packet.packet_size / 8);
		}
		close(fd);
	}
	extent.streams = vs_map_count(&streams);
	vs_map_clear(&streams, NULL);
	vs_close_folder(files);
	return extent;
}
