#include "replay/layers/ucx/transports.h"

#include "replay/layers/messaging/mailboxes.h"
#include "tracepoints/schema.h"

#include <inttypes.h>

enum { ON_ANY_DEVICE, ON_THAT_DEVICE };

/* Who has an address. A QP number or a port alone may be several hosts'. */
struct claim {
	struct vs_uct_interface *interface;
	bool is_shared;
};

static struct vs_endpoint *worker_of(const struct vs_uct_interface *interface)
{
	return interface ? vs_map_get(&vs_ucx(interface->process)->messaging.endpoints,
				      VS_KEY(interface->worker))
			 : NULL;
}

static void add_interface(const struct vs_ev_uct_iface *event, struct vs_process *process)
{
	struct vs_uct_interface *interface = vs_map_ensure(
		&vs_ucx(process)->interfaces, VS_KEY(event->iface), sizeof(*interface));

	if (!interface->process)
		*interface = (struct vs_uct_interface){ .process = process,
							.worker = event->worker,
							.transport = vs_strdup(event->transport),
							.device = vs_strdup(event->device) };
}

static void add_address(const struct vs_ev_uct_address *event, struct vs_process *process)
{
	struct vs_uct_interface *interface =
		vs_map_get(&vs_ucx(process)->interfaces, VS_KEY(event->iface));
	struct vs_map *addresses = &vs_ucx_job(process->job)->addresses;
	struct claim *exact, *any;

	if (!interface || !event->address)
		return;
	exact = vs_map_ensure(addresses, VS_KEY(ON_THAT_DEVICE, event->address, event->device),
			      sizeof(*exact));
	any = vs_map_ensure(addresses, VS_KEY(ON_ANY_DEVICE, event->address), sizeof(*any));
	/* Two that live at once with one address are told apart by something that we lack. */
	exact->is_shared |= exact->interface && exact->interface != interface &&
			    !exact->interface->process->ending.said.process;
	any->is_shared |= any->interface && any->interface != interface;
	exact->interface = any->interface = interface;
}

struct vs_uct_interface *vs_uct_far_end(struct vs_uct_ep *ep)
{
	const struct vs_map *addresses;
	const struct claim *claim;

	if (!ep || ep->far_end)
		return ep ? ep->far_end : NULL;
	addresses = &vs_ucx_job(ep->interface->process->job)->addresses;
	claim = vs_map_get(addresses, VS_KEY(ON_THAT_DEVICE, ep->address, ep->device))
			?: vs_map_get(addresses, VS_KEY(ON_ANY_DEVICE, ep->address));
	return ep->far_end = claim && !claim->is_shared ? claim->interface : NULL;
}

static void connect_ep(const struct vs_ev_uct_connect *event, struct vs_process *process)
{
	struct vs_ucx_process *own = vs_ucx(process);
	struct vs_uct_interface *interface = vs_map_get(&own->interfaces, VS_KEY(event->iface));
	struct vs_remote *remote = vs_map_get(&own->messaging.remotes, VS_KEY(event->peer));
	struct vs_uct_ep *ep;

	if (!interface)
		return;
	ep = vs_map_ensure(&own->eps, VS_KEY(event->ep), sizeof(*ep));
	*ep = (struct vs_uct_ep){ interface, event->address, event->device, NULL };
	/* A server is told no address of its client's worker. */
	if (worker_of(vs_uct_far_end(ep)) && remote && !remote->destination)
		vs_pair_remote(remote, worker_of(ep->far_end));
}

static bool begins_message(enum vs_ucp_step step)
{
	return step == VS_UCP_EAGER || step == VS_UCP_RTS;
}

static void apply_post(const struct vs_ev_uct_post *post, struct vs_process *process)
{
	struct vs_uct_ep *ep = vs_map_get(&vs_ucx(process)->eps, VS_KEY(post->ep));
	struct vs_endpoint *to = begins_message(post->step) ? worker_of(vs_uct_far_end(ep)) : NULL;
	struct vs_message *message = to ? vs_next_to_leave(to, process, post->header) : NULL;

	vs_ucx_job(process->job)->posts++;
	if (ep) {
		ep->interface->posts++;
		ep->interface->bytes += post->bytes;
		ep->interface->sent +=
			post->function >= VS_UCT_AM_SHORT && post->function <= VS_UCT_AM_ZCOPY;
	}
	if (message) {
		message->has_left = true;
		message->is_rendezvous = post->step == VS_UCP_RTS;
	}
}

