/* The short way in: from a name to a synchronous id that is ready to listen or connect. */
#include "transport/softdev/cm/cm.h"

#include <netdb.h>
#include <stdlib.h>

#define RESOLVE_MS 2000

struct answer {
	struct rdma_addrinfo info;
	union vs_address source, destination;
};

/* Leaves an address that is set already, or one that is unusable. */
static void offer(struct sockaddr **field, socklen_t *size, union vs_address *store,
		  const struct sockaddr *address)
{
	if (*field || !vs_address_size(address))
		return;
	*size = vs_address_size(address);
	*field = memcpy(store, address, *size);
}

static int look_up(struct answer *answer, const char *node, const char *service)
{
	struct rdma_addrinfo *info = &answer->info;
	struct addrinfo *found;
	struct addrinfo hints = {
		.ai_flags = (info->ai_flags & RAI_PASSIVE ? AI_PASSIVE : 0) |
			    (info->ai_flags & RAI_NUMERICHOST ? AI_NUMERICHOST : 0),
		.ai_family = info->ai_family,
		.ai_socktype = info->ai_qp_type == IBV_QPT_UD ? SOCK_DGRAM : SOCK_STREAM,
	};
	int error = getaddrinfo(node, service, &hints, &found);

	if (error)
		return error;
	if (info->ai_flags & RAI_PASSIVE)
		offer(&info->ai_src_addr, &info->ai_src_len, &answer->source, found->ai_addr);
	else
		offer(&info->ai_dst_addr, &info->ai_dst_len, &answer->destination, found->ai_addr);
	info->ai_family = found->ai_family;
	freeaddrinfo(found);
	return 0;
}

int rdma_getaddrinfo(const char *node, const char *service, const struct rdma_addrinfo *hints,
		     struct rdma_addrinfo **result)
{
	static const struct rdma_addrinfo none;
	struct rdma_addrinfo *info;
	struct answer *answer;
	bool datagram;
	int error;

	if (!node && !service && !hints)
		return rdma_seterrno(EINVAL);
	answer = vs_start_cm() ? NULL : calloc(1, sizeof(*answer));
	if (!answer)
		return -1;
	if (!hints)
		hints = &none;
	datagram = hints->ai_qp_type == IBV_QPT_UD || hints->ai_port_space == RDMA_PS_UDP;
	info = &answer->info;
	*info = (struct rdma_addrinfo){ .ai_flags = hints->ai_flags,
					.ai_family = hints->ai_family,
					.ai_qp_type = datagram ? IBV_QPT_UD : IBV_QPT_RC,
					.ai_port_space = datagram ? RDMA_PS_UDP : RDMA_PS_TCP };
	if (hints->ai_qp_type)
		info->ai_qp_type = hints->ai_qp_type;
	if (hints->ai_port_space)
		info->ai_port_space = hints->ai_port_space;
	error = node || service ? look_up(answer, node, service) : 0;
	if (error) {
		free(answer);
		return error;
	}
	if (hints->ai_src_len)
		offer(&info->ai_src_addr, &info->ai_src_len, &answer->source, hints->ai_src_addr);
	if (hints->ai_dst_len)
		offer(&info->ai_dst_addr, &info->ai_dst_len, &answer->destination,
		      hints->ai_dst_addr);
	*result = info;
	return 0;
}

void rdma_freeaddrinfo(struct rdma_addrinfo *info)
{
	for (struct rdma_addrinfo *next; info; info = next) {
		next = info->ai_next;
		free(info);
	}
}

static int prepare_listener(struct rdma_cm_id *id, const struct rdma_addrinfo *info,
			    struct ibv_pd *pd, const struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_init_attr **kept = &vs_id_of(id)->qp_for_requests;

	if (rdma_bind_addr(id, info->ai_src_addr))
		return -1;
	if (pd)
		id->pd = pd;
	if (!attr)
		return 0;
	*kept = malloc(sizeof(**kept));
	if (!*kept)
		return -1;
	**kept = *attr;
	return 0;
}

int rdma_create_ep(struct rdma_cm_id **result, struct rdma_addrinfo *info, struct ibv_pd *pd,
		   struct ibv_qp_init_attr *attr)
{
	struct rdma_cm_id *id;
	bool failed;
	int error;

	if (rdma_create_id(NULL, &id, NULL, (enum rdma_port_space)info->ai_port_space))
		return -1;
	if (attr)
		attr->qp_type = (enum ibv_qp_type)info->ai_qp_type;
	if (info->ai_flags & RAI_PASSIVE)
		failed = prepare_listener(id, info, pd, attr);
	else
		failed = rdma_resolve_addr(id, info->ai_src_addr, info->ai_dst_addr, RESOLVE_MS) ||
			 rdma_resolve_route(id, RESOLVE_MS) ||
			 (attr && rdma_create_qp(id, pd, attr));
	if (!failed) {
		*result = id;
		return 0;
	}
	error = errno;
	rdma_destroy_ep(id);
	errno = error;
	return -1;
}

void rdma_destroy_ep(struct rdma_cm_id *id)
{
	if (id->qp)
		rdma_destroy_qp(id);
	if (id->srq)
		rdma_destroy_srq(id);
	rdma_destroy_id(id);
}
