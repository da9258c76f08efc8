#include "replay/model/describe.h"

#include "replay/model/layer.h"
#include "replay/model/names.h"
#include "tracepoints/schema.h"

#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>

#define MAX_ELEMENTS 12

static const char *number_text(struct vs_pool *pool, const struct vs_field *field, int64_t value)
{
	if (field->label)
		return field->label((unsigned)value);
	if (!strcmp(field->name, "error"))
		return strerrorname_np((int)value) ?: vs_text(pool, "%" PRId64, value);
	if (field->is_hex)
		return vs_text(pool, "0x%" PRIx64, (uint64_t)value);
	return field->is_signed ? vs_text(pool, "%" PRId64, value)
				: vs_text(pool, "%" PRIu64, (uint64_t)value);
}

/* NULL for a field that is zero or empty. */
static const char *field_text(struct vs_pool *pool, const struct vs_field *field, const char *base)
{
	const char *where = base + field->offset, *list = NULL;
	size_t length;

	if (field->shape == VS_FIELD_STRING)
		return **(const char *const *)where ? *(const char *const *)where : NULL;
	if (field->shape == VS_FIELD_INTEGER)
		return vs_field_load(field, where) || field->label || !strcmp(field->name, "rank")
			       ? number_text(pool, field, vs_field_load(field, where))
			       : NULL;
	length = *(const uint16_t *)(base + field->length_offset);
	for (size_t i = 0; i < length && i < MAX_ELEMENTS; i++)
		list = vs_join(pool, list, " ",
			       number_text(pool, field,
					   vs_field_load(field, *(const char *const *)where +
									i * field->size)));
	return list ? vs_text(pool, "[%s%s]", list, length > MAX_ELEMENTS ? " ..." : "") : NULL;
}

const char *vs_list_fields(struct vs_pool *pool, const struct vs_event *event, const char *skip)
{
	const char *text = NULL;

	for (const struct vs_field *field = vs_event_fields(event->id); field->name; field++) {
		const char *word = vs_text(pool, " %s ", field->name), *value;

		if (field->offset < sizeof(struct vs_head) || strstr(skip, word) ||
		    strstr(" site function verb ", word))
			continue;
		value = field_text(pool, field, (const char *)&event->as);
		if (value)
			text = vs_join(pool, text, ", ", vs_text(pool, "%s%s", word + 1, value));
	}
	return text;
}

static const char *process_end(struct vs_pool *pool, const struct vs_ev_process_end *end)
{
	const char *how = "ended";

	if (end->status >= 0 && WIFSIGNALED(end->status))
		how = vs_text(pool, "ended by %s", vs_signal_name(pool, WTERMSIG(end->status)));
	else if (end->status >= 0)
		how = vs_text(pool, "exited with status %d", WEXITSTATUS(end->status));
	return vs_text(pool, "pid %u %s", end->pid, how);
}

const char *vs_sender_text(struct vs_pool *pool, const struct vs_job *job)
{
	const struct vs_mark *send = &job->joined.send;

	if (!send->process)
		return NULL;
	return vs_text(pool, "sent by %s at %.6f s", send->process->name, (double)send->time / 1e9);
}

static struct vs_description describe_life(struct vs_pool *pool, const struct vs_job *job,
					   const struct vs_event *event)
{
	const union vs_payload *as = &event->as;

	if (event->id == VS_EV_process_end)
		return (struct vs_description){ "process_end",
						process_end(pool, &as->process_end) };
	if (event->id == VS_EV_process_exit)
		return (struct vs_description){
			vs_ending_name(as->process_exit.how),
			vs_join(pool, vs_text(pool, "code %d", as->process_exit.code), ", ",
				job->joined.at.process->ending.error)
		};
	if (event->id == VS_EVENT_IDS)
		return (struct vs_description){ "unknown", "an event of a later release" };
	return (struct vs_description){ 0 };
}

struct vs_description vs_describe(struct vs_pool *pool, const struct vs_job *job,
				  const struct vs_event *event)
{
	const struct vs_layer *layer = job->events_of[event->id].layer;
	struct vs_description description =
		(layer ? layer->describe : describe_life)(pool, job, event);

	if (!description.call)
		description =
			(struct vs_description){ vs_event_name(event->id),
						 vs_list_fields(pool, event, " frames python ") };
	description.text = description.text ?: "";
	return description;
}
