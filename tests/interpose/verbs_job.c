/* Scenes for verbs_test.cpp: the life of objects, posts, completions and events. */
#include "tests/interpose/rig.h"

#include <fcntl.h>

static char buffer[64] = "a secret of the job";

static void life(void)
{
	struct rig rig = make_rig(0);
	struct ibv_mr *mr = ibv_reg_mr(rig.pd, buffer, sizeof(buffer), IBV_ACCESS_REMOTE_READ);
	struct ibv_srq *srq =
		ibv_create_srq(rig.pd, &(struct ibv_srq_init_attr){ .attr.max_wr = 5 });
	struct ibv_ah *ah = ibv_create_ah(rig.pd, &(struct ibv_ah_attr){ .dlid = 9, .sl = 2 });

	printf("%u %u %u\n", rig.qp->qp_num, mr->lkey, mr->rkey);
	MUST(!ibv_destroy_ah(ah) && !ibv_destroy_srq(srq) && !ibv_dereg_mr(mr));
	MUST(!ibv_destroy_qp(rig.qp));
	MUST(!ibv_destroy_qp(make_qp(rig.pd, rig.cq)));
	MUST(!ibv_destroy_cq(rig.cq) && !ibv_close_device(rig.context));
}

static void failures(void)
{
	struct rig rig = make_rig(0);
	struct ibv_qp_init_attr attr = shape(rig.cq);
	struct ibv_qp *fresh = ibv_create_qp(rig.pd, &attr);

	attr.cap.max_send_wr = 1000;
	MUST(!ibv_create_qp(rig.pd, &attr) && errno == EINVAL);
	MUST(!ibv_create_cq(rig.context, 1000, NULL, NULL, 0) && errno == EINVAL);
	MUST(!ibv_reg_mr(rig.pd, NULL, 4096, 0) && errno == EFAULT);
	MUST(ibv_modify_qp(fresh, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS }, IBV_QP_STATE) ==
	     EINVAL);
	MUST(ibv_dealloc_pd(rig.pd) == EBUSY);
	MUST(!ibv_alloc_mw(rig.pd, IBV_MW_TYPE_1) && errno == EOPNOTSUPP);
}

/* Every attribute is set each time, so only the masks tell what counts. */
static struct ibv_mr *register_by_mask(struct ibv_pd *pd, uint64_t mask)
{
	struct mock_mr_attr attr = { .length = sizeof(buffer),
				     .access = IBV_ACCESS_REMOTE_READ,
				     .comp_mask = mask,
				     .iova = 7000,
				     .addr = buffer,
				     .fd_offset = 512 };

	return ibv_reg_mr_ex(pd, (struct ibv_mr_init_attr *)&attr);
}

static void newer_regions(void)
{
	struct ibv_pd *pd = make_rig(0).pd;
	struct ibv_mr *mr = register_by_mask(pd, MOCK_MR_ADDR);

	printf("%ju %u %u\n", (uintmax_t)(uintptr_t)buffer, mr->lkey, mr->rkey);
	MUST(register_by_mask(pd, MOCK_MR_ADDR | MOCK_MR_IOVA));
	MUST(register_by_mask(pd, MOCK_MR_FD | MOCK_MR_IOVA));
	MUST(register_by_mask(pd, MOCK_MR_FD | MOCK_MR_FD_OFFSET | MOCK_MR_IOVA));
	MUST(!register_by_mask(pd, 0) && errno == EINVAL);
	MUST(ibv_reg_buf_mr(pd, NULL, buffer, 16, IBV_ACCESS_LOCAL_WRITE));
	MUST(!ibv_dereg_mr(mr));
}

#define KEEPS_ERRNO(call) \
	do { \
		errno = EDOM; \
		(call); \
		MUST(errno == EDOM); \
	} while (0)

