/* The calls of libmlx5 that make objects of verbs, and the one that gives the program their rings.
 */
#include "interpose/mlx5/readings.h"
#include "interpose/mlx5/real.h"
#include "interpose/mlx5/records.h"
#include "interpose/verbs/calls.h"

VS_EXPORT struct ibv_context *mlx5dv_open_device(struct ibv_device *device,
						 struct mlx5dv_context_attr *attr)
{
	return vs_opened(VS_WRAPPING(VS_MLX5(mlx5dv_open_device)(device, attr)), device,
			 VS_VIA_MLX5DV, VS_CALLER);
}

static void note_zipping(struct ibv_cq_ex *cq)
{
	int held = vs_objects_hold();
	struct vs_mlx5 *mlx5 = vs_mlx5_of(vs_object_described(VS_CQ, cq), VS_MLX5_CQ);

	if (mlx5)
		mlx5->cq.is_zipped = true;
	vs_objects_release(held);
}

VS_EXPORT struct ibv_cq_ex *mlx5dv_create_cq(struct ibv_context *context,
					     struct ibv_cq_init_attr_ex *cq_attr,
					     struct mlx5dv_cq_init_attr *mlx5_cq_attr)
{
	struct vs_ev_cq_create event = vs_describe_cq_request(cq_attr);
	struct ibv_cq_ex *cq =
		VS_WRAPPING(VS_MLX5(mlx5dv_create_cq)(context, cq_attr, mlx5_cq_attr));

	event.via = VS_VIA_MLX5DV;
	vs_created_cq(cq, context, &event, VS_CALLER);
	if (mlx5_cq_attr && mlx5_cq_attr->comp_mask & MLX5DV_CQ_INIT_ATTR_MASK_COMPRESSED_CQE &&
	    vs_enter()) {
		note_zipping(cq);
		vs_leave();
	}
	return cq;
}

VS_EXPORT struct ibv_qp *mlx5dv_create_qp(struct ibv_context *context,
					  struct ibv_qp_init_attr_ex *qp_attr,
					  struct mlx5dv_qp_init_attr *mlx5_qp_attr)
{
	struct vs_ev_qp_create event = vs_describe_qp_request(qp_attr);
	bool is_dct = mlx5_qp_attr && mlx5_qp_attr->comp_mask & MLX5DV_QP_INIT_ATTR_MASK_DC &&
		      mlx5_qp_attr->dc_init_attr.dc_type == MLX5DV_DCTYPE_DCT;
	struct ibv_qp *qp = VS_WRAPPING(VS_MLX5(mlx5dv_create_qp)(context, qp_attr, mlx5_qp_attr));

	/* Programs make a DCT to learn whether the device has them. */
	if (is_dct && !qp)
		return NULL;
	event.via = VS_VIA_MLX5DV;
	vs_created_qp(qp, context, qp_attr->pd, &event, (const void *)qp_attr, VS_CALLER);
	if (is_dct && vs_enter()) {
		VS_EMIT(mlx5_dct, .dct = vs_known_id(VS_QP, qp), .dctn = qp->qp_num,
			.site = vs_stack(VS_CALLER));
		vs_leave();
	}
	return qp;
}

VS_EXPORT struct ibv_mr *mlx5dv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
					      uint64_t iova, int fd, int access, int mlx5_access)
{
	struct vs_ev_mr_reg event = { .verb = VS_VERB_MLX5_REG_DMABUF_MR,
				      .addr = offset,
				      .length = length,
				      .iova = iova,
				      .access = (uint32_t)access };

	return vs_registered(VS_WRAPPING(VS_MLX5(mlx5dv_reg_dmabuf_mr)(pd, offset, length, iova, fd,
								       access, mlx5_access)),
			     pd, &event, VS_CALLER);
}

VS_EXPORT struct mlx5dv_mkey *mlx5dv_create_mkey(struct mlx5dv_mkey_init_attr *mkey_init_attr)
{
	struct mlx5dv_mkey *key = VS_WRAPPING(VS_MLX5(mlx5dv_create_mkey)(mkey_init_attr));
	struct ibv_pd *pd = mkey_init_attr->pd;

	if (vs_enter()) {
		uint32_t domain = vs_get_id(VS_PD, pd, VS_CALLER);

		VS_EMIT(mr_reg, .mr = key ? vs_id(vs_object_add(VS_MR, key, pd->context)) : 0,
			.verb = VS_VERB_CREATE_MKEY, .pd = domain, .lkey = key ? key->lkey : 0,
			.rkey = key ? key->rkey : 0, .error = vs_object_error(key),
			.site = vs_stack(VS_CALLER));
		vs_leave();
	}
	return key;
}

