#include "replay/ctf/decode.h"

#include "tracepoints/copying.h"
#include "tracepoints/forms.h"
#include "tracepoints/schema.h"

#include <string.h>
#include <sys/param.h>

struct step {
	const struct vs_field *field;
	uint64_t member;
	struct vs_bits bits; /* of that member, which may be a word */
	bool is_signed, is_column;
	bool is_loaded; /* into `words` */
	int sge;	/* where a form's only SGE is kept, from 1; else 0 */
};

/* An integer in one of the loaded members, as most fields are. */
struct plain {
	uint16_t offset;
	uint8_t member, size;
	struct vs_bits bits;
};

struct form {
	const char *name;
	enum vs_event_id id;
	const char *counter; /* of a list */
};

/* How to read one class of events. */
struct vs_plan {
	const bt_event_class *class;
	bool ours, is_brief, ends_call;
	enum vs_event_id id;
	size_t size;
	uint32_t loaded; /* a bit for each member */
	VS_ARRAY(struct plain) plain;
	VS_ARRAY(struct step) steps;
	VS_ARRAY(size_t) missing_strings;
	struct step thread, in_call, count;
	const struct vs_field *counter;
};

static const struct form forms[] = {
#define VS_BRIEF(name, event, ...) { #name, VS_EV_##event, NULL },
#define VS_LIST(name, event, counter, ...) { #name, VS_EV_##event, #counter },
#include "tracepoints/forms.def"
};

#define HEAD(member) \
	{ \
		.name = #member, .offset = offsetof(struct vs_head, member), \
		.size = sizeof(uint32_t) \
	}
static const struct vs_field only_head[] = { HEAD(seq), HEAD(tid), HEAD(setup_seq), { 0 } };
static const struct vs_field origin[] = { HEAD(process), HEAD(writer), { 0 } };

static bool is_a(const bt_field_class *class, bt_field_class_type type)
{
	return class && bt_field_class_type_is(bt_field_class_get_type(class), type);
}

static const bt_field_class *find_member(const bt_field_class *payload, const char *name,
					 struct step *step)
{
	uint64_t count = payload ? bt_field_class_structure_get_member_count(payload) : 0;

	for (step->member = 0; step->member < count; step->member++) {
		const bt_field_class_structure_member *member =
			bt_field_class_structure_borrow_member_by_index_const(payload,
									      step->member);
		const char *own = bt_field_class_structure_member_get_name(member);

		if (!strcmp(own, name) || vs_find_in_word(own, name, &step->bits))
			return bt_field_class_structure_member_borrow_field_class_const(member);
	}
	return NULL;
}

/* babeltrace aborts when a field is read as what it is not, so a trace's word is not enough. */
static bool is_integer(const bt_field_class *class, struct step *step)
{
	step->is_signed = is_a(class, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER);
	return is_a(class, BT_FIELD_CLASS_TYPE_INTEGER);
}

static void load_if_plain(struct vs_plan *plan, struct step *step, const bt_field_class *class)
{
	step->is_loaded = is_a(class, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER) &&
			  step->member < VS_FIRST_MEMBERS;
	if (step->is_loaded)
		plan->loaded |= UINT32_C(1) << step->member;
}

static bool has_integer(struct vs_plan *plan, const bt_field_class *payload, const char *name,
			struct step *step)
{
	const bt_field_class *class = find_member(payload, name, step);

	load_if_plain(plan, step, class);
	return is_integer(class, step);
}

static bool fits(const bt_field_class *class, struct step *step, const struct form *form)
{
	bool is_array = is_a(class, BT_FIELD_CLASS_TYPE_ARRAY);

	if (step->field->shape == VS_FIELD_STRING)
		return is_a(class, BT_FIELD_CLASS_TYPE_STRING);
	if (!form && is_array != (step->field->shape == VS_FIELD_SEQUENCE))
		return false;
	step->is_column = form && is_array;
	return is_integer(is_array ? bt_field_class_array_borrow_element_field_class_const(class)
				   : class,
			  step);
}

static const struct form *name_plan(struct vs_plan *plan, const char *name)
{
	for (const struct form *form = forms; form < forms + VS_COUNT(forms); form++) {
		plan->id = form->id;
		if (!strcmp(form->name, name))
			return form;
	}
	for (plan->id = 0; plan->id < VS_EVENT_IDS && strcmp(vs_event_name(plan->id), name) != 0;)
		plan->id++;
	return NULL;
}

