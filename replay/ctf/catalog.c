#include "replay/ctf/catalog.h"

#include "base/clock.h"
#include "format/documents.h"
#include "replay/ctf/manifests.h"
#include "replay/ctf/repair.h"
#include "replay/ctf/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* For a sign of life; and in format 1 buffers reach the disk once a second. */
#define USUAL_WAIT_US 1100000
/* For a drainer that lags. */
#define LAG_STEP_US 100000
#define LAG_STEPS 30
/* For what a drainer has fired to reach the disk. */
#define FLUSH_WAIT_US 400000
#define MAX_PROCESSES (4 * (size_t)VS_MAX_RANKS)

const char *vs_temporary_name(struct vs_catalog *catalog)
{
	if (!catalog->temporary)
		catalog->temporary = vs_make_temporary(catalog->pool);
	return catalog->temporary ? vs_text(catalog->pool, "%s/%zu", catalog->temporary,
					    catalog->pool->strings.len)
				  : NULL;
}

static bool is_locked(const struct vs_part_info *part)
{
	char path[PATH_MAX];
	int fd = open(vs_path(path, part->folder, VS_RECORDING_LOCK),
		      O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	return locked;
}

/* A copy of a trace may be given beside it. */
static bool is_known(const struct vs_catalog *catalog, const struct vs_heartbeat *heartbeat)
{
	for (size_t i = 0; catalog->roots.len > 1 && i < catalog->parts.len; i++) {
		const struct vs_heartbeat *known = &catalog->parts.at[i].heartbeat;

		if (known->clock_ns == heartbeat->clock_ns &&
		    !strcmp(known->part, heartbeat->part) &&
		    !strcmp(known->identity.run, heartbeat->identity.run))
			return true;
	}
	return false;
}

static void add_part(struct vs_catalog *catalog, const struct vs_root *root, const char *name)
{
	struct vs_part_info part = { .trace = root->path,
				     .folder = vs_text(catalog->pool, "%s/%s", root->path, name),
				     .format = root->format,
				     .dropped_until = -1,
				     .drained_until = -1 };

	part.has_heartbeat = vs_read_heartbeat(&part.heartbeat, root->path, name);
	part.is_locked = is_locked(&part);
	if (part.has_heartbeat && !vs_same_job(&catalog->identity, &part.heartbeat.identity)) {
		VS_PUSH(catalog->damage,
			vs_text(catalog->pool, "%s belongs to another run, and is left out",
				part.folder));
		vs_clear_heartbeat(&part.heartbeat);
		return;
	}
	if (part.has_heartbeat && is_known(catalog, &part.heartbeat)) {
		vs_clear_heartbeat(&part.heartbeat);
		return;
	}
	if (part.has_heartbeat)
		vs_admit_run(catalog, part.heartbeat.identity.run);
	VS_PUSH(catalog->parts, part);
}

static int is_part(const struct dirent *entry)
{
	return *entry->d_name != '.' && strcmp(entry->d_name, VS_HOSTS) != 0;
}

/* A part may have lost its folder or its heartbeat. */
static void find_parts(struct vs_catalog *catalog, const struct vs_root *root)
{
	json_t *heartbeats = vs_list_heartbeats(root->path), *name;
	struct dirent **folders = NULL;
	int count = scandir(root->path, &folders, is_part, versionsort);
	char path[PATH_MAX];
	struct stat file;
	size_t k;

	json_array_foreach(heartbeats, k, name)
		add_part(catalog, root, json_string_value(name));
	json_decref(heartbeats);
	for (int i = 0; i < count; i++) {
		if (access(vs_heartbeat_path(path, root->path, folders[i]->d_name), F_OK) &&
		    !stat(vs_path(path, root->path, folders[i]->d_name), &file) &&
		    S_ISDIR(file.st_mode))
			add_part(catalog, root, folders[i]->d_name);
		free(folders[i]);
	}
	free(folders);
}

static bool is_open(const struct vs_part_info *part)
{
	return part->is_locked || (part->has_heartbeat && !part->heartbeat.finished);
}

/* Returns whether that settles it. */
static bool recover(struct vs_catalog *catalog, struct vs_part_info *part)
{
	const char *stand_in;
	struct vs_heartbeat later;

	if (part->is_locked || !catalog->recover || !vs_is_local(&part->heartbeat))
		return false;
	stand_in = vs_temporary_name(catalog) ?: "";
	if (catalog->recover(part->trace, &part->heartbeat, stand_in) && *stand_in) {
		part->folder = stand_in;
		part->heartbeat.finished = true;
		return true;
	}
	vs_read_heartbeat(&later, part->trace, part->heartbeat.part);
	part->heartbeat.finished = later.finished;
	vs_clear_heartbeat(&later);
	return part->heartbeat.finished;
}

/* Locks do not reach across all file systems, but a heartbeat does. */
static void look_again(struct vs_catalog *catalog, struct vs_part_info *part)
{
	struct vs_heartbeat later;
	bool readable = vs_read_heartbeat(&later, part->trace, part->heartbeat.part);

	part->is_locked = is_locked(part);
	/* A lock outlives a host that has gone down by as long as the server keeps it. */
	if (!later.finished && readable && !vs_is_local(&later) && !later.closing)
		part->is_locked = false;
	part->live = !later.finished &&
		     (part->is_locked || (readable && later.clock_ns != part->heartbeat.clock_ns));
	catalog->live |= part->live;
	if (readable && !part->live) {
		vs_clear_heartbeat(&part->heartbeat);
		part->heartbeat = later;
		part->has_heartbeat = true;
	} else {
		vs_clear_heartbeat(&later);
	}
	if (!part->live && is_open(part))
		recover(catalog, part);
}

/* Whether its drainer runs, and has not yet come to the moment when the trace was opened. */
static bool lags(const struct vs_catalog *catalog, struct vs_part_info *part)
{
	struct vs_heartbeat later;
	bool is_running, is_behind;

	if (part->format < 2 || !part->has_heartbeat || !is_open(part) ||
	    !vs_read_heartbeat(&later, part->trace, part->heartbeat.part))
		return false;
	is_running = !later.finished && later.clock_ns != part->heartbeat.clock_ns;
	is_behind = later.drained_ns <
		    (vs_is_local(&later) ? catalog->opened_ns : part->heartbeat.clock_ns);
	part->drained_until = is_behind ? (int64_t)(later.drained_ns & VS_TIME_MASK) : -1;
	vs_clear_heartbeat(&later);
	return is_running && is_behind;
}

static void await_drainers(struct vs_catalog *catalog)
{
	for (int step = 0;; step++) {
		bool one_lags = false;

		VS_EACH(part, catalog->parts)
			if (!step || part->drained_until >= 0)
				one_lags |= lags(catalog, part);
		if (!one_lags || step == LAG_STEPS)
			return;
		usleep(LAG_STEP_US);
	}
}

static void settle_parts(struct vs_catalog *catalog)
{
	bool all_closed = true;

	catalog->opened_ns = (int64_t)vs_now();
	VS_EACH(part, catalog->parts)
		all_closed &= !is_open(part) || recover(catalog, part);
	if (all_closed)
		return;
	usleep(USUAL_WAIT_US);
	await_drainers(catalog);
	usleep(FLUSH_WAIT_US);
	VS_EACH(part, catalog->parts)
		if (is_open(part))
			look_again(catalog, part);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* A folder with streams counts even without its metadata, so that the loss gets reported. */
static bool belongs_to_ctf(const char *name)
{
	return !strcmp(name, VS_METADATA) ||
	       !strncmp(name, VS_SETUP_CHANNEL "_0", strlen(VS_SETUP_CHANNEL "_0"));
}

void vs_find_folders(struct vs_catalog *catalog, size_t number)
{
	char *roots[] = { (char *)catalog->parts.at[number].folder, NULL };
	FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name);
	struct vs_pool *pool = catalog->pool;

	for (FTSENT *entry;
	     walk && catalog->folders.len <= MAX_PROCESSES && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_D && entry->fts_level &&
		    (entry->fts_name[0] == '.' || !strcmp(entry->fts_name, VS_INDEX)))
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_DNR)
			VS_PUSH(catalog->damage,
				vs_text(pool, "%s cannot be read", entry->fts_path));
		else if (entry->fts_info == FTS_F && belongs_to_ctf(entry->fts_name) &&
			 !entry->fts_parent->fts_number++)
			VS_PUSH(catalog->folders,
				(struct vs_ctf_info){ vs_text(pool, "%.*s",
							      entry->fts_parent->fts_pathlen,
							      entry->fts_path),
						      number });
	}
	if (walk)
		fts_close(walk);
}

