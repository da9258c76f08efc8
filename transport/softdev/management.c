#include "transport/softdev/management.h"

#include "transport/softdev/qp.h"

#define FIRST_FREE_PORT 32768
#define FREE_PORTS 28232

void vs_soft_manage(const struct vs_manager *manager, struct vs_local_port *port)
{
	vs_lock();
	vs_nic.manager = manager;
	*port = (struct vs_local_port){ .node = vs_nic.id,
					.iwarp = vs_fabric->iwarp,
					.gid = vs_port_gid(),
					.mtu = vs_port_mtu(),
					.max_rd_atomic = (uint8_t)vs_nic.limits.max_qp_rd_atom,
					.timeout_ns = vs_nic.limits.cm_timeout_ms * VS_MS };
	vs_leave();
}

void vs_deliver_management(const struct vs_header *header, const void *payload)
{
	if (vs_nic.manager && header->key == vs_nic.id)
		vs_nic.manager->receive(payload);
}

void vs_run_manager(uint64_t now)
{
	if (vs_nic.manager)
		vs_nic.manager->tick(now);
}

void vs_soft_lock(void)
{
	vs_lock();
}

void vs_soft_unlock(void)
{
	vs_leave();
}

void vs_soft_send(vs_node_id to, const void *message, uint32_t size)
{
	vs_send_surely(vs_peer_of(to),
		       &(struct vs_header){ .type = VS_MANAGEMENT, .size = size, .key = to },
		       message);
}

bool vs_soft_is_live(vs_node_id node)
{
	/* A dead node's last words come first. */
	return vs_is_live(node) || vs_has_unread(node);
}

bool vs_soft_port_is_down(void)
{
	return vs_nic.port_down;
}

void vs_soft_tick_by(uint64_t time)
{
	vs_set_alarm(time);
}

void vs_soft_listen(void)
{
	if (vs_nic.id)
		vs_prepare_to_block();
}

uint32_t vs_soft_serial(void)
{
	uint32_t serial = ++vs_fabric->serial;

	return serial ? serial : ++vs_fabric->serial;
}

static bool take_port(unsigned space, uint16_t port)
{
	_Atomic vs_node_id *entry = &vs_fabric->ports[space][port];
	vs_node_id owner = *entry;

	return !vs_is_live(owner) && atomic_compare_exchange_strong(entry, &owner, vs_nic.id);
}

uint16_t vs_soft_bind(unsigned space, uint16_t port)
{
	if (port)
		return take_port(space, port) ? port : 0;
	for (unsigned tries = 0; tries < FREE_PORTS; tries++) {
		port = FIRST_FREE_PORT + vs_fabric->last_port++ % FREE_PORTS;
		if (take_port(space, port))
			return port;
	}
	return 0;
}

void vs_soft_unbind(unsigned space, uint16_t port)
{
	vs_fabric->ports[space][port] = 0;
}

static vs_node_id if_live(vs_node_id node)
{
	return vs_is_live(node) ? node : 0;
}

vs_node_id vs_soft_port_owner(unsigned space, uint16_t port)
{
	return if_live(vs_fabric->ports[space][port]);
}

void vs_soft_note_listener(unsigned space, uint16_t port)
{
	vs_fabric->last_listeners[space][port] = vs_nic.id;
}

vs_node_id vs_soft_last_listener(unsigned space, uint16_t port)
{
	return if_live(vs_fabric->last_listeners[space][port]);
}

void vs_soft_set_qp(uint32_t qpn, const struct ibv_qp_attr *attr, int mask)
{
	struct vs_qp *qp = vs_find_qp(qpn);

	if (qp)
		vs_apply_qp_attr(qp, attr, mask);
}

enum ibv_qp_state vs_soft_qp_state(uint32_t qpn)
{
	const struct vs_qp *qp = vs_find_qp(qpn);

	return qp ? qp->attr.qp_state : IBV_QPS_UNKNOWN;
}