static void keeps_errno(void)
{
	struct ibv_qp_init_attr attr;
	struct rig rig;

	KEEPS_ERRNO(rig = make_rig(0));
	KEEPS_ERRNO(ibv_dereg_mr(ibv_reg_mr(rig.pd, buffer, sizeof(buffer), 0)));
	KEEPS_ERRNO(round_trip(&rig, 1));
	KEEPS_ERRNO(drain(rig.cq));
	attr = shape(rig.cq);
	KEEPS_ERRNO(send_bytes(mockdv_create_qp(rig.pd, &attr, false), 1, 1));
	KEEPS_ERRNO(ibv_close_device(rig.context));
}

static void lists(void)
{
	struct rig rig = make_rig(0);
	struct ibv_sge sges[] = { { 0x1000, 10, 0x21 }, { 0x2000, 20, 0x22 } };
	struct ibv_send_wr sends[6], *bad_send;
	struct ibv_recv_wr receives[3], *bad_receive;
	struct ibv_qp_init_attr attr = shape(rig.cq);
	struct ibv_srq *srq = ibv_create_srq(rig.pd, &(struct ibv_srq_init_attr){ 0 });

	for (int i = 0; i < 6; i++)
		sends[i] = (struct ibv_send_wr){ .wr_id = 100 + i,
						 .next = i < 5 ? &sends[i + 1] : NULL,
						 .sg_list = sges,
						 .num_sge = 2,
						 .opcode = IBV_WR_RDMA_WRITE,
						 .wr.rdma = { 0x9000, 0x33 } };
	for (int i = 0; i < 3; i++)
		receives[i] =
			(struct ibv_recv_wr){ 200 + i, i < 2 ? &receives[i + 1] : NULL, sges, 1 };
	MUST(ibv_post_send(rig.qp, sends, &bad_send) == ENOMEM && bad_send == &sends[4]);
	MUST(!ibv_post_send(rig.qp, &sends[5], &bad_send));
	MUST(ibv_post_recv(rig.qp, receives, &bad_receive) == ENOMEM);
	MUST(bad_receive == &receives[2]);
	MUST(ibv_post_srq_recv(srq, receives, &bad_receive) == ENOMEM);
	MUST(ibv_post_recv(ibv_create_qp(rig.pd, &attr), receives, &bad_receive) == EINVAL);
}

/* The provider refuses these without looking far, and so must the preload. */
static void malformed(void)
{
	struct rig rig = make_rig(0);
	struct ibv_send_wr *bad, wr = { .sg_list = (struct ibv_sge *)8, .num_sge = 1 << 30 };

	MUST(ibv_post_send(rig.qp, &wr, &bad) == EINVAL);
	wr.num_sge = -1;
	MUST(ibv_post_send(rig.qp, &wr, &bad) == EINVAL);
	wr = (struct ibv_send_wr){ .num_sge = 3 };
	MUST(ibv_post_send(rig.qp, &wr, &bad) == EINVAL);
	wr = (struct ibv_send_wr){ .next = &wr };
	MUST(ibv_post_send(rig.qp, &wr, &bad) == ENOMEM);
}

static void datagram(void)
{
	struct rig rig = make_rig(0);
	struct ibv_qp_init_attr attr = shape(rig.cq);
	struct ibv_send_wr *bad, wr = { .opcode = IBV_WR_SEND };

	attr.qp_type = IBV_QPT_UD;
	wr.wr.ud.ah = ibv_create_ah(rig.pd, &(struct ibv_ah_attr){ .dlid = 9 });
	wr.wr.ud.remote_qpn = 0x44;
	wr.wr.ud.remote_qkey = 0x1111;
	MUST(!ibv_post_send(ibv_create_qp(rig.pd, &attr), &wr, &bad));
}

static void build_send(struct ibv_qp_ex *qp, uint64_t wr_id)
{
	qp->wr_id = wr_id;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_send(qp);
	ibv_wr_set_inline_data(qp, buffer, sizeof(buffer));
}

static struct ibv_qp_ex *make_building_qp(const struct rig *rig)
{
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = rig->cq,
		.recv_cq = rig->cq,
		.qp_type = IBV_QPT_RC,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = rig->pd,
		.send_ops_flags = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM,
	};

	return ibv_qp_to_qp_ex(ibv_create_qp_ex(rig->context, &attr));
}

