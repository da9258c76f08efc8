/*
 * librdmacm: one hook for every row of cm_calls.def, which finds its arguments by their letters.
 * All hooks have one signature, as those of MPI do. The library also calls its own exports; of such
 * inner calls, only the events that they fetch are recorded.
 */
#include "interpose/mpi/call.h"
#include "interpose/verbs/calls.h"

#include <arpa/inet.h>
#include <endian.h>
#include <errno.h>
#include <infiniband/ib.h>
#include <stdio.h>
#include <string.h>

/* rdma_set_option has the most. */
#define WORDS 5
#define ADDRESS_SIZE 128

struct hook {
	struct vs_symbol real;
	enum vs_cm_function function;
	const char *traits, *arguments;
};

/* Calls and events share their fields, so both are gathered as a call. */
struct facts {
	struct vs_ev_cm_call event;
	char source[ADDRESS_SIZE], destination[ADDRESS_SIZE];
};

struct call {
	const struct hook *hook;
	const uintptr_t *words;
	const void *caller;
	struct facts facts;
	struct vs_claim doomed;
	bool inner, running, announced, counted;
};

static VS_THREAD_LOCAL bool in_call;

static bool is(const struct call *call, char trait)
{
	return strchr(call->hook->traits, trait);
}

/* NULL if the call has no such argument. */
static void *argument(const struct call *call, char letter)
{
	const char *at = strchr(call->hook->arguments, letter);

	return at ? (void *)call->words[at - call->hook->arguments] : NULL;
}

/* Leaves `text` as it is where there is no address. */
static void name_address(const struct sockaddr *address, char *text)
{
	const struct sockaddr_in *v4 = (const void *)address;
	const struct sockaddr_in6 *v6 = (const void *)address;
	const struct sockaddr_ib *ib = (const void *)address;
	int family = address ? address->sa_family : AF_UNSPEC;
	char host[INET6_ADDRSTRLEN];

	if (family == AF_INET)
		snprintf(text, ADDRESS_SIZE, "%s:%u",
			 inet_ntop(AF_INET, &v4->sin_addr, host, sizeof(host)),
			 ntohs(v4->sin_port));
	else if (family == AF_INET6)
		snprintf(text, ADDRESS_SIZE, "[%s]:%u",
			 inet_ntop(AF_INET6, &v6->sin6_addr, host, sizeof(host)),
			 ntohs(v6->sin6_port));
	else if (family == AF_IB)
		snprintf(text, ADDRESS_SIZE, "[%s]:%u",
			 inet_ntop(AF_INET6, &ib->sib_addr, host, sizeof(host)),
			 (uint16_t)be64toh(ib->sib_sid));
}

static void add_id(struct facts *facts, struct rdma_cm_id *id)
{
	if (!id)
		return;
	facts->event.id = vs_get_id(VS_CM_ID, id, NULL);
	facts->event.channel = vs_get_id(VS_CM_CHANNEL, id->channel, NULL);
	facts->event.context = vs_known_id(VS_CONTEXT, id->verbs);
	facts->event.port = id->port_num;
	facts->event.port_space = id->ps;
	facts->event.qp = vs_known_id(VS_QP, id->qp) ?: facts->event.qp;
	name_address(rdma_get_local_addr(id), facts->source);
	name_address(rdma_get_peer_addr(id), facts->destination);
}

static void add_parameters(struct vs_ev_cm_call *event, const struct rdma_conn_param *from)
{
	if (!from)
		return;
	event->private_data_len = from->private_data_len;
	event->responder_resources = from->responder_resources;
	event->initiator_depth = from->initiator_depth;
	event->flow_control = from->flow_control;
	event->retry_count = from->retry_count;
	event->rnr_retry_count = from->rnr_retry_count;
	event->srq = from->srq;
	event->qp_num = from->qp_num;
}

static void gather(struct call *call)
{
	const char *node = argument(call, 'h'), *service = argument(call, 'H');
	const struct rdma_cm_event *acked = argument(call, 'e');
	struct facts *facts = &call->facts;

	facts->event.function = call->hook->function;
	facts->event.source = facts->source;
	facts->event.destination = facts->destination;
	facts->event.value = acked ? (int)acked->event : (int)(uintptr_t)argument(call, 'n');
	facts->event.private_data_len = (uint8_t)(uintptr_t)argument(call, 'l');
	add_id(facts, acked ? acked->id : argument(call, 'i'));
	add_parameters(&facts->event, argument(call, 'P'));
	if (argument(call, 'c'))
		facts->event.channel = vs_get_id(VS_CM_CHANNEL, argument(call, 'c'), NULL);
	name_address(argument(call, 's'), facts->source);
	name_address(argument(call, 'd'), facts->destination);
	if (node || service)
		snprintf(facts->destination, ADDRESS_SIZE, "%s:%s", node ?: "", service ?: "");
}

static void emit_call(struct call *call, bool returned, int error)
{
	struct vs_ev_cm_call *event = &call->facts.event;

	event->returned = returned;
	event->error = error;
	event->site = event->site ?: vs_stack(call->caller);
	vs_emit(VS_EV_cm_call, &event->head);
}

