/* setup-rejected: why an object could not be made, or a QP not be moved on. */
#include "analyzers/verbs/refused.h"

#include "tracepoints/schema.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

struct words {
	enum vs_kind kind;
	const char *why, *advice;
};

struct limit {
	const char *what, *name;
	int64_t asked, most;
};

static struct words beyond(struct vs_pool *pool, const struct limit *limits, size_t count)
{
	for (const struct limit *limit = limits; limit < limits + count; limit++)
		if (limit->most > 0 && limit->asked > limit->most)
			return (struct words){
				VS_SETUP_CAPACITY,
				vs_text(pool, "%s is %" PRId64 ", and the device's %s is %" PRId64,
					limit->what, limit->asked, limit->name, limit->most),
				"stay within the limits that ibv_query_device gives"
			};
	return (struct words){ 0 };
}

#define BEYOND(...) \
	beyond(pool, (const struct limit[]){ __VA_ARGS__ }, \
	       sizeof((const struct limit[]){ __VA_ARGS__ }) / sizeof(struct limit))
#define LIMIT(what, asked, name) \
	{ \
		what, #name, asked, device->name \
	}

static const struct vs_ev_device_open *limits_of(const struct vs_refusal *refusal, uint32_t context)
{
	static const struct vs_ev_device_open unknown;
	const struct vs_device *device =
		vs_map_get(&vs_verbs(refusal->at.process)->devices, VS_KEY(context));

	return device ? &device->limits : &unknown;
}

static struct words of_qp_count(struct vs_pool *pool, const struct vs_refusal *refusal)
{
	const struct vs_ev_device_open *device = limits_of(refusal, refusal->as.qp_create.context);
	int64_t count = 1;

	VS_EACH_QP(qp, refusal->at.process)
		count += qp->destroyed > refusal->at.time;
	return BEYOND(LIMIT("the number of QPs", count, max_qp));
}

static struct words of_qp(struct vs_pool *pool, const struct vs_refusal *refusal)
{
	const struct vs_ev_qp_create *asked = &refusal->as.qp_create;
	const struct vs_ev_device_open *device = limits_of(refusal, asked->context);
	struct words words =
		BEYOND(LIMIT("max_send_wr", asked->asked_send_wr, max_qp_wr),
		       LIMIT("max_recv_wr", asked->srq ? 0 : asked->asked_recv_wr, max_qp_wr),
		       LIMIT("max_send_sge", asked->asked_send_sge, max_sge),
		       LIMIT("max_recv_sge", asked->srq ? 0 : asked->asked_recv_sge, max_sge));

	if (words.kind)
		return words;
	if (!asked->send_cq || !asked->recv_cq)
		return (struct words){ VS_SETUP_ATTRIBUTES, "it lacks a CQ",
				       "give it send_cq and recv_cq" };
	/* No query gives this limit. */
	if (asked->asked_inline && refusal->error == EINVAL)
		return (struct words){ VS_SETUP_CAPACITY, NULL,
				       vs_text(pool, "try a max_inline_data below %u",
					       asked->asked_inline) };
	return words;
}

static struct words of_cq(struct vs_pool *pool, const struct vs_refusal *refusal)
{
	const struct vs_ev_cq_create *asked = &refusal->as.cq_create;
	const struct vs_ev_device_open *device = limits_of(refusal, asked->context);

	return BEYOND(LIMIT("cqe", asked->asked_cqe, max_cqe));
}

static struct words of_srq(struct vs_pool *pool, const struct vs_refusal *refusal)
{
	const struct vs_ev_srq_create *asked = &refusal->as.srq_create;
	const struct vs_ev_device_open *device = limits_of(refusal, asked->context);

