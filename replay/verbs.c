/* Applies the events of verbs and of the connection manager: devices, waits and failures. */
#include "replay/verbs.h"

#include "tracepoints/schema.h"

#include <stdio.h>
#include <string.h>

void vs_note_failure(const struct vs_mark *at, const char *call, uint32_t qp, const char *format,
		     ...)
{
	struct vs_trouble *trouble = &at->process->verbs->last_failure;
	va_list arguments;

	*trouble = (struct vs_trouble){ .at = *at, .call = call, .qp = qp };
	va_start(arguments, format);
	vsnprintf(trouble->text, sizeof(trouble->text), format, arguments);
	va_end(arguments);
}

/* Libraries try calls that may fail, so a failure is forgotten once a later set-up call succeeds.
 */
static void note_result(const struct vs_mark *at, const char *call, uint32_t qp, int error)
{
	if (error)
		vs_note_failure(at, call, qp, "failed: %s", strerror(error));
	else
		at->process->verbs->last_failure.at.process = NULL;
}

static void open_device(struct vs_verbs_process *verbs, const struct vs_ev_device_open *open)
{
	struct vs_device *device;

	if (!open->context)
		return;
	device = vs_map_ensure(&verbs->devices, VS_KEY(open->context), sizeof(*device));
	free(device->name);
	device->name = vs_strdup(open->device);
}

static struct vs_port *port_named(struct vs_verbs_process *verbs, uint32_t context, uint8_t number)
{
	struct vs_device *device = vs_map_get(&verbs->devices, VS_KEY(context));

	return device ? vs_map_ensure(&device->ports, VS_KEY(number), sizeof(struct vs_port))
		      : NULL;
}

static void set_port(struct vs_verbs_process *verbs, const struct vs_ev_port *event)
{
	struct vs_port *port = port_named(verbs, event->context, event->port);

	if (!port)
		return;
	port->number = event->port;
	port->lid = event->lid;
	port->lmc = event->lmc;
	port->link_layer = event->link_layer;
	port->state = event->state;
}

static void add_gid(struct vs_verbs_process *verbs, const struct vs_ev_gid *event)
{
	struct vs_port *port = port_named(verbs, event->context, event->port);
	struct vs_gid gid = { .index = event->index, .type = event->type };

	snprintf(gid.text, sizeof(gid.text), "%s", event->gid);
	if (port)
		VS_PUSH(port->gids, gid);
}

static void free_queue(void *queue)
{
	if (queue)
		vs_wqes_clear(queue);
	free(queue);
}

static void destroy(struct vs_verbs_process *verbs, const struct vs_ev_destroy *event, int64_t time)
{
	struct vs_qp *qp = vs_map_get(&verbs->qps, VS_KEY(event->object));

	if (event->error)
		return;
	if (qp)
		vs_destroy_qp(qp, time);
	free(vs_map_take(&verbs->addresses, VS_KEY(event->object)));
	free(vs_map_take(&verbs->cqs, VS_KEY(event->object)));
	free_queue(vs_map_take(&verbs->srqs, VS_KEY(event->object)));
}

static bool is_fatal(unsigned type)
{
	return type == IBV_EVENT_CQ_ERR || type == IBV_EVENT_QP_FATAL ||
	       type == IBV_EVENT_QP_REQ_ERR || type == IBV_EVENT_QP_ACCESS_ERR ||
	       type == IBV_EVENT_DEVICE_FATAL || type == IBV_EVENT_SRQ_ERR ||
	       type == IBV_EVENT_WQ_FATAL;
}

static void async_event(const struct vs_ev_async_event *event, const struct vs_mark *at)
{
	struct vs_verbs_process *verbs = at->process->verbs;

	if (!is_fatal(event->type) && event->type != IBV_EVENT_PORT_ERR)
		return;
	vs_note_failure(at, "async event", event->object, "%s", vs_async_name(event->type));
	if (is_fatal(event->type) && !verbs->first_error.at.process)
		verbs->first_error = verbs->last_failure;
}

