#include "inspect/export/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct pack {
	struct archive *archive;
	struct vs_pool *pool;
	const char *problem;
};

static void fail_on(struct pack *pack, const char *path, int error)
{
	pack->problem = vs_text(pack->pool, "cannot read %s: %s", path, strerror(error));
}

/* Its owner is left out, as are the paths of this machine. */
static void add_file(struct pack *pack, const char *path, const struct stat *file, const char *name)
{
	struct archive_entry *entry = archive_entry_new();
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd;
	char block[65536];
	bool is_written;

	archive_entry_copy_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | 0600);
	archive_entry_set_size(entry, file->st_size);
	archive_entry_set_mtime(entry, file->st_mtime, 0);
	is_written = archive_write_header(pack->archive, entry) >= ARCHIVE_WARN;
	while (is_written && fd >= 0 && (length = read(fd, block, sizeof(block))) > 0)
		is_written = archive_write_data(pack->archive, block, (size_t)length) >= 0;
	if (!is_written)
		pack->problem = strerror(archive_errno(pack->archive));
	else if (length < 0)
		fail_on(pack, path, errno);
	if (fd >= 0)
		close(fd);
	archive_entry_free(entry);
}

/* A part that a reader has recovered is a folder of links. */
static void add_if_there(struct pack *pack, const char *path, const char *name)
{
	struct stat file;

	if (!stat(path, &file) && S_ISREG(file.st_mode))
		add_file(pack, path, &file, name);
}

/* With their copies and checksums. */
static int is_of_ctf(const struct dirent *entry)
{
	return !fnmatch("@(.sums|?(.|.sums-)@(" VS_METADATA "|@(" VS_SETUP_CHANNEL
			"|" VS_TRAFFIC_CHANNEL ")_+([0-9_])))",
			entry->d_name, FNM_EXTMATCH);
}

static void add_ctf(struct pack *pack, const char *folder, const char *name)
{
	char path[PATH_MAX], inside[PATH_MAX];
	struct dirent **files = NULL;
	int count = scandir(folder, &files, is_of_ctf, versionsort);

	if (count < 0)
		fail_on(pack, folder, errno);
	for (int i = 0; i < count; i++) {
		if (!pack->problem)
			add_if_there(pack, vs_path(path, folder, files[i]->d_name),
				     vs_path(inside, name, files[i]->d_name));
		free(files[i]);
	}
	free(files);
}

/* Only what readers use, so that nothing else that lies in the folder leaves the site. */
static void add_root(struct pack *pack, const struct vs_catalog *catalog, size_t number)
{
	static const char *const documents[] = { VS_DROPPED, VS_LINES };
	const char *root = catalog->roots.at[number].path;
	const char *top =
		catalog->roots.len > 1 ? vs_text(pack->pool, "trace-%zu", number + 1) : "trace";
	char path[PATH_MAX], name[PATH_MAX];

	add_if_there(pack, vs_path(path, root, VS_MANIFEST), vs_path(name, top, VS_MANIFEST));
	VS_EACH(part, catalog->parts) {
		const char *own = part->heartbeat.part;

		if (part->trace != root)
			continue;
		add_if_there(pack, vs_heartbeat_path(path, root, own),
			     vs_heartbeat_path(name, top, own));
		for (size_t i = 0; i < VS_COUNT(documents); i++)
			add_if_there(pack, vs_path(path, part->folder, documents[i]),
				     vs_text(pack->pool, "%s/%s/%s", top, own, documents[i]));
	}
	VS_EACH(ctf, catalog->folders) {
		const struct vs_part_info *part = &catalog->parts.at[ctf->part];

		if (part->trace == root)
			add_ctf(pack, ctf->folder,
				vs_text(pack->pool, "%s/%s%s", top, part->heartbeat.part,
					ctf->folder + strlen(part->folder)));
	}
}

const char *vs_write_pack(const struct vs_catalog *catalog, const char *file)
{
	struct pack pack = { archive_write_new(), catalog->pool, NULL };
	int fd = open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	archive_write_add_filter_gzip(pack.archive);
	archive_write_set_filter_option(pack.archive, "gzip", "compression-level", "3");
	archive_write_set_format_pax_restricted(pack.archive);
	if (fd < 0 || archive_write_open_fd(pack.archive, fd))
		pack.problem = strerror(errno);
	for (size_t i = 0; i < catalog->roots.len && !pack.problem; i++)
		add_root(&pack, catalog, i);
	if (archive_write_close(pack.archive) && !pack.problem)
		pack.problem = strerror(archive_errno(pack.archive));
	archive_write_free(pack.archive);
	if (fd >= 0 && close(fd) && !pack.problem)
		pack.problem = strerror(errno);
	return pack.problem;
}