static void builders(void)
{
	struct rig rig = make_rig(0);
	struct ibv_qp_ex *qp = make_building_qp(&rig);

	MUST(!qp->wr_rdma_read);
	ibv_wr_start(qp);
	build_send(qp, 1);
	MUST(ibv_wr_complete(qp) == EINVAL);

	connected(&qp->qp_base);
	ibv_wr_start(qp);
	build_send(qp, 2);
	ibv_wr_abort(qp);

	ibv_wr_start(qp);
	build_send(qp, 3);
	qp->wr_id = 4;
	qp->wr_flags = 0;
	ibv_wr_rdma_write_imm(qp, 0x33, 0x9000, 0);
	ibv_wr_set_sge_list(qp, 2,
			    (struct ibv_sge[]){ { 0x1000, 10, 0x21 }, { 0x2000, 20, 0x22 } });
	MUST(!ibv_wr_complete(qp));
	MUST(drain(rig.cq) == 1);
}

static void polls(void)
{
	struct rig rig = make_rig(0);

	for (int i = 0; i < 100000; i++)
		MUST(!drain(rig.cq));
	receive_one(rig.qp, 1);
	send_bytes(rig.qp, 2, 24);
	MUST(drain(rig.cq) == 2);
	mockdv_break_qp(rig.qp);
	round_trip(&rig, 3);
}

static void extended_cq(void)
{
	struct rig rig = make_rig(0);
	struct ibv_cq_init_attr_ex attr = { .cqe = 4, .wc_flags = IBV_WC_EX_WITH_BYTE_LEN };
	struct ibv_cq_ex *cq = ibv_create_cq_ex(rig.context, &attr);
	struct ibv_qp *qp = make_qp(rig.pd, ibv_cq_ex_to_cq(cq));
	struct ibv_poll_cq_attr none = { 0 };

	for (int i = 0; i < 5; i++)
		MUST(ibv_start_poll(cq, &none) == ENOENT);
	receive_one(qp, 1);
	send_bytes(qp, 2, 24);
	MUST(!ibv_start_poll(cq, &none) && cq->wr_id == 2);
	MUST(!ibv_next_poll(cq) && ibv_wc_read_byte_len(cq) == 24);
	MUST(ibv_next_poll(cq) == ENOENT);
	ibv_end_poll(cq);
}

static void events(void)
{
	struct rig rig = make_rig(0);
	struct ibv_comp_channel *channel = ibv_create_comp_channel(rig.context);
	struct ibv_cq *cq = ibv_create_cq(rig.context, 4, NULL, channel, 0);
	struct ibv_qp *qp = make_qp(rig.pd, cq);
	struct ibv_async_event event;
	void *cq_context;

	MUST(!ibv_req_notify_cq(cq, 1));
	send_bytes(qp, 1, 8);
	MUST(!ibv_get_cq_event(channel, &cq, &cq_context));
	ibv_ack_cq_events(cq, 1);
	mockdv_break_qp(qp);
	MUST(!ibv_get_async_event(rig.context, &event));
	ibv_ack_async_event(&event);

	fcntl(channel->fd, F_SETFL, O_NONBLOCK);
	fcntl(rig.context->async_fd, F_SETFL, O_NONBLOCK);
	MUST(ibv_get_cq_event(channel, &cq, &cq_context) && errno == EAGAIN);
	MUST(ibv_get_async_event(rig.context, &event) && errno == EAGAIN);
}

static void two_devices(void)
{
	struct rig rigs[] = { make_rig(0), make_rig(1) };
	struct ibv_wc wc;

	for (int i = 0; i < 2; i++) {
		send_bytes(rigs[i].qp, 1, 8);
		MUST(ibv_poll_cq(rigs[i].cq, 1, &wc) == 1);
		MUST(wc.wr_id == (i ? 1 | MOCK_SECOND_DEVICE : 1));
	}
}

