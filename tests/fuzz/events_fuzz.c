/*
 * Any events that a trace could hold, through the model, the analyzers and all that prints them.
 * The input is text, so that seeds outlive changes of the schema. Each line is an event:
 *
 *   1 mpi_wait call=@0 function=MPI_Waitall ops=@2,@4 wait=5000
 *
 * That is its source, its name, and fields in any order; the last of a name counts. A value is a
 * word, or numbers and labels with commas; @N is the `seq` that lies N before the event's own.
 * `wait` is the nanoseconds that pass before it and `lost` the events that are missing there.
 * The source's thread is 100 plus its number. Lines and words that mean nothing are skipped.
 *
 * libFuzzer: -runs=2000 -max_len=8192 -entropic=0
 */
#include "analyzers/core/diagnose.h"
#include "inspect/timeline/timeline.h"
#include "inspect/verdict/verdict.h"
#include "replay/model/processes.h"
#include "tests/fuzz/fuzz.h"
#include "tracepoints/schema.h"

#include <ctype.h>
#include <inttypes.h>

#define SOURCES 8
#define FIRST_TID 100
#define MAX_LABEL 512
#define STEP_NS 1000

/* The fuzzer is to explore the product, and not this file. */
#pragma clang attribute push(__attribute__((no_sanitize("coverage", "address", "undefined"))), \
			     apply_to = function)

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

struct script {
	VS_ARRAY(struct vs_event) events;
	struct vs_pool pool;
	struct vs_job *job;
	struct source {
		size_t number;
		uint32_t seq;
		bool is_known;
	} sources[SOURCES];
	uint64_t clock, start;
};

/* VS_EVENT_IDS, as for an event of a later release, if there is none of that name. */
static enum vs_event_id event_named(const char *name, size_t length)
{
	enum vs_event_id id = 0;

	while (id < VS_EVENT_IDS &&
	       (*name != *vs_event_name(id) || strncmp(name, vs_event_name(id), length) ||
		vs_event_name(id)[length]))
		id++;
	return id;
}

static const struct vs_field *fields_of(enum vs_event_id id)
{
	static const struct vs_field none[1];

	return id < VS_EVENT_IDS ? vs_event_fields(id) : none;
}

static uint64_t number_of(const struct vs_field *field, const char *text, uint32_t seq)
{
	if (*text == '@')
		return seq - strtoull(text + 1, NULL, 0);
	for (unsigned value = 0; field->label && isalpha((uint8_t)*text) && value < MAX_LABEL;
	     value++)
		if (!strcmp(field->label(value), text))
			return value;
	return strtoull(text, NULL, 0);
}

/* As the decoder leaves it: NULL if it is empty, and with no room to spare. */
static void set_sequence(struct script *script, char *payload, const struct vs_field *field,
			 char *text, uint32_t seq)
{
	uint16_t length = *text != '\0';
	char *elements = NULL;

	for (const char *at = text; *at && length < VS_MAX_SEQUENCE; at++)
		length += *at == ',';
	if (length) {
		elements = vs_alloc(length, field->size);
		VS_PUSH(script->pool.strings, elements);
	}
	for (size_t i = 0; i < length; i++)
		vs_field_store(field, elements + i * field->size,
			       number_of(field, strsep(&text, ","), seq));
	*(void **)(payload + field->offset) = elements;
	*(uint16_t *)(payload + field->length_offset) = length;
}

static void set_field(struct script *script, struct vs_event *event, const char *name, char *text)
{
	const struct vs_field *field = fields_of(event->id);
	char *payload = (char *)&event->as;
	uint32_t seq = event->as.head.seq;

	while (field->name && (*name != *field->name || strcmp(name, field->name)))
		field++;
	if (!field->name || !strcmp(name, "seq"))
		return;
	if (field->shape == VS_FIELD_INTEGER)
		vs_field_store(field, payload + field->offset, number_of(field, text, seq));
	else if (field->shape == VS_FIELD_SEQUENCE)
		set_sequence(script, payload, field, text, seq);
	else /* No file lies below /dev/null, so no module is opened. */
		*(const char **)(payload + field->offset) = vs_text(
			&script->pool, "%s%s", strcmp(name, "path") ? "" : "/dev/null/", text);
}

static uint64_t amount(const char *line, const char *key)
{
	const char *at = strstr(line, key);

	return at ? strtoull(at + strlen(key), NULL, 0) : 0;
}

