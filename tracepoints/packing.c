#include "tracepoints/packing.h"

#include <string.h>

/* More than all of an event's numbers take. */
#define MARGIN 256

#define PUT(type, value) (at = mempcpy(at, &(type){ (type)(value) }, sizeof(type)))
#define PUT_HEAD() \
	(PUT(uint32_t, e->head.seq), PUT(uint32_t, e->head.tid), PUT(uint32_t, e->head.call))

static bool finish(struct vs_packed *packed, unsigned form, const char *end)
{
	packed->form = form;
	packed->size = (size_t)(end - packed->bytes);
	return true;
}

static bool put_bytes(const struct vs_packed *packed, char **at, const void *bytes, size_t size)
{
	if ((size_t)(*at - packed->bytes) + size + MARGIN > sizeof(packed->bytes))
		return false;
	if (size)
		*at = mempcpy(*at, bytes, size);
	return true;
}

#define VS_LABELLED(type, name, table) VS_INTEGER(type, name, 10)
#define VS_INTEGER(type, name, base) PUT(type, e->name);
#define VS_STR(name) \
	if (!put_bytes(packed, &at, e->name ?: "", strlen(e->name ?: "") + 1)) \
		return false;
#define VS_SEQUENCE(type, name, base) \
	PUT(uint16_t, e->name##_len); \
	if (!put_bytes(packed, &at, e->name, e->name##_len * sizeof(type))) \
		return false;
#define VS_TRAFFIC(name, ...) \
	static bool pack_##name(struct vs_packed *packed, const struct vs_ev_##name *e) \
	{ \
		char *at = packed->bytes; \
\
		PUT_HEAD(); \
		__VA_ARGS__ \
		return finish(packed, VS_EV_##name, at); \
	}
#define VS_SETUP(name, ...) VS_TRAFFIC(name, PUT(uint32_t, e->head.setup_seq); __VA_ARGS__)
#include "tracepoints/events.def"
#undef VS_SETUP
#undef VS_TRAFFIC

#define VS_COLUMN(type, name, base, only) \
	{ \
		unsigned length = count; \
\
		while (length > 1 && only e[length - 1].name == only e[length - 2].name) \
			length--; \
		length -= length == 1 && !only e->name; \
		PUT(uint8_t, length); \
		for (unsigned i = 0; i < length; i++) \
			PUT(type, only e[i].name); \
	}
#define VS_BRIEF(...)
#define VS_LIST(name, event, counter, ...) \
	static void pack_##name(struct vs_packed *packed, const struct vs_ev_##event *e, \
				unsigned count) \
	{ \
		char *at = packed->bytes; \
\
		PUT_HEAD(); \
		PUT(uint8_t, count); \
		PUT(uint32_t, e->counter); \
		__VA_ARGS__ \
		finish(packed, VS_FORM_##name, at); \
	}
#include "tracepoints/forms.def"
#undef VS_BRIEF
#undef VS_LIST
#undef VS_INTEGER

#define VS_INTEGER(type, name, base) \
	fits &= (type)e->name == e->name; \
	PUT(type, e->name);
#define VS_ONLY(type, name, base) PUT(type, *e->name);
#define VS_LIST(...)
#define VS_BRIEF(name, event, condition, ...) \
	static bool pack_##name(struct vs_packed *packed, const struct vs_ev_##event *e, \
				uint32_t pid, bool ends_call) \
	{ \
		int32_t thread = (int32_t)(e->head.tid - pid); \
		uint32_t in_call = e->head.call ? e->head.seq - e->head.call + 1 : 0; \
		bool fits = thread == (int16_t)thread && in_call <= UINT16_MAX; \
		char *at = packed->bytes; \
\
		if (!(condition)) \
			return false; \
		PUT(uint32_t, e->head.seq); \
		PUT(int16_t, thread); \
		PUT(uint16_t, in_call); \
		__VA_ARGS__ \
		return fits && finish(packed, VS_FORM_##name, at); \
	}
#include "tracepoints/forms.def"
#undef VS_BRIEF
#undef VS_LIST

bool vs_pack(struct vs_packed *packed, enum vs_event_id id, const struct vs_head *head,
	     uint32_t pid, bool ends_call)
{
#define VS_LIST(...)
#define VS_BRIEF(name, event, ...) \
	if (id == VS_EV_##event && \
	    pack_##name(packed, (const struct vs_ev_##event *)head, pid, ends_call)) \
		return true;
#include "tracepoints/forms.def"
#undef VS_BRIEF
#undef VS_LIST
	switch (id) {
#define VS_TRAFFIC(name, ...) \
	case VS_EV_##name: \
		return pack_##name(packed, (const struct vs_ev_##name *)head);
#define VS_SETUP VS_TRAFFIC
#include "tracepoints/events.def"
	default:
		return false;
	}
}

void vs_pack_list(struct vs_packed *packed, enum vs_event_id id, const struct vs_head *events,
		  unsigned count)
{
#define VS_BRIEF(...)
#define VS_LIST(name, event, ...) \
	if (id == VS_EV_##event) \
		pack_##name(packed, (const struct vs_ev_##event *)events, count);
#include "tracepoints/forms.def"
}
