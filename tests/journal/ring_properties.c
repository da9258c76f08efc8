/* ring-properties NAME: checks one property below for many seeds, in the folder `journal`. */
#include "base/files.h"
#include "journal/reader.h"
#include "journal/writer.h"
#include "tests/interpose/rig.h"
#include "tracepoints/copying.h"
#include "tracepoints/schema.h"

#include <pthread.h>
#include <sys/mman.h>

enum { SEEDS = 100, MOST_EVENTS = 4096, MOST_OPS = 2000 };

static struct vs_journal_settings *settings;
static struct vs_journal journal;
static struct vs_thread_status status;
static struct vs_writer writer;
static struct vs_ring_reader reader;
static unsigned seed;

static uint32_t draw(uint32_t below)
{
	return (uint32_t)rand_r(&seed) % below;
}

/* As the drainer does, by the file's name. */
static void map_ring(enum vs_ring_kind kind)
{
	char name[VS_RING_NAME_SIZE], path[PATH_MAX];
	struct vs_ring_name read;
	size_t size = 1;

	if (reader.header)
		munmap(reader.header, sizeof(*reader.header) + reader.size);
	vs_write_ring_name(name, &(struct vs_ring_name){ journal.image, journal.pid, 0, kind });
	MUST(vs_read_ring_name(name, &read) && read.image == journal.image && read.kind == kind);
	reader.header = vs_map_file(vs_path(path, journal.folder, name), &size, true);
	MUST(reader.header);
	reader.size = size - sizeof(*reader.header);
}

static void begin(uint64_t allowance)
{
	settings->allowance = allowance;
	vs_unmap_rings(&writer);
	journal.ring_bytes = 0;
	writer = (struct vs_writer){ .status = &status, .journal = &journal };
	MUST(vs_make_rings(&writer));
	reader = (struct vs_ring_reader){ .header = reader.header, .size = reader.size };
	map_ring(VS_TRAFFIC_RING);
}

/* Its content follows from its number, and now and then it is long. */
static uint16_t length_of(uint32_t seq)
{
	uint32_t hash = seq * 0x9e3779b1U >> 8;

	return (uint16_t)(hash % 97 ? hash % 7 : hash % MOST_OPS);
}

static void write_next(void)
{
	uint32_t ops[MOST_OPS], seq = writer.seq + 1;
	struct vs_ev_mpi_wait event = { .site = ~seq, .ops = ops, .ops_len = length_of(seq) };

	for (uint32_t i = 0; i < event.ops_len; i++)
		ops[i] = seq + i;
	MUST(vs_write_event(&writer, VS_EV_mpi_wait, &event.head, 0) == seq);
}

/* Returns its number, or 0. */
static uint32_t read_next(void)
{
	const struct vs_ev_mpi_wait *event = &reader.entry.as.mpi_wait;

	if (!vs_read_ring(&reader))
		return 0;
	MUST(reader.entry.id == VS_EV_mpi_wait && event->site == ~event->head.seq);
	MUST(event->ops_len == length_of(event->head.seq));
	for (uint32_t i = 0; i < event->ops_len; i++)
		MUST(event->ops[i] == event->head.seq + i);
	return event->head.seq;
}

static void fill_field(const struct vs_field *field, char *event)
{
	static const uint64_t elements[] = { 1, UINT64_MAX, 0x0123456789abcdef, 0 };
	const void *pointer = field->shape == VS_FIELD_STRING
				      ? (const void *)("a \xff text" + draw(9))
				      : elements;

	if (field->shape == VS_FIELD_INTEGER)
		vs_field_store(field, event + field->offset,
			       (uint64_t)draw(INT32_MAX) * 0x300000007);
	else
		memcpy(event + field->offset, &pointer, sizeof(pointer));
	if (field->shape == VS_FIELD_SEQUENCE)
		*(uint16_t *)(event + field->length_offset) =
			(uint16_t)draw(VS_COUNT(elements) + 1);
}

static bool is_same_field(const struct vs_field *field, const char *a, const char *b)
{
	const char *const *p = (const void *)(a + field->offset),
			  *const *q = (const void *)(b + field->offset);
	uint16_t length = *(const uint16_t *)(a + field->length_offset);

	if (field->shape == VS_FIELD_INTEGER)
		return vs_field_load(field, p) == vs_field_load(field, q);
	if (field->shape == VS_FIELD_STRING)
		return !strcmp(*p, *q);
	return length == *(const uint16_t *)(b + field->length_offset) &&
	       !memcmp(*p, *q, length * field->size);
}

/* Every event of the schema comes back as it was written, and with any one bit flipped not at all.
 */
