#include "tests/bench/encode.h"

#include "tracepoints/copying.h"
#include "tracepoints/schema.h"

#include <err.h>
#include <string.h>

/* These return where the bytes end; or NULL, if the event does not fit the form. */
#define VS_INTEGER(type, name, base) \
	fits &= (type)e->name == e->name; \
	PUT(type, e->name);
#define VS_LABELLED(type, name, table) PUT(type, e->name);
#define VS_ONLY(type, name, base) PUT(type, *e->name);
#define VS_LIST(...)
#define VS_BRIEF(name, event, condition, ...) \
	static char *put_##name(char *at, const struct vs_ev_##event *e, bool ends_call) \
	{ \
		int32_t thread = (int32_t)(e->head.tid - e->head.process); \
		uint32_t in_call = e->head.call ? e->head.seq - e->head.call + 1 : 0; \
		bool fits = thread == (int16_t)thread && in_call <= UINT16_MAX; \
\
		if (!(condition)) \
			return NULL; \
		PUT(uint32_t, e->head.seq); \
		PUT(int16_t, thread); \
		PUT(uint16_t, in_call); \
		__VA_ARGS__ \
		return fits ? at : NULL; \
	}
#include "tracepoints/forms.def"
#undef VS_BRIEF

static char *put_briefly(char *at, unsigned *form, const struct vs_head *head)
{
	char *end;

#define VS_BRIEF(name, event, ...) \
	end = *form == VS_EV_##event ? put_##name(at, (const void *)head, false) : NULL; \
	if (end) { \
		*form = VS_FORM_##name; \
		return end; \
	}
#include "tracepoints/forms.def"
	return NULL;
}

static char *put_field(char *at, const struct vs_field *field, const char *event)
{
	const char *pointer;
	uint16_t length;

	if (field->shape == VS_FIELD_INTEGER)
		return mempcpy(at, event + field->offset, field->size);
	memcpy(&pointer, event + field->offset, sizeof(pointer));
	if (field->shape == VS_FIELD_STRING)
		return stpcpy(at, pointer ?: "") + 1;
	memcpy(&length, event + field->length_offset, sizeof(length));
	PUT(uint16_t, length);
	return length ? mempcpy(at, pointer, length * field->size) : at;
}

void encode(struct encoded *to, enum vs_event_id id, const struct vs_head *event)
{
	char *at = to->bytes, *end;

	if (vs_event_size(id) + vs_event_extent(id, event) > sizeof(to->bytes))
		errx(1, "a %s is too long", vs_event_name(id));
	PUT(uint32_t, event->process);
	PUT(uint16_t, event->writer);
	to->form = id;
	end = put_briefly(at, &to->form, event);
	for (const struct vs_field *field = vs_event_fields(id); !end && field->name; field++)
		at = put_field(at, field, (const char *)event);
	to->size = (size_t)((end ?: at) - to->bytes);
}