static void read_event(struct script *script, int digit, char *line)
{
	struct source *source = &script->sources[digit];
	struct vs_event event;

	memset(&event, 0, sizeof(event));
	event.id = event_named(line, strcspn(line, " "));
	event.lost = (uint32_t)amount(line, " lost=");
	event.as.head.seq = source->seq += 1 + event.lost;
	event.as.head.tid = event.id < VS_EVENT_IDS ? FIRST_TID + digit : 0;
	script->clock = (script->clock + STEP_NS + amount(line, " wait=")) & VS_TIME_MASK;
	if (!script->events.len)
		script->start = script->clock;
	event.clock_shift = -(int64_t)script->start;
	event.time = (int64_t)script->clock + event.clock_shift;
	for (const struct vs_field *field = fields_of(event.id); field->name; field++)
		if (field->shape == VS_FIELD_STRING)
			*(const char **)((char *)&event.as + field->offset) = "";
	while (line) {
		char *value = strsep(&line, " "), *name = strsep(&value, "=");

		if (value)
			set_field(script, &event, name, value);
	}
	if (!source->is_known) {
		source->is_known = true;
		source->number = script->job->processes.len;
		vs_job_add_source(script->job, &event);
	}
	event.source = source->number;
	VS_PUSH(script->events, event);
}

static bool is_event(const char *line)
{
	return *line >= '0' && *line < '0' + SOURCES && line[1] == ' ';
}

/* jansson gives NULL for a whole document in which one text is missing or is not UTF-8. */
static void check_json(json_t *document)
{
	VS_HOLDS(document);
	json_decref(document);
}

static void check_verdict(struct vs_verdict *verdict)
{
	VS_HOLDS(verdict->headline && *verdict->headline);
	VS_EACH(each, verdict->findings) {
		const struct vs_node *finding = *each;

		VS_HOLDS(finding->kind && finding->summary && finding->advice);
		VS_HOLDS(finding->is_warning || verdict->outcome != VS_HEALTHY);
		VS_HOLDS(finding->is_warning || !verdict->findings.at[0]->is_warning);
		VS_EACH(item, finding->evidence)
			VS_HOLDS(item->at.process && item->event && item->text);
	}
	vs_print_verdict(verdict);
	check_json(vs_verdict_json(verdict));
}

static void play(const struct script *script, bool is_live)
{
	struct vs_job *job = script->job;
	struct vs_diagnosis *diagnosis;
	struct vs_verdict *verdict;

	vs_job_begin(job);
	diagnosis = vs_diagnosis_begin(job, vs_analyzers);
	VS_EACH(event, script->events) {
		vs_open_footprint = &(struct vs_footprint){ 0 };
		vs_job_apply(job, event);
		vs_open_footprint = NULL;
		vs_print_event(job, event);
	}
	/* Of the last only, as this is slow and treats all events alike. */
	check_json(vs_event_json(job, &script->events.at[script->events.len - 1]));
	vs_job_finish(job, is_live ? job->now : -1);
	VS_EACH_RANK(process, job) {
		vs_print_state(process, job->now, ~0U);
		check_json(vs_state_json(process, job->now, ~0U));
	}
	verdict = vs_diagnosis_end(diagnosis);
	check_verdict(verdict);
	vs_verdict_free(verdict);
}

/* A line "live" makes it the trace of a job that is still running. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct script script = { .job = vs_job_new() };
	char *text = vs_fuzz_text(data, size), *output;
	bool says_null = strstr(text, "(null)"), is_live = false;
	FILE *real = stdout;
	size_t length;

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		is_live |= !strcmp(line, "live");
		if (is_event(line))
			read_event(&script, *line - '0', line + 2);
	}
	stdout = open_memstream(&output, &length);
	VS_HOLDS(stdout);
	if (script.events.len)
		play(&script, is_live);
	fclose(stdout);
	stdout = real;
	VS_HOLDS(says_null || !strstr(output, "(null)"));
	for (size_t i = 0; i < length; i++)
		VS_HOLDS(output[i] == '\n' || !iscntrl((uint8_t)output[i]));
	free(output);
	vs_job_free(script.job);
	vs_pool_clear(&script.pool);
	free(script.events.at);
	free(text);
	return 0;
}

/* ---- Mutation. Changing bytes alone would seldom spell a new event or field. ---- */

