#include "format/sums.h"

#include "format/documents.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* Keeps the document of a file of any size far below VS_MAX_DOCUMENT. */
#define MOST_PIECES 65536
#define LARGEST_SPARE (1 << 20)
#define SUMMED_IN_FORMAT_1 (64 << 20)

json_int_t vs_sum_of(int fd, off_t offset, off_t length)
{
	Bytef bytes[65536];
	uLong sum = 0;

	while (length > 0) {
		ssize_t got = pread(fd, bytes, MIN(sizeof(bytes), (size_t)length), offset);

		if (got <= 0)
			return -1;
		sum = crc32_z(sum, bytes, (size_t)got);
		offset += got;
		length -= got;
	}
	return (json_int_t)sum;
}

static const char *sums_path(char path[PATH_MAX], const char *folder, const char *name)
{
	char own[PATH_MAX];

	snprintf(own, sizeof(own), VS_SUMS "-%s", name);
	return vs_path(path, folder, own);
}

/* What is no packet of a stream makes one piece with all that follows it. */
static off_t end_of_piece(int fd, off_t start, off_t size)
{
	struct vs_packet packet;
	off_t end = start;

	while (end - start <= size / MOST_PIECES && vs_read_packet(fd, end, size, &packet))
		end += (off_t)(packet.packet_size / 8);
	return end > start ? end : size;
}

/* Lengths and sums by turns, or NULL. */
static json_t *sum_pieces(int fd, off_t size)
{
	json_t *pieces = json_array();

	for (off_t at = 0, end; at < size; at = end) {
		json_int_t sum;

		end = end_of_piece(fd, at, size);
		sum = vs_sum_of(fd, at, end - at);
		if (sum < 0 || json_array_append_new(pieces, json_integer(end - at)) ||
		    json_array_append_new(pieces, json_integer(sum))) {
			json_decref(pieces);
			return NULL;
		}
	}
	return pieces;
}

int vs_sum_file(const char *folder, const char *name)
{
	char path[PATH_MAX];
	int fd = open(vs_path(path, folder, name), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	json_t *pieces;
	off_t size;

	if (fd < 0)
		return -errno;
	size = lseek(fd, 0, SEEK_END);
	pieces = size < 0 ? NULL : sum_pieces(fd, size);
	close(fd);
	if (!pieces)
		return -EIO;
	return vs_store_sealed(sums_path(path, folder, name),
			       json_pack("{s:I, s:o}", "size", (json_int_t)size, "pieces", pieces));
}

void vs_forget_sum(const char *folder, const char *name)
{
	char path[PATH_MAX];
	json_t *list = vs_load_sealed(vs_path(path, folder, VS_SUMS));

	if (!json_object_del(list, name))
		vs_store_sealed(path, list);
	else
		json_decref(list);
	unlink(sums_path(path, folder, name));
}

static off_t size_in(const json_t *sums)
{
	const json_t *size = json_object_get(sums, "size");

	return json_is_integer(size) ? MAX(json_integer_value(size), -1) : -1;
}

static bool is_summed(const char *folder, const char *name, off_t size)
{
	char path[PATH_MAX];
	json_t *sums = vs_load_sealed(sums_path(path, folder, name));
	bool is_current = size_in(sums) == size;

	json_decref(sums);
	return is_current;
}

/* A trace is whole without it. */
static void make_spare(int folder, const char *name, const char *spare)
{
	int from = openat(folder, name, O_RDONLY | O_CLOEXEC), to = -1;
	off_t size = from < 0 ? 0 : lseek(from, 0, SEEK_END);

	if (size > 0 && size <= LARGEST_SPARE)
		to = openat(folder, spare, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (to < 0 || vs_copy_bytes(to, from, 0, size))
		unlinkat(folder, spare, 0);
	if (from >= 0)
		close(from);
	if (to >= 0)
		close(to);
}

int vs_write_sums(const char *folder)
{
	DIR *files = opendir(folder);
	char path[PATH_MAX];
	json_t *list;
	int error = 0;

	if (!files)
		return -errno;
	list = json_object();
	for (const char *name; (name = vs_next_name(files));) {
		struct stat file;

		if (*name == '.' || fstatat(dirfd(files), name, &file, 0) || !S_ISREG(file.st_mode))
			continue;
		if (!is_summed(folder, name, file.st_size))
			error = vs_sum_file(folder, name) ?: error;
		json_object_set_new(list, name,
				    json_pack("{s:I}", "size", (json_int_t)file.st_size));
	}
	error = vs_store_sealed(vs_path(path, folder, VS_SUMS), list) ?: error;
	make_spare(dirfd(files), VS_METADATA, "." VS_METADATA);
	make_spare(dirfd(files), VS_FIRST_SETUP, "." VS_FIRST_SETUP);
	closedir(files);
	return error;
}

static int by_offset(const void *a, const void *b)
{
	const struct vs_piece *p = a, *q = b;

	return (p->offset > q->offset) - (p->offset < q->offset);
}

static void load_format_1(struct vs_sums *sums, json_t *by_start)
{
	const char *start;
	json_t *sum;

	sums->pieces = calloc(json_object_size(by_start) + 1, sizeof(*sums->pieces));
	if (!sums->pieces)
		return;
	json_object_foreach(by_start, start, sum)
		sums->pieces[sums->count++] =
			(struct vs_piece){ .offset = MAX(strtoll(start, NULL, 10), 0),
					   .sum = json_integer_value(sum) };
	qsort(sums->pieces, sums->count, sizeof(*sums->pieces), by_offset);
	sums->unsummed = MAX(sums->size - SUMMED_IN_FORMAT_1 - 1, -1);
}

/* Leaves no pieces unless they add up to the size. */
static void load_pieces(struct vs_sums *sums, const json_t *numbers)
{
	size_t count = json_array_size(numbers) / 2;
	off_t at = 0;

	sums->pieces = calloc(count + 1, sizeof(*sums->pieces));
	for (size_t i = 0; sums->pieces && i < count; i++) {
		json_int_t length = json_integer_value(json_array_get(numbers, 2 * i));

		if (length <= 0 || length > sums->size - at)
			break;
		sums->pieces[sums->count++] =
			(struct vs_piece){ at, length,
					   json_integer_value(json_array_get(numbers, 2 * i + 1)) };
		at += length;
	}
	if (at == sums->size)
		return;
	free(sums->pieces);
	sums->pieces = NULL;
	sums->count = 0;
}

struct vs_sums vs_load_sums(const char *folder, const char *name, const json_t *list)
{
	const json_t *listed = json_object_get(list, name);
	struct vs_sums sums = { .size = size_in(listed), .unsummed = -1 };
	char path[PATH_MAX];
	json_t *own;

	if (json_object_get(listed, "at")) {
		load_format_1(&sums, json_object_get(listed, "at"));
		return sums;
	}
	own = vs_load_sealed(sums_path(path, folder, name));
	if (!listed)
		sums.size = size_in(own);
	if (own)
		load_pieces(&sums, json_object_get(own, "pieces"));
	json_decref(own);
	sums.is_damaged = !sums.pieces && (listed || !access(path, F_OK));
	return sums;
}
