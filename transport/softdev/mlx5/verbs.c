/* The mlx5dv calls on objects of the verbs. Such an object gets its rings when they are asked for.
 */
#include "transport/softdev/mlx5/objects.h"

#include <stdlib.h>

#define CQE_BYTES ((uint32_t)sizeof(struct mlx5_cqe64))
/* What libmlx5 reserves in each send request besides its buffers. */
#define CONNECTED_OVERHEAD 192U
#define DATAGRAM_OVERHEAD 64U
/* Counters have 16 bits, and must tell a full ring from an empty one. */
#define MAX_RING_COUNT 32768U

#define SCATTER_FLAGS \
	(MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE | MLX5DV_QP_CREATE_ALLOW_SCATTER_TO_CQE)

bool mlx5dv_is_supported(struct ibv_device *device)
{
	return vs_adapter.is_mlx5(device);
}

/* As with rdma-core, any context takes DEVX commands. */
struct ibv_context *mlx5dv_open_device(struct ibv_device *device, struct mlx5dv_context_attr *attr)
{
	if (!vs_adapter.is_mlx5(device))
		return vs_no_object(EOPNOTSUPP);
	if (attr && (attr->comp_mask || attr->flags & ~MLX5DV_CONTEXT_FLAGS_DEVX))
		return vs_no_object(EINVAL);
	return vs_adapter.open_device(device);
}

int mlx5dv_query_device(struct ibv_context *context, struct mlx5dv_context *attr)
{
	if (!vs_adapter.is_mlx5(context->device))
		return EOPNOTSUPP;
	attr->version = 0;
	attr->flags = MLX5DV_CONTEXT_FLAGS_CQE_V1;
	attr->comp_mask = 0;
	return 0;
}

/* Gives the object a record of `size` bytes, unless it has one. False if there is no memory. */
static bool add_record(struct vs_direct **direct, size_t size, enum vs_kind kind,
		       struct ibv_context *context, void *object)
{
	if (*direct)
		return true;
	*direct = calloc(1, size);
	if (!*direct)
		return false;
	(*direct)->object = object;
	if (kind == VS_QP)
		(*direct)->number = ((struct ibv_qp *)object)->qp_num;
	vs_enlist(*direct, kind, context);
	return true;
}

static struct vs_direct_cq *record_of_cq(struct ibv_cq *outer)
{
	struct vs_cq *cq = vs_cq_of(outer);

	if (!add_record(&cq->direct, sizeof(struct vs_direct_cq), VS_CQ, outer->context, outer))
		return NULL;
	return VS_RECORD(cq, cq->direct);
}

/* `flags` are those of mlx5dv_create_qp(), and count only for a new record. */
static struct vs_direct_qp *record_of_qp(struct ibv_qp *outer, uint32_t flags)
{
	struct vs_qp *qp = vs_qp_of(outer);
	struct vs_direct_qp *direct;

	if (qp->direct)
		return VS_RECORD(qp, qp->direct);
	if (!add_record(&qp->direct, sizeof(*direct), VS_QP, outer->context, outer))
		return NULL;
	direct = VS_RECORD(qp, qp->direct);
	direct->user_index = outer->handle & VS_24_BITS;
	if (outer->qp_type != IBV_QPT_UD && !(flags & MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE)) {
		direct->scatter_receives = CQE_BYTES;
		if (qp->signal_all || flags & MLX5DV_QP_CREATE_ALLOW_SCATTER_TO_CQE)
			direct->scatter_sends = CQE_BYTES;
	}
	return direct;
}

struct ibv_cq_ex *mlx5dv_create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *given,
				   struct mlx5dv_cq_init_attr *own)
{
	uint64_t mask = own ? own->comp_mask : 0;
	uint32_t stride = mask & MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE ? own->cqe_size : CQE_BYTES;
	uint32_t flags = given->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? given->flags : 0;
	struct ibv_cq_init_attr_ex attr = { .flags = flags & ~IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN };
	struct vs_direct_cq *direct;
	struct ibv_cq_ex *cq;

	if (!vs_adapter.is_mlx5(context->device) ||
	    mask & ~(uint64_t)(MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE |
			       MLX5DV_CQ_INIT_ATTR_MASK_FLAGS) ||
	    (mask & MLX5DV_CQ_INIT_ATTR_MASK_FLAGS && own->flags))
		return vs_no_object(EOPNOTSUPP);
	if (stride != CQE_BYTES && stride != 2 * CQE_BYTES)
		return vs_no_object(EINVAL);
	memcpy(&attr, given, offsetof(struct ibv_cq_init_attr_ex, flags));
	cq = vs_adapter.create_cq_ex(context, &attr);
	if (!cq || vs_enter_mlx5(context))
		return NULL;
	vs_cq_of(ibv_cq_ex_to_cq(cq))->ignores_overrun = flags & IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN;
	direct = record_of_cq(ibv_cq_ex_to_cq(cq));
	if (direct)
		direct->ring.stride = stride;
	vs_adapter.leave_with(0);
	if (direct)
		return cq;
	vs_adapter.destroy_cq(ibv_cq_ex_to_cq(cq));
	return vs_no_object(ENOMEM);
}