static size_t below(unsigned *seed, size_t limit)
{
	return (size_t)rand_r(seed) % limit;
}

static const char *any_number(struct vs_pool *pool, unsigned *seed)
{
	static const int64_t notable[] = { -1,	    INT32_MAX,	VS_ANY,	   VS_PROC_NULL,
					   VS_ROOT, VS_NO_RANK, INT64_MAX, INT64_MIN };

	switch (below(seed, 8)) {
	case 0:
	case 1:
		return vs_text(pool, "%" PRId64, notable[below(seed, VS_COUNT(notable))]);
	case 2:
		return vs_text(pool, "%#" PRIx64, UINT64_C(1) << below(seed, 64));
	case 3:
		return vs_text(pool, "%zu", below(seed, 256));
	case 4:
		return vs_text(pool, "@%zu", below(seed, 4));
	default:
		return vs_text(pool, "%zu", below(seed, 7));
	}
}

static const char *any_setting(struct vs_pool *pool, const struct vs_field *field, unsigned *seed)
{
	const char *value = any_number(pool, seed);

	if (field->label && below(seed, 4))
		value = field->label((unsigned)below(seed, 4U << below(seed, 7)));
	else if (!strcmp(field->name, "pid"))
		value = vs_text(pool, "%zu", FIRST_TID + below(seed, SOURCES));
	while (field->shape == VS_FIELD_SEQUENCE && below(seed, 3))
		value = vs_join(pool, value, ",", any_number(pool, seed));
	return vs_text(pool, " %s=%s", field->name, value);
}

static const char *any_event(struct vs_pool *pool, unsigned *seed)
{
	enum vs_event_id id = below(seed, VS_EVENT_IDS);
	const char *line = vs_text(pool, "\n%zu %s", below(seed, 4), vs_event_name(id));

	for (const struct vs_field *field = fields_of(id); field->name; field++)
		if (field->offset >= offsetof(struct vs_head, call) && below(seed, 2))
			line = vs_join(pool, line, "", any_setting(pool, field, seed));
	return line;
}

static const char *setting_for(struct vs_pool *pool, const char *line, unsigned *seed)
{
	const struct vs_field *fields = fields_of(
		is_event(line) ? event_named(line + 2, strcspn(line + 2, " ")) : VS_EVENT_IDS);
	size_t count = 0;

	while (fields[count].name)
		count++;
	if (!count || !below(seed, 8))
		return vs_text(pool, below(seed, 2) ? " wait=%s" : " lost=%s",
			       any_number(pool, seed));
	return any_setting(pool, &fields[below(seed, count)], seed);
}

/* What to put in place of `line`. `other` is a line from elsewhere. */
static const char *changed(struct vs_pool *pool, const char *line, const char *other,
			   unsigned *seed)
{
	switch (below(seed, 8)) {
	case 0:
		return "";
	case 1:
		return vs_join(pool, line, "", any_event(pool, seed));
	case 2:
		return vs_join(pool, line, "\n", other);
	case 3:
		return vs_text(pool, "%s\n%zu%s", line, below(seed, 4), other + (*other != '\0'));
	default:
		return vs_join(pool, line, "", setting_for(pool, line, seed));
	}
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	VS_ARRAY(const char *) lines = { 0 };
	struct vs_pool pool = { 0 };
	char *rest;

	if (!below(&seed, 8))
		return LLVMFuzzerMutate(data, size, room);
	rest = vs_fuzz_text(data, size);
	VS_PUSH(pool.strings, rest);
	do
		VS_PUSH(lines, strsep(&rest, "\n"));
	while (rest);
	/* Often several, as a run costs far more than a change. */
	for (size_t count = (size_t)1 << below(&seed, 4); count; count--) {
		const char **line = &lines.at[below(&seed, lines.len)];
		const char *other = lines.at[below(&seed, lines.len)];

		*line = changed(&pool, *line, other, &seed);
	}
	size = 0;
	VS_EACH(line, lines) {
		size_t length = strlen(*line);

		if (!length || size + length >= room)
			continue;
		memcpy(data + size, *line, length);
		size += length;
		data[size++] = '\n';
	}
	free(lines.at);
	vs_pool_clear(&pool);
	return size;
}

#pragma clang attribute pop
