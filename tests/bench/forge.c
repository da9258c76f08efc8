#include "tests/bench/forge.h"

#include "base/memory.h"
#include "format/layout.h"
#include "format/sums.h"
#include "tests/bench/encode.h"
#include "tracepoints/schema.h"

#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#define EXTENDED_HEADER UINT16_MAX
#define LONGEST_HEADER 14
#define PAGE 4096
#define CHANNELS 2
/* Of a packet of metadata: its header's size, and where that has the content's and the packet's. */
#define METADATA_HEADER 37
#define METADATA_SIZES 24

struct stream {
	FILE *file;
	unsigned files;
	struct vs_packet head;
	size_t used;
	char *bytes;
};

struct pending {
	uint64_t time;
	size_t number;
	unsigned channel;
};

struct forge {
	char folder[PATH_MAX];
	size_t packet_size, file_size;
	uint64_t latest;
	unsigned latest_channel;
	struct stream streams[CHANNELS];
	VS_ARRAY(struct pending) pending;
	VS_ARRAY(struct encoded) encoded;
};

static char metadata[1 << 20];
static char *trace_uuid, *clock_uuid;
static uint32_t classes[CHANNELS][VS_FORMS];
static unsigned setup_channel;

static char *after(char *text, const char *words)
{
	char *found = strstr(text, words);

	if (!found)
		errx(1, "the metadata lacks %s", words);
	return found + strlen(words);
}

static void read_metadata(const char *path)
{
	FILE *file = fopen(path, "re");
	char header[METADATA_HEADER];
	size_t used = 0;

	while (file && fread(header, sizeof(header), 1, file)) {
		uint32_t bits[2];
		size_t length;

		memcpy(bits, header + METADATA_SIZES, sizeof(bits));
		length = bits[0] / 8 - sizeof(header);
		if (length >= sizeof(metadata) - used ||
		    fread(metadata + used, 1, length, file) != length ||
		    fseek(file, (bits[1] - bits[0]) / 8, SEEK_CUR))
			errx(1, "%s is not metadata in packets", path);
		used += length;
	}
	if (!file || fclose(file))
		err(1, "%s", path);
	metadata[used] = '\0';
}

