#include "replay/ctf/repair.h"

#include "format/documents.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

struct visit {
	char folder[PATH_MAX]; /* absolute */
	json_t *list;
	int to_folder; /* or -1, where it is only checked */
	bool is_live;
	const struct vs_undecodable *undecodable;
	const struct vs_cut *cut;

	int error;
	struct vs_ctf_state state;
	char flawed[NAME_MAX + 1];
};

static void note_flaw(struct visit *visit, const char *name, const char *flaw)
{
	if (visit->state.flaw)
		return;
	visit->state.flaw = flaw;
	snprintf(visit->flawed, sizeof(visit->flawed), "%s", name);
}

static void judge(struct visit *visit, const struct vs_checked_file *file, const char *name)
{
	bool is_whole = file->good_bytes == file->size;

	if ((file->sums.size >= 0 && file->sums.size != file->size) ||
	    (!file->sums.pieces && !is_whole))
		note_flaw(visit, name, "is cut short or partly unreadable");
	else if (!is_whole)
		note_flaw(visit, name, "is corrupt");
	else if (file->sums.is_damaged)
		note_flaw(visit, name, "has checksums that are missing or corrupt");
	visit->state.is_unverified |= file->is_unverified;
}

static int copy_good(const struct vs_checked_file *file, int folder, const char *name)
{
	int to = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int error = to < 0 ? -errno : 0;

	VS_EACH(span, file->good)
		error = error ?: vs_copy_bytes(to, file->fd, span->offset, span->length);
	if (to >= 0)
		close(to);
	return error;
}

/* A live trace's file that has its sums is finished, but may be deleted at any moment. */
static void pass_on(struct visit *visit, const struct vs_checked_file *file, const char *path,
		    const char *name)
{
	bool is_whole = file->good_bytes == file->size;

	if (is_whole && !visit->is_live && !symlinkat(path, visit->to_folder, name))
		return;
	if (is_whole && file->sums.pieces &&
	    !linkat(AT_FDCWD, path, visit->to_folder, name, AT_SYMLINK_FOLLOW))
		return;
	visit->error = visit->error ?: copy_good(file, visit->to_folder, name);
}

/* Takes the file at `path` for the one called `name`. Its `fd` is -1 if it cannot be read. */
static struct vs_checked_file check(struct visit *visit, const char *path, const char *name)
{
	struct vs_checked_file file = { .fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC),
					.undecodable = visit->undecodable };
	bool is_metadata = !strcmp(name, VS_METADATA);
	struct stat status;

	if (file.fd < 0) {
		note_flaw(visit, name, errno == ENOENT ? "is missing" : "cannot be read");
		return file;
	}
	if (fstat(file.fd, &status) || !S_ISREG(status.st_mode)) {
		if (is_metadata || json_object_get(visit->list, name))
			note_flaw(visit, name, "is no file");
		return file;
	}
	file.size = status.st_size;
	file.sums = vs_load_sums(visit->folder, name, visit->list);
	/* It has grown since a recorder that never finished took it for complete. */
	if (!visit->list && file.sums.size >= 0 && file.sums.size < file.size) {
		free(file.sums.pieces);
		file.sums = (struct vs_sums){ .size = -1 };
	}
	(is_metadata ? vs_check_metadata : vs_check_stream)(&file);
	judge(visit, &file, name);
	return file;
}

static void release(struct vs_checked_file *file)
{
	free(file->sums.pieces);
	free(file->good.at);
	if (file->fd >= 0)
		close(file->fd);
}

static void try_spare(struct visit *visit, struct vs_checked_file *file, char path[PATH_MAX],
		      const char *name)
{
	char spare_name[NAME_MAX + 2], spare_path[PATH_MAX];
	struct vs_checked_file spare;

	snprintf(spare_name, sizeof(spare_name), ".%s", name);
	if (access(vs_path(spare_path, visit->folder, spare_name), F_OK))
		return;
	spare = check(visit, spare_path, name);
	if (spare.good_bytes <= file->good_bytes) {
		release(&spare);
		return;
	}
	release(file);
	*file = spare;
	memcpy(path, spare_path, PATH_MAX);
}

static void skip_to(struct vs_checked_file *file, off_t from)
{
	VS_EACH(span, file->good) {
		off_t skipped = MIN(MAX(from - span->offset, 0), span->length);

		span->offset += skipped;
		span->length -= skipped;
		file->good_bytes -= skipped;
	}
	file->has_events &= file->good_bytes > 0;
}

static void visit_file(struct visit *visit, const char *name)
{
	off_t from = vs_cut_from(visit->cut, name);
	struct vs_checked_file file;
	char path[PATH_MAX];
	bool is_of_use;

	if (from == VS_WHOLE_FILE)
		return;
	file = check(visit, vs_path(path, visit->folder, name), name);
	if (!file.size || file.good_bytes < MAX(file.size, file.sums.size))
		try_spare(visit, &file, path, name);
	skip_to(&file, from);
	is_of_use = strcmp(name, VS_METADATA) != 0 ? file.has_events : file.good_bytes > 0;
	visit->state.is_untidy |= !is_of_use && !visit->list;
	if (is_of_use && visit->to_folder >= 0)
		pass_on(visit, &file, path, name);
	release(&file);
}

static void visit_folder(struct visit *visit, const char *path, bool is_summed)
{
	DIR *folder = realpath(path, visit->folder) ? opendir(visit->folder) : NULL;
	char file[PATH_MAX];
	const char *name;
	json_t *sums;

	if (!folder) {
		visit->error = -errno;
		note_flaw(visit, "its folder", "cannot be read");
		return;
	}
	visit->list = vs_load_sealed(vs_path(file, path, VS_SUMS));
	while ((name = vs_next_name(folder)))
		if (*name != '.' && strcmp(name, VS_METADATA) != 0)
			visit_file(visit, name);
	json_object_foreach(visit->list, name, sums)
		if (*name != '.' && !strchr(name, '/') && strcmp(name, VS_METADATA) != 0 &&
		    faccessat(dirfd(folder), name, F_OK, AT_SYMLINK_NOFOLLOW))
			visit_file(visit, name);
	/* Last, so that in a growing trace it describes all that was copied. */
	visit_file(visit, VS_METADATA);
	if (!visit->list && (is_summed || !access(file, F_OK)))
		note_flaw(visit, VS_SUMS, "is missing or corrupt");
	visit->state.is_untidy |= !faccessat(dirfd(folder), VS_INDEX, F_OK, 0);
	json_decref(visit->list);
	closedir(folder);
}

struct vs_ctf_state vs_ctf_check(struct vs_pool *pool, const char *folder, bool is_summed,
				 const struct vs_cut *cut)
{
	struct visit visit = { .to_folder = -1, .cut = cut };

	visit_folder(&visit, folder, is_summed);
	if (visit.state.flaw)
		visit.state.flaw = vs_text(pool, "%s %s", visit.flawed, visit.state.flaw);
	return visit.state;
}

int vs_ctf_salvage(const char *folder, const char *to, bool is_live,
		   const struct vs_undecodable *undecodable, const struct vs_cut *cut)
{
	struct visit visit = {
		.to_folder = mkdir(to, 0700) ? -1 : open(to, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
		.is_live = is_live,
		.undecodable = undecodable,
		.cut = cut,
	};

	if (visit.to_folder < 0)
		return -errno;
	visit_folder(&visit, folder, false);
	close(visit.to_folder);
	return visit.error;
}
