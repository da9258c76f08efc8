#include "replay/layers/verbs/verbs.h"

#include <stdio.h>
#include <string.h>

bool vs_is_iwarp(const struct vs_device *device)
{
	return device && device->limits.transport == IBV_TRANSPORT_IWARP;
}

const struct vs_gid *vs_find_gid(const struct vs_port *port, const char *gid)
{
	VS_EACH(entry, port->gids)
		if (!strcmp(entry->text, gid))
			return entry;
	return NULL;
}

bool vs_reaches(const struct vs_address *address, const struct vs_port *port)
{
	if (!port)
		return true;
	if (port->link_layer != IBV_LINK_LAYER_ETHERNET &&
	    address->dlid >> (port->lmc & 7) != port->lid >> (port->lmc & 7))
		return false;
	return !address->is_global || !port->gids.len || vs_find_gid(port, address->dgid);
}

struct vs_address vs_make_address(uint16_t dlid, bool is_global, const char *dgid,
				  uint8_t sgid_index, const char *sgid)
{
	struct vs_address address = { .dlid = dlid,
				      .sgid_index = sgid_index,
				      .is_global = is_global };

	snprintf(address.dgid, sizeof(address.dgid), "%s", dgid ? dgid : "");
	snprintf(address.sgid, sizeof(address.sgid), "%s", sgid ? sgid : "");
	return address;
}

void vs_open_device(const struct vs_ev_device_open *open, const struct vs_mark *at)
{
	struct vs_device *device;

	if (!open->context)
		return;
	device = vs_map_ensure(&vs_verbs(at->process)->devices, VS_KEY(open->context),
			       sizeof(*device));
	free(device->name);
	device->name = vs_strdup(open->device);
	device->limits = *open;
	device->limits.device = device->limits.firmware = NULL;
}

static struct vs_port *port_named(const struct vs_mark *at, uint32_t context, uint8_t number)
{
	struct vs_device *device = vs_map_get(&vs_verbs(at->process)->devices, VS_KEY(context));
	struct vs_port *port =
		device ? vs_map_ensure(&device->ports, VS_KEY(number), sizeof(*port)) : NULL;

	if (port) {
		port->device = device;
		port->number = number;
	}
	return port;
}

static void set_state(struct vs_port *port, uint8_t state, const struct vs_mark *at)
{
	bool is_down = state >= IBV_PORT_DOWN && state <= IBV_PORT_ARMED;
	bool was_down = port->down.process && port->back == VS_NEVER;

	port->state = state;
	if (is_down && !was_down) {
		port->down = *at;
		port->down_state = state;
		port->back = VS_NEVER;
	} else if (!is_down && was_down) {
		port->back = at->time;
	}
}

void vs_set_port(const struct vs_ev_port *event, const struct vs_mark *at)
{
	struct vs_port *port = port_named(at, event->context, event->port);

	if (!port)
		return;
	/* A port that is down may forget the address that its peers were given. */
	port->lid = event->lid ?: port->lid;
	port->lmc = event->lmc;
	port->link_layer = event->link_layer;
	port->mtu = event->active_mtu;
	port->max_msg_sz = event->max_msg_sz;
	set_state(port, event->state, at);
	vs_list_lids(at->process, port);
}

void vs_port_event(const struct vs_ev_async_event *event, const struct vs_mark *at)
{
	struct vs_port *port = port_named(at, event->context, event->port);

	if (port)
		set_state(port, event->type == IBV_EVENT_PORT_ERR ? IBV_PORT_DOWN : IBV_PORT_ACTIVE,
			  at);
}

void vs_add_gid(const struct vs_ev_gid *event, const struct vs_mark *at)
{
	struct vs_port *port = port_named(at, event->context, event->port);
	struct vs_gid gid = { .index = event->index, .type = event->type };

	snprintf(gid.text, sizeof(gid.text), "%s", event->gid);
	if (!port)
		return;
	VS_PUSH(port->gids, gid);
	vs_list_gid(at->process, gid.text);
}

static void free_port(void *port)
{
	free(((struct vs_port *)port)->gids.at);
	free(port);
}

void vs_device_free(void *value)
{
	struct vs_device *device = value;

	vs_map_clear(&device->ports, free_port);
	free(device->name);
	free(device);
}
