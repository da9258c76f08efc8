#include "tests/softdev/conformance/manager.h"

#include <arpa/inet.h>

#define RESOLVE_MS 10000

struct rdma_cm_id *listener, *active, *passive;
enum rdma_port_space port_space = RDMA_PS_TCP;
struct rdma_conn_param terms = { .private_data = "hello",
				 .private_data_len = sizeof("hello"),
				 .responder_resources = 2,
				 .initiator_depth = 2,
				 .retry_count = 6,
				 .rnr_retry_count = 7 };
struct rdma_cm_event latest;

struct sockaddr *address_with(uint16_t network_port)
{
	static struct sockaddr_in address;
	const char *text = getenv("CASE_ADDR");

	address = (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = network_port };
	MUST(!inet_aton(text ? text : "127.0.0.1", &address.sin_addr));
	return (struct sockaddr *)&address;
}

struct rdma_cm_id *make_id(void)
{
	struct rdma_cm_id *id;

	MUST(rdma_create_id(NEED(rdma_create_event_channel()), &id, NULL, port_space));
	return id;
}

uint16_t start_listener(void)
{
	listener = make_id();
	MUST(rdma_bind_addr(listener, address_with(0)));
	MUST(rdma_listen(listener, 4));
	return rdma_get_src_port(listener);
}

static void take_event(struct rdma_cm_id *id)
{
	static char data[UINT8_MAX + 1];
	struct rdma_cm_event *event;

	MUST(becomes_readable(id->channel->fd) ? 0 : ETIMEDOUT);
	MUST(rdma_get_cm_event(id->channel, &event));
	latest = *event;
	memset(data, 0, sizeof(data));
	if (event->param.conn.private_data)
		memcpy(data, event->param.conn.private_data, event->param.conn.private_data_len);
	latest.param.conn.private_data = data;
	MUST(rdma_ack_cm_event(event));
}

void expect_event(struct rdma_cm_id *id, enum rdma_cm_event_type type)
{
	take_event(id);
	must(latest.event == type ? 0 : EPROTO, rdma_event_str(latest.event));
}

void note_event(struct rdma_cm_id *id)
{
	const char *data;

	take_event(id);
	data = latest.param.conn.private_data;
	note("%s %d", rdma_event_str(latest.event) + strlen("RDMA_CM_EVENT_"), latest.status);
	if (*data)
		note("%s in %d", data, latest.param.conn.private_data_len);
}

void resolve(uint16_t network_port)
{
	active = make_id();
	MUST(rdma_resolve_addr(active, NULL, address_with(network_port), RESOLVE_MS));
	expect_event(active, RDMA_CM_EVENT_ADDR_RESOLVED);
	MUST(rdma_resolve_route(active, RESOLVE_MS));
	expect_event(active, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

void give_qp(struct rdma_cm_id *id, struct end *end)
{
	context = id->verbs;
	open_device();
	MUST(rdma_create_qp_ex(id, &end->shape));
	end->qp = id->qp;
}

void dial(void)
{
	if (!active)
		resolve(start_listener());
	give_qp(active, &a);
	MUST(rdma_connect(active, &terms));
}

void take_request(void)
{
	dial();
	expect_event(listener, RDMA_CM_EVENT_CONNECT_REQUEST);
	passive = latest.id;
}

void establish(void)
{
	take_request();
	give_qp(passive, &b);
	MUST(rdma_accept(passive, &terms));
	expect_event(active, RDMA_CM_EVENT_ESTABLISHED);
	expect_event(passive, RDMA_CM_EVENT_ESTABLISHED);
}
