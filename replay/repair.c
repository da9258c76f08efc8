#include "replay/repair.h"

#include "tracepoints/layout.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define METADATA_MAGIC 0x75d11d57U

/* Sizes are in bits. */
struct __attribute__((packed)) metadata_packet {
	uint32_t magic;
	uint8_t uuid[16];
	uint32_t checksum, content_size, packet_size;
	uint8_t compression, encryption, checksum_scheme, major, minor;
};

static off_t whole_metadata(int fd, off_t size)
{
	struct metadata_packet packet = { 0 };
	off_t at = 0;

	if (pread(fd, &packet.magic, sizeof(packet.magic), 0) > 0 &&
	    packet.magic != METADATA_MAGIC && packet.magic != __builtin_bswap32(METADATA_MAGIC))
		return size; /* plain text */
	while (pread(fd, &packet, sizeof(packet), at) == sizeof(packet) &&
	       packet.magic == METADATA_MAGIC && packet.content_size / 8 >= sizeof(packet) &&
	       packet.content_size <= packet.packet_size && packet.packet_size / 8 <= size - at)
		at += packet.packet_size / 8;
	return at;
}

static off_t whole_stream(int fd, off_t size)
{
	struct vs_packet packet;
	off_t at = 0;

	while (vs_read_packet(fd, at, size, &packet))
		at += (off_t)(packet.packet_size / 8);
	return at;
}

static int copy_start(int from, off_t length, int to_folder, const char *name)
{
	int to = openat(to_folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), error;

	if (to < 0)
		return -errno;
	error = vs_copy_bytes(to, from, 0, length);
	close(to);
	return error;
}

/* Without a `to_folder` this only checks, and -EBADMSG means that the file is not whole. */
static int visit_file(int folder, const char *name, int to_folder)
{
	int fd = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC), error = 0;
	struct stat status;

	if (fd < 0)
		return to_folder < 0 ? -errno : 0;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode)) {
		off_t whole = strcmp(name, "metadata") ? whole_stream(fd, status.st_size)
						       : whole_metadata(fd, status.st_size);

		if (to_folder >= 0)
			error = whole ? copy_start(fd, whole, to_folder, name) : 0;
		else if (whole != status.st_size)
			error = -EBADMSG;
	}
	close(fd);
	return error;
}

static int visit_folder(const char *path, int to_folder)
{
	DIR *folder = opendir(path);
	struct dirent *entry;
	int error = 0;

	if (!folder)
		return -errno;
	while (!error && (entry = readdir(folder)))
		if (entry->d_name[0] != '.' && strcmp(entry->d_name, "metadata") != 0)
			error = visit_file(dirfd(folder), entry->d_name, to_folder);
	/* Last, so that in a growing trace it describes all that was copied. */
	if (!error)
		error = visit_file(dirfd(folder), "metadata", to_folder);
	closedir(folder);
	return error;
}

bool vs_ctf_is_whole(const char *folder)
{
	return !visit_folder(folder, -1);
}

int vs_ctf_copy_whole(const char *folder, const char *to)
{
	int to_folder = mkdir(to, 0700) ? -1 : open(to, O_RDONLY | O_DIRECTORY | O_CLOEXEC), error;

	if (to_folder < 0)
		return -errno;
	error = visit_folder(folder, to_folder);
	close(to_folder);
	return error;
}
