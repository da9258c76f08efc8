#include "inspect/timeline/events.h"

#include "replay/layers/mpi/mpi.h"
#include "replay/layers/nccl/nccl.h"
#include "replay/layers/verbs/verbs.h"
#include "tracepoints/schema.h"

#include <string.h>

const char *vs_layer_name(const struct vs_job *job, enum vs_event_id id)
{
	return job->events_of[id].layer ? job->events_of[id].layer->name : VS_NO_LAYER;
}

bool vs_is_bookkeeping(const struct vs_job *job, const struct vs_event *event)
{
	switch (event->id) {
	case VS_EV_stack:
	case VS_EV_module:
	case VS_EV_host_heard:
	case VS_EV_process_totals:
	case VS_EV_restated:
	case VS_EV_uct_address:
		return true;
	case VS_EV_nccl_recent_op:
	case VS_EV_nccl_open_step:
		return !vs_has_gaps(job->joined.at.process);
	default:
		return false;
	}
}

static struct vs_uct_ep *uct_ep_of(const struct vs_job *job, const struct vs_event *event)
{
	const union vs_payload *as = &event->as;
	uint32_t ep = event->id == VS_EV_uct_connect ? as->uct_connect.ep
		      : event->id == VS_EV_uct_full  ? as->uct_full.ep
		      : event->id == VS_EV_uct_error ? as->uct_error.ep
						     : 0;

	return ep ? vs_map_get(&vs_ucx(job->joined.at.process)->eps, VS_KEY(ep)) : NULL;
}

const struct vs_uct_interface *vs_interface_of(const struct vs_job *job,
					       const struct vs_event *event)
{
	const struct vs_map *interfaces = &vs_ucx(job->joined.at.process)->interfaces;

	if (vs_joined_transfer(job, event))
		return vs_joined_transfer(job, event)->interface;
	if (event->id == VS_EV_uct_arrival)
		return vs_map_get(interfaces, VS_KEY(event->as.uct_arrival.iface));
	if (event->id == VS_EV_uct_error)
		return vs_map_get(interfaces, VS_KEY(event->as.uct_error.iface));
	return event->id == VS_EV_uct_full && uct_ep_of(job, event) ? uct_ep_of(job, event)->interface : NULL;
}

static const struct vs_process *messaging_peer(const struct vs_job *job,
					       const struct vs_event *event,
					       const struct vs_messaging_library *library)
{
	const struct vs_map *remotes = &vs_messaging(library, job->joined.at.process)->remotes;
	const struct vs_uct_transfer *transfer = vs_joined_transfer(job, event);
	const struct vs_uct_interface *far_end =
		transfer ? transfer->far_end : vs_uct_far_end(uct_ep_of(job, event));
	struct vs_remote *remote = NULL;

	if (vs_joined_post(job, event))
		remote = vs_joined_post(job, event)->remote;
	else if (vs_as_ucp_event(event->id) == VS_EV_ucp_ep)
		remote = vs_map_get(remotes, VS_KEY(event->as.ucp_ep.peer));
	else if (vs_as_ucp_event(event->id) == VS_EV_ucp_error)
		remote = vs_map_get(remotes, VS_KEY(event->as.ucp_error.peer));
	return far_end ? far_end->process : vs_owner_of(vs_far_endpoint(remote));
}

static const struct vs_process *nccl_peer(const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_nccl_step *step = &vs_nccl_job(job)->joined;
	const struct vs_ev_nccl_post *post = &event->as.nccl_post;
	const struct vs_nccl_member *member = NULL;

	if (event->id == VS_EV_nccl_post &&
	    (post->function == VS_NCCL_SEND || post->function == VS_NCCL_RECV)) {
		member = vs_nccl_member(job->joined.at.process, post->comm);
		member = member ? vs_nccl_peer(member, post->peer) : NULL;
	} else if (step->id && step->type != VS_NCCL_STEP_KERNEL) {
		member = vs_nccl_peer(step->op.member, step->peer);
	}
	return member ? member->made.process : NULL;
}

static const struct vs_process *verbs_peer(const struct vs_qp *qp)
{
	const struct vs_connection *here = qp ? vs_last_connection(qp) : NULL;
	const struct vs_connection *there = here ? here->peer ?: here->former_peer : NULL;

	return there ? there->qp->created.process : NULL;
}

const struct vs_window_call *vs_window_call_of(const struct vs_job *job,
					       const struct vs_event *event)
{
	const struct vs_mark *at = &job->joined.at;
	const struct vs_window_call *call;
	const struct vs_thread *thread;

	if (!at->in_call || vs_mpi_info(at->function)->variety != VS_IS_RMA)
		return NULL;
	thread = vs_map_get(&at->process->threads, VS_KEY(event->as.head.tid));
	call = thread ? &vs_mpi_thread(thread)->windows.latest : NULL;
	if (!call || !call->comm)
		return NULL;
	if (event->id == VS_EV_mpi_exit)
		return call->seq == thread->last_call.seq ? call : NULL;
	return event->id == VS_EV_mpi_access || event->id == VS_EV_mpi_epoch ? call : NULL;
}

