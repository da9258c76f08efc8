#include "replay/decode.h"

#include "tracepoints/schema.h"

#include <string.h>

struct step {
	const struct vs_field *field;
	uint64_t member;
	bool is_signed;
};

/* How to read one class of events. */
struct plan {
	bool ours;
	enum vs_event_id id;
	VS_ARRAY(struct step) steps;
	VS_ARRAY(size_t) missing_strings;
};

static const struct vs_field only_seq[] = {
	{ .name = "seq", .offset = offsetof(struct vs_head, seq), .size = sizeof(uint32_t) },
	{ 0 },
};

static bool is_a(const bt_field_class *class, bt_field_class_type type)
{
	return bt_field_class_type_is(bt_field_class_get_type(class), type);
}

/* babeltrace aborts when a field is read as what it is not, so a trace's word is not enough. */
static bool fits(const bt_field_class *class, struct step *step)
{
	if (step->field->shape == VS_FIELD_STRING)
		return is_a(class, BT_FIELD_CLASS_TYPE_STRING);
	if (step->field->shape == VS_FIELD_SEQUENCE) {
		if (!is_a(class, BT_FIELD_CLASS_TYPE_ARRAY))
			return false;
		class = bt_field_class_array_borrow_element_field_class_const(class);
	}
	step->is_signed = is_a(class, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER);
	return is_a(class, BT_FIELD_CLASS_TYPE_INTEGER);
}

static bool find_member(const bt_field_class *payload, struct step *step)
{
	uint64_t count = payload ? bt_field_class_structure_get_member_count(payload) : 0;

	for (step->member = 0; step->member < count; step->member++) {
		const bt_field_class_structure_member *member =
			bt_field_class_structure_borrow_member_by_index_const(payload,
									      step->member);

		if (!strcmp(bt_field_class_structure_member_get_name(member), step->field->name))
			return fits(
				bt_field_class_structure_member_borrow_field_class_const(member),
				step);
	}
	return false;
}

static struct plan *make_plan(const bt_event_class *class)
{
	const bt_field_class *payload = bt_event_class_borrow_payload_field_class_const(class);
	const char *name = bt_event_class_get_name(class);
	size_t prefix = strlen(VS_PROVIDER_PREFIX);
	struct plan *plan = VS_NEW(struct plan);
	const struct vs_field *field;

	plan->ours = name && !strncmp(name, VS_PROVIDER_PREFIX, prefix);
	if (!plan->ours)
		return plan;
	while (plan->id < VS_EVENT_IDS && strcmp(vs_event_name(plan->id), name + prefix) != 0)
		plan->id++;
	field = plan->id < VS_EVENT_IDS ? vs_event_fields(plan->id) : only_seq;
	for (; field->name; field++) {
		struct step step = { .field = field };

		if (find_member(payload, &step))
			VS_PUSH(plan->steps, step);
		else if (field->shape == VS_FIELD_STRING)
			VS_PUSH(plan->missing_strings, field->offset);
	}
	return plan;
}

static uint64_t number(const bt_field *from, const struct step *step)
{
	return step->is_signed ? (uint64_t)bt_field_integer_signed_get_value(from)
			       : bt_field_integer_unsigned_get_value(from);
}

/* libbabeltrace2 2.0 reuses fields, and leaves an earlier text in one that is now empty. */
static const char *text_of(const bt_field *member)
{
	return bt_field_string_get_length(member) ? bt_field_string_get_value(member) : "";
}

static void read_sequence(struct vs_decoder *decoder, const bt_field *from, const struct step *step,
			  char *to)
{
	const struct vs_field *field = step->field;
	uint64_t length = bt_field_array_get_length(from);
	char *elements;

	if (!length || length > VS_MAX_SEQUENCE)
		return;
	elements = vs_alloc(length, field->size);
	VS_PUSH(decoder->sequences, elements);
	for (uint64_t i = 0; i < length; i++)
		vs_field_store(
			field, elements + i * field->size,
			number(bt_field_array_borrow_element_field_by_index_const(from, i), step));
	*(void **)(to + field->offset) = elements;
	*(uint16_t *)(to + field->length_offset) = (uint16_t)length;
}

static void drop_sequences(struct vs_decoder *decoder)
{
	while (decoder->sequences.len)
		free(decoder->sequences.at[--decoder->sequences.len]);
}

bool vs_decode(struct vs_decoder *decoder, const bt_event *from, struct vs_event *event)
{
	const bt_event_class *class = bt_event_borrow_class_const(from);
	const bt_field *payload = bt_event_borrow_payload_field_const(from);
	struct plan *plan = vs_map_get(&decoder->plans, VS_KEY((uintptr_t) class));
	char *to = (char *)&event->as;

	if (!plan) {
		plan = make_plan(class);
		vs_map_put(&decoder->plans, VS_KEY((uintptr_t) class), plan);
	}
	if (!plan->ours)
		return false;
	drop_sequences(decoder);
	memset(to, 0, sizeof(event->as));
	event->id = plan->id;
	VS_EACH(offset, plan->missing_strings)
		*(const char **)(to + *offset) = "";
	VS_EACH(step, plan->steps) {
		const bt_field *member = bt_field_structure_borrow_member_field_by_index_const(
			payload, step->member);
		char *where = to + step->field->offset;

		if (step->field->shape == VS_FIELD_INTEGER)
			vs_field_store(step->field, where, number(member, step));
		else if (step->field->shape == VS_FIELD_STRING)
			*(const char **)where = text_of(member);
		else
			read_sequence(decoder, member, step, to);
	}
	return true;
}

static void free_plan(void *value)
{
	struct plan *plan = value;

	free(plan->steps.at);
	free(plan->missing_strings.at);
	free(plan);
}

void vs_decoder_clear(struct vs_decoder *decoder)
{
	drop_sequences(decoder);
	free(decoder->sequences.at);
	vs_map_clear(&decoder->plans, free_plan);
}
