#include "replay/ctf/recent.h"

#include "format/layout.h"
#include "replay/ctf/event.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The drainer fires all events as if on the first CPU. */
#define PREFIX VS_TRAFFIC_CHANNEL "_0_"

static int is_traffic(const struct dirent *entry)
{
	return !strncmp(entry->d_name, PREFIX, strlen(PREFIX));
}

/* After the last whole packet that ends by `offset`. */
static struct vs_cut cut_file(int fd, off_t size, const char *name, off_t offset)
{
	struct vs_cut cut = { 0 };
	struct vs_packet packet;

	while (vs_read_packet(fd, cut.offset, size, &packet) &&
	       cut.offset + (off_t)(packet.packet_size / 8) <= offset) {
		cut.offset += (off_t)(packet.packet_size / 8);
		cut.time = (int64_t)(packet.timestamp_end & VS_TIME_MASK);
	}
	if (cut.offset)
		snprintf(cut.file, sizeof(cut.file), "%s", name);
	return cut;
}

struct vs_cut vs_find_cut(const char *folder, uint64_t bytes)
{
	struct dirent **names = NULL;
	struct vs_cut cut = { 0 };
	char path[PATH_MAX];
	struct stat file;

	for (int i = scandir(folder, &names, is_traffic, versionsort); i-- > 0; free(names[i])) {
		int fd = *cut.file ? -1
				   : open(vs_path(path, folder, names[i]->d_name),
					  O_RDONLY | O_NONBLOCK | O_CLOEXEC);

		if (fd < 0)
			continue;
		if (!fstat(fd, &file) && (uint64_t)file.st_size > bytes) {
			cut = cut_file(fd, file.st_size, names[i]->d_name,
				       file.st_size - (off_t)bytes);
			bytes = 0;
		} else if (!fstat(fd, &file)) {
			bytes -= (uint64_t)file.st_size;
		}
		close(fd);
	}
	free(names);
	return cut;
}

off_t vs_cut_from(const struct vs_cut *cut, const char *name)
{
	int order = cut && *cut->file && !strncmp(name, PREFIX, strlen(PREFIX))
			    ? strverscmp(name, cut->file)
			    : 1;

	return order < 0 ? VS_WHOLE_FILE : order ? 0 : cut->offset;
}
