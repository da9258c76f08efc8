#include "replay/catalog.h"

#include "tracepoints/events.h"
#include "tracepoints/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <jansson.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *check_manifest(const char *path, struct vs_pool *pool)
{
	const char *file = vs_text(pool, "%s/" VS_MANIFEST, path);
	struct stat status;
	json_error_t error;
	json_int_t format;
	json_t *manifest;

	if (stat(path, &status))
		return vs_text(pool, "cannot open the trace %s: %s", path, strerror(errno));
	if (!S_ISDIR(status.st_mode))
		return vs_text(pool, "%s is a file; a trace is the folder given to 'record -o'",
			       path);
	if (stat(file, &status) && errno != ENOENT)
		return vs_text(pool, "cannot open the trace %s: %s", path, strerror(errno));
	if (!S_ISREG(status.st_mode))
		return vs_text(pool, "%s is not a verbscope trace: it has no " VS_MANIFEST, path);
	manifest = json_load_file(file, 0, &error);
	if (!manifest)
		return vs_text(pool, "cannot read %s: %s", file, error.text);
	format = json_integer_value(json_object_get(manifest, "format"));
	json_decref(manifest);
	if (format < 1)
		return vs_text(pool, "cannot read %s: it gives no format version", file);
	if (format > VS_FORMAT)
		return vs_text(
			pool,
			"%s has trace format %lld, and this verbscope reads formats up to %d; "
			"use a newer release",
			path, format, VS_FORMAT);
	return NULL;
}

static bool is_locked(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	return locked;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* A folder with streams counts even without its metadata, so that the loss gets reported. */
static bool belongs_to_ctf(const char *name)
{
	return !strcmp(name, "metadata") || !strcmp(name, VS_SETUP_CHANNEL "_0");
}

static void visit(struct vs_catalog *catalog, FTS *walk, FTSENT *entry, struct vs_pool *pool)
{
	if (entry->fts_info == FTS_D && entry->fts_level && entry->fts_name[0] == '.') {
		fts_set(walk, entry, FTS_SKIP);
	} else if (entry->fts_info == FTS_DNR) {
		VS_PUSH(catalog->unreadable, vs_text(pool, "%s", entry->fts_path));
	} else if (entry->fts_info == FTS_F && !strcmp(entry->fts_name, VS_RECORDING_LOCK)) {
		catalog->live |= is_locked(entry->fts_path);
	} else if (entry->fts_info == FTS_F && belongs_to_ctf(entry->fts_name) &&
		   !entry->fts_parent->fts_number++) {
		VS_PUSH(catalog->folders,
			vs_text(pool, "%.*s", entry->fts_parent->fts_pathlen, entry->fts_path));
	}
}

const char *vs_catalog_read(struct vs_catalog *catalog, const char *path, struct vs_pool *pool)
{
	const char *problem = check_manifest(path, pool);
	char *roots[] = { (char *)path, NULL };
	FTSENT *entry;
	FTS *walk;

	if (problem)
		return problem;
	walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name);
	if (!walk)
		return vs_text(pool, "cannot open the trace %s: %s", path, strerror(errno));
	while ((entry = fts_read(walk)))
		visit(catalog, walk, entry, pool);
	fts_close(walk);
	return NULL;
}

void vs_catalog_clear(struct vs_catalog *catalog)
{
	free(catalog->folders.at);
	free(catalog->unreadable.at);
	*catalog = (struct vs_catalog){ 0 };
}
