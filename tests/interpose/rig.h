/* A device, a CQ and a QP in RTS on the mock library, for the jobs of these tests. */
#ifndef VS_TESTS_INTERPOSE_RIG_H
#define VS_TESTS_INTERPOSE_RIG_H

#include "tests/interpose/mock_verbs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define MUST(condition) ((condition) ? (void)0 : give_up(#condition, __LINE__))

/* A job's main() runs the scene that its argument names. */
struct scene {
	const char *name;
	void (*play)(void);
};

#define SCENE(function) ((struct scene){ #function, function })

struct rig {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
};

static inline _Noreturn void give_up(const char *condition, int line)
{
	fprintf(stderr, "line %d: not %s (errno %d)\n", line, condition, errno);
	exit(1);
}

#define PLAY(name, ...) play((const struct scene[]){ __VA_ARGS__, { 0 } }, name)

static inline int play(const struct scene *scenes, const char *name)
{
	MUST(name);
	while (scenes->name && strcmp(scenes->name, name) != 0)
		scenes++;
	MUST(scenes->name);
	scenes->play();
	return 0;
}

/* The mock grants 4 sends. */
static inline struct ibv_qp_init_attr shape(struct ibv_cq *cq)
{
	return (struct ibv_qp_init_attr){
		.send_cq = cq,
		.recv_cq = cq,
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = 3, .max_recv_wr = 2, .max_send_sge = 2, .max_recv_sge = 1 },
	};
}

/* Every attribute is set in every step, so only the masks tell what counts. */
static inline struct ibv_qp *connected(struct ibv_qp *qp)
{
	static const int masks[] = { IBV_QP_PORT | IBV_QP_PKEY_INDEX,
				     IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
				     IBV_QP_SQ_PSN | IBV_QP_TIMEOUT };
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = qp->qp_num,
		.rq_psn = 77,
		.sq_psn = 77,
		.timeout = 14,
		.ah_attr = { .dlid = 7, .is_global = 1, .grh.dgid.raw = { 0xfe, 0x80, [15] = 7 } },
	};

	for (attr.qp_state = IBV_QPS_INIT; attr.qp_state <= IBV_QPS_RTS; attr.qp_state++)
		MUST(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | masks[attr.qp_state - IBV_QPS_INIT]));
	return qp;
}

static inline struct ibv_qp *make_qp(struct ibv_pd *pd, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr attr = shape(cq);

	return connected(ibv_create_qp(pd, &attr));
}

static inline struct rig make_rig(int device)
{
	struct rig rig = { .context = ibv_open_device(ibv_get_device_list(NULL)[device]) };

	rig.pd = ibv_alloc_pd(rig.context);
	rig.cq = ibv_create_cq(rig.context, 16, NULL, NULL, 0);
	rig.qp = make_qp(rig.pd, rig.cq);
	return rig;
}

static inline void send_bytes(struct ibv_qp *qp, uint64_t wr_id, uint32_t length)
{
	struct ibv_send_wr *bad, wr = { .wr_id = wr_id,
					.opcode = IBV_WR_SEND,
					.send_flags = IBV_SEND_SIGNALED,
					.sg_list = &(struct ibv_sge){ .length = length },
					.num_sge = 1 };

	MUST(!ibv_post_send(qp, &wr, &bad));
}

static inline void receive_one(struct ibv_qp *qp, uint64_t wr_id)
{
	struct ibv_recv_wr *bad, wr = { .wr_id = wr_id };

	MUST(!ibv_post_recv(qp, &wr, &bad));
}

static inline int drain(struct ibv_cq *cq)
{
	struct ibv_wc wc[16];

	return ibv_poll_cq(cq, 16, wc);
}

static inline void round_trip(const struct rig *rig, uint64_t wr_id)
{
	send_bytes(rig->qp, wr_id, 8);
	MUST(drain(rig->cq) == 1);
}

#endif
