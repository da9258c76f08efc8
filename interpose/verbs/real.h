/* The functions of the job's own libibverbs: those that hooks forward to, and those that we ask. */
#ifndef VS_INTERPOSE_VERBS_REAL_H
#define VS_INTERPOSE_VERBS_REAL_H

#include "interpose/resolve.h"

#include <infiniband/verbs.h>

/* We mean the functions, not the macros that shadow them. */
#undef ibv_query_port
#undef ibv_reg_mr
#undef ibv_reg_mr_iova

/* A job's library may be newer than the headers that we were built with. */
struct ibv_buf;
struct ibv_mr_init_attr;
struct ibv_mr *ibv_reg_mr_ex(struct ibv_pd *pd, struct ibv_mr_init_attr *mr_init_attr);
struct ibv_mr *ibv_reg_buf_mr(struct ibv_pd *pd, struct ibv_buf *buf, void *addr, size_t length,
			      int access);

/* Name, symbol version, and how it fails: a NULL `object`, an error `code`, a negative `count`. */
/* clang-format off */
#define VS_VERBS_QUERIES(X) \
	X(ibv_query_device, "1.1", code) X(ibv_query_port, "1.1", code) \
	X(ibv_query_gid, "1.1", code) X(_ibv_query_gid_table, "1.11", count) \
	X(ibv_query_pkey, "1.1", code) X(ibv_query_qp, "1.1", code) X(ibv_query_srq, "1.1", code) \
	X(ibv_qp_to_qp_ex, "1.6", object) X(ibv_init_ah_from_wc, "1.1", code) \
	X(ibv_is_fork_initialized, "1.13", code)

#define VS_VERBS_CALLS(X) \
	X(ibv_open_device, "1.1", object) X(ibv_import_device, "1.10", object) \
	X(ibv_close_device, "1.1", code) X(ibv_fork_init, "1.1", code) \
	X(ibv_get_async_event, "1.1", code) X(ibv_ack_async_event, "1.1", code) \
	X(ibv_alloc_pd, "1.1", object) X(ibv_import_pd, "1.10", object) \
	X(ibv_dealloc_pd, "1.1", code) X(ibv_unimport_pd, "1.10", code) \
	X(ibv_reg_mr, "1.1", object) X(ibv_reg_mr_iova, "1.7", object) \
	X(ibv_reg_mr_iova2, "1.8", object) X(ibv_reg_dmabuf_mr, "1.12", object) \
	X(ibv_reg_mr_ex, "1.15", object) X(ibv_reg_buf_mr, "1.17", object) \
	X(ibv_import_mr, "1.10", object) X(ibv_rereg_mr, "1.1", code) \
	X(ibv_dereg_mr, "1.1", code) X(ibv_unimport_mr, "1.10", code) \
	X(ibv_create_comp_channel, "1.0", object) X(ibv_destroy_comp_channel, "1.0", code) \
	X(ibv_create_cq, "1.1", object) X(ibv_resize_cq, "1.1", code) \
	X(ibv_destroy_cq, "1.1", code) X(ibv_get_cq_event, "1.1", code) \
	X(ibv_ack_cq_events, "1.1", code) X(ibv_create_srq, "1.1", object) \
	X(ibv_modify_srq, "1.1", code) X(ibv_destroy_srq, "1.1", code) \
	X(ibv_create_qp, "1.1", object) X(ibv_modify_qp, "1.1", code) \
	X(ibv_destroy_qp, "1.1", code) X(ibv_set_ece, "1.10", code) \
	X(ibv_attach_mcast, "1.1", code) X(ibv_detach_mcast, "1.1", code) \
	X(ibv_create_ah, "1.1", object) X(ibv_create_ah_from_wc, "1.1", object) \
	X(ibv_destroy_ah, "1.1", code)

enum vs_real_verb {
#define VS_NUMBER(name, ...) VS_REAL_##name,
	VS_VERBS_QUERIES(VS_NUMBER)
	VS_VERBS_CALLS(VS_NUMBER)
#undef VS_NUMBER
};
/* clang-format on */

/* A row of such a list, with a function that stands in if the library lacks that one. */
struct vs_real_row {
	struct vs_symbol symbol;
	void *stand_in;
};

#define VS_REAL_ROW(function, node, result) \
	{ \
		{ .name = #function, .version = (node) }, (void *)vs_no_##result \
	}
void *vs_no_object(void);
int vs_no_code(void);
ssize_t vs_no_count(void);

static inline void *vs_real_of(struct vs_real_row *row)
{
	return vs_resolve(&row->symbol) ?: row->stand_in;
}

/* For a function that the library lacks, one that fails with EOPNOTSUPP. */
void *vs_real_verb(enum vs_real_verb verb);
#define VS_REAL(name) ((__typeof__(&(name)))vs_real_verb(VS_REAL_##name))

/* After this, the queries can be made under a lock: they no longer need the loader. */
void vs_find_queries(void);

#endif