static void vendor(void)
{
	struct ibv_context *context = mockdv_open_device(ibv_get_device_list(NULL)[0]);
	struct ibv_pd *pd = ibv_alloc_pd(context);
	struct ibv_cq *cq = mockdv_create_cq(context, 4);
	struct ibv_qp_init_attr attr = shape(cq);
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(mockdv_create_qp(pd, &attr, true));

	connected(&qp->qp_base);
	ibv_wr_start(qp);
	build_send(qp, 1);
	MUST(!ibv_wr_complete(qp));
	MUST(drain(cq) == 1);
}

/* Takes more completions than the CQ holds, all past the hooks. */
static struct ibv_cq *poll_vendors_cq(void)
{
	struct ibv_context *context = ibv_open_device(ibv_get_device_list(NULL)[0]);
	struct ibv_cq_init_attr_ex attr = { .cqe = 4, .channel = ibv_create_comp_channel(context) };
	struct ibv_cq_ex *cq = mockdv_create_cq_ex(context, &attr);
	struct ibv_qp *qp = make_qp(ibv_alloc_pd(context), ibv_cq_ex_to_cq(cq));

	for (int round = 0; round < cq->cqe; round++) {
		receive_one(qp, 1);
		send_bytes(qp, 2, 0);
		MUST(!ibv_start_poll(cq, &(struct ibv_poll_cq_attr){ 0 }) && !ibv_next_poll(cq));
		ibv_end_poll(cq);
	}
	receive_one(qp, 1);
	return ibv_cq_ex_to_cq(cq);
}

static void vendors_cq(void)
{
	poll_vendors_cq();
}

/* It has emptied the CQ, and waits for a message that nobody sends. */
static void sleeps_on_vendors_cq(void)
{
	struct ibv_cq *cq = poll_vendors_cq();
	void *cq_context;

	MUST(!ibv_req_notify_cq(cq, 0));
	ibv_get_cq_event(cq->channel, &cq, &cq_context);
}

static void payloads(void)
{
	struct rig rig = make_rig(0);
	struct ibv_qp_ex *qp = make_building_qp(&rig);
	struct ibv_sge sge = { (uintptr_t)buffer, sizeof(buffer),
			       ibv_reg_mr(rig.pd, buffer, sizeof(buffer), 0)->lkey };
	struct ibv_send_wr *bad, wr = { .sg_list = &sge,
					.num_sge = 1,
					.opcode = IBV_WR_SEND_WITH_IMM,
					.send_flags = IBV_SEND_INLINE };

	memcpy(&wr.imm_data, "Zq#~", sizeof(wr.imm_data));
	receive_one(rig.qp, 1);
	MUST(!ibv_post_send(rig.qp, &wr, &bad));
	wr.opcode = IBV_WR_ATOMIC_CMP_AND_SWP;
	memcpy(&wr.wr.atomic.compare_add, "a secret", sizeof(uint64_t));
	memcpy(&wr.wr.atomic.swap, "a secret", sizeof(uint64_t));
	MUST(!ibv_post_send(rig.qp, &wr, &bad));
	connected(&qp->qp_base);
	ibv_wr_start(qp);
	build_send(qp, 2);
	ibv_wr_rdma_write_imm(qp, 0, 0, wr.imm_data);
	MUST(!ibv_wr_complete(qp));
	MUST(drain(rig.cq) == 3);
}

/* Unoptimised, so both posts leave from one address, inside verbs.h, at one depth of the stack. */
static void sites(void)
{
	struct rig rig = make_rig(0);

	for (int round = 0; round < 3; round++) {
		send_bytes(rig.qp, __LINE__, 8);
		send_bytes(rig.qp, __LINE__, 8);
	}
}

int main(int argc, char **argv)
{
	return PLAY(argv[1], SCENE(life), SCENE(failures), SCENE(keeps_errno), SCENE(lists),
		    SCENE(malformed), SCENE(datagram), SCENE(builders), SCENE(polls),
		    SCENE(extended_cq), SCENE(events), SCENE(two_devices), SCENE(vendor),
		    SCENE(payloads), SCENE(sites), SCENE(newer_regions), SCENE(vendors_cq),
		    SCENE(sleeps_on_vendors_cq));
}
