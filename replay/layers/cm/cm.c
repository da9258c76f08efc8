#include "replay/layers/cm/cm.h"

#include "tracepoints/schema.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

struct id {
	struct vs_listener *listener;
	struct vs_attempt *attempt;
	bool is_passive;
	uint32_t listen_id; /* which owes the acknowledgement of this one's request */
	struct vs_mark resolving;
	int64_t began; /* when it was first resolved */
	struct vs_cm_address destination;
};

static struct vs_cm_address endpoint_of(const char *text)
{
	struct vs_cm_address endpoint;

	snprintf(endpoint.text, sizeof(endpoint.text), "%s", text);
	return endpoint;
}

static size_t host_length(const char *text)
{
	const char *colon = strrchr(text, ':');

	return colon ? (size_t)(colon - text) : strlen(text);
}

static unsigned port_in(const char *text)
{
	const char *colon = text + host_length(text);

	return *colon ? (unsigned)strtoul(colon + 1, NULL, 10) : 0;
}

unsigned vs_endpoint_port(const struct vs_cm_address *endpoint)
{
	return port_in(endpoint->text);
}

bool vs_same_interface(const struct vs_cm_address *listener,
		       const struct vs_cm_address *destination)
{
	return !strncmp(listener->text, "0.0.0.0:", 8) || !strncmp(listener->text, "[::]:", 5) ||
	       !strncmp(listener->text, destination->text, host_length(listener->text) + 1);
}

bool vs_is_peers_answer(int error)
{
	return error == ECONNREFUSED || error == ECONNRESET || error == ETIMEDOUT ||
	       error == EHOSTUNREACH || error == ENETUNREACH;
}

/* A listener on [::] sees an IPv4 caller as [::ffff:a.b.c.d], so the host is read without those. */
static struct vs_key path_key(const char *caller, const char *called)
{
	const char *host = caller + (strncmp(caller, "[::ffff:", 8) ? 0 : 8);

	return VS_KEY(vs_digest(host, host == caller ? host_length(host) : strcspn(host, "]")),
		      port_in(caller), port_in(called));
}

static struct vs_map *ids_of(const struct vs_mark *at)
{
	return &((struct vs_cm_process *)at->process->layers[VS_LAYER_cm])->ids;
}

static struct id *id_of(const struct vs_mark *at, uint32_t number)
{
	return vs_map_ensure(ids_of(at), VS_KEY(number), sizeof(struct id));
}

static struct vs_qp *qp_numbered(const struct vs_mark *at, uint32_t qp)
{
	return vs_map_get(&vs_verbs(at->process)->qps, VS_KEY(qp));
}

/* A program that moves its QP through the states itself names it in the parameters. */
static struct vs_qp *qp_of(const struct vs_ev_cm_call *call, const struct vs_mark *at)
{
	struct vs_qp *qp = vs_qps_numbered_near(at->process, call->qp_num);

	while (qp && qp->created.process != at->process)
		qp = qp->same_qpn_on_host;
	return qp_numbered(at, call->qp) ?: qp;
}

static struct vs_listener *listener_of(struct id *id, const char *address, const struct vs_mark *at)
{
	if (!id->listener) {
		id->listener = VS_NEW(struct vs_listener);
		id->listener->bound = *at;
		VS_PUSH(vs_cm(at->process->job)->listeners, id->listener);
	}
	id->listener->address = endpoint_of(address);
	return id->listener;
}

static struct vs_attempt *begin(struct id *id, const char *destination, const char *call,
				const struct vs_mark *at)
{
	id->attempt = VS_NEW(struct vs_attempt);
	VS_PUSH(vs_cm(at->process->job)->attempts, id->attempt);
	id->attempt->destination = endpoint_of(destination);
	id->attempt->dialed = *at;
	id->attempt->began = id->resolving.process ? id->began : at->time;
	id->attempt->call = call;
	return id->attempt;
}

