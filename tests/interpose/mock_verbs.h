/*
 * A libibverbs for tests of the preload, which need no device. Every QP is connected to itself:
 * a send completes at once, and so does the oldest receive. A queue refuses what exceeds its size.
 * Like real providers, it gives each context and each QP state functions of its own.
 */
#ifndef VS_TESTS_INTERPOSE_MOCK_VERBS_H
#define VS_TESTS_INTERPOSE_MOCK_VERBS_H

#include <infiniband/verbs.h>
#include <stdbool.h>

/* What it leaves in fields that a device does not define. */
#define MOCK_JUNK 0x5a5a5a5aU
/* Each completion of the second device has this bit in its wr_id. */
#define MOCK_SECOND_DEVICE 0x1000

/* A vendor's own calls, which pass no symbol of verbs. */
struct ibv_context *mockdv_open_device(struct ibv_device *device);
struct ibv_cq *mockdv_create_cq(struct ibv_context *context, int cqe);
struct ibv_qp *mockdv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr, bool builders);

/* The device moves the QP to ERR by itself, and raises QP_FATAL. */
void mockdv_break_qp(struct ibv_qp *qp);

#endif
