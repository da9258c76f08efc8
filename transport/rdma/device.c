/* Chooses a port, and makes the objects that all connections share. */
#include "base/environment.h"
#include "transport/rdma/net.h"

#include <fcntl.h>

/* Credit packets take no credit, and a peer can have this many under way. */
#define CREDIT_PACKETS 2

/* It came with rdma-core 35, and the tarball's MPI also meets older ones. */
#pragma weak ibv_is_fork_initialized

static struct ibv_context **cm_devices;

static bool try_ports(struct ibv_context *context)
{
	struct vs_settings *settings = &vs_net.settings;

	if (!context || ibv_query_device(context, &vs_net.device) || !vs_net.device.max_srq)
		return false;
	for (int port = 1; port <= vs_net.device.phys_port_cnt; port++)
		if ((settings->port < 0 || settings->port == port) &&
		    !ibv_query_port(context, port, &vs_net.port) &&
		    vs_net.port.state == IBV_PORT_ACTIVE) {
			settings->port = port;
			return true;
		}
	return false;
}

static struct ibv_context *open_first_fit(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	const char *wanted = vs_net.settings.device;
	struct ibv_context *context = NULL;

	for (struct ibv_device **each = devices; each && *each && !context; each++) {
		if (*wanted && strcmp(wanted, ibv_get_device_name(*each)))
			continue;
		context = ibv_open_device(*each);
		if (!try_ports(context) && context) {
			ibv_close_device(context);
			context = NULL;
		}
	}
	if (devices)
		ibv_free_device_list(devices);
	if (!context && *wanted)
		VS_DIE(VS_ENV_MPI_DEVICE "=%s names no active port", getenv(VS_ENV_MPI_DEVICE));
	if (!context)
		VS_DIE("this host has no RDMA device with an active port and SRQs; "
		       "verbscope-mpirun and `verbscope soft` provide a software one");
	return context;
}

/* librdmacm makes QPs only on the contexts that it has opened itself. */
static struct ibv_context *trade_for_cm(struct ibv_context *own)
{
	struct ibv_context **each = cm_devices = VS_NEED(rdma_get_devices, NULL);

	while (*each && strcmp((*each)->device->name, own->device->name))
		each++;
	if (!*each)
		VS_DIE("librdmacm does not know %s", own->device->name);
	ibv_close_device(own);
	return *each;
}

/* Routable RoCE v2 with an IPv4 address is what sites configure; a link-local GID is a leftover. */
static int merit_of(const struct ibv_gid_entry *entry)
{
	const struct in6_addr *address = (const struct in6_addr *)entry->gid.raw;

	return 1 + 4 * !IN6_IS_ADDR_LINKLOCAL(address) +
	       2 * (entry->gid_type == IBV_GID_TYPE_ROCE_V2) + IN6_IS_ADDR_V4MAPPED(address);
}

static void choose_gid(void)
{
	struct vs_settings *settings = &vs_net.settings;
	bool is_roce = vs_net.port.link_layer == IBV_LINK_LAYER_ETHERNET;
	struct ibv_gid_entry entry;
	int best = 0, index = 0;

	for (int i = 0; is_roce && i < vs_net.port.gid_tbl_len; i++)
		if (!ibv_query_gid_ex(vs_net.context, settings->port, i, &entry, 0) &&
		    merit_of(&entry) > best) {
			best = merit_of(&entry);
			index = i;
		}
	if (settings->gid_index < 0)
		settings->gid_index = index;
	if (ibv_query_gid(vs_net.context, settings->port, settings->gid_index, &vs_net.gid))
		VS_DIE("%s has no GID at index %d", vs_net.context->device->name,
		       settings->gid_index);
}

/* iWARP does not retry a packet that finds no receive, so all that may be under way must fit. */
static void fit_credits_to_receives(struct vs_settings *settings)
{
	uint32_t each = settings->receives / (uint32_t)MAX(vs_boot.size - 1, 1);

	if (each <= CREDIT_PACKETS)
		VS_DIE("on iWARP, %d ranks need " VS_ENV_MPI_RECEIVES "=%d or more", vs_boot.size,
		       (CREDIT_PACKETS + 1) * (vs_boot.size - 1));
	/* An eighth is left for other jobs. */
	settings->credits = MIN(settings->credits,
				MAX(each - (each + 7) / 8, CREDIT_PACKETS + 1) - CREDIT_PACKETS);
}

/* There, a process of another job gets one credit, out of the receives that our own job leaves. */
uint32_t vs_credits_for(const struct vs_link *link, const struct vs_card *card)
{
	const struct vs_settings *settings = &vs_net.settings;
	uint32_t needed = (uint32_t)(vs_boot.size - 1) * (settings->credits + CREDIT_PACKETS);

	if (!vs_net.is_iwarp || link->peer < vs_boot.size)
		return MIN(settings->credits, card->credits);
	for (int peer = vs_boot.size; peer < vs_net_peers(); peer++)
		if (vs_link_to(peer)->is_used || !vs_link_to(peer)->disconnects_heard)
			needed += 1 + CREDIT_PACKETS;
	if (needed > settings->receives)
		VS_DIE("on iWARP, meeting %s needs %u receives; raise " VS_ENV_MPI_RECEIVES
		       ", or lower " VS_ENV_MPI_CREDITS,
		       link->title, needed);
	return 1;
}

static void fit_to_device(struct vs_settings *settings)
{
	uint32_t entries = (uint32_t)MAX(vs_net.device.max_cqe - VS_HELLOS, 2);

	settings->receives = MIN(settings->receives, (uint32_t)vs_net.device.max_srq_wr);
	while (settings->receives + settings->sends > entries) {
		settings->receives = (settings->receives + 1) / 2;
		settings->sends = (settings->sends + 1) / 2;
	}
	settings->eager = MIN(settings->eager, vs_net.port.max_msg_sz / 2);
	if (vs_net.is_iwarp)
		fit_credits_to_receives(settings);
}

void vs_open_device(void)
{
	struct vs_settings *settings = &vs_net.settings;
	struct ibv_context *context;

	/* It fails if the program has registered memory already, which is then its own affair. */
	if (!ibv_is_fork_initialized || ibv_is_fork_initialized() == IBV_FORK_DISABLED)
		ibv_fork_init();
	context = open_first_fit();
	vs_net.is_iwarp = context->device->transport_type == IBV_TRANSPORT_IWARP;
	settings->uses_cm |= vs_net.is_iwarp;
	vs_net.context = context = settings->uses_cm ? trade_for_cm(context) : context;
	fcntl(context->async_fd, F_SETFL, O_NONBLOCK);
	choose_gid();
	fit_to_device(settings);
	vs_net.pd = VS_NEED(ibv_alloc_pd, context);
	vs_net.cq =
		VS_NEED(ibv_create_cq, context,
			MIN((int)(settings->receives + settings->sends + VS_HELLOS + VS_CHAINED),
			    vs_net.device.max_cqe),
			NULL, NULL, 0);
	vs_net.srq = VS_NEED(ibv_create_srq, vs_net.pd,
			     &(struct ibv_srq_init_attr){
				     .attr = { .max_wr = settings->receives, .max_sge = 1 } });
}

void vs_close_device(void)
{
	ibv_destroy_srq(vs_net.srq);
	ibv_destroy_cq(vs_net.cq);
	vs_free_buffers();
	ibv_dealloc_pd(vs_net.pd);
	if (cm_devices)
		rdma_free_devices(cm_devices);
	else
		ibv_close_device(vs_net.context);
}