static void cm_event(const struct vs_ev_cm_event *event, const struct vs_mark *at)
{
	if (event->status)
		vs_note_failure(at, "rdma_get_cm_event", event->qp, "%s, status %d",
				vs_cm_event_name(event->type), event->status);
	if (event->type == RDMA_CM_EVENT_ESTABLISHED) {
		at->process->verbs->last_failure.at.process = NULL;
		at->process->progress = at->process->job->progress = at->time;
	}
}

static void report_polling(const struct vs_event *event, const struct vs_mark *at)
{
	const struct vs_ev_cq_polling *report = &event->as.cq_polling;
	struct vs_cq *cq = vs_map_ensure(&at->process->verbs->cqs, VS_KEY(report->cq), sizeof(*cq));
	int64_t since = (int64_t)(report->since_ns & VS_TIME_MASK) + event->clock_shift;

	if (!cq->polling.at.process) {
		cq->polling.at = *at;
		cq->polling.at.time = cq->polling.reported =
			since >= 0 && since < at->time ? since : at->time;
	}
	vs_polling_report(&cq->polling, at->process->job, report->empty_polls);
}

static void block(struct vs_thread *thread, const char *call, const struct vs_mark *at)
{
	thread->blocked = *at;
	thread->blocked_in = call;
}

static void apply_traffic(struct vs_thread *thread, const struct vs_event *event,
			  const struct vs_mark *at)
{
	struct vs_joined *joined = &at->process->job->joined;
	const union vs_payload *as = &event->as;

	switch (event->id) {
	case VS_EV_post_send:
		joined->qp = as->post_send.qp;
		vs_post_send(&as->post_send, at);
		break;
	case VS_EV_post_recv:
		joined->qp = as->post_recv.queue;
		vs_post_receive(&as->post_recv, at);
		break;
	case VS_EV_post_failed:
		joined->qp = as->post_failed.queue;
		vs_take_back_posts(&as->post_failed, at);
		note_result(at, vs_verb_name(as->post_failed.verb), joined->qp,
			    as->post_failed.error);
		break;
	case VS_EV_mw_bind:
		joined->qp = as->mw_bind.qp;
		break;
	case VS_EV_completion:
		free(vs_map_take(&at->process->verbs->cqs, VS_KEY(as->completion.cq)));
		vs_complete_wqe(&as->completion, at);
		break;
	case VS_EV_cq_polling:
		report_polling(event, at);
		break;
	case VS_EV_verb_wait:
		joined->qp = as->verb_wait.object;
		/* A thread that waits for asynchronous events is waiting for nothing to go wrong.
		 */
		if (as->verb_wait.verb != VS_VERB_GET_ASYNC_EVENT)
			block(thread, vs_verb_name(as->verb_wait.verb), at);
		break;
	case VS_EV_async_event:
		joined->qp = as->async_event.object;
		async_event(&as->async_event, at);
		break;
	case VS_EV_async_ack:
		joined->qp = as->async_ack.object;
		break;
	case VS_EV_cm_call:
		joined->qp = as->cm_call.qp;
		if (!as->cm_call.returned)
			block(thread, vs_cm_function_name(as->cm_call.function), at);
		else if (as->cm_call.error)
			note_result(at, vs_cm_function_name(as->cm_call.function), joined->qp,
				    as->cm_call.error);
		break;
	case VS_EV_cm_event:
		joined->qp = as->cm_event.qp;
		cm_event(&as->cm_event, at);
		break;
	default:
		break;
	}
}

static void found_state(const struct vs_ev_qp_state *found, const struct vs_mark *at)
{
	struct vs_qp *qp = vs_map_get(&at->process->verbs->qps, VS_KEY(found->qp));

	if (qp && found->state == IBV_QPS_ERR && qp->state != IBV_QPS_ERR)
		qp->found_in_error = *at;
	if (qp)
		qp->state = found->state;
}