bool vs_only_fetches(const struct vs_rma *access)
{
	return access->effect == VS_RMA_READS || access->effect == VS_RMA_FETCHES;
}

/* A post or a start has one only if that is its whole group. */
static const struct vs_process *window_peer(const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_window_call *call = vs_window_call_of(job, event);
	const struct vs_window_member *own = call ? &call->comm->window->members[call->self] : NULL;
	const struct vs_group_epoch *epoch;

	if (!call)
		return NULL;
	switch (job->joined.at.function) {
	case VS_MPI_Win_post:
	case VS_MPI_Win_wait:
	case VS_MPI_Win_test:
		epoch = &own->exposure;
		break;
	case VS_MPI_Win_start:
	case VS_MPI_Win_complete:
		epoch = &own->access;
		break;
	default:
		return vs_member(call->comm, call->target);
	}
	return epoch->peers.len == 1 ? vs_member(call->comm, epoch->peers.at[0]) : NULL;
}

const struct vs_process *vs_peer_of(const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_layer *layer = job->events_of[event->id].layer;
	const struct vs_op *op = vs_joined_op(job);

	if (!layer || job->joined.at.process->is_recorder)
		return NULL;
	if (job->joined.send.process)
		return job->joined.send.process;
	if (vs_library_of(layer))
		return messaging_peer(job, event, vs_library_of(layer));
	if (layer == &vs_nccl_layer)
		return nccl_peer(job, event);
	if (layer != &vs_mpi_layer)
		return verbs_peer(vs_joined_qp(job));
	if (event->id == VS_EV_mpi_access || event->id == VS_EV_mpi_epoch)
		return window_peer(job, event);
	if (op && op->access)
		return vs_member(op->access->comm, op->access->target);
	return op && op->comm &&
			       (op->kind == VS_SEND || op->kind == VS_RECEIVE ||
				op->kind == VS_PROBE)
		       ? vs_member(op->comm, op->peer)
		       : NULL;
}

const char *vs_library_error(const struct vs_event *event)
{
	switch (vs_as_ucp_event(event->id)) {
	case VS_EV_ucp_error:
		return event->as.ucp_error.text;
	case VS_EV_uct_error:
		return event->as.uct_error.text;
	case VS_EV_nccl_error:
		return vs_nccl_result_name(event->as.nccl_error.result);
	default:
		return NULL;
	}
}

static bool is_over_verbs(const char *transport)
{
	return strstr(transport, "verbs");
}

/* A send in any other call of MPI may be that of a point-to-point message. */
static bool is_mpi_message(const struct vs_mark *send)
{
	enum vs_mpi_kind kind = vs_mpi_info(send->function)->kind;

	return !send->in_call || (kind != VS_KIND_COLLECTIVE && kind != VS_KIND_OPAQUE &&
				  kind != VS_KIND_INIT && kind != VS_KIND_FINALIZE);
}

/* It ends at the arrival; or, where those are not recorded, at the end of the receive. */
const struct vs_mark *vs_delivered_send(const struct vs_job *job, const struct vs_event *event)
{
	const struct vs_ucx_process *ucx = vs_ucx(job->joined.at.process);
	const struct vs_uct_interface *interface = vs_interface_of(job, event);
	const struct vs_posted *receive = vs_joined_post(job, event);
	const struct vs_mark *send = &job->joined.send;
	const struct vs_endpoint *to = NULL;

	if (interface)
		to = vs_map_get(&ucx->messaging.endpoints, VS_KEY(interface->worker));
	else if (receive && (event->id != VS_EV_ucp_done || !vs_map_count(&ucx->interfaces)))
		to = receive->endpoint;
	if (!send->process || !to ||
	    is_over_verbs(interface ? interface->transport : to->transport))
		return NULL;
	return to->is_library && is_mpi_message(send) ? NULL : send;
}

/* UCP does not say which of a worker's interfaces it chose. Datagrams serve only its wire-up. */
bool vs_posts_through_verbs(const struct vs_endpoint *endpoint)
{
	if (endpoint->library == &vs_ucx_library) {
		VS_EACH_VALUE(struct vs_uct_interface, interface,
			      vs_ucx(vs_owner_of(endpoint))->interfaces)
			if (interface->worker == endpoint->id && interface->posts &&
			    vs_same_text(interface->transport, "rc_verbs"))
				return true;
	}
	return is_over_verbs(endpoint->transport);
}
