#include "replay/repair.h"

#include "format/documents.h"
#include "format/layout.h"
#include "format/sums.h"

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

/* One file on its way. `to` is -1 where it is only checked. */
struct passage {
	int from, to, error;
	off_t size, good;
	const json_t *sums;
};

static void pass(struct passage *file, off_t offset, off_t length)
{
	file->good += length;
	if (file->to >= 0 && !file->error)
		file->error = vs_copy_bytes(file->to, file->from, offset, length);
}

static void pass_metadata(struct passage *file)
{
	if (file->size <= VS_MAX_DOCUMENT && vs_is_intact(file->sums, file->from, 0, file->size))
		pass(file, 0, whole_metadata(file->from, file->size));
}

static void pass_stream(struct passage *file)
{
	struct vs_packet packet;

	for (off_t at = 0; at >= 0 && at < file->size;) {
		if (vs_read_packet(file->from, at, file->size, &packet) &&
		    vs_is_intact(file->sums, file->from, at, (off_t)(packet.packet_size / 8))) {
			pass(file, at, (off_t)(packet.packet_size / 8));
			at += (off_t)(packet.packet_size / 8);
		} else {
			at = vs_next_summed(file->sums, at);
		}
	}
}

struct visit {
	json_t *sums;
	int to_folder, error;
	const char *flaw;
	char flawed[NAME_MAX + 1];
};

static void note_flaw(struct visit *visit, const char *name, const char *flaw)
{
	if (visit->flaw)
		return;
	visit->flaw = flaw;
	snprintf(visit->flawed, sizeof(visit->flawed), "%s", name);
}

static void pass_file(struct visit *visit, struct passage *file, const char *name)
{
	bool is_metadata = !strcmp(name, VS_METADATA);

	if (visit->to_folder >= 0) {
		file->to = openat(visit->to_folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				  0600);
		file->error = file->to < 0 ? -errno : 0;
	}
	(is_metadata ? pass_metadata : pass_stream)(file);
	if (!vs_has_size(file->sums, file->size) || (!file->sums && file->good != file->size))
		note_flaw(visit, name, "is cut short or partly unreadable");
	else if (file->good != file->size)
		note_flaw(visit, name, "is corrupt");
	if (file->to >= 0)
		close(file->to);
	if (file->to >= 0 && !file->good)
		unlinkat(visit->to_folder, name, 0);
	visit->error = visit->error ?: file->error;
}

static void visit_file(struct visit *visit, DIR *folder, const char *name)
{
	struct passage file = { .from = openat(dirfd(folder), name,
					       O_RDONLY | O_NONBLOCK | O_CLOEXEC),
				.to = -1,
				.sums = json_object_get(visit->sums, name) };
	struct stat status;

	if (file.from < 0) {
		note_flaw(visit, name, errno == ENOENT ? "is missing" : "cannot be read");
		return;
	}
	if (!fstat(file.from, &status) && S_ISREG(status.st_mode)) {
		file.size = status.st_size;
		pass_file(visit, &file, name);
	}
	close(file.from);
}

static void visit_folder(struct visit *visit, const char *path, bool is_summed)
{
	DIR *folder = opendir(path);
	char file[PATH_MAX];
	const char *name;
	json_t *sums;

	if (!folder) {
		visit->error = -errno;
		note_flaw(visit, "its folder", "cannot be read");
		return;
	}
	visit->sums = vs_load_sealed(vs_path(file, path, VS_SUMS));
	while ((name = vs_next_name(folder)))
		if (*name != '.' && strcmp(name, VS_METADATA) != 0)
			visit_file(visit, folder, name);
	/* Last, so that in a growing trace it describes all that was copied. */
	visit_file(visit, folder, VS_METADATA);
	json_object_foreach(visit->sums, name, sums)
		if (faccessat(dirfd(folder), name, F_OK, 0))
			note_flaw(visit, name, "is missing");
	if (!visit->sums && (is_summed || !access(file, F_OK)))
		note_flaw(visit, VS_SUMS, "is missing or corrupt");
	json_decref(visit->sums);
	closedir(folder);
}

const char *vs_ctf_flaw(struct vs_pool *pool, const char *folder, bool is_summed)
{
	struct visit visit = { .to_folder = -1 };

	visit_folder(&visit, folder, is_summed);
	return visit.flaw ? vs_text(pool, "%s %s", visit.flawed, visit.flaw) : NULL;
}

int vs_ctf_salvage(const char *folder, const char *to)
{
	struct visit visit = {
		.to_folder = mkdir(to, 0700) ? -1 : open(to, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
	};

	if (visit.to_folder < 0)
		return -errno;
	visit_folder(&visit, folder, false);
	close(visit.to_folder);
	return visit.error;
}