void vs_verbs_apply(struct vs_thread *thread, const struct vs_event *event,
		    const struct vs_mark *at)
{
	struct vs_verbs_process *verbs = at->process->verbs;
	struct vs_joined *joined = &at->process->job->joined;
	const union vs_payload *as = &event->as;

	switch (event->id) {
	case VS_EV_device_open:
		open_device(verbs, &as->device_open);
		note_result(at, "ibv_open_device", 0, as->device_open.error);
		break;
	case VS_EV_port:
		set_port(verbs, &as->port);
		break;
	case VS_EV_gid:
		add_gid(verbs, &as->gid);
		break;
	case VS_EV_pd_alloc:
		note_result(at, "ibv_alloc_pd", 0, as->pd_alloc.error);
		break;
	case VS_EV_mr_reg:
		note_result(at, vs_verb_name(as->mr_reg.verb), 0, as->mr_reg.error);
		break;
	case VS_EV_cq_create:
		note_result(at, "ibv_create_cq", 0, as->cq_create.error);
		break;
	case VS_EV_srq_create:
		note_result(at, "ibv_create_srq", 0, as->srq_create.error);
		break;
	case VS_EV_qp_create:
		joined->qp = as->qp_create.qp;
		vs_create_qp(&as->qp_create, at);
		note_result(at, "ibv_create_qp", 0, as->qp_create.error);
		break;
	case VS_EV_qp_modify:
		joined->qp = as->qp_modify.qp;
		vs_modify_qp(&as->qp_modify, at);
		if (as->qp_modify.error || as->qp_modify.state != IBV_QPS_ERR)
			note_result(at, "ibv_modify_qp", joined->qp, as->qp_modify.error);
		break;
	case VS_EV_qp_state:
		joined->qp = as->qp_state.qp;
		found_state(&as->qp_state, at);
		break;
	case VS_EV_ah_create:
		*(struct vs_address *)vs_map_ensure(&verbs->addresses, VS_KEY(as->ah_create.ah),
						    sizeof(struct vs_address)) =
			VS_ADDRESS_OF(&as->ah_create);
		note_result(at, "ibv_create_ah", 0, as->ah_create.error);
		break;
	case VS_EV_destroy:
		joined->qp = as->destroy.object;
		destroy(verbs, &as->destroy, at->time);
		break;
	default:
		apply_traffic(thread, event, at);
	}
}

void vs_verbs_note_gap(struct vs_process *process)
{
	VS_EACH_VALUE(struct vs_qp, qp, process->verbs->qps) {
		vs_wqes_clear(&qp->sends);
		vs_wqes_clear(&qp->receives);
		vs_wqes_clear(&qp->inbox);
	}
	vs_map_clear(&process->verbs->srqs, free_queue);
	vs_map_clear(&process->verbs->cqs, free);
	process->verbs->last_failure.at.process = NULL;
}

static void free_port(void *port)
{
	free(((struct vs_port *)port)->gids.at);
	free(port);
}

static void free_device(void *value)
{
	struct vs_device *device = value;

	vs_map_clear(&device->ports, free_port);
	free(device->name);
	free(device);
}

void vs_verbs_process_free(struct vs_verbs_process *verbs)
{
	vs_map_clear(&verbs->qps, vs_qp_free);
	vs_map_clear(&verbs->qps_by_qpn, NULL);
	vs_map_clear(&verbs->srqs, free_queue);
	vs_map_clear(&verbs->cqs, free);
	vs_map_clear(&verbs->addresses, free);
	vs_map_clear(&verbs->devices, free_device);
	free(verbs);
}

void vs_verbs_job_free(struct vs_verbs_job *verbs)
{
	vs_map_clear(&verbs->by_qpn, NULL);
	free(verbs->connections.at);
	free(verbs);
}