static void emit_event(const struct rdma_cm_event *event, const void *caller)
{
	struct facts facts = { 0 };
	struct vs_ev_cm_call *of = &facts.event;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		vs_object_add(VS_CM_ID, event->id, NULL);
	add_id(&facts, event->id);
	if (event->id && event->id->qp_type == IBV_QPT_UD) {
		of->private_data_len = event->param.ud.private_data_len;
		of->qp_num = event->param.ud.qp_num;
		of->qkey = event->param.ud.qkey;
	} else {
		add_parameters(of, &event->param.conn);
	}
	VS_EMIT(cm_event, .type = event->event, .status = event->status,
		.listen_id = vs_known_id(VS_CM_ID, event->listen_id), .id = of->id,
		.channel = of->channel, .context = of->context, .port = of->port,
		.port_space = of->port_space, .qp = of->qp, .source = facts.source,
		.destination = facts.destination, .private_data_len = of->private_data_len,
		.responder_resources = of->responder_resources,
		.initiator_depth = of->initiator_depth, .flow_control = of->flow_control,
		.retry_count = of->retry_count, .rnr_retry_count = of->rnr_retry_count,
		.srq = of->srq, .qp_num = of->qp_num, .qkey = of->qkey, .site = vs_stack(caller));
	if (event->event == RDMA_CM_EVENT_ESTABLISHED)
		vs_note_progress();
}

/*
 * Many programs keep a thread waiting for connections all their life,
 * which is no sign of a hang.
 */
static bool may_be_stuck(const struct call *call)
{
	bool listens = call->hook->function == VS_CM_get_cm_event ||
		       call->hook->function == VS_CM_get_request;

	return !vs_thread_serves_mpi() && (!listens || vs_self.tid == (uint32_t)vs_page->pid);
}

static void begin(struct call *call)
{
	const struct rdma_event_channel *channel = argument(call, 'c');
	struct rdma_cm_id *id = argument(call, 'i');

	call->inner = in_call;
	in_call = call->running = true;
	if (!call->inner)
		gather(call);
	if (is(call, 'd'))
		call->doomed = vs_change_begin(id ? vs_object_find(VS_CM_ID, id)
						  : vs_object_find(VS_CM_CHANNEL, channel));
	if (call->inner || !is(call, 'b'))
		return;
	if (call->hook->function == VS_CM_get_cm_event && channel && !vs_fd_blocks(channel->fd))
		return;
	emit_call(call, false, 0);
	call->announced = true;
	call->counted = may_be_stuck(call);
	if (call->counted)
		vs_note_waiting(1);
	vs_self.status->listening = !call->counted;
}

static void stop(struct call *call)
{
	if (call->counted)
		vs_note_waiting(-1);
	vs_self.status->listening = call->inner && vs_self.status->listening;
	in_call = call->inner;
	call->running = false;
}

static void cancelled(struct call *call)
{
	if (!call->running)
		return;
	stop(call);
	if (call->announced && vs_enter()) {
		emit_call(call, true, ECANCELED);
		vs_leave();
	}
}

/* After a call that the peer can see, another thread may already have destroyed the id. */
static void add_results(struct call *call, void *result)
{
	struct rdma_cm_id **made = argument(call, 'I');
	struct rdma_cm_event **fetched = argument(call, 'E');

	if (call->hook->function == VS_CM_create_event_channel)
		call->facts.event.channel = vs_id(vs_object_add(VS_CM_CHANNEL, result, NULL));
	else if (fetched)
		call->facts.event.value = (int)(*fetched)->event;
	else if (made)
		add_id(&call->facts, *made);
	else if (!is(call, 'b') && !is(call, 'd'))
		add_id(&call->facts, argument(call, 'i'));
}

static void end(struct call *call, uintptr_t result)
{
	struct rdma_cm_event **fetched = argument(call, 'E');
	int error = is(call, 'p') ? vs_object_error((void *)result)
				  : vs_code_error(is(call, 'v') ? 0 : (int)result);

	if (is(call, 'd'))
		vs_change_end(call->doomed, !error);
	if (fetched && error == EAGAIN && !call->announced) {
		if (may_be_stuck(call))
			vs_note_poll(vs_coarse_now());
		return;
	}
	if (!call->inner && !error)
		add_results(call, (void *)result);
	if (!call->inner)
		emit_call(call, true, error);
	if (fetched && !error)
		emit_event(*fetched, call->caller);
}

static uintptr_t forward(struct hook *hook, const uintptr_t *w)
{
	uintptr_t (*real)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t) =
		vs_resolve(&hook->real);

	if (real)
		return real(w[0], w[1], w[2], w[3], w[4]);
	errno = ENOSYS;
	return strchr(hook->traits, 'p') ? 0 : (uintptr_t)-1;
}

static uintptr_t record(struct hook *hook, const uintptr_t *words, const void *caller)
{
	struct call call __attribute__((
		cleanup(cancelled))) = { .hook = hook, .words = words, .caller = caller };
	uintptr_t result;

	if (!vs_enter())
		return forward(hook, words);
	begin(&call);
	vs_leave();
	result = forward(hook, words);
	stop(&call);
	if (vs_enter()) {
		end(&call, result);
		vs_leave();
	}
	return result;
}

/* The C name differs from the symbol's, which the header declares with the true signature. */
#define VS_CM(row, node, row_traits, row_arguments) \
	VS_EXPORT uintptr_t vs_rdma_##row(uintptr_t, uintptr_t, uintptr_t, uintptr_t, \
					  uintptr_t) __asm__("rdma_" #row); \
	uintptr_t vs_rdma_##row(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e) \
	{ \
		static struct hook hook = { { .name = "rdma_" #row, .version = "RDMACM_" node }, \
					    VS_CM_##row, \
					    row_traits, \
					    row_arguments }; \
\
		return record(&hook, (const uintptr_t[WORDS]){ a, b, c, d, e }, VS_CALLER); \
	}
#include "tracepoints/cm_calls.def"
