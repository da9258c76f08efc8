/* The device: finding it, opening it, and what it says of itself. */
#include "transport/softdev/driver.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#undef ibv_query_port

#define WIDTH_4X 2
#define SPEED_EDR 32
#define PHYSICAL_POLLING 2
#define PHYSICAL_LINK_UP 5

VS_EXPORT const char *ibv_get_sysfs_path(void);
VS_EXPORT int ibv_read_sysfs_file(const char *folder, const char *name, char *text, size_t size);

static struct {
	struct ibv_device device;
	void *driver; /* where libmlx5 and libefa look to see whether a device is theirs */
} soft = { .device = { .name = VS_DEVICE, .dev_name = VS_DEVICE_FILE } };

/* Our stand-in for /sys lies beside this library. */
const char *ibv_get_sysfs_path(void)
{
	static char path[PATH_MAX];
	char own[PATH_MAX];
	Dl_info library;

	vs_lock();
	if (!*path && dladdr(&soft, &library)) {
		snprintf(own, sizeof(own), "%s", library.dli_fname);
		snprintf(path, sizeof(path), "%s/sys", dirname(own));
	}
	vs_leave();
	return path;
}

int ibv_read_sysfs_file(const char *folder, const char *name, char *text, size_t size)
{
	char path[PATH_MAX];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	fd = size ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return -1;
	length = read(fd, text, size - 1);
	close(fd);
	if (length > 0 && text[length - 1] == '\n')
		length--;
	if (length >= 0)
		text[length] = '\0';
	return (int)length;
}

struct ibv_device **ibv_get_device_list(int *count)
{
	struct ibv_device *device = &soft.device, **list;
	const char *sysfs = ibv_get_sysfs_path();
	int error;

	if (count)
		*count = 0;
	vs_lock();
	error = -vs_attach_fabric();
	if (!error && !device->node_type) {
		device->node_type = vs_fabric->iwarp ? IBV_NODE_RNIC : IBV_NODE_CA;
		device->transport_type = vs_fabric->iwarp ? IBV_TRANSPORT_IWARP : IBV_TRANSPORT_IB;
		/* UCX looks for the PCI ids two folders up. */
		snprintf(device->ibdev_path, sizeof(device->ibdev_path),
			 "%s/%s/infiniband/" VS_DEVICE, sysfs,
			 vs_fabric->mlx5 ? "devices/mlx5" : "class");
		memcpy(device->dev_path, device->ibdev_path, sizeof(device->dev_path));
	}
	list = vs_leave_with(error) ? NULL : calloc(2, sizeof(*list));
	if (!list)
		return NULL;
	list[0] = device;
	if (count)
		*count = 1;
	return list;
}

bool vs_is_mlx5(const struct ibv_device *device)
{
	return device == &soft.device && vs_fabric->mlx5;
}

void ibv_free_device_list(struct ibv_device **list)
{
	free(list);
}

const char *ibv_get_device_name(struct ibv_device *device)
{
	return device->name;
}

int ibv_get_device_index(struct ibv_device *device)
{
	return 0;
}

__be64 ibv_get_device_guid(struct ibv_device *device)
{
	return vs_port_gid().global.interface_id;
}

static struct ibv_device_attr describe(void)
{
	const struct vs_limits *limits = &vs_nic.limits;
	bool iwarp = vs_fabric->iwarp;

	return (struct ibv_device_attr){
		.fw_ver = VS_VERSION,
		.node_guid = vs_port_gid().global.interface_id,
		.sys_image_guid = vs_port_gid().global.interface_id,
		.max_mr_size = limits->max_mr_size,
		.page_size_cap = (uint64_t)getpagesize(),
		.max_qp = (int)limits->max_qp,
		.max_qp_wr = (int)limits->max_qp_wr,
		.device_cap_flags =
			IBV_DEVICE_CURR_QP_STATE_MOD | IBV_DEVICE_PORT_ACTIVE_EVENT |
			IBV_DEVICE_SYS_IMAGE_GUID | IBV_DEVICE_SRQ_RESIZE |
			(iwarp ? 0 : IBV_DEVICE_RC_RNR_NAK_GEN | IBV_DEVICE_BAD_QKEY_CNTR),
		.max_sge = (int)limits->max_sge,
		.max_sge_rd = iwarp ? 1 : (int)limits->max_sge,
		.max_cq = (int)limits->max_cq,
		.max_cqe = (int)limits->max_cqe,
		.max_mr = (int)limits->max_mr,
		.max_pd = (int)limits->max_pd,
		.max_qp_rd_atom = (int)limits->max_qp_rd_atom,
		.max_res_rd_atom = (int)(limits->max_qp_rd_atom * limits->max_qp),
		.max_qp_init_rd_atom = (int)limits->max_qp_rd_atom,
		.atomic_cap = iwarp ? IBV_ATOMIC_NONE : IBV_ATOMIC_HCA,
		.max_ah = iwarp ? 0 : (int)limits->max_ah,
		.max_srq = (int)limits->max_srq,
		.max_srq_wr = (int)limits->max_srq_wr,
		.max_srq_sge = (int)limits->max_sge,
		.max_pkeys = 1,
		.phys_port_cnt = 1,
	};
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr)
{
	*attr = describe();
	return 0;
}