static void begin_transfer(const struct vs_ev_uct_post *post, const struct vs_mark *at)
{
	struct vs_process *process = at->process;
	struct vs_uct_ep *ep = vs_map_get(&vs_ucx(process)->eps, VS_KEY(post->ep));
	struct vs_uct_transfer *transfer = &vs_ucx_job(process->job)->joined;

	*transfer = (struct vs_uct_transfer){ *at,
					      post->function,
					      post->bytes,
					      ep ? ep->interface : NULL,
					      vs_uct_far_end(ep),
					      process->lost + process->wrapped };
	process->job->joined.item = transfer;
	if (post->op)
		*(struct vs_uct_transfer *)vs_map_ensure(&vs_ucx(process)->transfers,
							 VS_KEY(post->op), sizeof(*transfer)) =
			*transfer;
}

/* After a gap, the number may have been used again. */
static void end_transfer(const struct vs_ev_uct_done *done, struct vs_process *process)
{
	struct vs_uct_transfer *transfer =
		vs_map_take(&vs_ucx(process)->transfers, VS_KEY(done->op));

	if (transfer && transfer->missing == process->lost + process->wrapped) {
		vs_ucx_job(process->job)->joined = *transfer;
		process->job->joined.item = &vs_ucx_job(process->job)->joined;
		process->job->joined.post = transfer->at;
	}
	free(transfer);
}

const struct vs_uct_transfer *vs_joined_transfer(const struct vs_job *job,
						 const struct vs_event *event)
{
	return event->id == VS_EV_uct_post || event->id == VS_EV_uct_done ? job->joined.item : NULL;
}

/* A long transfer is progress though nothing completes. A keep-alive is none. */
static void apply_arrival(const struct vs_ev_uct_arrival *arrival, const struct vs_mark *at)
{
	struct vs_process *process = at->process;
	struct vs_uct_interface *interface =
		vs_map_get(&vs_ucx(process)->interfaces, VS_KEY(arrival->iface));
	struct vs_endpoint *worker = worker_of(interface);
	struct vs_message *message;

	if (interface)
		interface->arrivals++;
	if (!worker || arrival->step == VS_UCP_WIREUP)
		return;
	if (worker->recv_queue)
		worker->recv_queue->polling = (struct vs_polling){ 0 };
	if (!worker->is_library || arrival->step == VS_UCP_RNDV_DATA ||
	    arrival->step == VS_UCP_EAGER_MORE)
		process->progress = process->job->progress = at->time;
	message = begins_message(arrival->step) ? vs_next_to_arrive(worker, arrival->header) : NULL;
	if (!message)
		return;
	message->arrived = *at;
	message->has_left = true;
	message->is_rendezvous = arrival->step == VS_UCP_RTS;
	process->job->joined.send = message->post.at;
}

static void apply_error(const struct vs_ev_uct_error *event, const struct vs_mark *at)
{
	struct vs_ucx_process *own = vs_ucx(at->process);
	const struct vs_uct_interface *interface =
		vs_map_get(&own->interfaces, VS_KEY(event->iface));
	const struct vs_endpoint *worker = worker_of(interface);

	vs_note_messaging_error(
		&vs_ucx_library,
		&(struct vs_messaging_error){
			.at = *at,
			.call = event->function || !interface ? vs_uct_function_name(
									event->function)
							      : interface->transport,
			.text = (char *)event->text,
			.failure = event->failure,
			.is_library = worker ? worker->is_library : at->is_nested,
			.far_end = worker_of(
				vs_uct_far_end(vs_map_get(&own->eps, VS_KEY(event->ep)))) });
}

void vs_uct_apply(const struct vs_event *event, const struct vs_mark *at)
{
	const union vs_payload *as = &event->as;

	if (event->id == VS_EV_uct_post)
		begin_transfer(&as->uct_post, at);
	if (event->id == VS_EV_uct_done)
		end_transfer(&as->uct_done, at->process);
	else if (event->id == VS_EV_uct_post)
		apply_post(&as->uct_post, at->process);
	else if (event->id == VS_EV_uct_arrival)
		apply_arrival(&as->uct_arrival, at);
	else if (event->id == VS_EV_uct_iface)
		add_interface(&as->uct_iface, at->process);
	else if (event->id == VS_EV_uct_address)
		add_address(&as->uct_address, at->process);
	else if (event->id == VS_EV_uct_connect)
		connect_ep(&as->uct_connect, at->process);
	else if (event->id == VS_EV_uct_error)
		apply_error(&as->uct_error, at);
	else if (event->id == VS_EV_ucp_closed)
		free(vs_map_take(&vs_ucx(at->process)->eps, VS_KEY(as->ucp_closed.object)));
}

