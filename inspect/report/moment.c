#include "inspect/report/moment.h"

#include "inspect/report/items.h"
#include "inspect/timeline/events.h"
#include "replay/layers/nccl/nccl.h"
#include "replay/layers/verbs/verbs.h"
#include "tracepoints/copying.h"
#include "tracepoints/schema.h"

#include <string.h>
#include <sys/param.h>

static struct vs_moment *new_moment(struct vs_moment *spare, enum vs_moment_type type, size_t size)
{
	size_t room = spare ? spare->room : 0;

	if (!spare || room < size) {
		free(spare);
		room = MAX(size, VS_LEAST_ROOM);
		spare = vs_alloc(1, sizeof(*spare) + room);
	}
	memset(spare, 0, offsetof(struct vs_moment, joined));
	spare->room = (uint32_t)room;
	spare->users = 1;
	spare->type = (uint8_t)type;
	spare->after = spare->until = -1;
	return spare;
}

/* What its layer has joined the event to, if the next event overwrites that. Returns its size. */
static size_t find_passing_item(const struct vs_job *job, const struct vs_event *event,
				const void **item)
{
	if (job->events_of[event->id].layer == &vs_nccl_layer) {
		*item = &vs_nccl_job(job)->joined;
		return sizeof(struct vs_nccl_step);
	}
	*item = job->joined.item;
	if (!*item)
		return 0;
	if (vs_joined_post(job, event))
		return sizeof(struct vs_posted);
	return vs_joined_transfer(job, event) ? sizeof(struct vs_uct_transfer) : 0;
}

/* A QP may be connected again by the time that the arrow is drawn. */
static const struct vs_process *far_end_of(const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_qp *qp;

	if (event->id != VS_EV_completion || (event->as.completion.opcode != IBV_WC_RDMA_WRITE &&
					      event->as.completion.opcode != IBV_WC_RDMA_READ))
		return NULL;
	qp = vs_joined_qp(job);
	return qp && qp->connection && qp->connection->peer ? qp->connection->peer->rtr.process
							    : NULL;
}

struct vs_moment *vs_event_moment(struct vs_moment *spare, const struct vs_job *job,
				  const struct vs_event *event)
{
	struct vs_op *op = vs_joined_op(job);
	const void *item = NULL;
	size_t item_size = op ? 0 : find_passing_item(job, event, &item);
	size_t size = vs_event_size(event->id);
	size_t extent = vs_event_extent(event->id, &event->as);
	struct vs_moment *moment = new_moment(spare, VS_EVENT_MOMENT, size + extent + item_size);
	char *room = (char *)moment->bytes + size;

	moment->id = (uint16_t)event->id;
	moment->clock_shift = event->clock_shift;
	moment->far_end = far_end_of(job, event);
	moment->joined = job->joined;
	vs_copy_event(moment->bytes, room, event->id, &event->as);
	moment->joined.item = item_size ? memcpy(room + extent, item, item_size) : op;
	moment->op = op ? vs_op_get(op) : NULL;
	if (event->id == VS_EV_mpi_access && vs_joined_access(job, event))
		moment->access = vs_rma_get((struct vs_rma *)vs_joined_access(job, event));
	return moment;
}

struct vs_moment *vs_call_moment(struct vs_moment *spare, const struct vs_mark *call,
				 const char *name)
{
	struct vs_moment *moment = new_moment(spare, VS_CALL_MOMENT, 0);

	moment->joined.at = *call;
	moment->name = name;
	return moment;
}

static struct vs_hold *hold_of(struct vs_moment *moment)
{
	return (struct vs_hold *)moment->bytes;
}

struct vs_moment *vs_lock_moment(struct vs_moment *spare, const struct vs_hold *hold)
{
	struct vs_moment *moment = new_moment(spare, VS_LOCK_MOMENT, sizeof(*hold));

	*hold_of(moment) = *hold;
	moment->joined.at = hold->at;
	vs_comm_get(hold->window);
	return moment;
}

struct vs_moment *vs_leave_moment(struct vs_moment *moment)
{
	if (!moment || --moment->users)
		return NULL;
	json_decref(moment->item);
	if (moment->op)
		vs_op_put(moment->op);
	if (moment->access)
		vs_rma_put(moment->access);
	if (moment->type == VS_LOCK_MOMENT)
		vs_comm_put(hold_of(moment)->window);
	return moment;
}

/* The layers describe only the latest event, so for a while this one stands in for that. */
static json_t *word_event(const struct vs_moment *moment)
{
	struct vs_job *job = moment->joined.at.process->job;
	struct vs_joined joined = job->joined;
	struct vs_op *op = vs_mpi_job(job)->joined;
	struct vs_nccl_step step = vs_nccl_job(job)->joined;
	struct vs_event event = { .id = moment->id,
				  .source = moment->joined.at.process->number,
				  .time = moment->joined.at.time,
				  .clock_shift = moment->clock_shift };
	json_t *item;

	memcpy(&event.as, moment->bytes, vs_event_size(event.id));
	job->joined = moment->joined;
	vs_mpi_job(job)->joined = moment->op;
	if (job->events_of[event.id].layer == &vs_nccl_layer && moment->joined.item)
		vs_nccl_job(job)->joined = *(const struct vs_nccl_step *)moment->joined.item;
	item = vs_item_json(job, &event, moment->access, moment->far_end);
	job->joined = joined;
	vs_mpi_job(job)->joined = op;
	vs_nccl_job(job)->joined = step;
	return item;
}

void vs_word_moment(struct vs_moment *moment)
{
	if (moment->item)
		return;
	if (moment->type == VS_EVENT_MOMENT)
		moment->item = word_event(moment);
	else if (moment->type == VS_CALL_MOMENT)
		moment->item = vs_call_json(&moment->joined.at, moment->name);
	else
		moment->item = vs_lock_json(hold_of(moment), moment->is_released);
}

bool vs_ends_a_name(enum vs_event_id id)
{
	return id == VS_EV_ucp_closed || id == VS_EV_mpi_comm_free || id == VS_EV_mpi_type_free ||
	       id == VS_EV_destroy;
}

bool vs_needs_a_name(enum vs_event_id id)
{
	switch (id) {
	case VS_EV_uct_post:
	case VS_EV_uct_full:
	case VS_EV_mpi_epoch:
	case VS_EV_mpi_io:
		return true;
	default:
		return id != VS_EVENT_IDS && vs_event_is_setup(id);
	}
}
