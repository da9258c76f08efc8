#include "format/heartbeat.h"

#include "base/procfs.h"
#include "format/documents.h"

#include <string.h>
#include <unistd.h>

#define SUFFIX ".json"

/* One list of the members, for json_pack() and json_unpack() alike. */
#define FORMAT "{s:I, s:I, s:I, s:I, s:b, s:b, s:b, s:b, s:b, s:I, s:I}"
#define MEMBERS(p) \
	"clock_ns", p->clock_ns, "size", p->size, "quiet_ns", p->quiet_ns, "orders", p->orders, \
		"blind", p->blind, "closing", p->closing, "ending", p->ending, "finished", \
		p->finished, "ended", p->ended, "sampled_ns", p->samples[0].clock_ns, \
		"flushed_ns", p->samples[1].clock_ns

char *vs_heartbeat_path(char path[PATH_MAX], const char *trace, const char *part)
{
	char name[NAME_MAX];

	snprintf(name, sizeof(name), VS_HOSTS "/%s" SUFFIX, part);
	return vs_path(path, trace, name);
}

static json_t *share(const json_t *document, const char *key)
{
	return json_incref(json_object_get(document, key));
}

bool vs_read_heartbeat(struct vs_heartbeat *heartbeat, const char *trace, const char *part)
{
	char path[PATH_MAX];
	json_t *document = vs_load_sealed(vs_heartbeat_path(path, trace, part));
	bool whole;

	*heartbeat = (struct vs_heartbeat){ 0 };
	whole = document && !json_unpack(document, FORMAT, MEMBERS(&heartbeat));
	if (whole) {
		vs_read_identity(&heartbeat->identity, document);
		vs_copy_member(heartbeat->host, sizeof(heartbeat->host), document, "host");
		vs_copy_member(heartbeat->boot, sizeof(heartbeat->boot), document, "boot");
		vs_copy_member(heartbeat->scratch, sizeof(heartbeat->scratch), document, "scratch");
		heartbeat->drained_ns = json_integer_value(json_object_get(document, "drained_ns"));
		heartbeat->blocked_ns = json_integer_value(json_object_get(document, "blocked_ns"));
		heartbeat->waited_ns = json_integer_value(json_object_get(document, "waited_ns"));
		heartbeat->job_quiet_ns =
			json_integer_value(json_object_get(document, "job_quiet_ns"));
		heartbeat->survey = share(document, "survey");
		heartbeat->ranks = share(document, "ranks");
		heartbeat->members = share(document, "members");
		heartbeat->said = share(document, "said");
		heartbeat->samples[0].events = share(document, "sampled");
		heartbeat->samples[1].events = share(document, "flushed");
	} else {
		*heartbeat = (struct vs_heartbeat){ 0 };
	}
	snprintf(heartbeat->part, sizeof(heartbeat->part), "%s", part);
	json_decref(document);
	return whole;
}

int vs_write_heartbeat(const struct vs_heartbeat *heartbeat, const char *trace)
{
	json_t *document = json_pack(FORMAT, MEMBERS(heartbeat));
	char path[PATH_MAX];

	json_object_set_new(document, "drained_ns", json_integer(heartbeat->drained_ns));
	json_object_update_new(
		document, json_pack("{s:I, s:I, s:I, s:O*}", "blocked_ns", heartbeat->blocked_ns,
				    "waited_ns", heartbeat->waited_ns, "job_quiet_ns",
				    heartbeat->job_quiet_ns, "survey", heartbeat->survey));
	vs_add_identity(document, &heartbeat->identity);
	json_object_update_new(
		document,
		json_pack("{s:o*, s:o*, s:o*, s:O*, s:O*, s:O*, s:O*, s:O*}", "host",
			  json_string(heartbeat->host), "boot", json_string(heartbeat->boot),
			  "scratch", json_string(heartbeat->scratch), "ranks", heartbeat->ranks,
			  "members", heartbeat->members, "said", heartbeat->said, "sampled",
			  heartbeat->samples[0].events, "flushed", heartbeat->samples[1].events));
	return vs_store_sealed(vs_heartbeat_path(path, trace, heartbeat->part), document);
}

void vs_clear_heartbeat(struct vs_heartbeat *heartbeat)
{
	json_decref(heartbeat->ranks);
	json_decref(heartbeat->members);
	json_decref(heartbeat->survey);
	json_decref(heartbeat->said);
	json_decref(heartbeat->samples[0].events);
	json_decref(heartbeat->samples[1].events);
	*heartbeat = (struct vs_heartbeat){ 0 };
}

static int is_heartbeat(const struct dirent *entry)
{
	const char *dot = strrchr(entry->d_name, '.');

	return dot && !strcmp(dot, SUFFIX) && *entry->d_name != '.' &&
	       dot - entry->d_name < VS_PART_SIZE;
}

json_t *vs_list_heartbeats(const char *trace)
{
	char path[PATH_MAX];
	struct dirent **entries = NULL;
	int count = scandir(vs_path(path, trace, VS_HOSTS), &entries, is_heartbeat, versionsort);
	json_t *parts = json_array();

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		json_array_append_new(parts, json_stringn(name, strlen(name) - strlen(SUFFIX)));
		free(entries[i]);
	}
	free(entries);
	return parts;
}

bool vs_is_only_part(const char *trace, const char *part)
{
	char path[PATH_MAX], own[NAME_MAX];
	DIR *folder = opendir(vs_path(path, trace, VS_HOSTS));
	const struct dirent *entry;
	bool is_only = true;

	snprintf(own, sizeof(own), "%s" SUFFIX, part);
	while (is_only && folder && (entry = readdir(folder)))
		is_only = !is_heartbeat(entry) || !strcmp(entry->d_name, own);
	vs_close_folder(folder);
	return is_only;
}

void vs_sign_heartbeat(struct vs_heartbeat *heartbeat)
{
	gethostname(heartbeat->host, sizeof(heartbeat->host) - 1);
	vs_read_small_file("/proc/sys/kernel/random/boot_id", heartbeat->boot,
			   sizeof(heartbeat->boot));
	heartbeat->boot[strcspn(heartbeat->boot, "\n")] = '\0';
}

bool vs_is_local(const struct vs_heartbeat *heartbeat)
{
	struct vs_heartbeat here = { 0 };

	vs_sign_heartbeat(&here);
	return !strcmp(here.host, heartbeat->host) && !strcmp(here.boot, heartbeat->boot);
}
