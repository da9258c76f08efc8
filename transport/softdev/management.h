/*
 * What our librdmacm gets from our libibverbs in place of the kernel: messages between processes,
 * ports, timers, and a way to change a QP that the program and a tracer do not see. All but the
 * first three calls need the lock, which is the adapter's.
 */
#ifndef VS_SOFTDEV_MANAGEMENT_H
#define VS_SOFTDEV_MANAGEMENT_H

#include "transport/softdev/api.h"
#include "transport/softdev/fabric.h"

/* Both are called with the lock, on any thread. */
struct vs_manager {
	void (*receive)(const void *message);
	void (*tick)(uint64_t now);
};

struct vs_local_port {
	vs_node_id node;
	bool iwarp;
	union ibv_gid gid;
	enum ibv_mtu mtu;
	uint8_t max_rd_atomic;
	uint64_t timeout_ns;
};

/* Once the device is open. */
VS_EXPORT void vs_soft_manage(const struct vs_manager *manager, struct vs_local_port *port);
VS_EXPORT void vs_soft_lock(void);
VS_EXPORT void vs_soft_unlock(void);

/* Arrives once and in order, unless the node dies or a fault keeps the path down. */
VS_EXPORT void vs_soft_send(vs_node_id to, const void *message, uint32_t size);
VS_EXPORT bool vs_soft_is_live(vs_node_id node);
VS_EXPORT bool vs_soft_port_is_down(void);
/* Asks for one tick by then. Every tick cancels all such wishes. */
VS_EXPORT void vs_soft_tick_by(uint64_t time);
/* Before sleeping until a message has an effect. */
VS_EXPORT void vs_soft_listen(void);
/* Unique on the fabric, and not 0. */
VS_EXPORT uint32_t vs_soft_serial(void);

/* Takes `port`, or a free one for 0. Returns it, or 0 if it is taken. */
VS_EXPORT uint16_t vs_soft_bind(unsigned space, uint16_t port);
VS_EXPORT void vs_soft_unbind(unsigned space, uint16_t port);
/* 0 if nobody has it. */
VS_EXPORT vs_node_id vs_soft_port_owner(unsigned space, uint16_t port);
VS_EXPORT void vs_soft_note_listener(unsigned space, uint16_t port);
/* Who listened there last, even if no longer. 0 if nobody did, or that process has ended. */
VS_EXPORT vs_node_id vs_soft_last_listener(unsigned space, uint16_t port);

/* Both take the number of one of this process's QPs, and bear with any other. */
VS_EXPORT void vs_soft_set_qp(uint32_t qpn, const struct ibv_qp_attr *attr, int mask);
VS_EXPORT enum ibv_qp_state vs_soft_qp_state(uint32_t qpn);

#endif
