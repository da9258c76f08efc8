/* Objects that a program makes and changes by firmware commands, recorded as those of verbs. */
#include "interpose/mlx5/readings.h"
#include "interpose/mlx5/real.h"
#include "interpose/mlx5/records.h"
#include "interpose/verbs/calls.h"

#define ALL_RIGHTS (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)

/* A command that makes something, and how it went. */
struct creation {
	const struct ibv_context *context;
	struct vs_devx_message command, reply;
	struct vs_object *object; /* NULL after an error */
	uint32_t context_id, number, site;
	int error;
	const void *caller;
};

static struct vs_object *named(const struct creation *made, enum vs_mlx5_type type, uint32_t number)
{
	return vs_mlx5_numbered(made->context, type, number);
}

static void create_qp(const struct creation *made)
{
	struct vs_devx_qp qp = vs_devx_qp_of(made->command);
	struct vs_mlx5 *mlx5 = vs_mlx5_number(made->object, VS_MLX5_QP, made->number);
	struct vs_mlx5_qp own = {
		.ring = { vs_mlx5_address(made->context, qp.send_ring,
					  (uint64_t)qp.send_blocks * MLX5_SEND_WQE_BB),
			  qp.send_blocks, made->number, qp.type },
		.doorbells = vs_mlx5_address(made->context, qp.doorbells, 2 * sizeof(__be32)),
		.send_cq = vs_claim_of(named(made, VS_MLX5_CQ, qp.send_cqn)),
		.recv_cq = vs_claim_of(named(made, VS_MLX5_CQ, qp.recv_cqn)),
		.srq = vs_claim_of(qp.has_srq ? named(made, VS_MLX5_SRQ, qp.srqn) : NULL),
	};

	VS_EMIT(qp_create, .qp = vs_id(made->object), .context = made->context_id,
		.pd = vs_id(named(made, VS_MLX5_PD, qp.pdn)), .qpn = made->number, .type = qp.type,
		.send_cq = own.send_cq.id, .recv_cq = own.recv_cq.id, .srq = own.srq.id,
		.asked_send_wr = qp.send_blocks, .asked_recv_wr = qp.receives,
		.max_send_wr = mlx5 ? qp.send_blocks : 0, .max_recv_wr = mlx5 ? qp.receives : 0,
		.via = VS_VIA_DEVX, .error = made->error, .site = made->site);
	if (!mlx5)
		return;
	mlx5->qp = own;
	vs_mlx5_hand_over(made->object, qp.send_blocks, made->caller);
}

static void create_cq(const struct creation *made)
{
	struct vs_devx_cq cq = vs_devx_cq_of(made->command);
	struct vs_mlx5 *mlx5 = vs_mlx5_number(made->object, VS_MLX5_CQ, made->number);
	uint32_t used = cq.is_collapsed ? 1 : cq.entries;

	VS_EMIT(cq_create, .cq = vs_id(made->object), .context = made->context_id,
		.asked_cqe = (int32_t)cq.entries, .cqe = mlx5 ? (int32_t)cq.entries : 0,
		.via = VS_VIA_DEVX, .error = made->error, .site = made->site);
	if (!mlx5)
		return;
	vs_cq_ring_init(&mlx5->cq.ring,
			vs_mlx5_address(made->context, cq.ring, (uint64_t)used * cq.entry_size),
			used, cq.entry_size, !cq.is_zipped && !cq.is_collapsed);
	vs_mlx5_hand_over(made->object, cq.entries, made->caller);
}

