#include "replay/ctf/sessions.h"

#include "replay/ctf/manifests.h"
#include "replay/ctf/packets.h"
#include "tracepoints/schema.h"

#include <fts.h>
#include <string.h>

/* LTTng's folder ust/ lies no deeper than in HOST/SESSION/archives/CHUNK/ust. */
#define DEEPEST_DOMAIN 5
#define HOST_KEY "hostname = \""
#define START_OF_CTF_2 '\x1e'
#define FIELD_OF_FORMAT_2 " _writer;"

/* The host that wrote it; NULL unless it declares our events. */
static const char *host_in_metadata(struct vs_pool *pool, const char *path)
{
	VS_FREED char *text = vs_read_metadata(path);
	const char *host;

	if (!text || !strstr(text, VS_PROVIDER_PREFIX) || !strstr(text, FIELD_OF_FORMAT_2))
		return NULL;
	host = strstr(text, HOST_KEY);
	host = host ? host + strlen(HOST_KEY) : "";
	return vs_text(pool, "%.*s", (int)strcspn(host, "\""), host);
}

static bool has_our_events_in_ctf_2(const char *path)
{
	VS_FREED char *text = vs_read_metadata(path);

	return text && *text == START_OF_CTF_2 && strstr(text, VS_PROVIDER_PREFIX);
}

/* A recorder's files without their manifest are no session: what they lack is not known. */
static bool is_a_recorders(const char *folder)
{
	char path[PATH_MAX];
	char *domain = realpath(folder, path) ? strstr(path, "/ust/uid/") : NULL;

	if (!domain)
		return false;
	*domain = '\0';
	return !strncmp(basename(path), VS_EVENTS_PREFIX, strlen(VS_EVENTS_PREFIX)) ||
	       !strncmp(basename(path), VS_TAIL_PREFIX, strlen(VS_TAIL_PREFIX));
}

static size_t part_for(struct vs_catalog *catalog, const char *path, const char *host)
{
	struct vs_part_info part = { .trace = path,
				     .folder = path,
				     .format = VS_FORMAT,
				     .is_session = true,
				     .dropped_until = -1,
				     .drained_until = -1 };

	snprintf(part.heartbeat.host, sizeof(part.heartbeat.host), "%s", host);
	VS_EACH(known, catalog->parts)
		if (!strcmp(known->heartbeat.host, part.heartbeat.host))
			return (size_t)(known - catalog->parts.at);
	VS_PUSH(catalog->parts, part);
	return catalog->parts.len - 1;
}

static bool add_trace(struct vs_catalog *catalog, const char *path, const FTSENT *metadata)
{
	const char *host = host_in_metadata(catalog->pool, metadata->fts_path);
	const char *folder =
		vs_text(catalog->pool, "%.*s", metadata->fts_pathlen - metadata->fts_namelen - 1,
			metadata->fts_path);

	if (!host || is_a_recorders(folder))
		return false;
	VS_PUSH(catalog->folders, (struct vs_ctf_info){ folder, part_for(catalog, path, host) });
	return true;
}

static int by_part(const void *a, const void *b)
{
	const struct vs_ctf_info *p = a, *q = b;

	return p->part != q->part ? VS_COMPARE(p->part, q->part) : strcmp(p->folder, q->folder);
}

const char *vs_add_session(struct vs_catalog *catalog, const char *path)
{
	char *roots[] = { (char *)path, NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	bool found = false, is_ctf_2 = false;

	for (FTSENT *entry; walk && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_D && entry->fts_level &&
		    (*entry->fts_name == '.' ||
		     (entry->fts_level > DEEPEST_DOMAIN && !strstr(entry->fts_path, "/ust/"))))
			fts_set(walk, entry, FTS_SKIP);
		if (entry->fts_info != FTS_F || strcmp(entry->fts_name, VS_METADATA) != 0)
			continue;
		found |= add_trace(catalog, path, entry);
		is_ctf_2 |= !found && has_our_events_in_ctf_2(entry->fts_path);
	}
	if (walk)
		fts_close(walk);
	VS_SORT(catalog->folders, by_part);
	if (!found)
		return vs_text(catalog->pool, "%s %s", path,
			       is_ctf_2 ? "is in CTF 2, which verbscope does not read; give `lttng "
					  "create` the option --trace-format=ctf-1.8"
					: "is not a verbscope trace: it has no " VS_MANIFEST);
	vs_admit_run(catalog, "");
	return NULL;
}
