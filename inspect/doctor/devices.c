/* Devices, ports and GIDs, through the libibverbs that a job started from here would load. */
#include "format/layout.h"
#include "inspect/doctor/checkup.h"
#include "tracepoints/schema.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define LIBRARY "libibverbs.so.1"
#define KERNELS_DEVICES "/sys/class/infiniband"
#define WITHOUT \
	"MPI calls are recorded without it, and 'verbscope soft' gives a job a software device"

#define CALLS(X) \
	X(ibv_get_device_list) \
	X(ibv_free_device_list) \
	X(ibv_open_device) \
	X(ibv_close_device) \
	X(ibv_query_device) \
	X(ibv_query_port) \
	X(_ibv_query_gid_ex)

#undef ibv_query_port
#define DECLARE(name) __typeof__ (&(name))(name);
static struct {
	CALLS(DECLARE)
} verbs;

/* Returns NULL, or why it cannot be used. */
static const char *load(struct vs_checkup *checkup)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);
	Dl_info found;

	if (!library)
		return dlerror();
#define FIND(name) \
	verbs.name = (__typeof__(verbs.name))dlsym(library, #name); \
	if (!verbs.name) \
		return dlerror();
	CALLS(FIND)
	if (dladdr((void *)verbs.ibv_open_device, &found))
		json_object_set_new(checkup->document, "verbs_library",
				    vs_json_text(found.dli_fname));
	return NULL;
}

static int mtu_bytes(enum ibv_mtu mtu)
{
	return mtu >= IBV_MTU_256 && mtu <= IBV_MTU_4096 ? 128 << mtu : 0;
}

/* Returns whether one of them has an address beyond the link. */
static bool add_gids(json_t *gids, struct ibv_context *context, uint8_t port, int count)
{
	static const char *const types[] = { [IBV_GID_TYPE_IB] = "IB",
					     [IBV_GID_TYPE_ROCE_V1] = "RoCE v1",
					     [IBV_GID_TYPE_ROCE_V2] = "RoCE v2" };
	bool is_routable = false;

	for (int index = 0; index < count; index++) {
		char text[INET6_ADDRSTRLEN];
		struct ibv_gid_entry entry;
		struct in6_addr address;

		if (verbs._ibv_query_gid_ex(context, port, (uint32_t)index, &entry, 0,
					    sizeof(entry)))
			continue;
		memcpy(&address, entry.gid.raw, sizeof(address));
		is_routable |= !IN6_IS_ADDR_LINKLOCAL(&address);
		json_array_append_new(
			gids, json_pack("{s:i, s:s, s:s}", "index", index, "gid",
					inet_ntop(AF_INET6, &address, text, sizeof(text)), "type",
					entry.gid_type < VS_COUNT(types) ? types[entry.gid_type]
									 : "unknown"));
	}
	return is_routable;
}

static const char *port_fix(const struct ibv_port_attr *port)
{
	if (port->link_layer == IBV_LINK_LAYER_ETHERNET)
		return "bring its network interface up ('rdma link' names it), and check the cable";
	if (port->state == IBV_PORT_INIT || port->state == IBV_PORT_ARMED)
		return "the link is up but not configured: start a subnet manager, such as opensm";
	return "check the cable and the switch's port; a spare port may stay down";
}

static json_t *check_port(struct vs_checkup *checkup, struct ibv_context *context, uint8_t number)
{
	const char *name = vs_text(&checkup->pool, "%s port %u", context->device->name, number);
	struct vs_card *card = &checkup->card;
	struct ibv_port_attr port = { 0 };
	int error = verbs.ibv_query_port(context, number, (struct _compat_ibv_port_attr *)&port);
	const char *state = strrchr(vs_port_state_name(port.state), '_');
	bool is_ethernet = port.link_layer == IBV_LINK_LAYER_ETHERNET;
	json_t *gids = json_array();
	bool is_routable = add_gids(gids, context, number, port.gid_tbl_len);

	state = error || !state ? "UNKNOWN" : state + 1;
	if (port.state != IBV_PORT_ACTIVE) {
		VS_WARN(checkup, "port-down",
			vs_text(&checkup->pool, "%s is not active: its state is %s", name, state),
			port_fix(&port));
	} else {
		card->active_ports += card->active_ports < UINT8_MAX;
		card->mtu = (uint16_t)MIN(card->mtu ?: UINT16_MAX, mtu_bytes(port.active_mtu));
		if (is_ethernet && !is_routable &&
		    context->device->transport_type == IBV_TRANSPORT_IB)
			VS_WARN(checkup, "gid",
				vs_text(&checkup->pool,
					"%s has no GID beyond the link-local ones, so RoCE reaches "
					"no other subnet",
					name),
				"give its network interface an IP address");
	}
	return json_pack("{s:i, s:s, s:s, s:i, s:i, s:i, s:o}", "port", number, "state", state,
			 "link_layer", is_ethernet ? "Ethernet" : "InfiniBand", "lid", port.lid,
			 "active_mtu", mtu_bytes(port.active_mtu), "max_mtu",
			 mtu_bytes(port.max_mtu), "gids", gids);
}

