/* The connection manager on InfiniBand. */
#include "tests/softdev/conformance/manager.h"

#include <poll.h>
#include <stdio.h>

PROBE(cm_connect, "CONNECT_REQUEST 0, hello in 56, depths 1 and 2, QP of a 1, ESTABLISHED 0, "
		  "welcome in 196, ESTABLISHED 0; a: SEND, RDMA_READ; b: RECV 64")
{
	terms.initiator_depth = 1;
	dial();
	note_event(listener);
	passive = latest.id;
	terms = latest.param.conn;
	note("depths %d and %d, QP of a %d", terms.responder_resources, terms.initiator_depth,
	     terms.qp_num == a.qp->qp_num);
	terms.private_data = "welcome";
	terms.private_data_len = sizeof("welcome");
	give_qp(passive, &b);
	MUST(post_receive(&b, SHORT));
	MUST(rdma_accept(passive, &terms));
	note_event(active);
	note_event(passive);
	from_a(IBV_WR_SEND, SHORT);
	from_a(IBV_WR_RDMA_READ, LONG);
}

PROBE(cm_reject, "REJECTED 28, busy in 148; a: in ERR")
{
	take_request();
	MUST(rdma_reject(passive, "busy", sizeof("busy")));
	note_event(active);
}

PROBE(cm_no_listener, "REJECTED 8; a: in ERR")
{
	listener = make_id();
	MUST(rdma_bind_addr(listener, address_with(0)));
	resolve(rdma_get_src_port(listener));
	dial();
	note_event(active);
}

static uint16_t dial_former_listener(void)
{
	uint16_t former = start_listener();

	resolve(former);
	MUST(rdma_destroy_id(listener));
	dial();
	return former;
}

PROBE(cm_listener_gone, "REJECTED 8; a: in ERR")
{
	dial_former_listener();
	note_event(active);
}

PROBE(cm_listener_back_too_late, "REJECTED 8; a: in ERR")
{
	uint16_t former = dial_former_listener();
	struct pollfd both[2] = { { .fd = active->channel->fd, .events = POLLIN } };

	linger();
	listener = make_id();
	/* With real latency the reject would already be here. */
	if (!poll(both, 1, 500)) {
		MUST(rdma_bind_addr(listener, address_with(former)));
		MUST(rdma_listen(listener, 1));
	}
	both[1] = (struct pollfd){ .fd = listener->channel->fd, .events = POLLIN };
	poll(both, 2, -1);
	note_event(both[0].revents ? active : listener);
}

PROBE(cm_request_destroyed, "REJECTED 28; a: in ERR")
{
	take_request();
	MUST(rdma_destroy_id(passive));
	note_event(active);
}

PROBE(cm_refusals, "same port EADDRINUSE, no route EINVAL, much data EINVAL, depth EINVAL")
{
	static char data[57];
	uint16_t taken = start_listener();

	note_result("same port", rdma_bind_addr(make_id(), address_with(taken)));
	note_result("no route", rdma_connect(listener, &terms));
	resolve(taken);
	note_result("much data",
		    rdma_connect(active, &(struct rdma_conn_param){ .private_data = data,
								    .private_data_len = 57 }));
	terms.initiator_depth = 200;
	note_result("depth", rdma_connect(active, &terms));
}

PROBE(cm_disconnect, "DISCONNECTED 0, b in RTS, DISCONNECTED 0; a: in ERR; b: WR_FLUSH_ERR, in ERR")
{
	establish();
	MUST(post_receive(&b, SHORT));
	MUST(rdma_disconnect(active));
	note_event(passive);
	note("b in %s", state_of(b.qp));
	MUST(rdma_disconnect(passive));
	note_event(active);
}

PROBE(cm_without_qp, "CONNECT_RESPONSE 0, hello in 196, RTR ok, peer 77, ESTABLISHED 0")
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTR };
	int mask;

	resolve(start_listener());
	terms.qp_num = 66;
	MUST(rdma_connect(active, &terms));
	expect_event(listener, RDMA_CM_EVENT_CONNECT_REQUEST);
	passive = latest.id;
	terms.qp_num = 77;
	MUST(rdma_accept(passive, &terms));
	note_event(active);
	note_result("RTR", rdma_init_qp_attr(active, &attr, &mask));
	note("peer %u", attr.dest_qp_num);
	MUST(rdma_establish(active));
	note_event(passive);
}

