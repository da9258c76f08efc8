#include "journal/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char *write_hex(char *text, uint64_t number, char after)
{
	for (int shift = number ? (63 - __builtin_clzll(number)) / 4 * 4 : 0; shift >= 0;
	     shift -= 4)
		*text++ = "0123456789abcdef"[number >> shift & 15];
	*text = after;
	return text + 1;
}

char *vs_write_ring_name(char text[VS_RING_NAME_SIZE], const struct vs_ring_name *name)
{
	text = write_hex(write_hex(text, name->image, '-'), name->pid, '-');
	return write_hex(write_hex(text, name->writer, '-'), name->kind, '\0') - 1;
}

bool vs_read_ring_name(const char *text, struct vs_ring_name *name)
{
	char again[VS_RING_NAME_SIZE];
	const char *at = text;
	uint64_t numbers[4];

	for (size_t i = 0; i < VS_COUNT(numbers); i++) {
		char *end;

		numbers[i] = strtoull(at, &end, 16);
		at = end + (*end == '-');
	}
	*name = (struct vs_ring_name){ numbers[0], (uint32_t)numbers[1], (uint16_t)numbers[2],
				       (uint32_t)numbers[3] };
	vs_write_ring_name(again, name);
	return !strcmp(again, text) && name->kind <= VS_RETAINED_RING;
}

static void *map_and_close(int fd, size_t size, bool writable, int error)
{
	void *bytes = MAP_FAILED;

	if (!error) {
		bytes = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, fd,
			     0);
		error = errno;
	}
	close(fd);
	errno = error;
	return bytes == MAP_FAILED ? NULL : bytes;
}

void *vs_map_file(const char *path, size_t *size, bool writable)
{
	int fd = open(path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct stat file = { 0 };
	size_t least = *size;

	if (fd < 0)
		return NULL;
	fstat(fd, &file);
	*size = (size_t)file.st_size;
	return map_and_close(fd, *size, writable, *size < least ? EINVAL : 0);
}

uint64_t vs_room_on(const struct statfs *system)
{
	uint64_t block = (uint64_t)system->f_bsize, left = system->f_bavail * block;
	uint64_t spare = 16 * VS_MIB;

	if (!system->f_blocks)
		return UINT64_MAX; /* a tmpfs without a limit */
	if (system->f_type == TMPFS_MAGIC)
		spare = MAX(spare, MIN(system->f_blocks * block / 4, 512 * VS_MIB));
	return left > spare ? left - spare : 0;
}

static int allocate(int fd, size_t size, uint64_t leave)
{
	struct statfs system;
	struct rlimit limit;

	/* Going past it would raise SIGXFSZ in the job. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && size > limit.rlim_cur)
		return EFBIG;
	if (leave && !fstatfs(fd, &system) && size + leave > vs_room_on(&system))
		return ENOSPC;
	/* In pieces, since older kernels undo all of a call that a signal interrupts. */
	for (size_t done = 0; done < size;) {
		size_t piece = MIN(size - done, 256 * VS_KIB);
		int error = posix_fallocate(fd, (off_t)done, (off_t)piece);

		if (error && error != EINTR)
			return error;
		done += error ? 0 : piece;
	}
	return 0;
}

void *vs_create_mapped(const char *path, size_t size, uint64_t leave)
{
	int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600), error;
	void *bytes = fd < 0 ? NULL : map_and_close(fd, size, true, allocate(fd, size, leave));

	error = errno;
	if (!bytes && fd >= 0)
		unlink(path);
	errno = error;
	return bytes;
}