/* "to rank 1 over tcp". */
static const char *route_text(struct vs_pool *pool, const struct vs_process *process, uint32_t id)
{
	struct vs_uct_ep *ep = vs_map_get(&vs_ucx(process)->eps, VS_KEY(id));

	if (!vs_uct_far_end(ep))
		return vs_text(pool, "on ep %u%s%s", id, ep ? " of " : "",
			       ep ? ep->interface->transport : "");
	return vs_text(pool, "to %s over %s", ep->far_end->process->name, ep->interface->transport);
}

static const char *step_text(struct vs_pool *pool, unsigned am, unsigned step, uint64_t header)
{
	if (step == VS_UCP_NO_STEP)
		return vs_text(pool, "message id %u", am);
	if (step == VS_UCP_WIREUP)
		return vs_ucp_step_name(step);
	return vs_text(pool, "%s, %s 0x%" PRIx64, vs_ucp_step_name(step),
		       begins_message(step) ? "tag" : "request", header);
}

static const char *post_text(struct vs_pool *pool, const struct vs_process *process,
			     const struct vs_ev_uct_post *post)
{
	const char *text = vs_text(pool, "%s %s", vs_counted(pool, (int64_t)post->bytes, "byte"),
				   route_text(pool, process, post->ep));

	if (post->function >= VS_UCT_AM_SHORT && post->function <= VS_UCT_AM_ZCOPY)
		text = vs_join(pool, text, ": ",
			       step_text(pool, post->am, post->step, post->header));
	return text;
}

static const char *arrival_text(struct vs_pool *pool, const struct vs_job *job,
				const struct vs_ev_uct_arrival *arrival)
{
	const struct vs_uct_interface *interface =
		vs_map_get(&vs_ucx(job->joined.at.process)->interfaces, VS_KEY(arrival->iface));
	const char *text = vs_join(pool, vs_counted(pool, (int64_t)arrival->bytes, "byte"),
				   " over ", interface ? interface->transport : NULL);

	text = vs_join(pool, text, ": ",
		       step_text(pool, arrival->am, arrival->step, arrival->header));
	return vs_join(pool, text, ", ", vs_sender_text(pool, job));
}

static const char *done_text(struct vs_pool *pool, const struct vs_uct_transfer *transfer,
			     int status)
{
	const char *text = vs_text(pool, "%s of %.6f s", vs_uct_function_name(transfer->function),
				   (double)transfer->at.time / 1e9);

	return status ? vs_text(pool, "%s, failed with status %d", text, status) : text;
}

struct vs_description vs_uct_describe(struct vs_pool *pool, const struct vs_job *job,
				      const struct vs_event *event)
{
	const struct vs_process *process = job->joined.at.process;
	const union vs_payload *as = &event->as;

	switch (event->id) {
	case VS_EV_uct_iface:
		return (struct vs_description){
			"UCT interface",
			vs_phrase(pool, event, "{transport}|on {device}|of UCP worker {worker}")
		};
	case VS_EV_uct_connect:
		return (struct vs_description){ "uct_connect",
						route_text(pool, process, as->uct_connect.ep) };
	case VS_EV_uct_error:
		return (struct vs_description){ vs_uct_function_name(as->uct_error.function),
						vs_text(pool, "%s, %s", as->uct_error.text,
							route_text(pool, process,
								   as->uct_error.ep)) };
	case VS_EV_uct_post:
		return (struct vs_description){ vs_uct_function_name(as->uct_post.function),
						post_text(pool, process, &as->uct_post) };
	case VS_EV_uct_arrival:
		return (struct vs_description){ "arrival",
						arrival_text(pool, job, &as->uct_arrival) };
	case VS_EV_uct_done:
		if (!vs_joined_transfer(job, event))
			return (struct vs_description){
				"done", vs_phrase(pool, event,
						  "a transfer whose post is not in the trace|"
						  "failed with status {status}")
			};
		return (struct vs_description){
			"done", done_text(pool, vs_joined_transfer(job, event), as->uct_done.status)
		};
	case VS_EV_uct_full:
		return (struct vs_description){
			vs_uct_function_name(as->uct_full.function),
			vs_text(pool, "no room %s", route_text(pool, process, as->uct_full.ep))
		};
	default:
		return (struct vs_description){ 0 };
	}
}

static void free_interface(void *value)
{
	struct vs_uct_interface *interface = value;

	free(interface->transport);
	free(interface->device);
	free(interface);
}

void vs_uct_clear(struct vs_process *process)
{
	vs_map_clear(&vs_ucx(process)->eps, free);
	vs_map_clear(&vs_ucx(process)->transfers, free);
	vs_map_clear(&vs_ucx(process)->interfaces, free_interface);
}
