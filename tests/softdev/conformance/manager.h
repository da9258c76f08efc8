/* For probes of the connection manager: `a` dials, and `b` is made for the request. */
#ifndef VS_TESTS_SOFTDEV_MANAGER_H
#define VS_TESTS_SOFTDEV_MANAGER_H

#include "tests/softdev/conformance/waiting.h"

#include <rdma/rdma_cma.h>

extern struct rdma_cm_id *listener, *active, *passive;
extern enum rdma_port_space port_space;
/* What both ends offer. */
extern struct rdma_conn_param terms;
/* Of the latest event. */
extern struct rdma_cm_event latest;

/* The device's is $CASE_ADDR, or else loopback. The port is in network order. */
struct sockaddr *address_with(uint16_t network_port);
struct rdma_cm_id *make_id(void);
/* Returns the port. */
uint16_t start_listener(void);
/* Makes `active`, with a route. */
void resolve(uint16_t network_port);
void give_qp(struct rdma_cm_id *id, struct end *end);

/* Each takes and acknowledges the next event. */
void expect_event(struct rdma_cm_id *id, enum rdma_cm_event_type type);
void note_event(struct rdma_cm_id *id);

/* Each step takes those before it. */
void dial(void);
void take_request(void);
void establish(void);

#endif
