/* A device that does nothing, so that all the time of its calls is the hooks'. */
#ifndef VS_TESTS_BENCH_IDLE_DEVICE_H
#define VS_TESTS_BENCH_IDLE_DEVICE_H

#include "tests/interpose/rig.h"

enum { LIST = 16 };

static struct ibv_send_wr sends[LIST];
static struct ibv_sge sges[LIST];
static struct ibv_wc completions[LIST];

static inline int post_nowhere(struct ibv_qp *qp, struct ibv_send_wr *wr,
			       struct ibv_send_wr **bad_wr)
{
	return 0;
}

static inline int poll_as_asked(struct ibv_cq *cq, int room, struct ibv_wc *wc)
{
	return room;
}

/* A vendor's call passes no hook, so the device can be changed before the hooks adopt it. */
static inline struct ibv_context *open_idle_device(void)
{
	struct ibv_context *context = mockdv_open_device(*ibv_get_device_list(NULL));

	context->ops.post_send = post_nowhere;
	context->ops.poll_cq = poll_as_asked;
	return context;
}

static inline void make_queues(struct rig *rig)
{
	rig->pd = ibv_alloc_pd(rig->context);
	rig->cq = ibv_create_cq(rig->context, LIST, NULL, NULL, 0);
	rig->qp = make_qp(rig->pd, rig->cq);
}

/* As a program's would, the entries of a list differ in their ids, addresses and lengths. */
static inline void fill_lists(uint32_t qpn)
{
	for (uint32_t i = 0; i < LIST; i++) {
		sges[i] = (struct ibv_sge){ .addr = 4096UL * i, .length = 8 + i, .lkey = 1 };
		sends[i] = (struct ibv_send_wr){ .wr_id = i,
						 .next = i + 1 < LIST ? &sends[i + 1] : NULL,
						 .sg_list = &sges[i],
						 .num_sge = 1,
						 .opcode = IBV_WR_SEND };
		completions[i] = (struct ibv_wc){
			.wr_id = i, .opcode = IBV_WC_RECV, .byte_len = 8 + i, .qp_num = qpn
		};
	}
}

/* `total` entries, `count` to a call. */
static inline void post(const struct rig *rig, int count, int total)
{
	struct ibv_send_wr *bad;

	for (int i = 0; i < total; i += count)
		ibv_post_send(rig->qp, &sends[LIST - count], &bad);
}

/* The same, or with a `count` of 0 so many empty polls. */
static inline void poll_for(const struct rig *rig, int count, int total)
{
	for (int i = 0; i < total; i += count ?: 1)
		ibv_poll_cq(rig->cq, count, completions);
}

#endif
