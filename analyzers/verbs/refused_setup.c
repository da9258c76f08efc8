/* setup-rejected: why an object could not be made, or a QP not be moved on. */
#include "analyzers/verbs/refused.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

/* Each check gives the finding its kind, advice and reason, unless an earlier one has. */
#define BECAUSE(id, hint, ...) \
	because(finding, VS_SETUP_##id, hint, vs_text(finding->pool, __VA_ARGS__))
#define LIMIT(what, asked, name) check_limit(finding, what, asked, #name, device->name)

static void because(struct vs_node *finding, enum vs_kind kind, const char *advice, const char *why)
{
	if (finding->kind)
		return;
	finding->kind = kind;
	finding->advice = advice;
	finding->summary = why;
}

static void check_limit(struct vs_node *finding, const char *what, int64_t asked, const char *name,
			int64_t most)
{
	if (most > 0 && asked > most)
		BECAUSE(CAPACITY, "stay within the limits that ibv_query_device gives",
			"%s is %" PRId64 ", and the device's %s is %" PRId64, what, asked, name,
			most);
}

static const struct vs_ev_device_open *limits_of(const struct vs_refusal *refusal, uint32_t context)
{
	static const struct vs_ev_device_open unknown;
	const struct vs_device *device =
		vs_map_get(&vs_verbs(refusal->at.process)->devices, VS_KEY(context));

	return device ? &device->limits : &unknown;
}

static void check_qp(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_ev_qp_create *asked = &refusal->as.qp_create;
	const struct vs_ev_device_open *device = limits_of(refusal, asked->context);

	LIMIT("max_send_wr", asked->asked_send_wr, max_qp_wr);
	LIMIT("max_recv_wr", asked->srq ? 0 : asked->asked_recv_wr, max_qp_wr);
	LIMIT("max_send_sge", asked->asked_send_sge, max_sge);
	LIMIT("max_recv_sge", asked->srq ? 0 : asked->asked_recv_sge, max_sge);
	if (!asked->send_cq || !asked->recv_cq)
		BECAUSE(ATTRIBUTES, "give it send_cq and recv_cq", "it lacks a CQ");
	/* No query gives this limit. */
	if (asked->asked_inline && refusal->error == EINVAL)
		because(finding, VS_SETUP_CAPACITY,
			vs_text(finding->pool, "try a max_inline_data below %u",
				asked->asked_inline),
			NULL);
}

static void check_qp_count(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_ev_device_open *device = limits_of(refusal, refusal->as.qp_create.context);
	int64_t count = 1;

	VS_EACH_QP(qp, refusal->at.process)
		count += qp->destroyed > refusal->at.time;
	LIMIT("the number of QPs", count, max_qp);
}

static bool is_no_route(int error)
{
	return error == ETIMEDOUT || error == ENETUNREACH || error == EHOSTUNREACH ||
	       error == ENODEV || error == EADDRNOTAVAIL;
}

static bool is_ipv4(const char *gid)
{
	return !strncmp(gid, "::ffff:", 7);
}

static const char *gid_advice(struct vs_pool *pool, const struct vs_port *port, const char *dgid)
{
	const struct vs_gid *best = NULL;

	VS_EACH(gid, port->gids)
		if (is_ipv4(gid->text) == is_ipv4(dgid) &&
		    (!best || (gid->type == VS_GID_ROCE_V2 && best->type != VS_GID_ROCE_V2)))
			best = gid;
	return best ? vs_text(pool, "use GID index %u (%s)", best->index, best->text)
		    : "give the interface an address of the peer's family";
}

static void check_address(struct vs_node *finding, const struct vs_refusal *refusal,
			  const struct vs_port *port)
{
	const struct vs_address *to = &refusal->address;
	const char *advice =
		port && to->is_global ? gid_advice(finding->pool, port, to->dgid) : NULL;

	if (port && port->link_layer == IBV_LINK_LAYER_ETHERNET && !to->is_global)
		BECAUSE(ATTRIBUTES, "set is_global, grh.dgid and grh.sgid_index",
			"the port is RoCE, and the address has no GID");
	if (advice && (!*to->sgid || !strcmp(to->sgid, "::")))
		BECAUSE(ATTRIBUTES, advice, "the port has no GID at index %u", to->sgid_index);
	if (advice && is_ipv4(to->sgid) != is_ipv4(to->dgid))
		because(finding,
			is_no_route(refusal->error) ? VS_SETUP_UNREACHABLE : VS_SETUP_ATTRIBUTES,
			advice,
			vs_text(finding->pool, "GID index %u (%s) cannot reach %s", to->sgid_index,
				to->sgid, to->dgid));
	if (is_no_route(refusal->error))
		BECAUSE(UNREACHABLE,
			"check the peer's GID, and that its address can be pinged from this "
			"interface",
			"nothing answers at %s", vs_address_text(finding->pool, to));
}

/* From ibv_modify_qp(3). */
static const char *missing_attributes(struct vs_pool *pool, uint8_t type, uint8_t to, uint32_t mask)
{
	enum { RC = 1 << IBV_QPT_RC, UC = 1 << IBV_QPT_UC, UD = 1 << IBV_QPT_UD };
#define NEEDS(state, types, flag) \
	{ \
		IBV_QPS_##state, types, IBV_QP_##flag, "IBV_QP_" #flag \
	}
	static const struct {
		uint8_t state, types;
		uint32_t flag;
		const char *name;
	} needs[] = {
		NEEDS(INIT, RC | UC | UD, PKEY_INDEX),
		NEEDS(INIT, RC | UC | UD, PORT),
		NEEDS(INIT, RC | UC, ACCESS_FLAGS),
		NEEDS(INIT, UD, QKEY),
		NEEDS(RTR, RC | UC, AV),
		NEEDS(RTR, RC | UC, PATH_MTU),
		NEEDS(RTR, RC | UC, DEST_QPN),
		NEEDS(RTR, RC | UC, RQ_PSN),
		NEEDS(RTR, RC, MAX_DEST_RD_ATOMIC),
		NEEDS(RTR, RC, MIN_RNR_TIMER),
		NEEDS(RTS, RC | UC | UD, SQ_PSN),
		NEEDS(RTS, RC, MAX_QP_RD_ATOMIC),
		NEEDS(RTS, RC, RETRY_CNT),
		NEEDS(RTS, RC, RNR_RETRY),
		NEEDS(RTS, RC, TIMEOUT),
	};
	const char *missing = NULL;

	for (size_t i = 0; type <= IBV_QPT_UD && i < VS_COUNT(needs); i++)
		if (needs[i].state == to && needs[i].types & 1 << type && !(mask & needs[i].flag))
			missing = vs_join(pool, missing, " and ", needs[i].name);
	return missing;
}

static void check_transition(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_ev_qp_modify *asked = &refusal->as.qp_modify;
	const struct vs_qp *qp = refusal->qp;
	const struct vs_ev_device_open *device =
		qp->device ? &qp->device->limits : limits_of(refusal, 0);
	uint8_t from = refusal->qp_state, to = asked->mask & IBV_QP_STATE ? asked->state : from;
	const char *missing = missing_attributes(finding->pool, qp->type, to, asked->mask);
	const struct vs_port *port = vs_port_of(qp);

	if (to != from + 1 && (to != from || to == IBV_QPS_RTR) && from != IBV_QPS_SQD &&
	    from != IBV_QPS_SQE)
		BECAUSE(ATTRIBUTES, "go through RESET, INIT, RTR and RTS, in that order",
			"no QP can go from %s to %s", vs_qp_state_name(from), vs_qp_state_name(to));
	if (to == from + 1 && missing)
		BECAUSE(ATTRIBUTES, "give every attribute that ibv_modify_qp(3) lists for it",
			"the way to %s needs %s in the mask", vs_qp_state_name(to), missing);
	LIMIT("max_rd_atomic", asked->max_rd_atomic, max_qp_init_rd_atom);
	LIMIT("max_dest_rd_atomic", asked->max_dest_rd_atomic, max_qp_rd_atom);
	if (asked->mask & IBV_QP_PORT && device->ports &&
	    (!asked->port || asked->port > device->ports))
		BECAUSE(ATTRIBUTES,
			vs_text(finding->pool, "use a port from 1 to %u", device->ports),
			"the device has no port %u", asked->port);
	if (asked->mask & IBV_QP_AV)
		check_address(finding, refusal, port);
	if (port && port->mtu && asked->path_mtu > port->mtu)
		BECAUSE(ATTRIBUTES, "use the smaller of the two ports' active MTUs",
			"path_mtu is %u, and the port's MTU %u", asked->path_mtu, port->mtu);
}

static void check_handle(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_device *device =
		vs_device_of_pd(refusal->at.process, refusal->as.ah_create.pd);

	check_address(finding, refusal,
		      device ? vs_map_get(&device->ports, VS_KEY(refusal->as.ah_create.ah_port))
			     : NULL);
}

/* The CM's own header takes 36 bytes of a request, unless the program fills that in itself. */
static void check_cm_call(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_ev_cm_call *asked = &refusal->as.cm_call;
	const struct vs_device *device =
		vs_map_get(&vs_verbs(refusal->at.process)->devices, VS_KEY(asked->context));
	bool is_datagram = asked->port_space == RDMA_PS_UDP || asked->port_space == RDMA_PS_IPOIB;
	unsigned most = is_datagram ? 136 : asked->function == VS_CM_accept ? 196 : 148;

	if (asked->function == VS_CM_connect)
		most = is_datagram ? 180 : 56;
	if (refusal->error == EINVAL && asked->private_data_len > most && !vs_is_iwarp(device))
		BECAUSE(CAPACITY, "send less private data, and the rest once the connection is up",
			"its private data has %u bytes, and the limit is %u",
			asked->private_data_len, most);
}

static void check_errno(struct vs_node *finding, int error, uint64_t memlock)
{
	if (error == ENOMEM && memlock != RLIM_INFINITY)
		because(finding, VS_SETUP_CAPACITY,
			vs_text(finding->pool,
				"queues are locked memory, and ulimit -l is %" PRIu64
				" KiB: raise it, or make fewer and smaller ones",
				memlock / 1024),
			NULL);
	if (error == ENOMEM || error == ENOSPC || error == EMFILE || error == EAGAIN)
		because(finding, VS_SETUP_CAPACITY,
			"make fewer or smaller objects; all processes of a host share the device's "
			"limits",
			NULL);
	if (is_no_route(error))
		because(finding, VS_SETUP_UNREACHABLE,
			"check that the address is one of an RDMA device", NULL);
	because(finding, VS_SETUP_ATTRIBUTES,
		error == EADDRINUSE
			? "another listener has that port; bind to port 0 and announce the result"
			: "compare its arguments, which 'verbscope replay' shows, with the manual "
			  "page",
		NULL);
}

void vs_word_refused_set_up(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_ev_device_open *device;

	if (refusal->id == VS_EV_qp_create) {
		check_qp(finding, refusal);
	} else if (refusal->id == VS_EV_cq_create) {
		device = limits_of(refusal, refusal->as.cq_create.context);
		LIMIT("cqe", refusal->as.cq_create.asked_cqe, max_cqe);
	} else if (refusal->id == VS_EV_srq_create) {
		device = limits_of(refusal, refusal->as.srq_create.context);
		LIMIT("max_wr", refusal->as.srq_create.asked_wr, max_srq_wr);
		LIMIT("max_sge", refusal->as.srq_create.asked_sge, max_srq_sge);
	} else if (refusal->id == VS_EV_qp_modify && refusal->qp) {
		check_transition(finding, refusal);
	} else if (refusal->id == VS_EV_ah_create) {
		check_handle(finding, refusal);
	} else if (refusal->id == VS_EV_cm_call) {
		check_cm_call(finding, refusal);
	}
	if (!finding->summary && vs_word_leak(finding, refusal))
		return;
	if (refusal->id == VS_EV_qp_create)
		check_qp_count(finding, refusal);
	check_errno(finding, refusal->error, refusal->at.process->memlock);
	vs_doubt(finding, !finding->summary);
	VS_SAY(finding, "%s failed on %s: %s", refusal->call,
	       refusal->qp ? VS_END_NAME(finding, refusal) : refusal->at.process->name,
	       finding->summary ?: strerror(refusal->error));
}
