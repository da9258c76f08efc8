#include "tests/unit/draft.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LABEL 512

static void *place_of(struct draft *draft, size_t offset)
{
	return (char *)&draft->event.as + offset;
}

void draft_begin(struct draft *draft, enum vs_event_id id)
{
	draft->event.id = id;
	for (const struct vs_field *field = vs_event_fields(id); field->name; field++) {
		if (field->shape == VS_FIELD_STRING)
			*(const char **)place_of(draft, field->offset) = "";
		if (field->shape == VS_FIELD_SEQUENCE)
			*(void **)place_of(draft, field->offset) =
				draft->elements[draft->sequences++];
	}
}

void draft_store(struct draft *draft, const struct vs_field *field, uint64_t value)
{
	char *where = place_of(draft, field->offset);

	if (field->shape == VS_FIELD_SEQUENCE)
		where = *(char **)where +
			field->size * (*(uint16_t *)place_of(draft, field->length_offset))++;
	vs_field_store(field, where, value);
}

static bool store_text(struct draft *draft, const struct vs_field *field, char *text)
{
	if (field->shape == VS_FIELD_STRING) {
		*(const char **)place_of(draft, field->offset) = text;
		return true;
	}
	if (!isalpha((unsigned char)*text)) {
		for (char *number; (number = strsep(&text, ",")) && *number;)
			draft_store(draft, field, (uint64_t)strtoll(number, NULL, 0));
		return true;
	}
	for (unsigned value = 0; field->label && value < MAX_LABEL; value++) {
		if (!strcmp(field->label(value), text)) {
			draft_store(draft, field, value);
			return true;
		}
	}
	return false;
}

static bool set_field(struct draft *draft, char *word)
{
	const char *name = strsep(&word, "=");

	for (const struct vs_field *field = vs_event_fields(draft->event.id); field->name; field++)
		if (word && !strcmp(field->name, name))
			return store_text(draft, field, word);
	return false;
}

bool draft_parse(struct draft *draft, char *line)
{
	char *rest, *word = strtok_r(line, " ", &rest);
	bool known = false;

	for (int id = 0; word && id < VS_EVENT_IDS && !known; id++) {
		known = !strcmp(vs_event_name(id), word);
		if (known)
			draft_begin(draft, id);
	}
	while (known && (word = strtok_r(NULL, " ", &rest)))
		known = set_field(draft, word);
	return known;
}
