#include "journal/record.h"

#include <stdlib.h>

/* No event has more strings and sequences than this, each of which is aligned in the room. */
#define ALIGNMENT_ROOM (8 * sizeof(uint64_t))

#define VS_SETUP VS_TRAFFIC

size_t vs_record_size(enum vs_event_id id, const struct vs_head *event)
{
	switch (id) {
#define VS_TRAFFIC(name, ...) \
	case VS_EV_##name: \
		return vs_record_size_##name((const struct vs_ev_##name *)event);
#include "tracepoints/events.def"
#undef VS_TRAFFIC
	default:
		return 0;
	}
}

void vs_put_record(char *to, const struct vs_record *record, const struct vs_head *event)
{
	switch (record->id & ~VS_ENDS_CALL) {
#define VS_TRAFFIC(name, ...) \
	case VS_EV_##name: \
		vs_put_##name(to, record, (const struct vs_ev_##name *)event); \
		break;
#include "tracepoints/events.def"
#undef VS_TRAFFIC
	default:
		break;
	}
}

struct input {
	const char *start, *at, *end;
	char *room;
	uint64_t sum;
};

/* Each byte is read once, so what is summed is what is kept. */
#define GET(type, place) \
	{ \
		type got; \
\
		if ((size_t)(in.end - in.at) < sizeof(got)) \
			return false; \
		memcpy(&got, in.at, sizeof(got)); \
		__asm__("" : "+r"(got)); \
		in.sum += vs_share_of((uint64_t)got, (size_t)(in.at - in.start)); \
		in.at += sizeof(got); \
		(place) = got; \
	}

#define VS_INTEGER(type, name, base) GET(type, e->name)
#define VS_LABELLED(type, name, table) GET(type, e->name)
#define VS_STR(name) \
	e->name = in.room; \
	do \
		GET(uint8_t, *in.room) \
	while (*in.room++);
#define VS_SEQUENCE(type, name, base) \
	GET(uint16_t, e->name##_len) \
	in.room += -(uintptr_t)in.room % sizeof(type); \
	e->name = (const type *)in.room; \
	for (size_t i = 0; i < e->name##_len; i++, in.room += sizeof(type)) \
	GET(type, *(type *)in.room)
#define VS_ONLY(type, name, base) \
	e->name = (const type *)in.room; \
	e->name##_len = 1; \
	GET(type, *(type *)in.room) \
	in.room += sizeof(uint64_t);
#define VS_FORM(name, event, clear, ...) \
	static bool get_##name(struct vs_entry *entry, struct input in, uint64_t word) \
	{ \
		struct vs_ev_##event *e = &entry->as.event; \
\
		clear; \
		entry->id = VS_EV_##event; \
		in.at = in.start + VS_RECORD_HEAD; \
		__VA_ARGS__ \
		return in.end - in.at < 8 && word == vs_first_word(&entry->record, in.sum); \
	}
#define VS_TRAFFIC(name, ...) VS_FORM(name, name, , __VA_ARGS__)
#define VS_BRIEF(name, event, condition, ...) \
	VS_FORM(name, event, memset(e, 0, sizeof(*e)), __VA_ARGS__)
#define VS_LIST(...)
#include "tracepoints/events.def"
#include "tracepoints/forms.def"
#undef VS_TRAFFIC
#undef VS_BRIEF

static bool (*const getters[VS_FORMS])(struct vs_entry *entry, struct input in, uint64_t word) = {
#define VS_TRAFFIC(name, ...) get_##name,
#define VS_BRIEF VS_TRAFFIC
#include "tracepoints/events.def"
#include "tracepoints/forms.def"
};

static bool make_room(struct vs_entry *entry, size_t size)
{
	if (size > entry->room_size) {
		free(entry->room);
		entry->room = malloc(size);
		entry->room_size = entry->room ? size : 0;
	}
	return entry->room;
}

bool vs_get_record(struct vs_entry *entry, const char *from, size_t size, uint64_t position)
{
	uint64_t word = __atomic_load_n((const uint64_t *)from, __ATOMIC_ACQUIRE);
	struct vs_record *record = &entry->record;
	struct input in;
	unsigned form;

	record->position = position;
	record->size = 8 * (size_t)(uint16_t)word;
	record->writer = (uint16_t)(word >> 16);
	if (!record->size || record->size > size || record->size > VS_LARGEST_RECORD)
		return false;
	if (record->writer == VS_PADDING)
		return word == vs_first_word(record, 0);
	if (!make_room(entry, record->size + ALIGNMENT_ROOM))
		return false;
	in = (struct input){ from, from + sizeof(word), from + record->size, entry->room, 0 };
	GET(uint64_t, record->stamp)
	GET(uint32_t, record->seq)
	GET(uint32_t, record->tid)
	GET(uint32_t, record->call)
	GET(uint16_t, record->id)
	form = record->id & ~VS_ENDS_CALL;
	if (form >= VS_FORMS || !getters[form] || !getters[form](entry, in, word))
		return false;
	entry->ends_call = record->id & VS_ENDS_CALL;
	entry->as.head = (struct vs_head){ .seq = record->seq,
					   .tid = record->tid,
					   .call = record->call,
					   .writer = record->writer };
	return true;
}