/* The caller's structure may be older or newer than ours. */
static int hand_over(void *to, size_t room, const void *from, size_t size)
{
	memset(to, 0, room);
	memcpy(to, from, MIN(room, size));
	return 0;
}

static int query_device_ex(struct ibv_context *context,
			   const struct ibv_query_device_ex_input *input,
			   struct ibv_device_attr_ex *attr, size_t size)
{
	struct ibv_device_attr_ex all = { .orig_attr = describe(),
					  .completion_timestamp_mask = UINT64_MAX,
					  .hca_core_clock = VS_SECOND / 1000, /* kHz */
					  .phys_port_cnt_ex = 1 };

	all.device_cap_flags_ex = all.orig_attr.device_cap_flags;
	return input && input->comp_mask ? EINVAL : hand_over(attr, size, &all, sizeof(all));
}

static int query_rt_values(struct ibv_context *context, struct ibv_values_ex *values)
{
	values->comp_mask &= IBV_VALUES_MASK_RAW_CLOCK;
	values->raw_clock = (struct timespec){ .tv_nsec = (long)vs_now() };
	return 0;
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr,
		      size_t size)
{
	bool iwarp = vs_fabric->iwarp;
	struct ibv_port_attr all = {
		.max_mtu = vs_port_mtu(),
		.active_mtu = vs_port_mtu(),
		.gid_tbl_len = 1,
		.port_cap_flags = IBV_PORT_CM_SUP,
		.max_msg_sz = (uint32_t)vs_nic.limits.max_msg_sz,
		.pkey_tbl_len = 1,
		.lid = iwarp ? 0 : VS_LID,
		.sm_lid = iwarp ? 0 : VS_LID,
		.max_vl_num = 1,
		.active_width = WIDTH_4X,
		.active_speed = SPEED_EDR,
		.link_layer = iwarp ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND,
	};

	if (!vs_enter(context))
		return EIO;
	all.state = vs_nic.port_down ? IBV_PORT_DOWN : IBV_PORT_ACTIVE;
	all.phys_state = vs_nic.port_down ? PHYSICAL_POLLING : PHYSICAL_LINK_UP;
	all.qkey_viol_cntr = vs_nic.qkey_violations;
	return vs_leave_with(port == VS_PORT ? hand_over(attr, size, &all, sizeof(all)) : EINVAL);
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *attr)
{
	return query_port(context, port, (struct ibv_port_attr *)attr,
			  offsetof(struct ibv_port_attr, port_cap_flags2));
}

/* The inline verbs answer EOPNOTSUPP for the operations that are left out here. */
struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	int error = device == &soft.device ? -vs_start_nic() : ENODEV;
	struct vs_context *context = error ? NULL : calloc(1, sizeof(*context));

	if (!error)
		error = context ? -vs_open_queue(&context->events) : ENOMEM;
	if (error) {
		free(context);
		return vs_no_object(error);
	}
	context->forks = vs_nic.forks;
	context->verbs = (struct verbs_context){
		.query_port = query_port,
		.query_rt_values = query_rt_values,
		.create_cq_ex = vs_create_cq_ex,
		.query_device_ex = query_device_ex,
		.create_qp_ex = vs_create_qp_ex,
		.sz = sizeof(context->verbs),
		.context = { .device = device,
			     .ops = { .poll_cq = vs_poll_cq,
				      .req_notify_cq = vs_req_notify_cq,
				      .post_srq_recv = vs_post_srq_recv,
				      .post_send = vs_post_send,
				      .post_recv = vs_post_recv },
			     .cmd_fd = -1,
			     .async_fd = context->events.fd,
			     .num_comp_vectors = (int)vs_fabric->cpus,
			     .mutex = PTHREAD_MUTEX_INITIALIZER,
			     .abi_compat = __VERBS_ABI_IS_EXTENDED },
	};
	vs_lock();
	DL_APPEND(vs_nic.contexts, context);
	vs_leave();
	return &context->verbs.context;
}
VS_UNHOOKED(open_device);

/* As with the kernel, what was left behind stops working, and its memory is the program's loss. */
int ibv_close_device(struct ibv_context *outer)
{
	struct vs_context *context = vs_context_of(outer);

	if (!vs_enter(outer))
		return -1;
	vs_release_qps(outer);
	if (vs_nic.driver)
		vs_nic.driver->close(outer);
	vs_release_regions(outer);
	DL_DELETE(vs_nic.contexts, context);
	vs_close_queue(&context->events);
	vs_leave();
	free(context);
	return 0;
}