static void conclude(struct vs_attempt *attempt, const struct vs_thread *thread, const char *call,
		     int type, int status, const struct vs_mark *at)
{
	if (!attempt || attempt->outcome.process)
		return;
	attempt->outcome = *at;
	attempt->outcome_call = call;
	attempt->type = type;
	attempt->status = status;
	attempt->established =
		type == RDMA_CM_EVENT_ESTABLISHED || type == RDMA_CM_EVENT_CONNECT_RESPONSE;
	attempt->thread = thread;
	attempt->work = thread->work;
}

static struct vs_connection *adopt(struct vs_qp *qp, const struct vs_attempt *attempt,
				   const struct vs_mark *at)
{
	if (qp && !qp->connection && vs_is_iwarp(qp->device)) {
		vs_connect_qp(qp, at);
		qp->state = IBV_QPS_RTS;
	}
	if (qp && qp->connection)
		qp->connection->attempt = attempt;
	return qp ? qp->connection : NULL;
}

/* On iWARP nothing else says which two QPs belong together. */
static void join(struct vs_attempt *attempt)
{
	struct vs_connection *active = adopt(attempt->qp, attempt, &attempt->dialed);
	struct vs_connection *passive = adopt(attempt->passive_qp, attempt, &attempt->answered);

	if (active && passive && vs_is_iwarp(active->qp->device)) {
		active->peer = passive;
		passive->peer = active;
	}
}

static void answer(struct id *id, enum vs_answer how, struct vs_qp *qp, const struct vs_mark *at)
{
	if (!id->attempt || !id->is_passive || id->attempt->answer)
		return;
	id->attempt->answer = how;
	id->attempt->answered = *at;
	id->attempt->passive_qp = qp;
	if (how == VS_ACCEPTED)
		join(id->attempt);
}

static void destroy_id(struct id *id, const struct vs_mark *at)
{
	answer(id, VS_DISCARDED, NULL, at);
	if (id->listener && !id->listener->closed.process)
		id->listener->closed = *at;
	if (id->attempt && !id->is_passive && !id->attempt->outcome.process)
		id->attempt->abandoned = *at;
}

/* Only rdma_disconnect flushes a QP, and only one that belongs to its id. iWARP needs no help. */
static void note_disconnect(const struct id *id, const char *call, const struct vs_mark *at)
{
	struct vs_qp *qp = !id->attempt	    ? NULL
			   : id->is_passive ? id->attempt->passive_qp
					    : id->attempt->qp;

	if (!qp || qp->disconnected.process || vs_is_iwarp(qp->device))
		return;
	qp->disconnected = *at;
	qp->disconnected_in = call;
}

static void enter(const struct vs_ev_cm_call *call, const struct vs_mark *at)
{
	struct id *id = id_of(at, call->id);
	struct vs_qp *qp = qp_of(call, at);

	switch (call->function) {
	case VS_CM_resolve_addr:
	case VS_CM_resolve_route:
		if (!id->resolving.process)
			id->began = at->time;
		id->resolving = *at;
		id->destination = endpoint_of(call->destination);
		break;
	case VS_CM_connect:
		begin(id, call->destination, "rdma_connect", at)->qp = qp;
		vs_map_put(&vs_cm(at->process->job)->unseen,
			   path_key(call->source, call->destination), id->attempt);
		break;
	case VS_CM_accept:
		answer(id, VS_ACCEPTED, qp, at);
		break;
	case VS_CM_reject:
	case VS_CM_reject_ece:
		answer(id, VS_REJECTED, NULL, at);
		break;
	case VS_CM_disconnect:
		if (qp)
			vs_close_qp(qp, VS_DISCONNECTED, at);
		else
			note_disconnect(id, "rdma_disconnect", at);
		break;
	case VS_CM_destroy_id:
	case VS_CM_destroy_ep:
		destroy_id(id, at);
		break;
	default:
		break;
	}
}

static void fail_to_resolve(struct vs_thread *thread, struct id *id, const char *destination,
			    const char *call, int type, int status, const struct vs_mark *at)
{
	if (id->attempt && id->attempt->is_resolving &&
	    id->attempt->dialed.seq == id->resolving.seq)
		return;
	begin(id, *id->destination.text ? id->destination.text : destination, "rdma_resolve_addr",
	      id->resolving.process ? &id->resolving : at)
		->is_resolving = true;
	conclude(id->attempt, thread, call, type, status, at);
}