static void plan_fields(struct vs_plan *plan, const struct vs_field *field,
			const bt_field_class *payload, const struct form *form)
{
	for (int sges = 0; field->name; field++) {
		struct step step = { .field = field };
		const bt_field_class *class = find_member(payload, field->name, &step);

		load_if_plain(plan, &step, class);
		if (form && field->shape == VS_FIELD_SEQUENCE)
			step.sge = ++sges;
		if (form && form->counter && !strcmp(field->name, form->counter))
			plan->counter = field;
		if (!fits(class, &step, form)) {
			if (field->shape == VS_FIELD_STRING)
				VS_PUSH(plan->missing_strings, field->offset);
		} else if (field->shape == VS_FIELD_INTEGER && step.is_loaded) {
			VS_PUSH(plan->plain, (struct plain){ field->offset, step.member,
							     field->size, step.bits });
		} else {
			VS_PUSH(plan->steps, step);
		}
	}
}

static struct vs_plan *make_plan(const bt_event_class *class)
{
	const bt_field_class *payload = bt_event_class_borrow_payload_field_class_const(class);
	const char *name = bt_event_class_get_name(class);
	size_t prefix = strlen(VS_PROVIDER_PREFIX);
	struct vs_plan *plan = VS_NEW(struct vs_plan);
	const struct form *form;
	struct step seq = { 0 };

#define HAS(member, step) has_integer(plan, payload, member, step)
	plan->class = class;
	if (!name || strncmp(name, VS_PROVIDER_PREFIX, prefix) != 0 || !HAS("seq", &seq))
		return plan;
	form = name_plan(plan, name + prefix);
	plan->size = vs_event_size(plan->id);
	plan->is_brief = form && !form->counter;
	plan->ends_call = form == &forms[VS_FORM_mpi_done_exit - VS_EVENT_IDS];
	plan_fields(plan, origin, payload, form);
	plan_fields(plan, plan->id < VS_EVENT_IDS ? vs_event_fields(plan->id) : only_head, payload,
		    form);
	plan->ours = plan->is_brief ? HAS("thread", &plan->thread) && HAS("in_call", &plan->in_call)
				    : !form || HAS("count", &plan->count);
	return plan;
}

static const struct vs_plan *plan_for(struct vs_decoder *decoder, const bt_event_class *class)
{
	const struct vs_plan **recent =
		&decoder->recent[bt_event_class_get_id(class) % VS_COUNT(decoder->recent)];

	if (*recent && (*recent)->class == class)
		return *recent;
	if (!vs_map_get(&decoder->plans, VS_KEY((uintptr_t) class)))
		vs_map_put(&decoder->plans, VS_KEY((uintptr_t) class), make_plan(class));
	return *recent = vs_map_get(&decoder->plans, VS_KEY((uintptr_t) class));
}

static const bt_field *member_of(const struct vs_decoded *to, const struct step *step)
{
	return bt_field_structure_borrow_member_field_by_index_const(to->payload, step->member);
}

static uint64_t number(const bt_field *from, const struct step *step)
{
	return step->is_signed ? (uint64_t)bt_field_integer_signed_get_value(from)
			       : bt_field_integer_unsigned_get_value(from);
}

static uint64_t integer(const struct vs_decoded *to, const struct step *step)
{
	return vs_bits_of(step->is_loaded ? to->words[step->member]
					  : number(member_of(to, step), step),
			  step->bits);
}

static uint64_t element(const bt_field *from, uint64_t index, const struct step *step)
{
	return number(bt_field_array_borrow_element_field_by_index_const(from, index), step);
}

/* libbabeltrace2 2.0 reuses fields, and leaves an earlier text in one that is now empty. */
static const char *text_of(const bt_field *member)
{
	return bt_field_string_get_length(member) ? bt_field_string_get_value(member) : "";
}

static void *place_of(struct vs_decoded *to, size_t offset)
{
	return (char *)&to->event.as + offset;
}

static void point_at(struct vs_decoded *to, const struct vs_field *field, void *elements,
		     uint64_t length)
{
	*(void **)place_of(to, field->offset) = elements;
	*(uint16_t *)place_of(to, field->length_offset) = (uint16_t)length;
}

static void store(struct vs_decoded *to, const struct step *step, uint64_t value)
{
	void *where = step->sge ? &to->sge[step->sge - 1] : place_of(to, step->field->offset);

	vs_field_store(step->field, where, value);
	if (step->sge)
		point_at(to, step->field, where, 1);
}

static void load_members(struct vs_decoded *to)
{
	for (uint32_t left = to->plan->loaded; left; left &= left - 1) {
		unsigned member = (unsigned)__builtin_ctz(left);

		to->words[member] = bt_field_integer_unsigned_get_value(
			bt_field_structure_borrow_member_field_by_index_const(to->payload, member));
	}
}

