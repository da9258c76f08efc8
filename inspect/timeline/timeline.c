#include "inspect/timeline/timeline.h"

#include "inspect/output.h"
#include "inspect/timeline/events.h"
#include "replay/layers/mpi/mpi.h"
#include "replay/model/describe.h"
#include "replay/model/names.h"
#include "replay/symbols/sites.h"
#include "tracepoints/schema.h"

static bool is_mpi_own(const struct vs_event *event)
{
	return event->id >= VS_EV_mpi_init && event->id <= VS_EV_mpi_polling;
}

void vs_print_event(const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_mark *at = &job->joined.at;
	struct vs_pool pool = { 0 };
	struct vs_description what = vs_describe(&pool, job, event);
	const char *who = at->process->name;
	bool nested = at->in_call && event->as.head.call != at->seq;
	const char *line = nested && !at->site ? NULL : vs_site_of(at).line;

	if (event->lost)
		vs_print_line("%11.6f s  %-8s  (%s lost)", (double)at->time / 1e9, who,
			      vs_counted(&pool, event->lost, "event"));
	if (event->wrapped)
		vs_print_line("%11.6f s  %-8s  (%s not kept)", (double)at->time / 1e9, who,
			      vs_counted(&pool, event->wrapped, "event"));
	if (event->first_seq)
		what.text = vs_text(&pool, "%s%ssince %.6f s", what.text, *what.text ? ", " : "",
				    (double)event->first_time / 1e9);
	if (nested && !is_mpi_own(event))
		what.text = vs_text(&pool, "%s%sinside %s", what.text, *what.text ? ", " : "",
				    vs_call_name(&pool, at));
	vs_print_line("%11.6f s  %-8s  %-20s  %s", (double)at->time / 1e9, who,
		      vs_text(&pool, "%s%s", nested ? "  " : "", what.call),
		      vs_join(&pool, *what.text ? what.text : NULL, "  ", line) ?: "");
	vs_pool_clear(&pool);
}

/* JSON's integers stop at 2^63, so a larger wr_id or address appears as a negative number. */
static json_t *number_json(const struct vs_field *field, const void *where)
{
	int64_t value = vs_field_load(field, where);

	return field->label ? json_string(field->label((unsigned)value)) : json_integer(value);
}

static json_t *field_json(const struct vs_field *field, const char *base)
{
	const char *where = base + field->offset;
	json_t *list;

	if (field->shape == VS_FIELD_INTEGER)
		return number_json(field, where);
	if (field->shape == VS_FIELD_STRING)
		return vs_json_text(*(const char *const *)where);
	list = json_array();
	for (size_t i = 0; i < *(const uint16_t *)(base + field->length_offset); i++)
		json_array_append_new(
			list, number_json(field, *(const char *const *)where + i * field->size));
	return list;
}

static json_t *fields_json(const struct vs_event *event)
{
	json_t *fields = json_object();

	if (event->id == VS_EVENT_IDS)
		return fields;
	for (const struct vs_field *field = vs_event_fields(event->id); field->name; field++)
		json_object_set_new(fields, field->name,
				    field_json(field, (const char *)&event->as));
	return fields;
}

/* The `seq` of the event that started an operation, or 0 if that is not in the trace. */
static json_t *op_json(const struct vs_job *job, const struct vs_event *event, json_int_t id)
{
	const struct vs_process *process = job->joined.at.process;
	const struct vs_thread *thread = vs_map_get(&process->threads, VS_KEY(event->as.head.tid));
	const struct vs_op *op = vs_map_get(&vs_mpi(process)->ops, VS_KEY(id));

	if (vs_joined_op(job) && vs_joined_op(job)->id == id)
		op = vs_joined_op(job);
	for (size_t i = 0; !op && thread && i < vs_mpi_thread(thread)->call.ops.len; i++)
		if (vs_mpi_thread(thread)->call.ops.at[i]->id == id)
			op = vs_mpi_thread(thread)->call.ops.at[i];
	return json_integer(op ? op->at.seq : 0);
}

/* So that a script can join an operation's events by `seq`, whatever the trace's format. */
static json_t *name_ops_by_seq(json_t *fields, const struct vs_job *job,
			       const struct vs_event *event)
{
	json_t *ops = json_object_get(fields, "ops"), *id;
	size_t i;

	if (!vs_mpi(job->joined.at.process)->has_op_ids)
		return fields;
	if (vs_op_id(event))
		json_object_set_new(fields, "op_id", json_integer(job->joined.at.seq));
	if (event->id == VS_EV_mpi_recv)
		json_object_set_new(fields, "message", json_integer(vs_mpi_job(job)->probe));
	if (event->id == VS_EV_mpi_done)
		json_object_set_new(fields, "op", op_json(job, event, event->as.mpi_done.op));
	json_array_foreach(ops, i, id)
		json_array_set_new(ops, i, op_json(job, event, json_integer_value(id)));
	return fields;
}

static void add_link(json_t *object, const char *name, const struct vs_mark *mark)
{
	if (mark->process)
		json_object_set_new(
			object, name,
			json_pack("{s:o, s:I, s:I}", "rank", vs_json_rank(mark->process), "seq",
				  (json_int_t)mark->seq, "time_ns", (json_int_t)mark->time));
}

json_t *vs_event_json(const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_mark *at = &job->joined.at;
	struct vs_pool pool = { 0 };
	struct vs_description what = vs_describe(&pool, job, event);
	struct vs_site site = vs_site_of(at);
	const struct vs_process *peer = vs_peer_of(job, event);
	json_t *object = json_object();

	json_object_set_new(object, "time_ns", json_integer(at->time));
	json_object_set_new(object, "rank", vs_json_rank(at->process));
	json_object_set_new(object, "host", vs_json_text(at->process->host));
	json_object_set_new(object, "pid", json_integer(at->process->pid));
	json_object_set_new(object, "tid", json_integer(event->as.head.tid));
	json_object_set_new(object, "seq", json_integer(at->seq));
	json_object_set_new(
		object, "event",
		json_string(event->id < VS_EVENT_IDS ? vs_event_name(event->id) : "unknown"));
	json_object_set_new(
		object, "text",
		vs_json_text(vs_join(&pool, what.call, " ", *what.text ? what.text : NULL)));
	vs_add_site(object, site);
	if (site.callers)
		json_object_set_new(object, "callers", vs_json_text(site.callers));
	json_object_set_new(object, "mpi_call",
			    vs_json_text(at->in_call ? vs_mpi_function_name(at->function) : NULL));
	json_object_set_new(object, "layer", json_string(vs_layer_name(job, event->id)));
	if (peer)
		json_object_set_new(object, "peer", vs_json_rank(peer));
	if (event->lost)
		json_object_set_new(object, "lost_before", json_integer(event->lost));
	if (event->wrapped)
		json_object_set_new(object, "wrapped_before", json_integer(event->wrapped));
	if (event->first_seq)
		json_object_set_new(object, "since_ns", json_integer(event->first_time));
	add_link(object, "post", &job->joined.post);
	add_link(object, "send", &job->joined.send);
	json_object_set_new(object, "fields", name_ops_by_seq(fields_json(event), job, event));
	vs_pool_clear(&pool);
	return object;
}
