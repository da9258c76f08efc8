// A library that looks its verbs up at run time, as NCCL does, posts more receives than its queue
// holds.
// ranks: 1
// expect: recv-queue-full/rq 0
// seen: ibv_post_recv returns ENOMEM; exit 1
#include "rig.h"

#include <dlfcn.h>

#define LATE(name) ((__typeof__(&name))NEED(dlvsym(library, #name, "IBVERBS_1.1")))

int main(void)
{
	read_environment();
	void *library = NEED(dlopen("libibverbs.so.1", RTLD_NOW | RTLD_LOCAL));
	struct ibv_device **devices = NEED(LATE(ibv_get_device_list)(NULL));
	context = NEED(LATE(ibv_open_device)(NEED(devices[0])));
	pd = NEED(LATE(ibv_alloc_pd)(context));
	struct ibv_mr *mr = NEED(LATE(ibv_reg_mr)(pd, map_pages(4 * KIB), 4 * KIB, READ_WRITE));
	struct ibv_cq *cq = NEED(LATE(ibv_create_cq)(context, 64, NULL, NULL, 0));
	struct ibv_qp_init_attr shape = rc_shape(cq, 4, 4);
	struct ibv_qp *qp = NEED(LATE(ibv_create_qp)(pd, &shape));
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = PORT };
	int mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
	CHECK(LATE(ibv_modify_qp)(qp, &attr, mask));

	for (int i = 0; i < 64; i++)
		CHECK(post_recv(qp, head_of(mr, 64))); /* CAUSE */
}