PROBE(cm_migrate, "old channel empty, ADDR_RESOLVED 0")
{
	struct pollfd old = { .events = POLLIN };

	active = make_id();
	old.fd = active->channel->fd;
	MUST(rdma_resolve_addr(active, NULL, address_with(start_listener()), 10000));
	MUST(!becomes_readable(old.fd));
	MUST(rdma_migrate_id(active, NEED(rdma_create_event_channel())));
	note("old channel %s", poll(&old, 1, 0) ? "readable" : "empty");
	note_event(active);
}

static int destroy_id(void *id)
{
	return rdma_destroy_id(id);
}

PROBE(cm_destroy_waits_for_ack, "blocked, then ok")
{
	struct rdma_cm_event *event;

	active = make_id();
	MUST(rdma_resolve_addr(active, NULL, address_with(start_listener()), 10000));
	MUST(rdma_get_cm_event(active->channel, &event));
	start_call(destroy_id, active);
	MUST(rdma_ack_cm_event(event));
	finish_call();
}

static int connect_id(void *id)
{
	return rdma_connect(id, NULL);
}

static struct rdma_cm_id *make_endpoint(int flags, uint16_t network_port)
{
	struct ibv_qp_init_attr shape = { .cap = { 1, 1, 1, 1, 0 } };
	struct rdma_addrinfo hints = { .ai_flags = flags, .ai_port_space = RDMA_PS_TCP }, *info;
	const char *host = getenv("CASE_ADDR");
	struct rdma_cm_id *id;
	char service[8];

	snprintf(service, sizeof(service), "%u", be16toh(network_port));
	MUST(rdma_getaddrinfo(host ? host : "127.0.0.1", service, &hints, &info));
	MUST(rdma_create_ep(&id, info, NULL, &shape));
	rdma_freeaddrinfo(info);
	return id;
}

static void call_synchronously(void)
{
	listener = make_endpoint(RAI_PASSIVE, 0);
	MUST(rdma_listen(listener, 1));
	active = make_endpoint(0, rdma_get_src_port(listener));
	start_call(connect_id, active);
	MUST(rdma_get_request(listener, &passive));
}

PROBE(cm_synchronous, "blocked, accept ok, then ok, RTS and RTS")
{
	call_synchronously();
	note_result("accept", rdma_accept(passive, NULL));
	finish_call();
	note("%s and %s", state_of(active->qp), state_of(passive->qp));
}

PROBE(cm_synchronous_reject, "blocked, then ECONNREFUSED")
{
	call_synchronously();
	MUST(rdma_reject(passive, NULL, 0));
	finish_call();
}

PROBE(cm_datagrams, "ESTABLISHED 0, hello in 136; a: SEND; b: RECV 104")
{
	struct ibv_send_wr *wr;

	port_space = RDMA_PS_UDP;
	use_type(IBV_QPT_UD);
	take_request();
	give_qp(passive, &b);
	MUST(post_receive(&b, BUFFER));
	MUST(rdma_accept(passive, &terms));
	note_event(active);
	a.link.ah_attr = latest.param.ud.ah_attr;
	wr = request(&a, IBV_WR_SEND, SHORT);
	wr->wr.ud.remote_qpn = latest.param.ud.qp_num;
	wr->wr.ud.remote_qkey = latest.param.ud.qkey;
	MUST(post(&a, wr));
}

/* Returns once the other process has the request. */
static void dial_other_process(bool accepts)
{
	pid_t peer = fork_peer();
	uint16_t network_port = peer ? 0 : start_listener();

	trade(&network_port, sizeof(network_port));
	if (peer) {
		resolve(network_port);
		dial();
	} else {
		expect_event(listener, RDMA_CM_EVENT_CONNECT_REQUEST);
		passive = latest.id;
		give_qp(passive, &b);
		if (accepts)
			MUST(rdma_accept(passive, &terms));
	}
	trade(&network_port, sizeof(network_port));
	if (!peer)
		pause();
}

PROBE(cm_peer_killed_before_answer, "REJECTED 28; a: in ERR")
{
	dial_other_process(false);
	kill_peer();
	note_event(active);
}

PROBE(cm_peer_killed_when_connected, "DISCONNECTED 0")
{
	dial_other_process(true);
	expect_event(active, RDMA_CM_EVENT_ESTABLISHED);
	linger();
	kill_peer();
	note_event(active);
}
