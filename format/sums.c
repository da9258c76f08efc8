#include "format/sums.h"

#include "format/documents.h"
#include "format/layout.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

#define KEY_SIZE 24

/* -1 if it cannot be read. */
static json_int_t sum_of(int fd, off_t offset, off_t length)
{
	Bytef bytes[65536];
	uLong sum = 0;

	for (off_t end = offset + length; offset < end;) {
		ssize_t got = pread(fd, bytes, MIN(sizeof(bytes), (size_t)(end - offset)), offset);

		if (got <= 0)
			return -1;
		sum = crc32_z(sum, bytes, (size_t)got);
		offset += got;
	}
	return (json_int_t)sum;
}

static const char *key_of(char key[KEY_SIZE], off_t offset)
{
	snprintf(key, KEY_SIZE, "%jd", (intmax_t)offset);
	return key;
}

static json_t *sum_file(int fd, bool is_stream)
{
	off_t size = lseek(fd, 0, SEEK_END), length;
	json_t *pieces = json_object();
	struct vs_packet packet;
	char key[KEY_SIZE];

	if (!is_stream)
		json_object_set_new(pieces, "0", json_integer(sum_of(fd, 0, size)));
	for (off_t at = 0; is_stream && vs_read_packet(fd, at, size, &packet); at += length) {
		length = (off_t)(packet.packet_size / 8);
		if (size - at <= VS_SUMMED_BYTES)
			json_object_set_new(pieces, key_of(key, at),
					    json_integer(sum_of(fd, at, length)));
	}
	return json_pack("{s:I, s:o}", "size", (json_int_t)size, "at", pieces);
}

int vs_write_sums(const char *folder)
{
	json_t *sums = json_object();
	DIR *files = opendir(folder);
	char path[PATH_MAX];

	for (const char *name; (name = vs_next_name(files));) {
		int fd = *name == '.' ? -1 : openat(dirfd(files), name, O_RDONLY | O_CLOEXEC);

		if (fd < 0)
			continue;
		json_object_set_new(sums, name, sum_file(fd, strcmp(name, VS_METADATA) != 0));
		close(fd);
	}
	vs_close_folder(files);
	return vs_store_sealed(vs_path(path, folder, VS_SUMS), sums);
}

static json_int_t size_in(const json_t *sums)
{
	return json_integer_value(json_object_get(sums, "size"));
}

bool vs_has_size(const json_t *sums, off_t size)
{
	return !sums || size_in(sums) == size;
}

bool vs_is_intact(const json_t *sums, int fd, off_t offset, off_t length)
{
	char key[KEY_SIZE];
	const json_t *sum = json_object_get(json_object_get(sums, "at"), key_of(key, offset));

	if (sum)
		return json_integer_value(sum) == sum_of(fd, offset, length);
	return !sums || size_in(sums) > offset + VS_SUMMED_BYTES;
}

off_t vs_next_summed(const json_t *sums, off_t offset)
{
	json_t *pieces = json_object_get(sums, "at");

	for (void *each = json_object_iter(pieces); each;
	     each = json_object_iter_next(pieces, each)) {
		off_t start = strtoll(json_object_iter_key(each), NULL, 10);

		if (start > offset)
			return start;
	}
	return -1;
}
