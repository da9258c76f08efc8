#include "journal/files.h"

#include "base/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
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

/* The descriptor is open for four system calls, as another thread may be closing them all. */
void *vs_map_file(const char *path, size_t *size, bool writable)
{
	int fd = open(path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	void *bytes = MAP_FAILED;
	struct stat file;
	int error;

	if (fd < 0)
		return NULL;
	errno = EINVAL;
	if (!fstat(fd, &file) && (size_t)file.st_size >= *size) {
		*size = (size_t)file.st_size;
		bytes = mmap(NULL, *size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, fd,
			     0);
	}
	error = errno;
	close(fd);
	errno = error;
	return bytes == MAP_FAILED ? NULL : bytes;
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

static int create(const char *path, size_t size, uint64_t leave)
{
	struct statfs system;
	struct rlimit limit;

	/* Going past it would raise SIGXFSZ in the job. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && size > limit.rlim_cur)
		return EFBIG;
	unlink(path);
	if (mknod(path, S_IFREG | 0600, 0) || chmod(path, 0600) || truncate(path, (off_t)size))
		return errno;
	return leave && !statfs(path, &system) && size + leave > vs_room_on(&system) ? ENOSPC : 0;
}

/* Where our own store would raise SIGBUS, the kernel's only fails. */
static bool allocate(char *bytes, size_t size)
{
	if (!madvise(bytes, size, MADV_POPULATE_WRITE))
		return true;
	if (errno != EINVAL)
		return false;
	for (size_t at = 0; at < size; at += (size_t)getpagesize()) {
		if (syscall(SYS_clock_gettime, CLOCK_MONOTONIC, bytes + at))
			return false;
		memset(bytes + at, 0, sizeof(struct timespec));
	}
	return true;
}

void *vs_create_mapped(const char *path, size_t size, uint64_t leave)
{
	int error = create(path, size, leave);
	void *bytes = error ? NULL : vs_map_file(path, &size, true);

	if (bytes && allocate(bytes, size))
		return bytes;
	error = error ?: bytes ? ENOSPC : errno;
	if (bytes)
		munmap(bytes, size);
	unlink(path);
	errno = error;
	return NULL;
}