static json_t *check_device(struct vs_checkup *checkup, struct ibv_device *device)
{
	struct ibv_context *context = verbs.ibv_open_device(device);
	struct ibv_device_attr attributes = { 0 };
	int error = context ? verbs.ibv_query_device(context, &attributes) : errno;
	json_t *ports = json_array();

	if (error)
		VS_ERROR(checkup, "device-unusable",
			 vs_text(&checkup->pool, "cannot open %s: %s", device->name,
				 strerror(error)),
			 vs_text(&checkup->pool,
				 "/dev/infiniband/%s must exist and be writable for you; a "
				 "container needs --device /dev/infiniband",
				 device->dev_name));
	for (int number = 1; !error && number <= attributes.phys_port_cnt; number++)
		json_array_append_new(ports, check_port(checkup, context, (uint8_t)number));
	if (context)
		verbs.ibv_close_device(context);
	checkup->card.devices += checkup->card.devices < UINT8_MAX;
	return json_pack(
		"{s:o, s:s, s:s, s:o, s:o}", "name", vs_json_text(device->name), "transport",
		device->transport_type == IBV_TRANSPORT_IWARP ? "iWARP" : "IB", "guid",
		vs_text(&checkup->pool, "0x%016" PRIx64, be64toh(attributes.node_guid)), "firmware",
		vs_json_text(vs_text(&checkup->pool, "%.*s", (int)sizeof(attributes.fw_ver),
				     attributes.fw_ver)),
		"ports", ports);
}

/* `failure` is why the library did not load, or NULL. */
static void explain_absence(struct vs_checkup *checkup, const char *failure)
{
	DIR *folder = opendir(KERNELS_DEVICES);
	const char *name = vs_next_name(folder);
	struct vs_pool *pool = &checkup->pool;

	if (failure)
		vs_add_problem(checkup,
			       (struct vs_problem){
				       "no-libibverbs",
				       vs_text(pool, "cannot use libibverbs: %s", failure),
				       "install rdma-core 32 or later (on Debian, libibverbs1 and "
				       "ibverbs-providers); " WITHOUT,
				       name });
	else if (name)
		VS_ERROR(checkup, "device-unusable",
			 vs_text(pool, "the kernel has the device %s, but libibverbs finds none",
				 name),
			 "install its provider (on Debian, ibverbs-providers) and load the module "
			 "ib_uverbs; a container needs --device /dev/infiniband");
	else
		VS_WARN(checkup, "no-device", "this host has no RDMA device",
			"if it should have one, load its driver and check 'rdma link'; " WITHOUT);
	vs_close_folder(folder);
}

void vs_check_devices(struct vs_checkup *checkup)
{
	json_t *devices = json_array();
	struct ibv_device **list;
	const char *failure;

	json_object_set_new(checkup->document, "verbs_library", json_null());
	json_object_set_new(checkup->document, "devices", devices);
	failure = load(checkup);
	list = failure ? NULL : verbs.ibv_get_device_list(NULL);
	for (struct ibv_device **device = list; device && *device; device++)
		json_array_append_new(devices, check_device(checkup, *device));
	if (list)
		verbs.ibv_free_device_list(list);
	if (!checkup->card.devices)
		explain_absence(checkup, failure);
	else if (!checkup->card.active_ports && !checkup->has_errors)
		VS_ERROR(checkup, "no-active-port",
			 "no port is active, so no RDMA job can run here",
			 "bring one of the ports up");
}
