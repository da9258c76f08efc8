/*
 * A libibverbs with devices that the lab lacks. $DEVICES is "" for none, "locked" for one that
 * cannot be opened, or the states of an mlx5 adapter's InfiniBand ports, such as "42".
 */
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <string.h>

#undef ibv_query_port

static struct ibv_device device = { .name = "mlx5_0", .dev_name = "uverbs0" };
static struct ibv_context opened = { .device = &device };

static const char *script(void)
{
	return getenv("DEVICES") ?: "";
}

struct ibv_device **ibv_get_device_list(int *count)
{
	static struct ibv_device *list[] = { &device, NULL };

	return list + !*script();
}

void ibv_free_device_list(struct ibv_device **list)
{
}

struct ibv_context *ibv_open_device(struct ibv_device *which)
{
	errno = EACCES;
	return strcmp(script(), "locked") ? &opened : NULL;
}

int ibv_close_device(struct ibv_context *context)
{
	return 0;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attributes)
{
	*attributes = (struct ibv_device_attr){ .fw_ver = "\x1b[2J\xff",
						.phys_port_cnt = strlen(script()) };
	return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port,
		   struct _compat_ibv_port_attr *attributes)
{
	*(struct ibv_port_attr *)attributes = (struct ibv_port_attr){
		.state = script()[port - 1] - '0',
		.link_layer = IBV_LINK_LAYER_INFINIBAND,
		.active_mtu = IBV_MTU_2048,
		.max_mtu = IBV_MTU_4096,
	};
	return 0;
}

int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index,
		      struct ibv_gid_entry *entry, uint32_t flags, size_t size)
{
	return ENODATA;
}