struct ibv_qp *mlx5dv_create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr,
				struct mlx5dv_qp_init_attr *own)
{
	uint64_t mask = own ? own->comp_mask : 0;
	uint32_t flags = mask & MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS ? own->create_flags : 0;
	struct ibv_qp *qp;

	if (!vs_adapter.is_mlx5(context->device) || flags & ~SCATTER_FLAGS ||
	    mask & ~(uint64_t)MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS)
		return vs_no_object(EOPNOTSUPP);
	if (flags == SCATTER_FLAGS)
		return vs_no_object(EINVAL);
	qp = vs_adapter.create_qp_ex(context, attr);
	if (!qp || vs_enter_mlx5(context))
		return NULL;
	if (!vs_adapter.leave_with(record_of_qp(qp, flags) ? 0 : ENOMEM))
		return qp;
	vs_adapter.destroy_qp(qp);
	return vs_no_object(ENOMEM);
}

static uint32_t power_of_two(uint32_t least)
{
	return least <= 1 ? least : 2U << (31 - __builtin_clz(least - 1));
}

/* A record's memory: a page of registers, then the rings, then the doorbell record. */
static bool allocate(struct vs_direct *direct, size_t ring_bytes, char **rings, uint32_t **doorbell)
{
	size_t end = VS_UAR_BYTES + roundup(ring_bytes, VS_LINE);
	size_t size = roundup(end + VS_LINE, VS_UAR_BYTES);

	direct->memory = aligned_alloc(VS_UAR_BYTES, size);
	if (!direct->memory)
		return false;
	memset(direct->memory, 0, size);
	*rings = (char *)direct->memory + VS_UAR_BYTES;
	*doorbell = (uint32_t *)((char *)direct->memory + end);
	return true;
}

static int expose_cq(struct vs_cq *cq, struct vs_direct_cq *direct)
{
	struct vs_ring *ring = &direct->ring;

	if (cq->count)
		return EBUSY;
	ring->count = power_of_two((uint32_t)cq->cq.cqe + 1);
	ring->stride = ring->stride ?: CQE_BYTES;
	/* One more, so that a full ring overruns before a copy is given up. */
	if (vs_adapter.resize_cq(cq, ring->count + 1) ||
	    !allocate(&direct->direct, vs_ring_bytes(ring), &ring->start, &ring->doorbell))
		return ENOMEM;
	for (uint32_t i = 0; i < ring->count; i++)
		vs_ring_at(ring, i)[ring->stride - 1] = (char)(MLX5_CQE_INVALID << 4);
	direct->uar = direct->direct.memory;
	cq->exposed = true;
	vs_watch(&direct->direct);
	return 0;
}

static int show_cq(struct ibv_cq *outer, struct mlx5dv_cq *out)
{
	struct vs_direct_cq *direct = record_of_cq(outer);
	int error = direct ? 0 : ENOMEM;

	if (direct && !vs_cq_of(outer)->exposed)
		error = expose_cq(vs_cq_of(outer), direct);
	if (!error)
		*out = (struct mlx5dv_cq){ .buf = direct->ring.start,
					   .dbrec = direct->ring.doorbell,
					   .cqe_cnt = direct->ring.count,
					   .cqe_size = direct->ring.stride,
					   .cq_uar = direct->uar,
					   .cqn = direct->direct.number };
	return error;
}

static uint32_t count_send_blocks(const struct vs_qp *qp)
{
	const struct ibv_qp_cap *cap = &qp->attr.cap;
	uint32_t bytes = (qp->qp.qp_type == IBV_QPT_UD ? DATAGRAM_OVERHEAD : CONNECTED_OVERHEAD) +
			 MAX(cap->max_send_sge * VS_SEGMENT,
			     cap->max_inline_data + (uint32_t)sizeof(struct mlx5_wqe_inl_data_seg));

	return MIN(power_of_two(cap->max_send_wr * howmany(bytes, MLX5_SEND_WQE_BB)),
		   MAX_RING_COUNT);
}

static bool expose_qp(struct vs_qp *qp, struct vs_direct_qp *direct)
{
	struct vs_ring *sends = &direct->sends, *receives = &direct->receives.ring;
	uint32_t *doorbells;
	size_t sends_at;

	receives->count = power_of_two(qp->attr.cap.max_recv_wr);
	receives->stride = power_of_two(qp->attr.cap.max_recv_sge) * VS_SEGMENT;
	sends->count = count_send_blocks(qp);
	sends->stride = MLX5_SEND_WQE_BB;
	sends_at = roundup(vs_ring_bytes(receives), MLX5_SEND_WQE_BB);
	if (!allocate(&direct->direct, sends_at + vs_ring_bytes(sends), &receives->start,
		      &doorbells))
		return false;
	sends->start = receives->start + sends_at;
	sends->doorbell = &doorbells[MLX5_SND_DBR];
	receives->doorbell = &doorbells[MLX5_RCV_DBR];
	direct->uar = direct->direct.memory;
	qp->own_rq.direct = &direct->direct;
	vs_watch(&direct->direct);
	return true;
}