void forge_learn(const char *path)
{
	static const char *const forms[] = {
#define VS_BRIEF(name, ...) #name,
#define VS_LIST VS_BRIEF
#include "tracepoints/forms.def"
	};

	read_metadata(path);
	trace_uuid = after(metadata, "uuid = \"");
	clock_uuid = after(trace_uuid, "uuid = \"");
	for (unsigned form = 0; form < VS_FORMS; form++) {
		char name[64];

		snprintf(name, sizeof(name), VS_PROVIDER_PREFIX "%s\"",
			 form < VS_EVENT_IDS ? vs_event_name(form) : forms[form - VS_EVENT_IDS]);
		for (char *event = metadata; (event = strstr(event + 1, name));) {
			unsigned channel = strtoul(after(event, "stream_id = "), NULL, 10) != 0;

			classes[channel][form] = (uint32_t)strtoul(after(event, "id = "), NULL, 10);
			if (form == VS_EV_post_send)
				setup_channel = !channel;
		}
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

struct forge *forge_open(const char *folder, unsigned host, size_t packet_size, size_t file_size)
{
	struct forge *forge = VS_NEW(struct forge);
	FILE *file;

	for (size_t end = 1; end <= strlen(folder); end++) {
		snprintf(forge->folder, sizeof(forge->folder), "%.*s", (int)end, folder);
		if (!folder[end] || folder[end] == '/')
			mkdir(forge->folder, 0700);
	}
	forge->packet_size = packet_size;
	forge->file_size = file_size;
	set_uuid(trace_uuid, 1);
	set_uuid(clock_uuid, host + 1);
	file = create(forge, VS_METADATA);
	if (fputs(metadata, file) < 0 || fclose(file))
		err(1, "%s", folder);
	for (uint32_t id = 0; id < CHANNELS; id++)
		forge->streams[id] = (struct stream){
			.head = { .magic = 0xc1fc1fc1, .uuid[3] = 1, .stream_id = id },
			.used = sizeof(struct vs_packet),
			.bytes = vs_alloc(packet_size, 1),
		};
	return forge;
}

static void close_file(struct stream *stream)
{
	if (stream->file && fclose(stream->file))
		err(1, "cannot write a stream");
	stream->file = NULL;
}

static void write_packet(const struct forge *forge, struct stream *stream)
{
	size_t padded = roundup(stream->used, PAGE);
	char name[32];

	if (stream->file && (size_t)ftell(stream->file) + padded > forge->file_size)
		close_file(stream);
	if (!stream->file) {
		snprintf(name, sizeof(name), "%s_0_%u",
			 stream->head.stream_id == setup_channel ? VS_SETUP_CHANNEL
								 : VS_TRAFFIC_CHANNEL,
			 stream->files++);
		stream->file = create(forge, name);
	}
	stream->head.content_size = 8 * stream->used;
	stream->head.packet_size = 8 * padded;
	memcpy(stream->bytes, &stream->head, sizeof(stream->head));
	memset(stream->bytes + stream->used, 0, padded - stream->used);
	if (!fwrite(stream->bytes, padded, 1, stream->file))
		err(1, "cannot write a packet");
	stream->head.seq_num++;
	stream->used = sizeof(stream->head);
}

void forge_event(struct forge *forge, uint64_t time, enum vs_event_id id,
		 const struct vs_head *event)
{
	size_t number = forge->encoded.len++;

	forge->encoded.at = vs_grow(forge->encoded.at, &forge->encoded.room, forge->encoded.len,
				    sizeof(struct encoded));
	encode(&forge->encoded.at[number], id, event);
	VS_PUSH(forge->pending,
		(struct pending){ time, number,
				  event->setup_seq ? setup_channel : !setup_channel });
}

static void write_event(struct forge *forge, unsigned channel, const struct encoded *event)
{
	struct stream *stream = &forge->streams[channel];
	char *at;

	if (stream->used + LONGEST_HEADER + event->size > forge->packet_size)
		write_packet(forge, stream);
	if (stream->used == sizeof(stream->head))
		stream->head.timestamp_begin = stream->head.timestamp_end = forge->latest;
	at = stream->bytes + stream->used;
	if (forge->latest - stream->head.timestamp_end > INT32_MAX) {
		PUT(uint16_t, EXTENDED_HEADER);
		PUT(uint32_t, classes[channel][event->form]);
		PUT(uint64_t, forge->latest);
	} else {
		PUT(uint16_t, classes[channel][event->form]);
		PUT(uint32_t, forge->latest);
	}
	stream->head.timestamp_end = forge->latest;
	stream->used = (size_t)((char *)mempcpy(at, event->bytes, event->size) - stream->bytes);
}

static int by_time(const void *a, const void *b)
{
	const struct pending *p = a, *q = b;

	return p->time != q->time ? VS_COMPARE(p->time, q->time) : VS_COMPARE(p->number, q->number);
}

void forge_flush(struct forge *forge)
{
	VS_SORT(forge->pending, by_time);
	VS_EACH(event, forge->pending) {
		/* No two events of different streams have one time. */
		forge->latest =
			MAX(event->time, forge->latest + (event->channel != forge->latest_channel));
		forge->latest_channel = event->channel;
		write_event(forge, event->channel, &forge->encoded.at[event->number]);
	}
	forge->pending.len = forge->encoded.len = 0;
}

void forge_close(struct forge *forge)
{
	forge_flush(forge);
	for (int id = 0; id < CHANNELS; id++) {
		if (forge->streams[id].used > sizeof(struct vs_packet))
			write_packet(forge, &forge->streams[id]);
		close_file(&forge->streams[id]);
		free(forge->streams[id].bytes);
	}
	if (vs_write_sums(forge->folder))
		errx(1, "cannot write the checksums of %s", forge->folder);
	free(forge->pending.at);
	free(forge->encoded.at);
	free(forge);
}