static void create_srq(const struct creation *made)
{
	struct vs_devx_srq srq = vs_devx_srq_of(made->command);
	struct vs_mlx5 *mlx5 = vs_mlx5_number(made->object, VS_MLX5_SRQ, made->number);

	VS_EMIT(srq_create, .srq = vs_id(made->object), .context = made->context_id,
		.pd = vs_id(named(made, VS_MLX5_PD, srq.pdn)),
		.type = vs_devx_opcode(made->command) == VS_CREATE_XRQ ? IBV_SRQT_TM
								       : IBV_SRQT_BASIC,
		.asked_wr = srq.entries, .max_wr = mlx5 ? srq.entries : 0, .via = VS_VIA_DEVX,
		.error = made->error, .site = made->site);
	if (!mlx5)
		return;
	mlx5->srq_doorbell = vs_mlx5_address(made->context, srq.doorbell, sizeof(__be32));
	vs_mlx5_hand_over(made->object, srq.entries, made->caller);
}

static void create_key(const struct creation *made)
{
	struct vs_devx_key key = vs_devx_key_of(made->command, made->reply);
	uint32_t value = made->object ? key.key : 0;

	VS_EMIT(mr_reg, .mr = vs_id(made->object), .verb = VS_VERB_DEVX_CREATE,
		.pd = vs_id(named(made, VS_MLX5_PD, key.pdn)), .addr = key.start, .iova = key.start,
		.length = key.length, .access = key.access, .lkey = value, .rkey = value,
		.error = made->error, .site = made->site);
}

static void create_dct(const struct creation *made)
{
	if (made->object)
		VS_EMIT(mlx5_dct, .dct = made->object->id, .dctn = made->number,
			.site = made->site);
}

typedef void creator(const struct creation *made);

static creator *creator_of(unsigned opcode)
{
	switch (opcode) {
	case VS_CREATE_QP:
		return create_qp;
	case VS_CREATE_CQ:
		return create_cq;
	case VS_CREATE_RMP:
	case VS_CREATE_XRQ:
		return create_srq;
	case VS_CREATE_MKEY:
		return create_key;
	case VS_CREATE_DCT:
		return create_dct;
	default:
		return NULL;
	}
}

/* The kernel may have refused the command before the firmware saw it. */
static void emit_refusal(unsigned opcode, struct vs_devx_message reply, const void *caller)
{
	struct vs_devx_reply answer = vs_devx_reply_of(reply);

	if (answer.status)
		VS_EMIT(mlx5_refusal, .opcode = opcode, .status = answer.status,
			.syndrome = answer.syndrome, .site = vs_stack(caller));
}

static void record_creation(struct ibv_context *context, struct mlx5dv_devx_obj *obj,
			    struct creation *made)
{
	creator *create = creator_of(vs_devx_opcode(made->command));
	int held;

	if (!create)
		return;
	vs_mlx5_find_query();
	made->context = context;
	made->context_id = vs_get_id(VS_CONTEXT, context, made->caller);
	made->number = obj ? vs_devx_reply_of(made->reply).number : 0;
	made->error = vs_object_error(obj);
	made->site = vs_stack(made->caller);
	if (!obj)
		emit_refusal(vs_devx_opcode(made->command), made->reply, made->caller);
	held = vs_objects_hold();
	made->object = vs_object_add(VS_DEVX, obj, context);
	create(made);
	vs_objects_release(held);
}

VS_EXPORT struct mlx5dv_devx_obj *mlx5dv_devx_obj_create(struct ibv_context *context,
							 const void *in, size_t inlen, void *out,
							 size_t outlen)
{
	struct mlx5dv_devx_obj *obj =
		VS_WRAPPING(VS_MLX5(mlx5dv_devx_obj_create)(context, in, inlen, out, outlen));

	if (!vs_wrapping && vs_enter()) {
		record_creation(context, obj,
				&(struct creation){ .command = { in, inlen },
						    .reply = { out, outlen },
						    .caller = VS_CALLER });
		vs_leave();
	}
	return obj;
}

VS_EXPORT int mlx5dv_devx_obj_destroy(struct mlx5dv_devx_obj *obj)
{
	if (!vs_object_find(VS_DEVX, obj))
		return VS_MLX5(mlx5dv_devx_obj_destroy)(obj);
	vs_mlx5_before_state(VS_DEVX, obj, IBV_QPS_RESET);
	return vs_destroy(VS_VERB_DEVX_DESTROY, VS_DEVX, obj, VS_MLX5(mlx5dv_devx_obj_destroy),
			  VS_CALLER);
}

