#include "replay/model/phrase.h"

#include "base/constants.h"
#include "tracepoints/schema.h"

#include <inttypes.h>
#include <string.h>

#define MAX_ELEMENTS 12
#define NAME_ENDS "}!:?"

static const char *number_text(struct vs_pool *pool, const struct vs_field *field, int64_t value)
{
	if (field->label)
		return field->label((unsigned)value);
	if (!strcmp(field->name, "error"))
		return vs_errno_constant((int)value) ?: vs_text(pool, "%" PRId64, value);
	if (field->is_hex)
		return vs_text(pool, "0x%" PRIx64, (uint64_t)value);
	return field->is_signed ? vs_text(pool, "%" PRId64, value)
				: vs_text(pool, "%" PRIu64, (uint64_t)value);
}

static const char *list_text(struct vs_pool *pool, const struct vs_field *field, const char *base)
{
	const char *elements = *(const char *const *)(base + field->offset), *list = NULL;
	size_t length = *(const uint16_t *)(base + field->length_offset);

	for (size_t i = 0; i < length && i < MAX_ELEMENTS; i++)
		list = vs_join(
			pool, list, " ",
			number_text(pool, field, vs_field_load(field, elements + i * field->size)));
	return vs_join(pool, list, " ", length > MAX_ELEMENTS ? "..." : NULL);
}

/* `form` is what follows the field's name in the pattern. NULL leaves out the clause. */
static const char *field_text(struct vs_pool *pool, const struct vs_field *field, const char *base,
			      const char *form)
{
	const char *where = base + field->offset;
	int64_t value;

	if (field->shape == VS_FIELD_SEQUENCE)
		return list_text(pool, field, base);
	if (field->shape == VS_FIELD_STRING)
		return **(const char *const *)where ? *(const char *const *)where : NULL;
	value = vs_field_load(field, where);
	if (!value && *form != '!')
		return NULL;
	if (*form != ':')
		return number_text(pool, field, value);
	return vs_counted(pool, value,
			  vs_text(pool, "%.*s", (int)strcspn(form + 1, "}"), form + 1));
}

/* `hole` is just past a '{'. */
static bool is_hole_for(const char *hole, const char *name)
{
	size_t length = strcspn(hole, NAME_ENDS);

	return !strncmp(hole, name, length) && !name[length];
}

static bool is_named(const char *pattern, const char *name)
{
	for (const char *at = pattern; (at = strchr(at, '{')); at++)
		if (is_hole_for(at + 1, name))
			return true;
	return false;
}

/* The call and its place are shown beside the text. */
static const char *other_fields(struct vs_pool *pool, const struct vs_event *event,
				const char *pattern)
{
	const char *text = NULL;

	for (const struct vs_field *field = vs_event_fields(event->id); field->name; field++) {
		const char *value;

		if (field->offset < sizeof(struct vs_head) || is_named(pattern, field->name) ||
		    is_named("{site}{function}{verb}{via}", field->name))
			continue;
		value = field_text(pool, field, (const char *)&event->as, field->label ? "!" : "");
		if (value)
			text = vs_join(pool, text, ", ", vs_join(pool, field->name, " ", value));
	}
	return text;
}

static const char *hole_text(struct vs_pool *pool, const struct vs_event *event, const char *hole)
{
	const char *form = hole + strcspn(hole, NAME_ENDS);

	for (const struct vs_field *field = vs_event_fields(event->id); field->name; field++) {
		const char *text;

		if (field->offset < sizeof(struct vs_head) || !is_hole_for(hole, field->name))
			continue;
		text = field_text(pool, field, (const char *)&event->as, form);
		return text && *form == '?' ? "" : text;
	}
	return NULL;
}

static const char *clause_text(struct vs_pool *pool, const struct vs_event *event, const char *at)
{
	const char *text = "";

	while (*at && *at != '|') {
		int length = (int)strcspn(at, "{|");
		const char *value =
			at[length] == '{' ? hole_text(pool, event, at + length + 1) : "";

		if (!value)
			return NULL;
		text = vs_text(pool, "%s%.*s%s", text, length, at, value);
		at += length;
		if (*at == '{')
			at = strchr(at, '}') + 1;
	}
	return *text ? text : NULL;
}

const char *vs_phrase(struct vs_pool *pool, const struct vs_event *event, const char *pattern)
{
	const char *text = NULL;

	for (const char *at = pattern; *at; at += *at == '|') {
		text = vs_join(pool, text, ", ",
			       *at == '*' ? other_fields(pool, event, pattern)
					  : clause_text(pool, event, at));
		at += strcspn(at, "|");
	}
	return text;
}
