#include "replay/ctf/packed.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define BLOCK_SIZE 65536
#define MAX_ENTRIES (1 << 22)

/* With no links, and no way upwards, all stays within the folder. */
static bool is_plain(struct archive_entry *entry)
{
	const char *name = archive_entry_pathname(entry);
	mode_t type = archive_entry_filetype(entry);

	return name && *name != '/' && fnmatch("?(*/)..?(/*)", name, FNM_EXTMATCH) &&
	       !archive_entry_hardlink(entry) && (type == AE_IFREG || type == AE_IFDIR);
}

static const char *extract(struct vs_pool *pool, struct archive *archive,
			   struct archive_entry *entry, const char *folder)
{
	char path[PATH_MAX];
	struct statvfs disk;

	if (!is_plain(entry))
		return vs_text(pool, "it holds '%s', which is no plain file or folder of a trace",
			       archive_entry_pathname(entry) ?: "?");
	if (!statvfs(folder, &disk) &&
	    (uint64_t)archive_entry_size(entry) / disk.f_frsize >= disk.f_bavail && disk.f_blocks)
		return vs_text(pool, "there is no room for it in %s; set TMPDIR", folder);
	archive_entry_copy_pathname(entry, vs_path(path, folder, archive_entry_pathname(entry)));
	archive_entry_set_perm(entry, archive_entry_filetype(entry) == AE_IFDIR ? 0700 : 0600);
	if (archive_read_extract(archive, entry, 0) < ARCHIVE_WARN)
		return vs_text(pool, "%s", archive_error_string(archive) ?: "it is damaged");
	return NULL;
}

static const char *extract_all(struct vs_pool *pool, struct archive *archive, const char *folder)
{
	const char *problem = mkdir(folder, 0700) ? strerror(errno) : NULL;
	struct archive_entry *entry;

	for (int result;
	     !problem && (result = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;) {
		if (result < ARCHIVE_WARN || result == ARCHIVE_RETRY)
			return vs_text(pool, "%s",
				       archive_error_string(archive) ?: "it is damaged");
		problem = archive_file_count(archive) > MAX_ENTRIES
				  ? "it has more than the limit of 4,194,304 files"
				  : extract(pool, archive, entry, folder);
	}
	return problem;
}

const char *vs_unpack(struct vs_catalog *catalog, const char *file, const char **folder)
{
	struct archive *archive = archive_read_new();
	int fd = open(file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const char *problem = NULL;
	struct stat status;

	archive_read_support_filter_gzip(archive);
	archive_read_support_format_tar(archive);
	if (fd < 0 || fstat(fd, &status)) {
		problem = vs_text(catalog->pool, "cannot open the trace %s: %s", file,
				  strerror(errno));
	} else if (!S_ISREG(status.st_mode) || !status.st_size ||
		   archive_read_open_fd(archive, fd, BLOCK_SIZE)) {
		problem = vs_text(catalog->pool,
				  "%s is a file, but not a whole one that 'pack' wrote; a trace is "
				  "the folder given to 'record -o'",
				  file);
	} else {
		*folder = vs_temporary_name(catalog);
		problem = *folder ? extract_all(catalog->pool, archive, *folder) : strerror(errno);
		problem = problem ? vs_text(catalog->pool, "cannot unpack %s: %s", file, problem)
				  : NULL;
	}
	archive_read_free(archive);
	if (fd >= 0)
		close(fd);
	return problem;
}