/* A command that may move a QP on. It is decoded first, as its reply may overwrite it. */
struct transition {
	struct vs_claim claim;
	struct ibv_qp_attr attr;
	int mask;
	unsigned opcode;
};

static struct vs_mlx5 *qp_of(enum vs_kind kind, void *handle, const void *caller)
{
	struct vs_object *object = kind == VS_QP ? vs_object_get(kind, handle, caller)
						 : vs_object_described(kind, handle);
	int held = vs_objects_hold();
	struct vs_mlx5 *mlx5 = kind == VS_QP ? vs_mlx5_of(object, VS_MLX5_QP)
			       : object	     ? object->mlx5
					     : NULL;

	if (mlx5 && kind == VS_QP)
		mlx5->qp.ring.type = ((const struct ibv_qp *)handle)->qp_type;
	vs_objects_release(held);
	return mlx5 && mlx5->type == VS_MLX5_QP ? mlx5 : NULL;
}

static void begin_transition(struct transition *change, enum vs_kind kind, void *handle,
			     struct vs_devx_message command, const void *caller)
{
	struct vs_mlx5 *mlx5;

	*change = (struct transition){ .opcode = vs_devx_opcode(command) };
	if (vs_wrapping || !vs_enter())
		return;
	mlx5 = qp_of(kind, handle, caller);
	if (mlx5)
		change->mask = vs_devx_transition(command, mlx5->qp.ring.type,
						  ALL_RIGHTS & ~mlx5->qp.denied, &change->attr);
	vs_leave();
	if (!change->mask)
		return;
	vs_mlx5_before_state(kind, handle, change->attr.qp_state);
	if (vs_enter()) {
		change->claim = vs_change_begin(vs_object_find(kind, handle));
		vs_leave();
	}
}

static int end_transition(const struct transition *change, struct vs_devx_message reply, int result,
			  const void *caller)
{
	struct vs_object *object = change->claim.object;
	struct vs_qp *of_verbs = object && object->kind == VS_QP ? (struct vs_qp *)object : NULL;

	if (!object || !vs_enter())
		return result;
	if (result)
		emit_refusal(change->opcode, reply, caller);
	else if (change->mask & IBV_QP_ACCESS_FLAGS)
		object->mlx5->qp.denied = ALL_RIGHTS & ~change->attr.qp_access_flags;
	vs_emit_modify(object, of_verbs ? &of_verbs->port : &object->mlx5->qp.port, &change->attr,
		       change->mask, of_verbs ? VS_VIA_MLX5DV : VS_VIA_DEVX, vs_code_error(result),
		       caller);
	if (of_verbs)
		of_verbs->modified = true;
	vs_change_end(change->claim, false);
	vs_leave();
	return result;
}

VS_EXPORT int mlx5dv_devx_obj_modify(struct mlx5dv_devx_obj *obj, const void *in, size_t inlen,
				     void *out, size_t outlen)
{
	struct transition change;

	begin_transition(&change, VS_DEVX, obj, (struct vs_devx_message){ in, inlen }, VS_CALLER);
	return end_transition(&change, (struct vs_devx_message){ out, outlen },
			      VS_MLX5(mlx5dv_devx_obj_modify)(obj, in, inlen, out, outlen),
			      VS_CALLER);
}

VS_EXPORT int mlx5dv_devx_qp_modify(struct ibv_qp *qp, const void *in, size_t inlen, void *out,
				    size_t outlen)
{
	struct transition change;

	begin_transition(&change, VS_QP, qp, (struct vs_devx_message){ in, inlen }, VS_CALLER);
	return end_transition(&change, (struct vs_devx_message){ out, outlen },
			      VS_MLX5(mlx5dv_devx_qp_modify)(qp, in, inlen, out, outlen),
			      VS_CALLER);
}
