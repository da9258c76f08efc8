/*
 * Addresses and routes. Every address of this host leads to the device, and no other does. Ports
 * are the fabric's own, so two runs can use the same one.
 */
#include "base/clock.h"
#include "transport/softdev/cm/cm.h"

#include <unistd.h>

#define EXACTLY 2 /* a path record's selector */

socklen_t vs_address_size(const struct sockaddr *address)
{
	switch (address ? address->sa_family : AF_UNSPEC) {
	case AF_INET:
		return sizeof(struct sockaddr_in);
	case AF_INET6:
		return sizeof(struct sockaddr_in6);
	default:
		return 0;
	}
}

static union vs_address copy_of(const struct sockaddr *address)
{
	union vs_address copy;

	memset(&copy, 0, sizeof(copy));
	memcpy(&copy, address, vs_address_size(address));
	return copy;
}

static bool is_wildcard(const union vs_address *address)
{
	return address->any.sa_family == AF_INET ? !address->v4.sin_addr.s_addr
						 : IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr);
}

/* The port lies at the same place in both families. Binding sends nothing. */
static bool is_local(union vs_address address)
{
	int fd = socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool local;

	if (fd < 0)
		return false;
	address.v4.sin_port = 0;
	local = !bind(fd, &address.any, vs_address_size(&address.any));
	close(fd);
	return local;
}

bool vs_accepts(const struct vs_id *listener, const union vs_address *destination)
{
	union vs_address own = copy_of(&listener->id.route.addr.src_addr);

	if (own.any.sa_family != destination->any.sa_family)
		return own.any.sa_family == AF_INET6 && is_wildcard(&own) && !listener->v6_only;
	if (is_wildcard(&own))
		return true;
	return own.any.sa_family == AF_INET
		       ? own.v4.sin_addr.s_addr == destination->v4.sin_addr.s_addr
		       : IN6_ARE_ADDR_EQUAL(&own.v6.sin6_addr, &destination->v6.sin6_addr);
}

static void set_source(struct vs_id *id, union vs_address address)
{
	address.v4.sin_port = htobe16(id->port);
	memcpy(&id->id.route.addr.src_storage, &address, sizeof(address));
	if (!is_wildcard(&address))
		vs_attach_to_device(id);
}

static int bind_to(struct vs_id *id, union vs_address address)
{
	if (!is_wildcard(&address) && !is_local(address))
		return rdma_seterrno(EADDRNOTAVAIL);
	vs_soft_lock();
	if (id->state != VS_IDLE)
		return vs_unlock_with(EINVAL);
	id->port = vs_soft_bind(vs_is_datagram(id), be16toh(address.v4.sin_port));
	if (!id->port)
		return vs_unlock_with(address.v4.sin_port ? EADDRINUSE : EADDRNOTAVAIL);
	set_source(id, address);
	id->state = VS_BOUND;
	return vs_unlock_with(0);
}

static int bind_anywhere(struct vs_id *id, sa_family_t family)
{
	return bind_to(id, (union vs_address){ .v6.sin6_family = family });
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *address)
{
	if (!vs_address_size(address))
		return rdma_seterrno(address ? EAFNOSUPPORT : EINVAL);
	return bind_to(vs_id_of(id), copy_of(address));
}

int rdma_listen(struct rdma_cm_id *outer, int backlog)
{
	struct vs_id *id = vs_id_of(outer);

	if (id->state == VS_IDLE && bind_anywhere(id, AF_INET))
		return -1;
	vs_soft_lock();
	if (id->state != VS_BOUND)
		return vs_unlock_with(EINVAL);
	/* A request that has arrived by now found no listener. */
	vs_soft_listen();
	id->state = VS_LISTENING;
	vs_soft_note_listener(vs_is_datagram(id), id->port);
	vs_retry_held_requests(vs_now());
	return vs_unlock_with(0);
}

/* A wildcard destination means this host. */
static union vs_address destination_of(const struct sockaddr *address)
{
	union vs_address to = copy_of(address);

	if (is_wildcard(&to) && to.any.sa_family == AF_INET)
		to.v4.sin_addr.s_addr = htobe32(INADDR_LOOPBACK);
	else if (is_wildcard(&to))
		to.v6.sin6_addr = in6addr_loopback;
	return to;
}

int rdma_resolve_addr(struct rdma_cm_id *outer, struct sockaddr *source,
		      struct sockaddr *destination, int timeout_ms)
{
	struct vs_id *id = vs_id_of(outer);
	union vs_address from, to;
	bool local;

	if (!vs_address_size(destination))
		return rdma_seterrno(destination ? EAFNOSUPPORT : EINVAL);
	to = destination_of(destination);
	if (id->state == VS_IDLE && (vs_address_size(source) ? bind_to(id, copy_of(source))
							     : bind_anywhere(id, to.any.sa_family)))
		return -1;
	local = is_local(to);
	vs_soft_lock();
	from = copy_of(&outer->route.addr.src_addr);
	if (id->state != VS_BOUND || from.any.sa_family != to.any.sa_family)
		return vs_unlock_with(EINVAL);
	memcpy(&outer->route.addr.dst_storage, &to, sizeof(to));
	if (!local || vs_soft_port_is_down()) {
		vs_report(id, RDMA_CM_EVENT_ADDR_ERROR, local ? -ENETDOWN : -EHOSTUNREACH, NULL);
	} else {
		set_source(id, is_wildcard(&from) ? to : from);
		id->state = VS_ADDRESSED;
		vs_report(id, RDMA_CM_EVENT_ADDR_RESOLVED, 0, NULL);
	}
	vs_soft_unlock();
	return vs_finish_call(id);
}

void vs_find_path(struct vs_id *id)
{
	if (vs_cm.port.iwarp)
		return;
	id->path = (struct ibv_sa_path_rec){ .dgid = vs_cm.port.gid,
					     .sgid = vs_cm.port.gid,
					     .dlid = htobe16(VS_LID),
					     .slid = htobe16(VS_LID),
					     .reversible = 1,
					     .numb_path = 1,
					     .pkey = VS_PKEY,
					     .mtu_selector = EXACTLY,
					     .mtu = id->mine.mtu,
					     .rate_selector = EXACTLY,
					     .rate = IBV_RATE_100_GBPS,
					     .packet_life_time_selector = EXACTLY,
					     .packet_life_time = VS_ACK_TIMEOUT - 1 };
	id->id.route.path_rec = &id->path;
	id->id.route.num_paths = 1;
}

int rdma_resolve_route(struct rdma_cm_id *outer, int timeout_ms)
{
	struct vs_id *id = vs_id_of(outer);

	vs_soft_lock();
	if (id->state != VS_ADDRESSED)
		return vs_unlock_with(EINVAL);
	if (vs_soft_port_is_down()) {
		vs_report(id, RDMA_CM_EVENT_ROUTE_ERROR, -ETIMEDOUT, NULL);
	} else {
		vs_find_path(id);
		id->state = VS_ROUTED;
		vs_report(id, RDMA_CM_EVENT_ROUTE_RESOLVED, 0, NULL);
	}
	vs_soft_unlock();
	return vs_finish_call(id);
}

__be16 rdma_get_src_port(struct rdma_cm_id *id)
{
	return id->route.addr.src_sin.sin_port;
}

__be16 rdma_get_dst_port(struct rdma_cm_id *id)
{
	return id->route.addr.dst_sin.sin_port;
}
