/* Devices and ports as one process sees them, and the addresses that lead to a port. */
#ifndef VS_REPLAY_LAYERS_VERBS_DEVICES_H
#define VS_REPLAY_LAYERS_VERBS_DEVICES_H

#include "replay/model/job.h"

#include <netinet/in.h>

struct vs_gid {
	char text[INET6_ADDRSTRLEN];
	uint16_t index;
	enum vs_gid_type type;
};

struct vs_port {
	const struct vs_device *device;
	uint8_t number, lmc, link_layer, state;
	uint16_t lid, mtu;
	uint32_t max_msg_sz;
	VS_ARRAY(struct vs_gid) gids;
	/* Its latest time out of service. `back` is VS_NEVER while that lasts. */
	struct vs_mark down;
	uint8_t down_state;
	int64_t back;
};

struct vs_device {
	char *name;
	struct vs_ev_device_open limits; /* without its strings */
	struct vs_map ports;
};

/* Where packets are sent. */
struct vs_address {
	uint16_t dlid;
	uint8_t sgid_index;
	bool is_global;
	char dgid[INET6_ADDRSTRLEN], sgid[INET6_ADDRSTRLEN];
};

/* It hides QP states and numbers from its users. False for NULL. */
bool vs_is_iwarp(const struct vs_device *device);
const struct vs_gid *vs_find_gid(const struct vs_port *port, const char *gid);
/* Whether packets sent to `address` arrive at `port`. True where the trace cannot tell. */
bool vs_reaches(const struct vs_address *address, const struct vs_port *port);

/* From the address fields that several events share. */
#define VS_ADDRESS_OF(event) \
	vs_make_address((event)->dlid, (event)->is_global, (event)->dgid, (event)->sgid_index, \
			(event)->sgid)
struct vs_address vs_make_address(uint16_t dlid, bool is_global, const char *dgid,
				  uint8_t sgid_index, const char *sgid);

/* For the rest of the layer. */
void vs_open_device(const struct vs_ev_device_open *open, const struct vs_mark *at);
void vs_set_port(const struct vs_ev_port *event, const struct vs_mark *at);
void vs_port_event(const struct vs_ev_async_event *event, const struct vs_mark *at);
void vs_add_gid(const struct vs_ev_gid *event, const struct vs_mark *at);
void vs_device_free(void *device);

#endif
