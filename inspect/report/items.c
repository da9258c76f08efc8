/* A single event, as the timeline draws it. */
#include "inspect/report/track.h"
#include "inspect/timeline/events.h"
#include "replay/layers/mpi/names.h"
#include "replay/layers/nccl/nccl.h"
#include "replay/layers/verbs/names.h"
#include "replay/model/describe.h"
#include "replay/symbols/sites.h"
#include "tracepoints/schema.h"

#include <string.h>

#define LONGEST_TEXT 320
/* Past this, only the ranks in the evidence get descriptions; past twice this, none does. */
#define TEXT_BYTES (6 << 20)
#define UNTIL_AT 1
#define KIND_AT 2

enum kind { CALL, STEP, SEND, RECEIVE, COMPLETION, SET_UP, HARMLESS, FAILURE, LOCK };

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

bool vs_opens_a_nccl_call(const struct vs_event *event)
{
	return event->id == VS_EV_nccl_enter ||
	       (event->id == VS_EV_nccl_post && event->as.nccl_post.hooked &&
		!event->as.nccl_post.held);
}

bool vs_is_traffic(const struct vs_event *event)
{
	return (event->id >= VS_EV_device_open && event->id <= VS_EV_cm_event) ||
	       (event->id >= VS_EV_ucp_library && event->id <= VS_EV_mlx5_state);
}

