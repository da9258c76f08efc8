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

/* What rdma-core 65 has and older headers lack. The struct is its ibv_mr_init_attr. */
enum { MOCK_MR_IOVA = 1, MOCK_MR_ADDR = 2, MOCK_MR_FD = 4, MOCK_MR_FD_OFFSET = 8 };

struct mock_mr_attr {
	size_t length;
	int access;
	uint64_t comp_mask;
	uint64_t iova;
	void *addr;
	int fd;
	uint64_t fd_offset;
	void *dmah, *buf;
};

struct ibv_buf;
struct ibv_mr_init_attr;
struct ibv_mr *ibv_reg_mr_ex(struct ibv_pd *pd, struct ibv_mr_init_attr *mr_init_attr);
struct ibv_mr *ibv_reg_buf_mr(struct ibv_pd *pd, struct ibv_buf *buf, void *addr, size_t length,
			      int access);

/* A vendor's own calls, which pass no symbol of verbs. */
struct ibv_context *mockdv_open_device(struct ibv_device *device);
struct ibv_cq *mockdv_create_cq(struct ibv_context *context, int cqe);
struct ibv_cq_ex *mockdv_create_cq_ex(struct ibv_context *context,
				      struct ibv_cq_init_attr_ex *attr);
struct ibv_qp *mockdv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr, bool builders);

/* The device moves the QP to ERR by itself, and raises QP_FATAL. */
void mockdv_break_qp(struct ibv_qp *qp);

#endif
