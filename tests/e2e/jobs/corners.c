/*
 * corners ADDRESS: what the stock programs never do. It binds a window, polls an extended CQ and
 * overruns it, and connects synchronously to a port of its own host where nobody listens.
 */
#include <errno.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>

enum { PORT = 1, GID_INDEX = 1, DEPTH = 16 };

static char buffer[4096];

static void must(int worked, const char *what)
{
	if (!worked) {
		perror(what);
		exit(1);
	}
}

static void connect_to_itself(struct ibv_qp *qp)
{
	static const int masks[] = {
		IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			IBV_QP_MAX_QP_RD_ATOMIC,
	};
	struct ibv_qp_attr attr = {
		.port_num = PORT,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = qp->qp_num,
		.ah_attr = { .is_global = 1,
			     .port_num = PORT,
			     .grh = { .sgid_index = GID_INDEX, .hop_limit = 1 } },
	};

	must(!ibv_query_gid(qp->context, PORT, GID_INDEX, &attr.ah_attr.grh.dgid), "gid");
	for (int step = 0; step < 3; step++) {
		attr.qp_state = IBV_QPS_INIT + step;
		must(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | masks[step]), "modify");
	}
}

static void complete(struct ibv_cq_ex *cq)
{
	while (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){ 0 }) == ENOENT)
		;
	must(cq->status == IBV_WC_SUCCESS, ibv_wc_status_str(cq->status));
	ibv_end_poll(cq);
}

static void write_through(struct ibv_qp *qp, const struct ibv_mw *mw, const struct ibv_mr *mr)
{
	struct ibv_send_wr *bad, wr = {
		.sg_list = &(struct ibv_sge){ (uintptr_t)buffer, 8, mr->lkey },
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.wr.rdma = { (uintptr_t)buffer + 64, mw->rkey },
	};

	must(!ibv_post_send(qp, &wr, &bad), "write");
}

static void use_verbs(void)
{
	struct ibv_context *context = ibv_open_device(*ibv_get_device_list(NULL));
	struct ibv_pd *pd = ibv_alloc_pd(context);
	struct ibv_mr *mr =
		ibv_reg_mr(pd, buffer, sizeof(buffer), IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
	struct ibv_mw *mw = ibv_alloc_mw(pd, IBV_MW_TYPE_1);
	struct ibv_cq_init_attr_ex cq_attr = { .cqe = 2, .wc_flags = IBV_WC_EX_WITH_QP_NUM };
	struct ibv_cq_ex *cq = ibv_create_cq_ex(context, &cq_attr);
	struct ibv_qp_init_attr qp_attr = { .send_cq = ibv_cq_ex_to_cq(cq),
					    .recv_cq = ibv_cq_ex_to_cq(cq),
					    .cap = { DEPTH, 1, 1, 1 },
					    .qp_type = IBV_QPT_RC,
					    .sq_sig_all = 1 };
	struct ibv_qp *qp = ibv_create_qp(pd, &qp_attr);
	struct ibv_mw_bind bind = { .bind_info = { mr, (uintptr_t)buffer, sizeof(buffer),
						   IBV_ACCESS_REMOTE_WRITE } };
	struct ibv_async_event event;

	must(mr && mw && qp, "create");
	connect_to_itself(qp);
	must(!ibv_bind_mw(qp, mw, &bind), "bind");
	complete(cq);
	write_through(qp, mw, mr);
	complete(cq);
	for (int i = 0; i < DEPTH; i++)
		write_through(qp, mw, mr);
	must(!ibv_get_async_event(context, &event), "event");
	ibv_ack_async_event(&event);
}

static void connect_in_vain(const char *address)
{
	struct rdma_addrinfo *peer, hints = { .ai_port_space = RDMA_PS_TCP };
	struct ibv_qp_init_attr attr = { .cap = { 1, 1, 1, 1 } };
	struct rdma_conn_param parameters = { .private_data = "a secret", .private_data_len = 9 };
	struct rdma_cm_id *id;

	must(!rdma_getaddrinfo(address, "7999", &hints, &peer), "getaddrinfo");
	must(!rdma_create_ep(&id, peer, NULL, &attr), "create_ep");
	must(rdma_connect(id, &parameters) && errno == ECONNREFUSED, "connect");
	rdma_destroy_ep(id);
	rdma_freeaddrinfo(peer);
}

int main(int argc, char **argv)
{
	use_verbs();
	connect_in_vain(argv[1]);
	return 0;
}