bool vs_has_failed(const struct vs_event *event)
{
	if (event->id == VS_EVENT_IDS)
		return false;
	if (vs_library_error(event) || event->id == VS_EV_mlx5_error)
		return true;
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

/* What UCT does for an operation of UCP is a mere step, so that a message has each mark once. */
static enum kind kind_of(const struct vs_event *event)
{
	if (vs_opens_a_call(event) || vs_opens_a_nccl_call(event))
		return CALL;
	if (vs_has_failed(event))
		return FAILURE;
	switch (vs_as_ucp_event(event->id)) {
	case VS_EV_post_send:
		return SEND;
	case VS_EV_post_recv:
		return RECEIVE;
	case VS_EV_ucp_post:
		return vs_is_receive(event->as.ucp_post.kind) ? RECEIVE : SEND;
	case VS_EV_nccl_post:
		return event->as.nccl_post.function == VS_NCCL_RECV ? RECEIVE : SEND;
	case VS_EV_completion:
	case VS_EV_nccl_step_done:
		return COMPLETION;
	case VS_EV_ucp_done:
		return event->as.ucp_done.outcome <= VS_OP_GOES_ON ? COMPLETION : STEP;
	case VS_EV_ucp_wait:
	case VS_EV_uct_post:
	case VS_EV_uct_arrival:
	case VS_EV_uct_done:
	case VS_EV_uct_full:
		return STEP;
	case VS_EV_nccl_comm:
	case VS_EV_nccl_comm_end:
		return SET_UP;
	default:
		return vs_is_traffic(event) ? SET_UP : STEP;
	}
}

/* An arrow of MPI joins two calls, and any other two marks. */
static void add_arrow(const struct vs_items *items, json_t *item, const struct vs_process *from,
		      int64_t time, const struct vs_process *to, bool is_mpi)
{
	int ends[] = { vs_lane_of(items->plan, from), vs_lane_of(items->plan, to) };

	if (ends[0] != VS_NO_LANE && ends[1] != VS_NO_LANE)
		json_array_append_new(item, json_pack("[iIii]", ends[0], time, ends[1], is_mpi));
}

/* Only one end sees an RDMA write or read. */
static void add_rdma_arrow(const struct vs_items *items, json_t *item, const struct vs_qp *qp,
			   const struct vs_mark *post, unsigned opcode)
{
	const struct vs_connection *peer = qp->connection ? qp->connection->peer : NULL;

	if (peer && opcode == IBV_WC_RDMA_WRITE)
		add_arrow(items, item, post->process, post->time, peer->rtr.process, false);
	if (peer && opcode == IBV_WC_RDMA_READ)
		add_arrow(items, item, peer->rtr.process, post->time, post->process, false);
}

static void add_one_sided_arrow(const struct vs_items *items, json_t *item,
				const struct vs_posted *post)
{
	const struct vs_process *here = post->at.process,
				*there = vs_owner_of(vs_far_endpoint(post->remote));

	if (!post->endpoint || vs_posts_through_verbs(post->endpoint))
		return;
	if (post->kind == VS_REMOTE_WRITE)
		add_arrow(items, item, here, post->at.time, there, false);
	if (post->kind == VS_REMOTE_READ)
		add_arrow(items, item, there, post->at.time, here, false);
}

/* The target takes no part, so the arrow lies where the origin's call begins. */
static void add_access_arrow(const struct vs_items *items, json_t *item,
			     const struct vs_rma *access)
{
	const struct vs_process *origin = access->at.process;
	const struct vs_process *target = vs_member(access->comm, access->target);

	if (target == origin)
		return;
	if (vs_only_fetches(access))
		add_arrow(items, item, target, access->at.time, origin, true);
	else
		add_arrow(items, item, origin, access->at.time, target, true);
}

/* The post of what it completes, unless that is a receive or it has failed; or NULL. */
static const struct vs_mark *completed_post(const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_posted *post = vs_joined_post(job, event);
	const struct vs_nccl_step *step = &vs_nccl_job(job)->joined;

	if (kind_of(event) != COMPLETION)
		return NULL;
	if (event->id == VS_EV_nccl_step_done)
		return step->id ? &step->at : NULL;
	if (event->id != VS_EV_completion)
		return post && !vs_is_receive(post->kind) ? &post->at : NULL;
	return job->joined.post.process && !(event->as.completion.opcode & IBV_WC_RECV)
		       ? &job->joined.post
		       : NULL;
}

static void add_arrow_to(const struct vs_items *items, json_t *item, const struct vs_job *job,
			 const struct vs_event *event)
{
	const struct vs_layer *layer = job->events_of[event->id].layer;
	const struct vs_mark *send =
		vs_library_of(layer) ? vs_delivered_send(job, event) : &job->joined.send;

	/* The arrow leads to the receive that follows. */
	if (vs_joined_op(job) && vs_joined_op(job)->kind == VS_PROBE)
		return;
	if (vs_joined_access(job, event))
		add_access_arrow(items, item, vs_joined_access(job, event));
	else if (send && send->process)
		add_arrow(items, item, send->process, send->time, job->joined.at.process,
			  layer == &vs_mpi_layer);
	else if (completed_post(job, event) && vs_joined_post(job, event))
		add_one_sided_arrow(items, item, vs_joined_post(job, event));
	else if (completed_post(job, event) && vs_joined_qp(job))
		add_rdma_arrow(items, item, vs_joined_qp(job), &job->joined.post,
			       event->as.completion.opcode);
}

json_t *vs_item_json(struct vs_items *items, const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_mark *at = &job->joined.at, *post = completed_post(job, event);
	const struct vs_qp *qp = vs_joined_qp(job);
	const struct vs_lane *lane = &items->plan->lanes.at[vs_lane_of(items->plan, at->process)];
	struct vs_pool pool = { 0 };
	struct vs_description what = vs_describe(&pool, job, event);
	json_t *item;

	if (vs_opens_a_call(event))
		what.call = vs_call_name(&pool, at);
	if (items->bytes > (lane->is_involved ? 2 * TEXT_BYTES : TEXT_BYTES))
		what.text = "(details left out to keep this page small)";
	item = json_pack("[IIiiiii]", event->time, post ? post->time : (int64_t)-1, kind_of(event),
			 number_of(items, &pool, what.call), number_of(items, &pool, what.text),
			 number_of(items, &pool, vs_site_of(at).line), qp ? (int)qp->id : 0);
	add_arrow_to(items, item, job, event);
	vs_pool_clear(&pool);
	return item;
}

json_t *vs_call_json(struct vs_items *items, const struct vs_mark *call, const char *name)
{
	struct vs_pool pool = { 0 };
	json_t *item = json_pack("[Iiiiiii]", call->time, -1, CALL,
				 number_of(items, &pool, name ?: vs_call_name(&pool, call)),
				 number_of(items, &pool, NULL),
				 number_of(items, &pool, vs_site_of(call).line), 0);

	vs_pool_clear(&pool);
	return item;
}

json_t *vs_lock_json(struct vs_items *items, const struct vs_hold *hold, int64_t until,
		     bool is_released)
{
	struct vs_pool pool = { 0 };
	const char *name = vs_lock_text(&pool, hold->window, hold->target, hold->exclusive);
	const char *text = vs_text(&pool, "on %s%s", vs_comm_name(&pool, hold->window),
				   is_released ? "" : ", not seen to be released");
	json_t *item = json_pack("[IIiiiii]", hold->since, until, LOCK,
				 number_of(items, &pool, name), number_of(items, &pool, text),
				 number_of(items, &pool, vs_site_of(&hold->at).line), 0);

	vs_pool_clear(&pool);
	return item;
}

void vs_end_call_item(json_t *item, int64_t time)
{
	json_array_set_new(item, UNTIL_AT, json_integer(time));
}

void vs_excuse_item(json_t *item)
{
	json_array_set_new(item, KIND_AT, json_integer(HARMLESS));
}