/* The callers' structures may be older than ours, so only the first fields are written. */
static int show_qp(struct ibv_qp *outer, struct mlx5dv_qp *out)
{
	struct vs_direct_qp *direct = record_of_qp(outer, 0);

	if (!direct || (!direct->direct.memory && !expose_qp(vs_qp_of(outer), direct)))
		return ENOMEM;
	out->dbrec = direct->receives.ring.doorbell;
	out->sq.buf = direct->sends.start;
	out->sq.wqe_cnt = direct->sends.count;
	out->sq.stride = direct->sends.stride;
	out->rq.buf = direct->receives.ring.start;
	out->rq.wqe_cnt = direct->receives.ring.count;
	out->rq.stride = direct->receives.ring.stride;
	out->bf.reg = direct->uar + VS_BLUEFLAME_AT;
	out->bf.size = VS_BLUEFLAME_BYTES;
	out->comp_mask = 0;
	return 0;
}

/* The list needs one entry more than it can hold, as its tail. */
static bool expose_srq(const struct vs_rq *rq, struct vs_direct_srq *direct)
{
	struct vs_ring *ring = &direct->receives.ring;
	uint32_t count = power_of_two(rq->max_wr + 1);

	ring->stride = power_of_two(rq->max_sge + 1) * VS_SEGMENT;
	if (!allocate(&direct->direct, (size_t)count * ring->stride, &ring->start, &ring->doorbell))
		return false;
	ring->count = count;
	direct->receives.is_list = true;
	for (uint32_t i = 0; i < count; i++)
		((struct mlx5_wqe_srq_next_seg *)vs_ring_at(ring, i))->next_wqe_index =
			htobe16((i + 1) & (count - 1));
	return true;
}

static int show_srq(struct ibv_srq *outer, struct mlx5dv_srq *out)
{
	struct vs_rq *rq = &vs_srq_of(outer)->rq;
	const struct vs_ring *ring;

	if (!add_record(&rq->direct, sizeof(struct vs_direct_srq), VS_SRQ, outer->context, outer) ||
	    (!rq->direct->memory && !expose_srq(rq, VS_RECORD(srq, rq->direct))))
		return ENOMEM;
	ring = &VS_RECORD(srq, rq->direct)->receives.ring;
	out->buf = ring->start;
	out->dbrec = ring->doorbell;
	out->stride = ring->stride;
	out->head = 0;
	out->tail = ring->count - 1;
	out->comp_mask &= MLX5DV_SRQ_MASK_SRQN;
	if (out->comp_mask)
		out->srqn = rq->direct->number;
	return 0;
}

static int show_ah(struct ibv_ah *outer, struct mlx5dv_ah *out)
{
	struct vs_ah *ah = VS_CONTAINER(outer, struct vs_ah, ah);
	struct vs_direct_ah {
		struct vs_direct direct;
		struct mlx5_wqe_av vector;
	};

	if (!add_record(&ah->direct, sizeof(struct vs_direct_ah), VS_AH, outer->context, outer))
		return ENOMEM;
	*out = (struct mlx5dv_ah){ .av = &VS_RECORD(ah, ah->direct)->vector };
	vs_write_address(out->av, &ah->attr);
	return 0;
}

static int show_pd(struct ibv_pd *outer, struct mlx5dv_pd *out)
{
	struct vs_pd *pd = vs_pd_of(outer);

	if (!add_record(&pd->direct, sizeof(struct vs_direct), VS_PD, outer->context, outer))
		return ENOMEM;
	*out = (struct mlx5dv_pd){ .pdn = pd->direct->number };
	return 0;
}

#define SHOWN(X) X(QP, qp) X(CQ, cq) X(SRQ, srq) X(AH, ah) X(PD, pd)
#define BIT(KIND, kind) | MLX5DV_OBJ_##KIND
#define SHOW(KIND, kind) \
	if (!error && types & MLX5DV_OBJ_##KIND) \
		error = vs_enter_mlx5(obj->kind.in->context) \
				?: vs_adapter.leave_with( \
					   show_##kind(obj->kind.in, obj->kind.out));

int mlx5dv_init_obj(struct mlx5dv_obj *obj, uint64_t types)
{
	int error = types & ~(uint64_t)(0 SHOWN(BIT)) ? EOPNOTSUPP : 0;

	SHOWN(SHOW)
	return error;
}