VS_EXPORT int mlx5dv_destroy_mkey(struct mlx5dv_mkey *mkey)
{
	return vs_destroy(VS_VERB_DESTROY_MKEY, VS_MR, mkey, VS_MLX5(mlx5dv_destroy_mkey),
			  VS_CALLER);
}

static void expose_cq(struct vs_object *object, const struct mlx5dv_cq *cq, const void *caller)
{
	struct vs_mlx5 *mlx5 = vs_mlx5_number(object, VS_MLX5_CQ, cq->cqn);

	if (!mlx5)
		return;
	/* Programs ask again for the number, and after ibv_resize_cq for the new ring. */
	if (mlx5->cq.ring.start != (uintptr_t)cq->buf || mlx5->cq.ring.entries != cq->cqe_cnt) {
		uint32_t gaps = mlx5->cq.ring.gaps + mlx5->is_direct;

		vs_cq_ring_clear(&mlx5->cq.ring);
		vs_cq_ring_init(&mlx5->cq.ring, (uintptr_t)cq->buf, cq->cqe_cnt, cq->cqe_size,
				!mlx5->cq.is_zipped);
		mlx5->cq.ring.gaps = gaps;
	}
	vs_mlx5_hand_over(object, cq->cqe_cnt, caller);
}

static void expose_srq(struct vs_object *object, const struct mlx5dv_srq *srq, const void *caller)
{
	struct vs_mlx5 *mlx5 = srq->comp_mask & MLX5DV_SRQ_MASK_SRQN
				       ? vs_mlx5_number(object, VS_MLX5_SRQ, srq->srqn)
				       : vs_mlx5_of(object, VS_MLX5_SRQ);

	if (!mlx5)
		return;
	mlx5->srq_doorbell = (uintptr_t)srq->dbrec;
	vs_mlx5_hand_over(object, 0, caller);
}

static void expose_qp(struct vs_object *object, const struct ibv_qp *qp,
		      const struct mlx5dv_qp *rings, const void *caller)
{
	struct vs_mlx5 *mlx5 = vs_mlx5_number(object, VS_MLX5_QP, qp->qp_num);

	if (!mlx5)
		return;
	mlx5->qp.ring = (struct vs_send_ring){ .start = (uintptr_t)rings->sq.buf,
					       .blocks = rings->sq.wqe_cnt,
					       .qpn = qp->qp_num,
					       .type = qp->qp_type };
	mlx5->qp.doorbells = (uintptr_t)rings->dbrec;
	mlx5->qp.send_cq = vs_claim_of(vs_object_described(VS_CQ, qp->send_cq));
	mlx5->qp.recv_cq = vs_claim_of(vs_object_described(VS_CQ, qp->recv_cq));
	mlx5->qp.srq = vs_claim_of(vs_object_described(VS_SRQ, qp->srq));
	vs_mlx5_hand_over(object, rings->sq.wqe_cnt, caller);
}

/* Only the members that `types` names may be read: an older caller's struct ends early. */
static void expose(const struct mlx5dv_obj *obj, uint64_t types, const void *caller)
{
#define RECORD(KIND, member) \
	(types & MLX5DV_OBJ_##KIND ? vs_object_get(VS_##KIND, obj->member.in, caller) : NULL)
	struct vs_object *pd = RECORD(PD, pd), *cq = RECORD(CQ, cq);
	struct vs_object *srq = RECORD(SRQ, srq), *qp = RECORD(QP, qp);
	int held = vs_objects_hold();

	if (pd)
		vs_mlx5_number(pd, VS_MLX5_PD, obj->pd.out->pdn);
	if (cq)
		expose_cq(cq, obj->cq.out, caller);
	if (srq)
		expose_srq(srq, obj->srq.out, caller);
	if (qp)
		expose_qp(qp, obj->qp.in, obj->qp.out, caller);
	vs_objects_release(held);
}

VS_EXPORT int mlx5dv_init_obj(struct mlx5dv_obj *obj, uint64_t obj_type)
{
	int result = VS_MLX5(mlx5dv_init_obj)(obj, obj_type);

	if (!result && !vs_wrapping && vs_enter()) {
		expose(obj, obj_type, VS_CALLER);
		vs_leave();
	}
	return result;
}
