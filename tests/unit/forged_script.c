/*
 * forged-script METADATA TRACE < SCRIPT
 *
 * Writes a trace of one host. Each line of the script is FOLDER TIME PID WRITER and an event as
 * vs_script_event() takes it; or "dropped TIME"; or "heartbeat TIME DRAINED PID EVENTS", of a
 * recorder that still runs on this host.
 */
#include "base/memory.h"
#include "format/documents.h"
#include "format/heartbeat.h"
#include "tests/bench/forge.h"
#include "tests/unit/draft.h"

#include <err.h>
#include <string.h>
#include <sys/stat.h>

#define PACKET_SIZE 4096
#define FILE_SIZE (4 * (size_t)PACKET_SIZE)

static struct vs_map forges;

static struct forge *forge_for(const char *part, const char *name)
{
	struct vs_key key = VS_KEY(vs_digest(name, strlen(name)));
	char path[PATH_MAX];

	if (!vs_map_get(&forges, key))
		vs_map_put(&forges, key,
			   forge_open(vs_path(path, part, name), 0, PACKET_SIZE, FILE_SIZE));
	return vs_map_get(&forges, key);
}

static void close_forge(void *forge)
{
	forge_close(forge);
}

static void write_heartbeat(const char *trace, json_int_t time, char *line)
{
	struct vs_heartbeat heartbeat = { .identity.run = "ours",
					  .part = "job",
					  .clock_ns = time,
					  .size = -1,
					  .drained_ns = strtoll(line, &line, 10) };
	json_int_t pid = strtoll(line, &line, 10), events = strtoll(line, &line, 10);
	char path[PATH_MAX];

	vs_sign_heartbeat(&heartbeat);
	heartbeat.samples[0] = (struct vs_sample){ time, json_pack("[[I, I]]", pid, events) };
	if (mkdir(vs_path(path, trace, VS_HOSTS), 0700) || vs_write_heartbeat(&heartbeat, trace))
		errx(1, "cannot write a heartbeat");
	vs_clear_heartbeat(&heartbeat);
}

static void follow(const char *trace, const char *part, char *line)
{
	const char *folder = strsep(&line, " ");
	uint64_t time = line ? strtoull(line, &line, 10) : 0;
	struct draft draft = { 0 };
	char path[PATH_MAX];

	if (!line)
		errx(2, "'%s' has no time", folder);
	if (!strcmp(folder, "heartbeat")) {
		write_heartbeat(trace, (json_int_t)time, line);
		return;
	}
	if (!strcmp(folder, "dropped")) {
		if (vs_store_sealed(vs_path(path, part, VS_DROPPED),
				    json_pack("{s:I}", "until_ns", (json_int_t)time)))
			errx(1, "cannot write %s", path);
		return;
	}
	draft.event.as.head.process = (uint32_t)strtoul(line, &line, 10);
	draft.event.as.head.writer = (uint32_t)strtoul(line, &line, 10);
	if (!draft_parse(&draft, line))
		errx(2, "the event at %ju is not in the schema", (uintmax_t)time);
	if (vs_event_is_setup(draft.event.id))
		draft.event.as.head.setup_seq = 1;
	forge_event(forge_for(part, folder), time, draft.event.id, &draft.event.as.head);
}

int main(int argc, char **argv)
{
	char part[PATH_MAX], path[PATH_MAX], line[1024];

	if (argc != 3)
		errx(2, "usage: forged-script METADATA TRACE < SCRIPT");
	forge_learn(argv[1]);
	vs_path(part, argv[2], "job");
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		follow(argv[2], part, line);
	}
	vs_map_clear(&forges, close_forge);
	if (vs_create_document(vs_path(path, argv[2], VS_MANIFEST),
			       json_pack("{s:i, s:s}", "format", VS_FORMAT, "run", "ours")))
		errx(1, "cannot write %s", path);
	return 0;
}
