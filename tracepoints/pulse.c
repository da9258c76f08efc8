#include "tracepoints/pulse.h"

#include "tracepoints/documents.h"
#include "tracepoints/procfs.h"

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

char *vs_pulse_path(char path[PATH_MAX], const char *trace, const char *part)
{
	char name[NAME_MAX];

	snprintf(name, sizeof(name), VS_HOSTS "/%s" SUFFIX, part);
	return vs_path(path, trace, name);
}

static json_t *share(const json_t *document, const char *key)
{
	return json_incref(json_object_get(document, key));
}

bool vs_read_pulse(struct vs_pulse *pulse, const char *trace, const char *part)
{
	char path[PATH_MAX];
	json_t *document = vs_load_sealed(vs_pulse_path(path, trace, part));
	bool whole;

	*pulse = (struct vs_pulse){ 0 };
	whole = document && !json_unpack(document, FORMAT, MEMBERS(&pulse));
	if (whole) {
		vs_read_identity(&pulse->identity, document);
		vs_copy_member(pulse->host, sizeof(pulse->host), document, "host");
		vs_copy_member(pulse->boot, sizeof(pulse->boot), document, "boot");
		vs_copy_member(pulse->scratch, sizeof(pulse->scratch), document, "scratch");
		pulse->ranks = share(document, "ranks");
		pulse->members = share(document, "members");
		pulse->said = share(document, "said");
		pulse->samples[0].events = share(document, "sampled");
		pulse->samples[1].events = share(document, "flushed");
	} else {
		*pulse = (struct vs_pulse){ 0 };
	}
	snprintf(pulse->part, sizeof(pulse->part), "%s", part);
	json_decref(document);
	return whole;
}

int vs_write_pulse(const struct vs_pulse *pulse, const char *trace)
{
	json_t *document = json_pack(FORMAT, MEMBERS(pulse));
	char path[PATH_MAX];

	vs_add_identity(document, &pulse->identity);
	json_object_update_new(
		document, json_pack("{s:o*, s:o*, s:o*, s:O*, s:O*, s:O*, s:O*, s:O*}", "host",
				    json_string(pulse->host), "boot", json_string(pulse->boot),
				    "scratch", json_string(pulse->scratch), "ranks", pulse->ranks,
				    "members", pulse->members, "said", pulse->said, "sampled",
				    pulse->samples[0].events, "flushed", pulse->samples[1].events));
	return vs_store_sealed(vs_pulse_path(path, trace, pulse->part), document);
}

void vs_clear_pulse(struct vs_pulse *pulse)
{
	json_decref(pulse->ranks);
	json_decref(pulse->members);
	json_decref(pulse->said);
	json_decref(pulse->samples[0].events);
	json_decref(pulse->samples[1].events);
	*pulse = (struct vs_pulse){ 0 };
}

static int is_pulse(const struct dirent *entry)
{
	const char *dot = strrchr(entry->d_name, '.');

	return dot && !strcmp(dot, SUFFIX) && *entry->d_name != '.' &&
	       dot - entry->d_name < VS_PART_SIZE;
}

json_t *vs_list_pulses(const char *trace)
{
	char path[PATH_MAX];
	struct dirent **entries = NULL;
	int count = scandir(vs_path(path, trace, VS_HOSTS), &entries, is_pulse, versionsort);
	json_t *parts = json_array();

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		json_array_append_new(parts, json_stringn(name, strlen(name) - strlen(SUFFIX)));
		free(entries[i]);
	}
	free(entries);
	return parts;
}

void vs_sign_pulse(struct vs_pulse *pulse)
{
	gethostname(pulse->host, sizeof(pulse->host) - 1);
	vs_read_small_file("/proc/sys/kernel/random/boot_id", pulse->boot, sizeof(pulse->boot));
	pulse->boot[strcspn(pulse->boot, "\n")] = '\0';
}

bool vs_is_local(const struct vs_pulse *pulse)
{
	struct vs_pulse here = { 0 };

	vs_sign_pulse(&here);
	return !strcmp(here.host, pulse->host) && !strcmp(here.boot, pulse->boot);
}