static void leave_failed(struct vs_thread *thread, const struct vs_ev_cm_call *call,
			 const struct vs_mark *at)
{
	const char *name = vs_cm_function_name(call->function);
	struct id *id = id_of(at, call->id);

	if (call->function == VS_CM_resolve_addr || call->function == VS_CM_resolve_route ||
	    call->function == VS_CM_getaddrinfo)
		fail_to_resolve(thread, id, call->destination, name, -1, call->error, at);
	else if (call->function == VS_CM_connect)
		conclude(id->attempt, thread, name, -1, call->error, at);
	else if (call->function == VS_CM_accept && id->attempt && id->is_passive)
		id->attempt->answer = VS_NO_ANSWER;
}

static void leave(const struct vs_ev_cm_call *call, const struct vs_mark *at)
{
	struct vs_verbs_process *verbs = vs_verbs(at->process);
	struct id *id = id_of(at, call->id);

	switch (call->function) {
	case VS_CM_bind_addr:
		listener_of(id, call->source, at);
		break;
	case VS_CM_listen:
		listener_of(id, call->source, at)->listening = *at;
		break;
	case VS_CM_accept:
		if (id->attempt)
			join(id->attempt);
		break;
	case VS_CM_ack_cm_event:
		vs_pay_acks(verbs,
			    VS_UNACKED_KEY(call->value == RDMA_CM_EVENT_CONNECT_REQUEST
						   ? id->listen_id
						   : call->id,
					   false),
			    1);
		break;
	case VS_CM_destroy_id:
	case VS_CM_destroy_ep:
		free(vs_map_take(ids_of(at), VS_KEY(call->id)));
		break;
	default:
		break;
	}
}

void vs_apply_cm_call(struct vs_thread *thread, const struct vs_ev_cm_call *call,
		      const struct vs_mark *at)
{
	struct vs_cm_thread *own = thread->layers[VS_LAYER_cm];

	own->fetching = call->returned && !call->error && call->function == VS_CM_get_cm_event;
	if (!call->returned)
		enter(call, at);
	else if (call->error)
		leave_failed(thread, call, at);
	else
		leave(call, at);
}

static void take_request(struct id *id, const struct vs_ev_cm_event *event,
			 const struct vs_mark *at)
{
	id->is_passive = true;
	id->listen_id = event->listen_id;
	id->attempt = vs_map_take(&vs_cm(at->process->job)->unseen,
				  path_key(event->destination, event->source));
	if (id->attempt)
		id->attempt->requested = *at;
}

void vs_apply_cm_event(struct vs_thread *thread, const struct vs_ev_cm_event *event,
		       const struct vs_mark *at)
{
	struct vs_cm_thread *own = thread->layers[VS_LAYER_cm];
	bool is_request = event->type == RDMA_CM_EVENT_CONNECT_REQUEST;
	struct id *id = id_of(at, event->id);

	/* A synchronous call acknowledges the events that it fetches. */
	if (own->fetching)
		vs_owe_ack(at, VS_UNACKED_KEY(is_request ? event->listen_id : event->id, false),
			   vs_cm_event_name(event->type));
	own->fetching = false;
	if (is_request) {
		take_request(id, event, at);
	} else if (event->type == RDMA_CM_EVENT_DISCONNECTED) {
		note_disconnect(id, "CM event", at);
	} else if (event->type == RDMA_CM_EVENT_ADDR_ERROR ||
		   event->type == RDMA_CM_EVENT_ROUTE_ERROR) {
		fail_to_resolve(thread, id, event->destination, "CM event", event->type,
				event->status, at);
	} else if (event->type >= RDMA_CM_EVENT_CONNECT_RESPONSE &&
		   event->type <= RDMA_CM_EVENT_ESTABLISHED && id->attempt) {
		if (!id->is_passive)
			conclude(id->attempt, thread, "CM event", event->type, event->status, at);
		if (event->type == RDMA_CM_EVENT_ESTABLISHED)
			join(id->attempt);
	}
}