static void read_plain(struct vs_decoded *to, const struct plain *plain)
{
	uint64_t value = vs_bits_of(to->words[plain->member], plain->bits);
	void *where = place_of(to, plain->offset);

	if (plain->size == sizeof(uint32_t))
		*(uint32_t *)where = (uint32_t)value;
	else if (plain->size == sizeof(uint64_t))
		*(uint64_t *)where = value;
	else if (plain->size == sizeof(uint16_t))
		*(uint16_t *)where = (uint16_t)value;
	else
		*(uint8_t *)where = (uint8_t)value;
}

static void read_column(struct vs_decoded *to, const struct step *step)
{
	const bt_field *column = member_of(to, step);

	if (to->entry < bt_field_array_get_length(column))
		store(to, step, element(column, to->entry, step));
	else if (!to->entry)
		store(to, step, 0);
}

static void read_sequence(struct vs_decoded *to, const struct step *step)
{
	const bt_field *from = member_of(to, step);
	uint64_t length = bt_field_array_get_length(from);
	char *elements;

	if (!length || length > VS_MAX_SEQUENCE)
		return;
	elements = vs_alloc(length, step->field->size);
	VS_PUSH(to->sequences, elements);
	for (uint64_t i = 0; i < length; i++)
		vs_field_store(step->field, elements + i * step->field->size,
			       element(from, i, step));
	point_at(to, step->field, elements, length);
}

static void drop_sequences(struct vs_decoded *decoded)
{
	while (decoded->sequences.len)
		free(decoded->sequences.at[--decoded->sequences.len]);
}

static void read_brief_head(struct vs_decoded *to)
{
	const struct vs_plan *plan = to->plan;
	uint32_t in_call = (uint32_t)integer(to, &plan->in_call);
	struct vs_head *head = &to->event.as.head;

	head->tid = head->process + (uint32_t)integer(to, &plan->thread);
	head->call = in_call ? head->seq - in_call + 1 : 0;
}

bool vs_decode(struct vs_decoder *decoder, const bt_event *from, struct vs_decoded *to)
{
	const struct vs_plan *plan = plan_for(decoder, bt_event_borrow_class_const(from));

	if (!plan->ours)
		return false;
	drop_sequences(to);
	memset(&to->event.as, 0, plan->size);
	to->event.id = plan->id;
	to->plan = plan;
	to->payload = bt_event_borrow_payload_field_const(from);
	load_members(to);
	to->entry = 0;
	to->entries = plan->counter ? (uint8_t)integer(to, &plan->count) : 1 + plan->ends_call;
	VS_EACH(offset, plan->missing_strings)
		*(const char **)place_of(to, *offset) = "";
	VS_EACH(plain, plan->plain)
		read_plain(to, plain);
	VS_EACH(step, plan->steps) {
		if (step->is_column)
			read_column(to, step);
		else if (step->field->shape == VS_FIELD_INTEGER || step->sge)
			store(to, step, integer(to, step));
		else if (step->field->shape == VS_FIELD_STRING)
			*(const char **)place_of(to, step->field->offset) =
				text_of(member_of(to, step));
		else
			read_sequence(to, step);
	}
	to->lacks_pid = plan->is_brief;
	if (plan->is_brief)
		read_brief_head(to);
	if (plan->ends_call)
		to->head = to->event.as.head;
	return true;
}

bool vs_decode_next_entry(struct vs_decoded *to)
{
	if (to->entry + 1 >= to->entries)
		return false;
	to->entry++;
	if (to->plan->ends_call) {
		to->event.id = VS_EV_mpi_exit;
		/* The reader may have changed the event before. */
		to->event.as.mpi_exit = (struct vs_ev_mpi_exit){ .head = to->head };
		to->event.as.head.seq++;
		to->lacks_pid = true;
		return true;
	}
	to->event.as.head.seq++;
	++*(uint32_t *)place_of(to, to->plan->counter->offset);
	VS_EACH(step, to->plan->steps)
		if (step->is_column)
			read_column(to, step);
	return true;
}

void vs_decoded_clear(struct vs_decoded *decoded)
{
	drop_sequences(decoded);
	free(decoded->sequences.at);
}

static void free_plan(void *value)
{
	struct vs_plan *plan = value;

	free(plan->plain.at);
	free(plan->steps.at);
	free(plan->missing_strings.at);
	free(plan);
}

void vs_decoder_clear(struct vs_decoder *decoder)
{
	vs_map_clear(&decoder->plans, free_plan);
}
