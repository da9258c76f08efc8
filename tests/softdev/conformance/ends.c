/* The two QPs of a probe, and requests between them. */
#include "tests/softdev/conformance/probe.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/mman.h>

#define ROCE_GID_INDEX 1
#define FIRST_PSN 1000

#define USUAL \
	{ \
		.shape = { .cap = { DEPTH, DEPTH, 3, 3, SHORT }, .qp_type = IBV_QPT_RC }, \
		.link = { .path_mtu = IBV_MTU_1024, \
			  .qkey = QKEY, \
			  .rq_psn = FIRST_PSN, \
			  .sq_psn = FIRST_PSN, \
			  .qp_access_flags = ALL_RIGHTS, \
			  .max_rd_atomic = 4, \
			  .max_dest_rd_atomic = 4, \
			  .min_rnr_timer = 12, \
			  .port_num = PORT, \
			  .timeout = 17, \
			  .retry_cnt = 6, \
			  .rnr_retry = 7 }, \
	}

struct end a = USUAL, b = USUAL;
struct ibv_context *context;
struct ibv_pd *pd;
struct ibv_port_attr port;

struct ibv_mr *make_region(struct ibv_pd *domain, size_t size, int rights)
{
	void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(start == MAP_FAILED ? -1 : 0);
	return NEED(ibv_reg_mr(domain, start, size, rights));
}

static void prepare(struct end *end)
{
	struct ibv_ah_attr *to = &end->link.ah_attr;

	*to = (struct ibv_ah_attr){ .dlid = port.lid, .port_num = PORT, .grh.hop_limit = 1 };
	to->is_global = port.link_layer == IBV_LINK_LAYER_ETHERNET;
	if (to->is_global && context->device->transport_type != IBV_TRANSPORT_IWARP)
		to->grh.sgid_index = ROCE_GID_INDEX;
	MUST(ibv_query_gid(context, PORT, to->grh.sgid_index, &to->grh.dgid));
	end->mr = make_region(pd, BUFFER, ALL_RIGHTS);
	end->buffer = end->mr->addr;
	end->shape.pd = pd;
	end->shape.comp_mask |= IBV_QP_INIT_ATTR_PD;
	end->shape.send_cq = NEED(ibv_create_cq(context, 512, NULL, NULL, 0));
	end->shape.recv_cq = NEED(ibv_create_cq(context, 512, NULL, NULL, 0));
}

/* A probe of the connection manager has set `context` to that one's. */
void open_device(void)
{
	if (pd)
		return;
	if (!context) {
		struct ibv_device **devices = NEED(ibv_get_device_list(NULL));

		context = NEED(ibv_open_device(NEED(devices[0])));
	}
	MUST(fcntl(context->async_fd, F_SETFL, O_NONBLOCK));
	MUST(ibv_query_port(context, PORT, &port));
	pd = NEED(ibv_alloc_pd(context));
	prepare(&a);
	prepare(&b);
	for (unsigned i = 0; i < BUFFER; i++)
		a.buffer[i] = (unsigned char)(1 + i % 251);
}

void use_type(enum ibv_qp_type type)
{
	a.shape.qp_type = b.shape.qp_type = type;
}

void use_srq(struct end *end)
{
	struct ibv_srq_init_attr shape = { .attr = { .max_wr = DEPTH, .max_sge = 1 } };

	open_device();
	end->shape.srq = NEED(ibv_create_srq(pd, &shape));
}

int mask_for(const struct end *end, enum ibv_qp_state state)
{
	bool rc = end->shape.qp_type == IBV_QPT_RC, ud = end->shape.qp_type == IBV_QPT_UD;
	int mask = IBV_QP_STATE;

	if (state == IBV_QPS_INIT)
		mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT | (ud ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	if (state == IBV_QPS_RTR && !ud)
		mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	if (state == IBV_QPS_RTR && rc)
		mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	if (state == IBV_QPS_RTS)
		mask |= IBV_QP_SQ_PSN;
	if (state == IBV_QPS_RTS && rc)
		mask |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			IBV_QP_MAX_QP_RD_ATOMIC;
	return mask;
}

int move_to(struct end *end, enum ibv_qp_state state)
{
	end->link.qp_state = state;
	return ibv_modify_qp(end->qp, &end->link, mask_for(end, state));
}

void make_ends(void)
{
	if (a.qp)
		return;
	open_device();
	a.qp = NEED(ibv_create_qp_ex(context, &a.shape));
	b.qp = NEED(ibv_create_qp_ex(context, &b.shape));
	a.link.dest_qp_num = b.qp->qp_num;
	b.link.dest_qp_num = a.qp->qp_num;
	MUST(move_to(&a, IBV_QPS_INIT));
	MUST(move_to(&b, IBV_QPS_INIT));
}

void raise_to_rts(struct end *end)
{
	MUST(move_to(end, IBV_QPS_RTR));
	MUST(move_to(end, IBV_QPS_RTS));
}

void link_ends(void)
{
	make_ends();
	raise_to_rts(&a);
	raise_to_rts(&b);
}

struct ibv_send_wr *request(struct end *from, enum ibv_wr_opcode opcode, uint32_t length)
{
	static struct ibv_send_wr wr;
	static struct ibv_sge sge;
	const struct end *to = from == &a ? &b : &a;

	sge = (struct ibv_sge){ (uintptr_t)from->buffer, length, from->mr->lkey };
	wr = (struct ibv_send_wr){ .sg_list = &sge,
				   .num_sge = length > 0,
				   .opcode = opcode,
				   .send_flags = IBV_SEND_SIGNALED,
				   .imm_data = htonl(7) };
	if (from->shape.qp_type == IBV_QPT_UD) {
		wr.wr.ud.ah = NEED(ibv_create_ah(pd, &from->link.ah_attr));
		wr.wr.ud.remote_qpn = from->link.dest_qp_num;
		wr.wr.ud.remote_qkey = QKEY;
	} else if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr.wr.atomic.remote_addr = (uintptr_t)to->buffer;
		wr.wr.atomic.rkey = to->mr->rkey;
	} else {
		wr.wr.rdma.remote_addr = (uintptr_t)to->buffer;
		wr.wr.rdma.rkey = to->mr->rkey;
	}
	return &wr;
}

int post(struct end *end, struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;

	return ibv_post_send(end->qp, wr, &bad);
}

void from_a(enum ibv_wr_opcode opcode, uint32_t length)
{
	MUST(post(&a, request(&a, opcode, length)));
}

int post_sges(struct end *end, struct ibv_sge *sges, int count)
{
	struct ibv_recv_wr wr = { .sg_list = sges, .num_sge = count }, *bad;

	return end->shape.srq ? ibv_post_srq_recv(end->shape.srq, &wr, &bad)
			      : ibv_post_recv(end->qp, &wr, &bad);
}

int post_receive(struct end *end, uint32_t length)
{
	return post_sges(end, &(struct ibv_sge){ (uintptr_t)end->buffer, length, end->mr->lkey },
			 1);
}