const char *vs_catalog_read(struct vs_catalog *catalog, char *const *paths, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *problem = vs_add_roots(catalog, paths[i]);

		if (problem)
			return problem;
	}
	/* So far there are only the parts of sessions, whose folders are known. */
	if (catalog->parts.len)
		return catalog->roots.len
			       ? "a recorded trace and an LTTng session's cannot be read together"
			       : NULL;
	VS_EACH(root, catalog->roots)
		find_parts(catalog, root);
	settle_parts(catalog);
	catalog->part_bytes = howmany(catalog->recent_bytes, MAX(catalog->parts.len, 1));
	for (size_t i = 0; i < catalog->parts.len; i++) {
		const struct vs_part_info *part = &catalog->parts.at[i];
		size_t before = catalog->folders.len;
		char path[PATH_MAX];

		vs_find_folders(catalog, i);
		if (catalog->has_heartbeats && !part->has_heartbeat && !part->live &&
		    catalog->folders.len > before)
			VS_PUSH(catalog->damage, vs_text(catalog->pool, "%s is missing or corrupt",
							 vs_heartbeat_path(path, part->trace,
									   part->heartbeat.part)));
	}
	return catalog->folders.len > MAX_PROCESSES
		       ? vs_text(catalog->pool, "%s has more than the limit of %zu processes",
				 *paths, MAX_PROCESSES)
		       : NULL;
}

