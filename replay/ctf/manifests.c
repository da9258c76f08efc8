#include "replay/ctf/manifests.h"

#include "format/documents.h"
#include "replay/ctf/packed.h"
#include "replay/ctf/sessions.h"
#include "tracepoints/events.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static struct vs_key run_key(const char *run)
{
	return VS_KEY(vs_digest(run, strlen(run)));
}

void vs_admit_run(struct vs_catalog *catalog, const char *run)
{
	free(vs_map_put(&catalog->runs, run_key(run), vs_strdup(run)));
}

bool vs_is_of_the_run(const struct vs_catalog *catalog, const char *run)
{
	return vs_map_get(&catalog->runs, run_key(run));
}

bool vs_starts_in_run(const struct vs_catalog *catalog, const struct vs_event *start)
{
	return vs_is_of_the_run(catalog, start->id == VS_EV_record_start
						 ? start->as.record_start.run
						 : start->as.process_start.run);
}

static const char *check_manifest(struct vs_catalog *catalog, const char *root,
				  const json_t *manifest)
{
	json_int_t format = json_integer_value(json_object_get(manifest, "format"));
	struct vs_pool *pool = catalog->pool;
	struct vs_identity identity;

	if (format < 1)
		return vs_text(pool, "cannot read %s/" VS_MANIFEST ": it gives no format version",
			       root);
	if (format > VS_FORMAT)
		return vs_text(
			pool,
			"%s has trace format %lld, and this verbscope reads formats up to %d; "
			"use a newer release",
			root, format, VS_FORMAT);
	vs_read_identity(&identity, manifest);
	if (identity.ranks > VS_MAX_RANKS)
		return vs_text(pool, "%s claims %d ranks, and the limit is %d", root,
			       identity.ranks, VS_MAX_RANKS);
	if (!catalog->roots.len)
		catalog->identity = identity;
	else if (!vs_same_job(&catalog->identity, &identity))
		return vs_text(pool,
			       "%s and %s are traces of different jobs; give the folders of one",
			       catalog->roots.at[0].path, root);
	vs_admit_run(catalog, identity.run);
	VS_PUSH(catalog->roots, (struct vs_root){ root, (int)format });
	catalog->has_ring |= json_integer_value(json_object_get(manifest, "ring")) > 0;
	/* The key came with the heartbeats. */
	catalog->has_heartbeats |= json_object_get(manifest, "ring") != NULL;
	return NULL;
}

static const char *add_root(struct vs_catalog *catalog, const char *root)
{
	const char *file = vs_text(catalog->pool, "%s/" VS_MANIFEST, root), *problem;
	struct stat ours, theirs;
	json_error_t error;
	json_t *manifest;

	VS_EACH(known, catalog->roots)
		if (!stat(known->path, &theirs) && !stat(root, &ours) &&
		    ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino)
			return NULL;
	manifest = vs_load_document(file, &error);
	if (!manifest)
		return vs_text(catalog->pool, "cannot read %s: %s", file, error.text);
	problem = check_manifest(catalog, root, manifest);
	json_decref(manifest);
	return problem;
}

/* 0 or a negative errno. */
static int find_manifest(const char *folder)
{
	char path[PATH_MAX];
	struct stat file;

	return stat(vs_path(path, folder, VS_MANIFEST), &file) ? -errno : 0;
}

/* Per-host folders, gathered in one. */
static const char *add_children(struct vs_catalog *catalog, const char *path)
{
	struct dirent **names = NULL;
	int count = scandir(path, &names, NULL, versionsort), found = 0;
	const char *problem = NULL;

	for (int i = 0; i < count; i++) {
		const char *child = vs_text(catalog->pool, "%s/%s", path, names[i]->d_name);

		if (!problem && *names[i]->d_name != '.' && !find_manifest(child)) {
			problem = add_root(catalog, child);
			found++;
		}
		free(names[i]);
	}
	free(names);
	return found ? problem : vs_add_session(catalog, path);
}

static const char *add_packed(struct vs_catalog *catalog, const char *file)
{
	const char *folder = NULL, *problem = vs_unpack(catalog, file, &folder);

	if (problem)
		return problem;
	problem = find_manifest(folder) ? add_children(catalog, folder) : add_root(catalog, folder);
	return problem ? vs_text(catalog->pool, "in %s: %s", file, problem) : NULL;
}

const char *vs_add_roots(struct vs_catalog *catalog, const char *path)
{
	int error = find_manifest(path);
	struct stat status;

	if (!error)
		return add_root(catalog, path);
	if (stat(path, &status))
		error = -errno;
	else if (!S_ISDIR(status.st_mode))
		return add_packed(catalog, path);
	else if (error == -ENOENT)
		return add_children(catalog, path);
	return vs_text(catalog->pool, "cannot open the trace %s: %s", path, strerror(-error));
}