	return BEYOND(LIMIT("max_wr", asked->asked_wr, max_srq_wr),
		      LIMIT("max_sge", asked->asked_sge, max_srq_sge));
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

static struct words of_address(struct vs_pool *pool, const struct vs_refusal *refusal,
			       const struct vs_port *port)
{
	const struct vs_address *address = &refusal->address;
	enum vs_kind kind =
		is_no_route(refusal->error) ? VS_SETUP_UNREACHABLE : VS_SETUP_ATTRIBUTES;

	if (port && port->link_layer == IBV_LINK_LAYER_ETHERNET && !address->is_global)
		return (struct words){ VS_SETUP_ATTRIBUTES,
				       "the port is RoCE, and the address has no GID",
				       "set is_global, grh.dgid and grh.sgid_index" };
	if (port && address->is_global && (!*address->sgid || !strcmp(address->sgid, "::")))
		return (struct words){ VS_SETUP_ATTRIBUTES,
				       vs_text(pool, "the port has no GID at index %u",
					       address->sgid_index),
				       gid_advice(pool, port, address->dgid) };
	if (port && address->is_global && is_ipv4(address->sgid) != is_ipv4(address->dgid))
		return (struct words){ kind,
				       vs_text(pool, "GID index %u (%s) cannot reach %s",
					       address->sgid_index, address->sgid, address->dgid),
				       gid_advice(pool, port, address->dgid) };
	if (is_no_route(refusal->error))
		return (struct words){
			kind,
			vs_text(pool, "nothing answers at %s", vs_address_text(pool, address)),
			"check the peer's GID, and that its address can be pinged from "
			"this interface"
		};
	return (struct words){ 0 };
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

static struct words of_transition(struct vs_pool *pool, const struct vs_refusal *refusal)
{
	const struct vs_ev_qp_modify *asked = &refusal->as.qp_modify;
	const struct vs_qp *qp = refusal->qp;
	const struct vs_ev_device_open *device =
		qp->device ? &qp->device->limits : limits_of(refusal, 0);
	uint8_t from = refusal->qp_state, to = asked->mask & IBV_QP_STATE ? asked->state : from;
	const char *missing =
		to == from + 1 ? missing_attributes(pool, qp->type, to, asked->mask) : NULL;
	const struct vs_port *port = vs_port_of(qp);
	struct words words =
		BEYOND(LIMIT("max_rd_atomic", asked->max_rd_atomic, max_qp_init_rd_atom),
		       LIMIT("max_dest_rd_atomic", asked->max_dest_rd_atomic, max_qp_rd_atom));

	if (to != from + 1 && (to != from || to == IBV_QPS_RTR) && from != IBV_QPS_SQD &&
	    from != IBV_QPS_SQE)
		return (struct words){ VS_SETUP_ATTRIBUTES,
				       vs_text(pool, "no QP can go from %s to %s",
					       vs_qp_state_name(from), vs_qp_state_name(to)),
				       "go through RESET, INIT, RTR and RTS, in that order" };
	if (missing)
		return (struct words){ VS_SETUP_ATTRIBUTES,
				       vs_text(pool, "the way to %s needs %s in the mask",
					       vs_qp_state_name(to), missing),
				       "give every attribute that ibv_modify_qp(3) lists for it" };
	if (words.kind)
		return words;
	if (asked->mask & IBV_QP_PORT && device->ports &&
	    (!asked->port || asked->port > device->ports))
		return (struct words){ VS_SETUP_ATTRIBUTES,
				       vs_text(pool, "the device has no port %u", asked->port),
				       vs_text(pool, "use a port from 1 to %u", device->ports) };
	if (asked->mask & IBV_QP_AV)
		words = of_address(pool, refusal, port);
	if (!words.kind && port && port->mtu && asked->path_mtu > port->mtu)
		return (struct words){ VS_SETUP_ATTRIBUTES,
				       vs_text(pool, "path_mtu is %u, and the port's MTU %u",
					       asked->path_mtu, port->mtu),
				       "use the smaller of the two ports' active MTUs" };
	return words;
}

static const struct vs_port *port_of_handle(const struct vs_refusal *refusal)
{
	const struct vs_ev_ah_create *asked = &refusal->as.ah_create;
	const struct vs_pd *pd =
		vs_map_get(&vs_verbs(refusal->at.process)->memory.pds, VS_KEY(asked->pd));

	return pd && pd->device ? vs_map_get(&pd->device->ports, VS_KEY(asked->ah_port)) : NULL;
}

/* The CM's own header takes 36 bytes of a request, unless the program fills that in itself. */
static struct words of_cm_call(struct vs_pool *pool, const struct vs_refusal *refusal)
{
	const struct vs_ev_cm_call *asked = &refusal->as.cm_call;
	const struct vs_device *device =
		vs_map_get(&vs_verbs(refusal->at.process)->devices, VS_KEY(asked->context));
	bool is_datagram = asked->port_space == RDMA_PS_UDP || asked->port_space == RDMA_PS_IPOIB;
	unsigned most = asked->function == VS_CM_connect  ? is_datagram ? 180 : 56
			: is_datagram			  ? 136
			: asked->function == VS_CM_accept ? 196
							  : 148;

	if (refusal->error != EINVAL || asked->private_data_len <= most || vs_is_iwarp(device))
		return (struct words){ 0 };
	return (struct words){ VS_SETUP_CAPACITY,
			       vs_text(pool, "its private data has %u bytes, and the limit is %u",
				       asked->private_data_len, most),
			       "send less private data, and the rest once the connection is up" };
}

static struct words by_errno(struct vs_pool *pool, const struct vs_refusal *refusal)
{
	uint64_t memlock = refusal->at.process->memlock;

	if (refusal->error == ENOMEM || refusal->error == ENOSPC || refusal->error == EMFILE ||
	    refusal->error == EAGAIN)
		return (struct words){
			VS_SETUP_CAPACITY, NULL,
			memlock != RLIM_INFINITY && refusal->error == ENOMEM
				? vs_text(pool,
					  "queues are locked memory, and ulimit -l is %" PRIu64
					  " KiB: raise it, or make fewer and smaller ones",
					  memlock / 1024)
				: "make fewer or smaller objects; all processes of a host "
				  "share the device's limits"
		};
	if (is_no_route(refusal->error))
		return (struct words){ VS_SETUP_UNREACHABLE, NULL,
				       "check that the address is one of an RDMA device" };
	return (struct words){
		VS_SETUP_ATTRIBUTES, NULL,
		refusal->error == EADDRINUSE
			? "another listener has that port; bind to port 0 and announce the result"
			: "compare its arguments, which 'verbscope replay' shows, with the "
			  "manual page"
	};
}

void vs_word_refused_set_up(struct vs_node *finding, const struct vs_refusal *refusal)
{
	struct vs_pool *pool = finding->pool;
	struct words words = { 0 };

	if (refusal->id == VS_EV_qp_create)
		words = of_qp(pool, refusal);
	else if (refusal->id == VS_EV_cq_create)
		words = of_cq(pool, refusal);
	else if (refusal->id == VS_EV_srq_create)
		words = of_srq(pool, refusal);
	else if (refusal->id == VS_EV_qp_modify && refusal->qp)
		words = of_transition(pool, refusal);
	else if (refusal->id == VS_EV_ah_create)
		words = of_address(pool, refusal, port_of_handle(refusal));
	else if (refusal->id == VS_EV_cm_call)
		words = of_cm_call(pool, refusal);
	if (!words.why && vs_word_leak(finding, refusal))
		return;
	if (!words.kind && refusal->id == VS_EV_qp_create)
		words = of_qp_count(pool, refusal);
	if (!words.kind)
		words = by_errno(pool, refusal);
	finding->kind = words.kind;
	VS_SAY(finding, "%s failed on %s: %s", refusal->call,
	       refusal->qp ? vs_qp_name(pool, refusal->qp) : refusal->at.process->name,
	       words.why ?: strerror(refusal->error));
	finding->advice = words.advice;
	vs_doubt(finding, !words.why);
}
