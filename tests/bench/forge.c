#include "tests/bench/forge.h"

#include "format/sums.h"
#include "tracepoints/schema.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#define EXTENDED_HEADER UINT16_MAX
#define LONGEST_HEADER 14
#define PAGE 4096

static char metadata[1 << 20];
static char *trace_uuid, *clock_uuid;
static struct {
	uint32_t id, stream;
} classes[VS_FORMS];

static char *after(char *text, const char *words)
{
	char *found = strstr(text, words);

	if (!found)
		errx(1, "the metadata lacks %s", words);
	return found + strlen(words);
}

void forge_learn(const char *path)
{
	static const char *const forms[] = {
#define VS_BRIEF(name, ...) #name,
#define VS_LIST VS_BRIEF
#include "tracepoints/forms.def"
	};
	FILE *file = fopen(path, "re");

	if (!file || !fread(metadata, 1, sizeof(metadata) - 1, file) || fclose(file))
		err(1, "%s", path);
	trace_uuid = after(metadata, "uuid = \"");
	clock_uuid = after(trace_uuid, "uuid = \"");
	for (unsigned form = 0; form < VS_FORMS; form++) {
		char name[64], *event;

		snprintf(name, sizeof(name), VS_PROVIDER_PREFIX "%s\"",
			 form < VS_EVENT_IDS ? vs_event_name(form) : forms[form - VS_EVENT_IDS]);
		event = after(metadata, name);
		classes[form].id = (uint32_t)strtoul(after(event, "id = "), NULL, 10);
		classes[form].stream = strtoul(after(event, "stream_id = "), NULL, 10) != 0;
	}
}

static FILE *create(const struct forge *forge, const char *name)
{
	char path[PATH_MAX];
	FILE *file = fopen(vs_path(path, forge->folder, name), "wxe");

	if (!file)
		err(1, "%s", path);
	return file;
}

static void set_uuid(char *text, uint32_t number)
{
	char uuid[40];

	memcpy(text, uuid, (size_t)sprintf(uuid, "%08x-0000-0000-0000-000000000000", number));
}

void forge_open(struct forge *forge, const char *part, unsigned host, uint32_t pid)
{
	FILE *file;

	snprintf(forge->folder, sizeof(forge->folder), "%s/forged-%u-1", part, pid);
	if (mkdir(forge->folder, 0700))
		err(1, "%s", forge->folder);
	forge->pid = pid;
	forge->seq = forge->setup_seq = forge->call = 0;
	set_uuid(trace_uuid, pid);
	set_uuid(clock_uuid, host + 1);
	file = create(forge, VS_METADATA);
	if (fputs(metadata, file) < 0 || fclose(file))
		err(1, "%s", forge->folder);
	for (uint32_t id = 0; id < 2; id++) {
		struct forged_stream *stream = &forge->streams[id];
		bool is_setup = id == classes[VS_EV_process_start].stream;

		stream->file =
			create(forge, is_setup ? VS_SETUP_CHANNEL "_0" : VS_TRAFFIC_CHANNEL "_0");
		stream->head =
			(struct vs_packet){ .magic = 0xc1fc1fc1,
					    .stream_id = id,
					    .uuid = { pid >> 24, pid >> 16, pid >> 8, pid } };
		stream->used = sizeof(stream->head);
	}
}

static void write_packet(struct forged_stream *stream)
{
	size_t padded = roundup(stream->used, PAGE);

	stream->head.content_size = 8 * stream->used;
	stream->head.packet_size = 8 * padded;
	memcpy(stream->bytes, &stream->head, sizeof(stream->head));
	memset(stream->bytes + stream->used, 0, padded - stream->used);
	if (!fwrite(stream->bytes, padded, 1, stream->file))
		err(1, "cannot write a packet");
	stream->head.seq_num++;
	stream->used = sizeof(stream->head);
}

#define PUT(type, value) (at = mempcpy(at, &(type){ (type)(value) }, sizeof(type)))

uint32_t forge_event(struct forge *forge, enum vs_event_id id, struct vs_head *event)
{
	static struct vs_packed packed;
	struct forged_stream *stream;
	char *at;

	*event = (struct vs_head){ ++forge->seq, forge->pid,
				   forge->call,	 vs_event_is_setup(id) ? ++forge->setup_seq : 0,
				   forge->pid,	 0 };
	if (!vs_pack(&packed, id, event, forge->pid, false))
		errx(1, "an event is too long");
	stream = &forge->streams[classes[packed.form].stream];
	if (stream->used + LONGEST_HEADER + packed.size > FORGED_PACKET)
		write_packet(stream);
	if (stream->used == sizeof(stream->head))
		stream->head.timestamp_begin = stream->head.timestamp_end = forge->now;
	at = stream->bytes + stream->used;
	if (forge->now - stream->head.timestamp_end > INT32_MAX) {
		PUT(uint16_t, EXTENDED_HEADER);
		PUT(uint32_t, classes[packed.form].id);
		PUT(uint64_t, forge->now);
	} else {
		PUT(uint16_t, classes[packed.form].id);
		PUT(uint32_t, forge->now);
	}
	stream->head.timestamp_end = forge->now;
	stream->used = (size_t)((char *)mempcpy(at, packed.bytes, packed.size) - stream->bytes);
	return forge->seq;
}

void forge_close(struct forge *forge)
{
	for (int id = 0; id < 2; id++) {
		write_packet(&forge->streams[id]);
		if (fclose(forge->streams[id].file))
			err(1, "%s", forge->folder);
	}
	if (vs_write_sums(forge->folder))
		errx(1, "cannot write the checksums of %s", forge->folder);
}
