/*
 * An event as a record in a ring. The code for each event derives from the schema, and is inline so
 * that a hook's values go from registers straight into the ring.
 *
 * A record's first word is stored last. Its checksum covers its values and its position, and so
 * tells it from a half-written one, from one of an earlier turn, and from a wild write.
 */
#ifndef VS_JOURNAL_RECORD_H
#define VS_JOURNAL_RECORD_H

#include "tracepoints/forms.h"

#include <string.h>

#define VS_INLINE static inline __attribute__((always_inline))

/* After the first word: the stamp, `seq`, `tid`, `call` and the id of its event or short form. Then
 * the fields. */
#define VS_RECORD_HEAD 30
#define VS_LARGEST_RECORD (112 * VS_KIB)
/* Added to the id of an `mpi_done` that also stands for the successful `mpi_exit` after it. */
#define VS_ENDS_CALL 0x8000
/* As a writer: the record has only its first word, and fills the rest of the ring. */
#define VS_PADDING 0xffff

/* All of a record but its event's fields. */
struct vs_record {
	uint64_t position, stamp;
	uint32_t seq, tid, call;
	uint16_t id, writer;
	size_t size; /* a multiple of 8 */
};

/* A value's share of the checksum. The shares are independent, so they are computed side by side.
 */
VS_INLINE uint64_t vs_share_of(uint64_t value, size_t offset)
{
	return value * ((uint32_t)offset * (uint32_t)offset * 0x9e3779b1U >> 1 | 1);
}

VS_INLINE uint64_t vs_first_word(const struct vs_record *record, uint64_t sum)
{
	uint64_t label = record->size / 8 | (uint32_t)record->writer << 16;
	uint64_t check =
		((sum ^ sum >> 32) + record->position + (label << 24)) * 0x9e3779b97f4a7c15ULL;

	return (check & ~(uint64_t)UINT32_MAX) | label;
}

#define VS_PUT(type, value) \
	{ \
		type put = (value); \
\
		memcpy(at, &put, sizeof(put)); \
		sum += vs_share_of((uint64_t)put, (size_t)(at - to)); \
		at += sizeof(put); \
	}

#define VS_LABELLED(type, name, table) VS_INTEGER(type, name, 10)
#define VS_SETUP VS_TRAFFIC
#define VS_TRAFFIC(name, ...) VS_FORM(name, name, __VA_ARGS__)
#define VS_BRIEF(name, event, condition, ...) VS_FORM(name, event, __VA_ARGS__)
#define VS_LIST(...)

/* vs_record_size_NAME() */
#define VS_INTEGER(type, name, base) +sizeof(type)
#define VS_STR(name) +strlen(e->name ? e->name : "") + 1
#define VS_SEQUENCE(type, name, base) +sizeof(uint16_t) + e->name##_len * sizeof(type)
#define VS_ONLY VS_INTEGER
#define VS_FORM(name, event, ...) \
	VS_INLINE size_t vs_record_size_##name(const struct vs_ev_##event *e) \
	{ \
		return (VS_RECORD_HEAD __VA_ARGS__ + 7) & ~(size_t)7; \
	}
#include "tracepoints/events.def"
#include "tracepoints/forms.def"
#undef VS_ONLY
#undef VS_INTEGER
#undef VS_STR
#undef VS_SEQUENCE
#undef VS_FORM

/* vs_put_NAME() */
#define VS_INTEGER(type, name, base) VS_PUT(type, (type)e->name)
#define VS_STR(name) \
	for (const char *letter = e->name ? e->name : ""; *letter && at < to + record->size - 1;) \
		VS_PUT(uint8_t, *letter++) \
	VS_PUT(uint8_t, 0)
#define VS_SEQUENCE(type, name, base) \
	VS_PUT(uint16_t, e->name##_len) \
	for (size_t i = 0; i < e->name##_len; i++) \
	VS_PUT(type, e->name[i])
#define VS_ONLY(type, name, base) VS_PUT(type, *e->name)
#define VS_FORM(name, event, ...) \
	VS_INLINE void vs_put_##name(char *to, const struct vs_record *record, \
				     const struct vs_ev_##event *e) \
	{ \
		char *at = to + sizeof(uint64_t); \
		uint64_t sum = 0; \
\
		VS_PUT(uint64_t, record->stamp) \
		VS_PUT(uint32_t, record->seq) \
		VS_PUT(uint32_t, record->tid) \
		VS_PUT(uint32_t, record->call) \
		VS_PUT(uint16_t, record->id) \
		__VA_ARGS__ \
		__atomic_store_n((uint64_t *)to, vs_first_word(record, sum), __ATOMIC_RELEASE); \
	}
#include "tracepoints/events.def"
#include "tracepoints/forms.def"
#undef VS_ONLY
#undef VS_INTEGER
#undef VS_STR
#undef VS_SEQUENCE
#undef VS_FORM
#undef VS_SETUP
#undef VS_TRAFFIC
#undef VS_BRIEF
#undef VS_LIST
#undef VS_LABELLED

/* The same two for any event, in full. */
size_t vs_record_size(enum vs_event_id id, const struct vs_head *event);
void vs_put_record(char *to, const struct vs_record *record, const struct vs_head *event);

/* A record that has been read. Starts out zeroed; `room` is for the caller to free. */
struct vs_entry {
	struct vs_record record;
	enum vs_event_id id;
	bool ends_call;
	union vs_payload as; /* of its head, without `process` and `setup_seq` */
	char *room;	     /* for its strings and sequences */
	size_t room_size;
};

/*
 * False unless a whole record of this position lies within the `size` bytes at `from`. They may
 * hold anything, and change meanwhile. Of padding, only `record` is set.
 */
bool vs_get_record(struct vs_entry *entry, const char *from, size_t size, uint64_t position);

/* Traffic that must stay when other traffic goes. A full queue and a flush are routine. */
VS_INLINE bool vs_is_traffic_error(enum vs_event_id id, const struct vs_head *event)
{
	const struct vs_ev_completion *completion = (const struct vs_ev_completion *)event;

	switch (id) {
	case VS_EV_completion:
		return completion->status && completion->status != IBV_WC_WR_FLUSH_ERR;
	case VS_EV_post_failed:
		return ((const struct vs_ev_post_failed *)event)->error != ENOMEM;
	case VS_EV_mpi_done:
		return ((const struct vs_ev_mpi_done *)event)->error;
	case VS_EV_mpi_exit:
		return ((const struct vs_ev_mpi_exit *)event)->error;
	default:
		return false;
	}
}

#endif