static void every_event(void)
{
	for (enum vs_event_id id = 0; id < VS_EVENT_IDS; id++) {
		static uint64_t bytes[256];
		struct vs_record record = { .position = 8ULL * draw(INT32_MAX),
					    .id = (uint16_t)id };
		union vs_payload event = { 0 };
		const struct vs_field *own = vs_event_fields(id), *field;

		while (own->name && own->offset < sizeof(struct vs_head))
			own++;
		for (field = own; field->name; field++)
			fill_field(field, (char *)&event);
		record.size = vs_record_size(id, &event.head);
		vs_put_record((char *)bytes, &record, &event.head);
		MUST(!vs_get_record(&reader.entry, (char *)bytes, record.size,
				    record.position + 65536));
		MUST(vs_get_record(&reader.entry, (char *)bytes, record.size, record.position));
		for (field = own; field->name; field++)
			MUST(reader.entry.id == id &&
			     is_same_field(field, (char *)&event, (char *)&reader.entry.as));
		/* The last seven bytes may be padding. */
		((char *)bytes)[draw((uint32_t)record.size - 7)] ^= (char)(1 << draw(8));
		MUST(!vs_get_record(&reader.entry, (char *)bytes, sizeof(bytes), record.position));
	}
}

/* A reader that is overtaken gets most of a ring, without a gap, and learns that it was. */
static void overwriting(void)
{
	uint32_t latest = 0;

	begin(0);
	for (int round = 0; round < 10; round++) {
		uint64_t whole_from = 0;

		for (uint32_t count = 1 + draw(MOST_EVENTS); count--;)
			write_next();
		for (uint32_t seq; (seq = read_next()); latest = seq, reader.overwritten = 0) {
			MUST(seq == latest + 1 || (seq > latest && reader.overwritten));
			if (reader.overwritten)
				whole_from = reader.entry.record.position;
		}
		MUST(latest == writer.seq && !reader.damaged);
		MUST(!whole_from || reader.position - whole_from > reader.size / 4 * 3);
	}
}

/* A ring that may grow loses nothing to a reader that lags. */
static void growth(void)
{
	uint32_t latest = 0;

	begin(8 * VS_MIB);
	for (int round = 0; round < 5; round++) {
		for (uint32_t count = 2000 + draw(MOST_EVENTS); count--;)
			write_next();
		if (reader.header->is_replaced)
			map_ring(VS_TRAFFIC_RING);
		for (uint32_t seq; (seq = read_next()); latest = seq)
			MUST(seq == latest + 1);
		MUST(latest == writer.seq);
		reader.header->drained = reader.position;
	}
	MUST(reader.size > VS_SMALLEST_RING && journal.ring_bytes <= 8 * VS_MIB);
}

/* A wild write costs the records that it touches and no others, even if it hits the header. */
static void wild_writes(void)
{
	uint64_t ends[MOST_EVENTS] = { 0 };
	uint32_t start, end, filler = draw(3), seq;
	char *bytes;

	begin(0);
	while (ends[writer.seq] < reader.size / 2) {
		write_next();
		ends[writer.seq] = reader.header->head;
	}
	bytes = (char *)(reader.header + 1);
	start = draw((uint32_t)ends[writer.seq]);
	end = start + 1 + draw(4000);
	for (uint32_t at = start; at < end; at++)
		bytes[at] = (char)(filler == 2 ? draw(256) : filler * 0xff);
	if (draw(2))
		memset(reader.header, (int)(filler * 0x7f), sizeof(*reader.header));
	seq = read_next();
	for (uint32_t wanted = 1; wanted <= writer.seq; wanted++) {
		MUST(seq == wanted || (ends[wanted - 1] < end && ends[wanted] > start));
		if (seq == wanted)
			seq = read_next();
	}
	MUST(!seq);
}

static void *write_on(void *is_done)
{
	for (int i = 0; i < 20000; i++)
		write_next();
	*(atomic_bool *)is_done = true;
	return NULL;
}

/* While the writer overtakes it, the reader gets only whole records, in order, and the last. */
static void race(void)
{
	atomic_bool is_done = false;
	uint32_t latest = 0;
	pthread_t thread;

	begin(0);
	reader.keeps_distance = draw(2);
	pthread_create(&thread, NULL, write_on, &is_done);
	for (bool was_done = false; !was_done;) {
		was_done = is_done;
		for (uint32_t seq; (seq = read_next()); latest = seq)
			MUST(seq > latest);
	}
	pthread_join(thread, NULL);
	MUST(latest == writer.seq);
}

int main(int argc, char **argv)
{
	settings =
		vs_create_mapped(VS_JOURNAL_FOLDER "/" VS_JOURNAL_SETTINGS, sizeof(*settings), 0);
	MUST(argc == 2 && settings && vs_open_journal(&journal, "."));
	for (unsigned first = 1; first <= SEEDS; first++) {
		seed = first;
		fprintf(stderr, "seed %u\n", first);
		PLAY(argv[1], SCENE(every_event), SCENE(overwriting), SCENE(growth),
		     SCENE(wild_writes), SCENE(race));
	}
	puts("held");
	return 0;
}
