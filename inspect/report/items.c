/* A single event, as the timeline draws it. */
#include "inspect/report/track.h"
#include "replay/layers/verbs/names.h"
#include "replay/model/describe.h"
#include "replay/symbols/sites.h"
#include "tracepoints/schema.h"

#include <string.h>

#define LONGEST_TEXT 320
/* Past this, only the ranks in the evidence get descriptions; past twice this, none does. */
#define TEXT_BYTES (6 << 20)
#define UNTIL_AT 1

enum kind { CALL, STEP, SEND, RECEIVE, COMPLETION, SET_UP, FAILURE };

static int number_of(struct vs_items *items, struct vs_pool *pool, const char *text)
{
	json_t *number;

	text = vs_printable(pool, text ?: "");
	/* The cut may split a letter. */
	if (strlen(text) > LONGEST_TEXT)
		text = vs_printable(pool, vs_text(pool, "%.*s...", LONGEST_TEXT, text));
	number = json_object_get(items->numbers, text);
	if (!number) {
		number = json_integer((json_int_t)json_array_size(items->texts));
		json_object_set_new(items->numbers, text, number);
		json_array_append_new(items->texts, json_string(text));
		items->bytes += strlen(text);
	}
	return (int)json_integer_value(number);
}

bool vs_opens_a_call(const struct vs_event *event)
{
	return event->id >= VS_EV_mpi_enter && event->id <= VS_EV_mpi_wait &&
	       event->as.head.call == event->as.head.seq;
}

bool vs_is_of_verbs(const struct vs_event *event)
{
	return event->id >= VS_EV_device_open && event->id <= VS_EV_cm_event;
}

static bool has_failed(const struct vs_event *event)
{
	if (event->id == VS_EVENT_IDS)
		return false;
	if (event->id == VS_EV_process_exit)
		return event->as.process_exit.code || event->as.process_exit.how != VS_ENDING_EXIT;
	if (event->id == VS_EV_async_event)
		return strstr(vs_async_name(event->as.async_event.type), "_ERR") ||
		       strstr(vs_async_name(event->as.async_event.type), "_FATAL");
	for (const struct vs_field *field = vs_event_fields(event->id); field->name; field++)
		if ((!strcmp(field->name, "error") || !strcmp(field->name, "status")) &&
		    vs_field_load(field, (const char *)&event->as + field->offset))
			return true;
	return false;
}

static enum kind kind_of(const struct vs_event *event)
{
	if (vs_opens_a_call(event))
		return CALL;
	if (has_failed(event))
		return FAILURE;
	if (event->id == VS_EV_post_send || event->id == VS_EV_post_recv)
		return event->id == VS_EV_post_send ? SEND : RECEIVE;
	if (event->id == VS_EV_completion)
		return COMPLETION;
	return vs_is_of_verbs(event) ? SET_UP : STEP;
}

static void add_arrow(const struct vs_items *items, json_t *item, const struct vs_process *from,
		      int64_t time, const struct vs_process *to)
{
	int ends[] = { vs_lane_of(items->plan, from), vs_lane_of(items->plan, to) };

	if (ends[0] != VS_NO_LANE && ends[1] != VS_NO_LANE)
		json_array_append_new(item, json_pack("[iIi]", ends[0], time, ends[1]));
}

/* Only one end sees an RDMA write or read. */
static void add_rdma_arrow(const struct vs_items *items, json_t *item, const struct vs_qp *qp,
			   const struct vs_mark *post, unsigned opcode)
{
	const struct vs_connection *peer = qp->connection ? qp->connection->peer : NULL;

	if (peer && opcode == IBV_WC_RDMA_WRITE)
		add_arrow(items, item, post->process, post->time, peer->rtr.process);
	if (peer && opcode == IBV_WC_RDMA_READ)
		add_arrow(items, item, peer->rtr.process, post->time, post->process);
}

json_t *vs_item_json(struct vs_items *items, const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_joined *joined = &job->joined;
	const struct vs_process *process = joined->at.process;
	const struct vs_qp *qp = vs_map_get(&vs_verbs(process)->qps, VS_KEY(joined->object));
	const struct vs_lane *lane = &items->plan->lanes.at[vs_lane_of(items->plan, process)];
	struct vs_pool pool = { 0 };
	struct vs_description what = vs_describe(&pool, job, event);
	enum kind kind = kind_of(event);
	bool ends_a_send = event->id == VS_EV_completion && joined->post.process &&
			   !event->as.completion.status &&
			   !(event->as.completion.opcode & IBV_WC_RECV);
	json_t *item;

	if (kind == CALL)
		what.call = vs_call_name(&pool, &joined->at);
	if (items->bytes > (lane->is_involved ? 2 * TEXT_BYTES : TEXT_BYTES))
		what.text = "(details left out to keep this page small)";
	item = json_pack(
		"[IIiiiii]", event->time, ends_a_send ? joined->post.time : (int64_t)-1, kind,
		number_of(items, &pool, what.call), number_of(items, &pool, what.text),
		number_of(items, &pool, vs_site_of(&joined->at).line), qp ? (int)qp->id : 0);
	if (joined->send.process)
		add_arrow(items, item, joined->send.process, joined->send.time, process);
	else if (ends_a_send && qp)
		add_rdma_arrow(items, item, qp, &joined->post, event->as.completion.opcode);
	vs_pool_clear(&pool);
	return item;
}

json_t *vs_call_json(struct vs_items *items, const struct vs_mark *call)
{
	struct vs_pool pool = { 0 };
	json_t *item = json_pack("[Iiiiiii]", call->time, -1, CALL,
				 number_of(items, &pool, vs_call_name(&pool, call)),
				 number_of(items, &pool, NULL),
				 number_of(items, &pool, vs_site_of(call).line), 0);

	vs_pool_clear(&pool);
	return item;
}

void vs_end_call_item(json_t *item, int64_t time)
{
	json_array_set_new(item, UNTIL_AT, json_integer(time));
}