const char *vs_read_dropped(struct vs_pool *pool, struct vs_part_info *part)
{
	const char *path = vs_text(pool, "%s/" VS_DROPPED, part->folder);
	json_t *dropped = vs_load_sealed(path);
	const json_t *until = json_object_get(dropped, "until_ns");
	bool is_read = json_is_integer(until);

	if (is_read)
		part->dropped_until = MAX(part->dropped_until,
					  (int64_t)(json_integer_value(until) & VS_TIME_MASK));
	json_decref(dropped);
	return is_read || part->live || access(path, F_OK) ? NULL : path;
}

void vs_add_damage(struct vs_catalog *catalog, const char *text)
{
	size_t end = catalog->damage.len, at = end;

	while (at > end - catalog->sorted_damage &&
	       strverscmp(text, catalog->damage.at[at - 1]) <= 0)
		at--;
	if (at < end && !strcmp(text, catalog->damage.at[at]))
		return;
	VS_PUSH(catalog->damage, NULL);
	memmove(catalog->damage.at + at + 1, catalog->damage.at + at, (end - at) * sizeof(text));
	catalog->damage.at[at] = vs_text(catalog->pool, "%s", text);
	catalog->sorted_damage++;
}

void vs_catalog_clear(struct vs_catalog *catalog)
{
	if (catalog->temporary)
		vs_remove_temporary(catalog->temporary);
	VS_EACH(part, catalog->parts)
		vs_clear_heartbeat(&part->heartbeat);
	vs_map_clear(&catalog->runs, free);
	vs_plain_forms_clear(&catalog->plain_forms);
	free(catalog->roots.at);
	free(catalog->parts.at);
	free(catalog->folders.at);
	free(catalog->damage.at);
}
