#include "replay/skim.h"

#include "format/documents.h"
#include "format/layout.h"
#include "replay/memory.h"
#include "tracepoints/schema.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define NAME_KEY "name = \"" VS_PROVIDER_PREFIX
#define ID_KEY "\";\n\tid = "
#define CHANNEL_KEY ";\n\tstream_id = "
#define CHANNELS 2
#define EXTENDED_HEADER UINT16_MAX

struct bytes {
	char *at;
	size_t room;
};

struct kind {
	enum vs_event_id id;
	const struct vs_field *fields; /* NULL for an unused number */
};

struct skim {
	/* By LTTng's numbers for the channel, and for the event in it. */
	struct kind kinds[CHANNELS][VS_EVENT_IDS];
	uint32_t channel;
	struct bytes content;
	const char *at, *end;
	VS_ARRAY(void *) sequences;
	vs_skim_fn *visit;
	void *data;
	bool stopped;
};

/* Into `content`, with a NUL behind it. */
static bool fetch(struct skim *skim, int fd, off_t offset, size_t size)
{
	skim->content.at = vs_grow(skim->content.at, &skim->content.room, size + 1, 1);
	skim->content.at[size] = '\0';
	skim->at = skim->content.at;
	skim->end = skim->at + size;
	return pread(fd, skim->content.at, size, offset) == (ssize_t)size;
}

/* Steps over `key` and the number behind it. ULONG_MAX if something else is there. */
static unsigned long number_after(const char *key, char **at)
{
	return strncmp(*at, key, strlen(key)) ? ULONG_MAX : strtoul(*at + strlen(key), at, 10);
}

static void learn_number(struct skim *skim, char *name)
{
	size_t length = strcspn(name, "\"");
	char *at = name + length;
	unsigned long number = number_after(ID_KEY, &at), channel = number_after(CHANNEL_KEY, &at);

	if (number >= VS_EVENT_IDS || channel >= CHANNELS)
		return;
	for (int id = 0; id < VS_EVENT_IDS; id++)
		if (!strncmp(vs_event_name(id), name, length) && !vs_event_name(id)[length])
			skim->kinds[channel][number] = (struct kind){ id, vs_event_fields(id) };
}

static void read_metadata(struct skim *skim, int fd, off_t size)
{
	if (size <= VS_MAX_DOCUMENT && fetch(skim, fd, 0, (size_t)size))
		for (char *at = skim->content.at; (at = strstr(at, NAME_KEY));)
			learn_number(skim, at += strlen(NAME_KEY));
}

/* `to` may be NULL. */
static bool take(struct skim *skim, void *to, size_t size)
{
	if (size > (size_t)(skim->end - skim->at))
		return false;
	if (to)
		memcpy(to, skim->at, size);
	skim->at += size;
	return true;
}

static bool take_field(struct skim *skim, const struct vs_field *field, char *payload)
{
	uint16_t length;
	void *elements;

	if (field->shape == VS_FIELD_INTEGER)
		return take(skim, payload + field->offset, field->size);
	if (field->shape == VS_FIELD_STRING) {
		memcpy(payload + field->offset, &skim->at, sizeof(skim->at));
		return take(skim, NULL, strlen(skim->at) + 1);
	}
	if (!take(skim, &length, sizeof(length)))
		return false;
	elements = vs_alloc(length, field->size);
	VS_PUSH(skim->sequences, elements);
	memcpy(payload + field->offset, &elements, sizeof(elements));
	memcpy(payload + field->length_offset, &length, sizeof(length));
	return take(skim, elements, length * field->size);
}

/* LTTng's large header: a number and 32 bits of time, or an escape and both in full. */
static bool take_header(struct skim *skim, uint32_t *number)
{
	uint16_t brief;

	if (!take(skim, &brief, sizeof(brief)))
		return false;
	*number = brief;
	if (brief != EXTENDED_HEADER)
		return take(skim, NULL, sizeof(uint32_t));
	return take(skim, number, sizeof(*number)) && take(skim, NULL, sizeof(uint64_t));
}

static bool take_event(struct skim *skim)
{
	struct vs_event event = { 0 };
	const struct kind *kind;
	uint32_t number;
	bool whole = true;

	if (!take_header(skim, &number) || number >= VS_EVENT_IDS || skim->channel >= CHANNELS)
		return false;
	kind = &skim->kinds[skim->channel][number];
	if (!kind->fields)
		return false;
	event.id = kind->id;
	for (const struct vs_field *field = kind->fields; whole && field->name; field++)
		whole = take_field(skim, field, (char *)&event.as);
	skim->stopped = whole && !skim->visit(skim->data, &event);
	while (skim->sequences.len)
		free(skim->sequences.at[--skim->sequences.len]);
	return whole && !skim->stopped;
}

static void read_stream(struct skim *skim, int fd, off_t size)
{
	struct vs_packet packet;

	for (off_t at = 0; !skim->stopped && vs_read_packet(fd, at, size, &packet);
	     at += (off_t)(packet.packet_size / 8)) {
		bool more = fetch(skim, fd, at + (off_t)sizeof(packet),
				  packet.content_size / 8 - sizeof(packet));

		skim->channel = packet.stream_id;
		while (more)
			more = take_event(skim);
	}
}

static void read_file(struct skim *skim, const char *folder, const char *name,
		      void (*reader)(struct skim *skim, int fd, off_t size))
{
	char path[PATH_MAX];
	int fd = open(vs_path(path, folder, name), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);

	if (size > 0)
		reader(skim, fd, size);
	if (fd >= 0)
		close(fd);
}

static int is_setup(const struct dirent *entry)
{
	return !strncmp(entry->d_name, VS_SETUP_CHANNEL, strlen(VS_SETUP_CHANNEL));
}

void vs_skim_setup(const char *folder, vs_skim_fn *visit, void *data)
{
	struct skim skim = { .visit = visit, .data = data };
	struct dirent **names = NULL;
	int count = scandir(folder, &names, is_setup, versionsort);

	read_file(&skim, folder, VS_METADATA, read_metadata);
	for (int i = 0; i < count; i++) {
		read_file(&skim, folder, names[i]->d_name, read_stream);
		free(names[i]);
	}
	free(names);
	free(skim.content.at);
	free(skim.sequences.at);
}
