/*
 * Which QPs have builders. ibv_qp_to_qp_ex cannot tell: it takes every QP for an extended one, and
 * on providers such as hfi1verbs and siw it reads past the end of theirs. So we ask only about a
 * QP that was created with send operations, or a vendor's that the program itself asks about.
 */
#ifndef VS_INTERPOSE_VERBS_BUILDERS_H
#define VS_INTERPOSE_VERBS_BUILDERS_H

#include "interpose/verbs/objects.h"

/* The QP may have builders. On any other, vs_patch_builders() does nothing. */
void vs_expect_builders(struct vs_qp *record);
void vs_patch_builders(struct ibv_qp *qp, struct vs_qp *record, uint64_t send_ops);
void vs_repatch_builders(struct vs_qp *record);

#endif
