#include "record/attach/devices.h"

#include "base/procfs.h"
#include "record/lttng/tracing.h"

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>
#include <rdma/rdma_netlink.h>
#include <unistd.h>

#define DEVICES "/sys/class/infiniband"
#define MAX_DEVICES 64

typedef struct nlattr *attributes[RDMA_NLDEV_ATTR_MAX];

struct inquiry {
	const pid_t *pids;
	size_t count, device_count;
	uint32_t devices[MAX_DEVICES];
};

static uint32_t number_in(struct nlattr *attribute)
{
	if (!attribute)
		return 0;
	return nla_len(attribute) == sizeof(uint8_t) ? nla_get_u8(attribute)
						     : nla_get_u32(attribute);
}

/* "4: ACTIVE". */
static uint8_t state_of_port(const char *device, unsigned port)
{
	char path[PATH_MAX], text[32] = "";

	snprintf(path, sizeof(path), DEVICES "/%s/ports/%u/state", device, port);
	vs_read_small_file(path, text, sizeof(text));
	return (uint8_t)strtoul(text, NULL, 10);
}

static void emit_qp(const struct inquiry *inquiry, const char *device, attributes qp)
{
	uint32_t pid = number_in(qp[RDMA_NLDEV_ATTR_RES_PID]);
	uint32_t port = number_in(qp[RDMA_NLDEV_ATTR_PORT_INDEX]);

	for (size_t i = 0; i < inquiry->count; i++)
		if (pid == (uint32_t)inquiry->pids[i])
			VS_EMIT(kernel_qp, .pid = pid, .device = device, .port = (uint8_t)port,
				.port_state = state_of_port(device, port),
				.qpn = number_in(qp[RDMA_NLDEV_ATTR_RES_LQPN]),
				.dest_qpn = number_in(qp[RDMA_NLDEV_ATTR_RES_RQPN]),
				.state = (uint8_t)number_in(qp[RDMA_NLDEV_ATTR_RES_STATE]));
}

static int hear(struct nl_msg *message, void *data)
{
	struct inquiry *inquiry = data;
	attributes device, qp;
	struct nlattr *entry;
	int left;

	if (nlmsg_parse(nlmsg_hdr(message), 0, device, RDMA_NLDEV_ATTR_MAX - 1, NULL) ||
	    !device[RDMA_NLDEV_ATTR_DEV_NAME])
		return NL_SKIP;
	if (RDMA_NL_GET_OP(nlmsg_hdr(message)->nlmsg_type) == RDMA_NLDEV_CMD_GET &&
	    inquiry->device_count < MAX_DEVICES)
		inquiry->devices[inquiry->device_count++] =
			number_in(device[RDMA_NLDEV_ATTR_DEV_INDEX]);
	if (!device[RDMA_NLDEV_ATTR_RES_QP])
		return NL_OK;
	nla_for_each_nested(entry, device[RDMA_NLDEV_ATTR_RES_QP],
			    left) if (!nla_parse_nested(qp, RDMA_NLDEV_ATTR_MAX - 1, entry, NULL))
		emit_qp(inquiry, nla_get_string(device[RDMA_NLDEV_ATTR_DEV_NAME]), qp);
	return NL_OK;
}

/* `device` may be NULL. */
static void ask(struct nl_sock *socket, int command, const uint32_t *device)
{
	struct nl_msg *message =
		nlmsg_alloc_simple(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), NLM_F_DUMP);

	if (message && (!device || !nla_put_u32(message, RDMA_NLDEV_ATTR_DEV_INDEX, *device)) &&
	    nl_send_auto(socket, message) >= 0)
		nl_recvmsgs_default(socket);
	nlmsg_free(message);
}

void vs_emit_kernel_qps(const pid_t *pids, size_t count)
{
	struct inquiry inquiry = { pids, .count = count };
	/* Else the question would have the kernel load its RDMA modules. */
	struct nl_sock *socket = access(DEVICES, F_OK) ? NULL : nl_socket_alloc();

	if (socket && !nl_connect(socket, NETLINK_RDMA)) {
		nl_socket_disable_auto_ack(socket);
		nl_socket_enable_msg_peek(socket);
		nl_socket_modify_cb(socket, NL_CB_VALID, NL_CB_CUSTOM, hear, &inquiry);
		ask(socket, RDMA_NLDEV_CMD_GET, NULL);
	}
	for (size_t i = 0; i < inquiry.device_count; i++)
		ask(socket, RDMA_NLDEV_CMD_RES_QP_GET, &inquiry.devices[i]);
	nl_socket_free(socket);
}
