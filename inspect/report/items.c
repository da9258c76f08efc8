#include "inspect/report/items.h"

#include "inspect/timeline/events.h"
#include "replay/layers/mpi/names.h"
#include "replay/layers/nccl/nccl.h"
#include "replay/layers/verbs/names.h"
#include "replay/model/describe.h"
#include "replay/symbols/sites.h"
#include "tracepoints/schema.h"

#include <string.h>

#define LONGEST_TEXT 320

enum kind { CALL, STEP, SEND, RECEIVE, COMPLETION, SET_UP, HARMLESS, FAILURE, LOCK };

static json_t *text_json(struct vs_pool *pool, const char *text)
{
	text = vs_printable(pool, text ?: "");
	/* The cut may split a letter. */
	if (strlen(text) > LONGEST_TEXT)
		text = vs_printable(pool, vs_text(pool, "%.*s...", LONGEST_TEXT, text));
	return json_string_nocheck(text);
}

bool vs_is_shown(const struct vs_event *event)
{
	switch (event->id) {
	case VS_EV_stack:
	case VS_EV_module:
	case VS_EV_restated:
	case VS_EV_gid:
	case VS_EV_mpi_polling:
	case VS_EV_mpi_lock_held:
	case VS_EV_cq_polling:
	case VS_EV_ucp_polling:
	case VS_EV_fi_polling:
	case VS_EV_uct_address:
	case VS_EV_nccl_recent_op:
	case VS_EV_nccl_open_step:
	case VS_EV_mlx5_queue:
		return false;
	/* A capture asks for these, and its answers would crowd out a rank's last events. */
	case VS_EV_port:
		return event->as.port.state != IBV_PORT_ACTIVE;
	case VS_EV_qp_state:
		return event->as.qp_state.state == IBV_QPS_ERR;
	case VS_EV_mlx5_state:
		return event->as.mlx5_state.state == IBV_QPS_ERR;
	default:
		return !event->first_seq;
	}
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

/* Its fields that are not 0 if it failed. */
static const struct vs_field *const *outcomes_of(enum vs_event_id id)
{
	static struct {
		const struct vs_field *fields[3];
		bool is_known;
	} all[VS_EVENT_IDS];
	const struct vs_field **next = all[id].fields;

	if (all[id].is_known)
		return next;
	for (const struct vs_field *field = vs_event_fields(id); field->name; field++)
		if (!strcmp(field->name, "error") || !strcmp(field->name, "status"))
			*next++ = field;
	all[id].is_known = true;
	return all[id].fields;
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
	for (const struct vs_field *const *field = outcomes_of(event->id); *field; field++)
		if (vs_field_load(*field, (const char *)&event->as + (*field)->offset))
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
static void add_arrow(json_t *item, const struct vs_process *from, int64_t time,
		      const struct vs_process *to, bool is_mpi)
{
	if (from && to)
		json_array_append_new(item, json_pack("[iIii]", (int)from->number, time,
						      (int)to->number, is_mpi));
}

/* Only one end sees an RDMA write or read. */
static void add_rdma_arrow(json_t *item, const struct vs_process *far_end,
			   const struct vs_mark *post, unsigned opcode)
{
	if (opcode == IBV_WC_RDMA_WRITE)
		add_arrow(item, post->process, post->time, far_end, false);
	if (opcode == IBV_WC_RDMA_READ)
		add_arrow(item, far_end, post->time, post->process, false);
}

static void add_one_sided_arrow(json_t *item, const struct vs_posted *post)
{
	const struct vs_process *here = post->at.process,
				*there = vs_owner_of(vs_far_endpoint(post->remote));

	if (!post->endpoint || vs_posts_through_verbs(post->endpoint))
		return;
	if (post->kind == VS_REMOTE_WRITE)
		add_arrow(item, here, post->at.time, there, false);
	if (post->kind == VS_REMOTE_READ)
		add_arrow(item, there, post->at.time, here, false);
}

/* The target takes no part, so the arrow lies where the origin's call begins. */
static void add_access_arrow(json_t *item, const struct vs_rma *access)
{
	const struct vs_process *origin = access->at.process;
	const struct vs_process *target = vs_member(access->comm, access->target);

	if (target == origin)
		return;
	if (vs_only_fetches(access))
		add_arrow(item, target, access->at.time, origin, true);
	else
		add_arrow(item, origin, access->at.time, target, true);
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

static void add_arrow_to(json_t *item, const struct vs_job *job, const struct vs_event *event,
			 const struct vs_process *far_end)
{
	const struct vs_layer *layer = job->events_of[event->id].layer;
	const struct vs_mark *send =
		vs_library_of(layer) ? vs_delivered_send(job, event) : &job->joined.send;

	/* The arrow leads to the receive that follows. */
	if (vs_joined_op(job) && vs_joined_op(job)->kind == VS_PROBE)
		return;
	if (send && send->process)
		add_arrow(item, send->process, send->time, job->joined.at.process,
			  layer == &vs_mpi_layer);
	else if (completed_post(job, event) && vs_joined_post(job, event))
		add_one_sided_arrow(item, vs_joined_post(job, event));
	else if (far_end && completed_post(job, event))
		add_rdma_arrow(item, far_end, &job->joined.post, event->as.completion.opcode);
}

/* The layer knows only a thread's latest access. */
static struct vs_description describe(struct vs_pool *pool, const struct vs_job *job,
				      const struct vs_event *event, const struct vs_rma *access)
{
	if (event->id != VS_EV_mpi_access)
		return vs_describe(pool, job, event);
	return (struct vs_description){
		vs_mpi_function_name(job->joined.at.function),
		access ? vs_rma_details(pool, access)
		       : vs_phrase(pool, event, "{count:element}|not followed any further")
	};
}

json_t *vs_item_json(const struct vs_job *job, const struct vs_event *event,
		     const struct vs_rma *access, const struct vs_process *far_end)
{
	const struct vs_mark *at = &job->joined.at, *post = completed_post(job, event);
	const struct vs_qp *qp = vs_joined_qp(job);
	struct vs_pool pool = { 0 };
	struct vs_description what = describe(&pool, job, event, access);
	json_t *item;

	if (vs_opens_a_call(event))
		what.call = vs_call_name(&pool, at);
	item = json_pack("[IIioooi]", event->time, post ? post->time : (int64_t)-1, kind_of(event),
			 text_json(&pool, what.call), text_json(&pool, what.text),
			 text_json(&pool, vs_site_of(at).line), qp ? (int)qp->id : 0);
	if (access)
		add_access_arrow(item, access);
	else
		add_arrow_to(item, job, event, far_end);
	vs_pool_clear(&pool);
	return item;
}

json_t *vs_call_json(const struct vs_mark *call, const char *name)
{
	struct vs_pool pool = { 0 };
	json_t *item = json_pack("[Iiiosoi]", call->time, -1, CALL,
				 text_json(&pool, name ?: vs_call_name(&pool, call)), "",
				 text_json(&pool, vs_site_of(call).line), 0);

	vs_pool_clear(&pool);
	return item;
}

json_t *vs_lock_json(const struct vs_hold *hold, bool is_released)
{
	struct vs_pool pool = { 0 };
	const char *name = vs_lock_text(&pool, hold->window, hold->target, hold->exclusive);
	const char *text = vs_text(&pool, "on %s%s", vs_comm_name(&pool, hold->window),
				   is_released ? "" : ", not seen to be released");
	json_t *item =
		json_pack("[Iiioooi]", hold->since, -1, LOCK, text_json(&pool, name),
			  text_json(&pool, text), text_json(&pool, vs_site_of(&hold->at).line), 0);

	vs_pool_clear(&pool);
	return item;
}

void vs_excuse_item(json_t *item)
{
	json_integer_set(json_array_get(item, VS_KIND_AT), HARMLESS);
}
